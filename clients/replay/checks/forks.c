// forks.c: a fork gets its NMIs at points that depend on the program's progress and not on the
// clock: when it waits, or has made a number of further calls. So two forks differ only by where
// the first NMI came.
#include "clients/replay/checks/forks.h"

#include <string.h>

enum {
    MIN_ROUNDS = 2,
    MAX_WAITS = 300, // more than those of the longest fade
    CALLS_PER_ROUND = 8,
    SLICE_CYCLES = 4000, // less than from LATE_LINE to VBlank
    LATE_LINE = 200,
    TRIANGLE = 2,
};

static void copy_progress(Progress *copy, const Progress *original) {
    const TransferQueue *transfers = &original->transfers;
    memcpy(copy, original,
           offsetof(Progress, transfers.items) + transfers->count * sizeof(Transfer));
    memcpy(copy->transfers.pool, transfers->pool, transfers->pool_size);
}

void fork_save(const Replay *replay, Snapshot *snapshot) {
    console_copy(&snapshot->console, &replay->emulator->console);
    copy_progress(&snapshot->progress, &replay->now);
    memcpy(snapshot->direct_writes, replay->direct_writes,
           replay->now.direct_count * sizeof(VramWrite));
}

void fork_restore(Replay *replay, const Snapshot *snapshot) {
    console_copy(&replay->emulator->console, &snapshot->console);
    copy_progress(&replay->now, &snapshot->progress);
    memcpy(replay->direct_writes, snapshot->direct_writes,
           replay->now.direct_count * sizeof(VramWrite));
    replay->fork_failure = NULL;
    replay_adjust_emulator(replay);
}

// Runs the main thread for at most `cycles`, with no VBlank of its own.
static Stop run_main(Replay *replay, uint64_t cycles) {
    unsigned line = emulator_scanline(replay->emulator);
    if ((line >= LATE_LINE && line <= VBLANK_LINE) ||
        replay->emulator->console.cpu.nmi_cycle != NEVER)
        emulator_postpone_vblank(replay->emulator);
    uint64_t cycle = replay->emulator->console.cpu.cycle;
    return replay_advance(replay, cycle + (cycles < SLICE_CYCLES ? cycles : SLICE_CYCLES));
}

bool fork_finish_call(Replay *replay) {
    const Cpu *cpu = &replay->emulator->console.cpu;
    for (uint64_t limit = cpu->cycle + MAX_FORK_CYCLES;
         replay->now.call.kind && !replay->now.is_idle;) {
        if (cpu->cycle > limit)
            return false;
        run_main(replay, SLICE_CYCLES);
    }
    return true;
}

// Under the handshake only a waiting program uploads, so it is given the time to get there.
static void run_to_next_nmi(Replay *replay) {
    const Cpu *cpu = &replay->emulator->console.cpu;
    unsigned calls = replay->has_scenes ? UINT16_MAX : CALLS_PER_ROUND;
    int64_t own_cycles = replay->has_scenes ? 2 * FRAME_CYCLES : SLICE_CYCLES;
    while (fork_finish_call(replay) && !replay->now.is_idle && calls && own_cycles > 0) {
        uint64_t start = cpu->cycle;
        calls -= run_main(replay, (uint64_t)own_cycles) == STOP_MARK;
        own_cycles -= (int64_t)(cpu->cycle - start);
    }
}

uint32_t fork_channel(const Progress *progress, unsigned channel) {
    const uint8_t *registers = progress->sound[channel];
    uint32_t all;
    memcpy(&all, registers, sizeof all);
    return registers[0] & (channel == TRIANGLE ? 0x7F : 0x0F) ? all : 0;
}

void fork_deliver_nmi(Replay *replay, Round *round) {
    Emulator *emulator = replay->emulator;
    const Ppu *ppu = &emulator->console.ppu;
    memset(round, 0, sizeof *round);
    if (!(ppu->control & CONTROL_NMI) || emulator->console.cpu.jammed)
        return;
    emulator_force_vblank(emulator);
    uint64_t limit = emulator->console.cpu.cycle + MAX_FORK_CYCLES;
    while ((replay_advance(replay, limit) != STOP_RTI || replay->now.nmi.depth) &&
           emulator->console.cpu.cycle < limit) {
    }
    for (size_t i = 0; i < replay->upload_count; i++)
        round->uploads =
            digest_write(round->uploads, replay->uploads[i].address, replay->uploads[i].value);
    for (unsigned i = 0; i < SOUND_CHANNELS; i++)
        round->channels[i] = fork_channel(&replay->now, i);
    if (ppu->mask & MASK_RENDERING) { // else nobody sees them
        round->control = ppu->control;
        round->mask = ppu->mask;
        round->scroll = emulator_scroll(emulator);
        memcpy(round->palette, ppu->palette, sizeof round->palette);
        memcpy(round->oam, ppu->oam, sizeof round->oam);
    }
}

unsigned fork_skip_waits(Replay *replay, unsigned least) {
    unsigned count = 0;
    for (Round unseen; count < MAX_WAITS && fork_finish_call(replay); count++) {
        if (!replay->now.call.kind && count >= least)
            break;
        fork_deliver_nmi(replay, &unseen);
    }
    return count;
}

void fork_finish(Replay *replay, Outcome *outcome) {
    unsigned count = 1;
    for (; count < MIN_ROUNDS || (replay->now.transfers.count && count < MAX_ROUNDS); count++) {
        run_to_next_nmi(replay);
        fork_deliver_nmi(replay, &outcome->rounds[count]);
    }
    outcome->round_count = count;
    outcome->direct_digest = replay->now.direct_digest;
    outcome->failure = replay->fork_failure;
    memcpy(outcome->ram, replay->emulator->console.ram, RAM_SIZE);
    memcpy(outcome->nametables, replay->emulator->console.nametables, sizeof outcome->nametables);
}

void fork_step(Replay *replay) {
    const Cpu *cpu = &replay->emulator->console.cpu;
    for (uint64_t cycle = cpu->cycle; cpu->cycle == cycle;)
        run_main(replay, 1);
}
