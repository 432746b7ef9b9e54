/* Fights rounds between two parties of four, with turn order, spells and poison. */
#define PASSES 60
#include "../../kernels/kernel.h"

enum { STRIKE, FIRE, HEAL, VENOM, GUARD };

static const u8 habits[8] = {STRIKE, STRIKE, FIRE, STRIKE, HEAL, VENOM, GUARD, FIRE};
static const u8 costs[5] = {0, 6, 4, 3, 0};
static u16 healths[8];
static u8 magics[8], attacks[8], defences[8], speeds[8], gauges[8], poisons[8], guarding[8];

ZERO_PAGE_FROM_HERE

static u8 who, target, damage, value, i, end;
static u16 health, least;

/* Among the four from `target` on. */
static void find_weakest(void) {
    least = 65535u;
    end = target + 4;
    for (i = target; i != end; ++i) {
        health = healths[i];
        if (health && health < least) {
            least = health;
            target = i;
        }
    }
}

static void hurt(void) {
    if (guarding[target])
        damage >>= 1;
    health = healths[target];
    if (health > damage)
        health -= damage;
    else
        health = 0;
    healths[target] = health;
}

static void act(void) {
    u8 choice;
    guarding[who] = 0;
    value = roll() & 7;
    choice = habits[value];
    value = magics[who];
    if (value < costs[choice])
        choice = STRIKE;
    value -= costs[choice];
    magics[who] = value;
    target = who & 4;
    target ^= 4;
    switch (choice) {
    case STRIKE:
        find_weakest();
        damage = roll() & 7;
        damage += attacks[who];
        damage -= defences[target];
        hurt();
        break;
    case FIRE:
        for (end = target + 4; target != end; ++target) {
            damage = roll() & 15;
            damage += 12;
            hurt();
        }
        break;
    case HEAL:
        target ^= 4;
        find_weakest();
        health = healths[target] + 60;
        if (health > 500)
            health = 500;
        healths[target] = health;
        break;
    case VENOM:
        target += roll() & 3;
        poisons[target] = 4;
        break;
    case GUARD: guarding[who] = 1; break;
    }
    value = poisons[who];
    if (value) {
        --value;
        poisons[who] = value;
        target = who;
        damage = 9;
        hurt();
    }
}

static void play(void) {
    u8 tick;
    for (who = 0; who < 8; ++who) {
        health = roll() + 240;
        healths[who] = health;
        value = roll() & 31;
        magics[who] = value;
        value = (roll() & 31) + 32;
        attacks[who] = value;
        value = roll() & 31;
        defences[who] = value;
        value = (roll() & 31) + 16;
        speeds[who] = value;
        gauges[who] = 0;
        poisons[who] = 0;
        guarding[who] = 0;
    }
    for (tick = 0; tick < 40; ++tick) {
        for (who = 0; who < 8; ++who) {
            if (!healths[who])
                continue;
            value = gauges[who];
            value += speeds[who];
            if (value >= 100) {
                value -= 100;
                gauges[who] = value;
                act();
            } else {
                gauges[who] = value;
            }
        }
    }
    for (who = 0; who < 8; ++who)
        MIX(healths[who]);
}
