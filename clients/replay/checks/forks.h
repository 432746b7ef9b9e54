// forks.h: a copy of a replay that is given its NMIs on demand, and what comes of it.
#pragma once
#include "clients/replay/checks/parts.h"

enum { MAX_ROUNDS = 8, MAX_FORK_CYCLES = 16 * FRAME_CYCLES };

// What one NMI shows, and lets be heard.
typedef struct {
    uint32_t uploads; // a digest
    Scroll scroll;
    uint16_t control, mask; // wide, so that there is no padding to compare
    uint8_t palette[32], oam[256];
    uint32_t channels[SOUND_CHANNELS];
} Round;

typedef struct {
    Round rounds[MAX_ROUNDS];
    unsigned round_count;
    unsigned skipped; // NMIs between the first two rounds
    uint32_t direct_digest;
    uint8_t ram[RAM_SIZE];
    uint8_t nametables[sizeof((ConsoleState){0}.nametables)];
    const char *failure; // of a check
} Outcome;

typedef struct {
    ConsoleState console;
    Progress progress;
    VramWrite direct_writes[MAX_OBSERVED_WRITES];
} Snapshot;

void fork_save(const Replay *replay, Snapshot *snapshot);
void fork_restore(Replay *replay, const Snapshot *snapshot);

// These two run the main thread, with no VBlank of its own.
void fork_step(Replay *replay);
// False if the call neither returns nor waits in any reasonable time.
bool fork_finish_call(Replay *replay);

void fork_deliver_nmi(Replay *replay, Round *round);
// Gives NMIs until the call has returned, but at least `least`, and says how many.
unsigned fork_skip_waits(Replay *replay, unsigned least);
// Goes on from the first round.
void fork_finish(Replay *replay, Outcome *outcome);

// A channel's four registers, or 0 if it is silent.
uint32_t fork_channel(const Progress *progress, unsigned channel);
