// apu.c: the part of the APU that a program can read back: length counters and the frame IRQ.
#include "clients/replay/emulator/chips.h"

enum { CHANNELS = 4, TRIANGLE = 2, FOUR_STEP_PERIOD = 29830, FIVE_STEP_PERIOD = 37282 };

typedef struct {
    uint16_t cycle;
    bool counts_down, raises_irq;
} Step;

// The steps that matter here. The last of each sequence is its period.
static const Step four_steps[] = {{14913, true, false},
                                  {29828, false, true},
                                  {29829, true, true},
                                  {FOUR_STEP_PERIOD, false, true}};
static const Step five_steps[] = {
    {0, true, false}, {14913, true, false}, {37281, true, false}, {FIVE_STEP_PERIOD, false, false}};

static const uint8_t lengths[32] = {10, 254, 20,  2,  40, 4,  80, 6,  160, 8,  60,
                                    10, 14,  12,  26, 14, 12, 16, 24, 18,  48, 20,
                                    96, 22,  192, 24, 72, 26, 16, 28, 32,  30};

static void catch_up(Apu *apu, uint64_t cycle) {
    const Step *steps = apu->five_steps ? five_steps : four_steps;
    while (apu->sequence_start + steps[apu->next_step].cycle <= cycle) {
        const Step *step = &steps[apu->next_step++];
        for (unsigned channel = 0; step->counts_down && channel < CHANNELS; channel++)
            if (apu->length[channel] && !(apu->halted >> channel & 1))
                apu->length[channel]--;
        apu->irq |= step->raises_irq && !apu->irq_inhibited;
        if (apu->next_step == 4) {
            apu->sequence_start += step->cycle;
            apu->next_step = apu->five_steps; // its step at 0 comes only after a write
        }
    }
}

uint8_t apu_read_status(Apu *apu, uint64_t cycle) {
    catch_up(apu, cycle);
    uint8_t status = apu->irq ? 0x40 : 0;
    for (unsigned channel = 0; channel < CHANNELS; channel++)
        status |= (apu->length[channel] > 0) << channel;
    apu->irq = false;
    return status;
}

static void write_channel(Apu *apu, unsigned channel, unsigned offset, uint8_t value) {
    unsigned bit = 1U << channel;
    if (offset == 0)
        apu->halted =
            (apu->halted & ~bit) | (value & (channel == TRIANGLE ? 0x80 : 0x20) ? bit : 0);
    else if (offset == 3 && (apu->enabled & bit))
        apu->length[channel] = lengths[value >> 3];
}

void apu_write(Apu *apu, uint64_t cycle, uint16_t address, uint8_t value) {
    catch_up(apu, cycle);
    if (address < 0x4010) {
        write_channel(apu, address >> 2 & 3, address & 3, value);
    } else if (address == APU_STATUS) {
        apu->enabled = value;
        for (unsigned channel = 0; channel < CHANNELS; channel++)
            if (!(value >> channel & 1))
                apu->length[channel] = 0;
    } else if (address == PAD_2) {
        apu->five_steps = value & 0x80;
        apu->irq_inhibited = value & 0x40;
        apu->irq &= !apu->irq_inhibited;
        apu->sequence_start = cycle + 3 + (cycle & 1);
        apu->next_step = 0;
    }
}

uint64_t apu_irq_cycle(const Apu *apu) {
    if (apu->irq)
        return 0;
    if (apu->five_steps || apu->irq_inhibited)
        return NEVER;
    return apu->sequence_start + four_steps[apu->next_step ? apu->next_step : 1].cycle;
}
