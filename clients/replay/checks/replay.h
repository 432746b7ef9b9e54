// replay.h: a program running on the emulator under the five checks.
//
// Frame 0 is the first that ends with NMI enabled, and frame N begins with the Nth NMI. The
// start-up before frame 0 counts as part of it.
#pragma once
#include "clients/replay/checks/model.h"
#include "clients/replay/emulator/emulator.h"

typedef enum {
    CHECK_UNSAFE_WRITES,
    CHECK_QUEUE,
    CHECK_SHADOW,
    CHECK_VBLANK,
    CHECK_CPU,
    // Only on request:
    CHECK_RACES,
    CHECK_MAX_DROPPED,
    CHECK_MAX_LAG,
    CHECK_COUNT
} Check;

extern const char *const check_names[CHECK_COUNT];

enum { BOOT_FRAMES = 3000, MAX_FRAMES = 10000000, MAX_OBSERVED_WRITES = 2048, SOUND_CHANNELS = 4 };
#define NO_LIMIT UINT32_MAX

typedef struct {
    Check check;
    uint32_t frame; // of the first time
    uint32_t times; // that the check failed at this instruction
    uint16_t scanline, pc;
    const char *message;
} Failure;

typedef struct {
    uint32_t busy_cycles;   // of the main thread, outside any wait
    uint32_t nmi_cycles;    // of the whole handler
    uint32_t vblank_cycles; // from the start of VBlank to the NMI's last PPU write
    bool lagged;            // its NMI found the main thread at work
    bool overran;           // the main thread was at work when it ended
} FrameCost;

static inline uint32_t frame_work(FrameCost frame) {
    return frame.busy_cycles + frame.nmi_cycles;
}

typedef struct {
    uint32_t frame;
    uint16_t address;
    uint8_t value;
} ApuWrite;

typedef struct {
    uint64_t seed;
    uint32_t max_dropped, max_lag; // or NO_LIMIT
    bool races;
    bool keeps_events;  // fill `events` and `apu_writes`
    bool keeps_picture; // allow `replay_picture`
} ReplayOptions;

// What the NMI in progress has done.
typedef struct {
    uint32_t depth;
    uint64_t vblank_start, last_write; // cycles; `last_write` is 0 for none
    uint16_t last_write_pc, last_write_line, interrupted_pc, interrupted_instruction;
    uint8_t control, mask;
    Scroll scroll;
    uint8_t spoiled_scroll; // the parts that PPUADDR has overwritten and nothing has set since
    bool found_idle;
} Interrupt;

// The part of a replay that changes as it runs. With the ConsoleState, it is a snapshot.
typedef struct {
    uint32_t frame;
    bool has_booted, is_idle;
    Call call;
    Interrupt nmi;
    FrameCost cost;
    uint64_t busy_since;
    // When an NMI lands inside a write to a full queue, either order may prove to be the true one.
    TileQueue tiles[2];
    uint8_t tile_versions;
    uint8_t sound[SOUND_CHANNELS][4]; // what was last written to $4000-$400F
    uint16_t direct_count;            // of `direct_writes`
    uint32_t direct_digest;           // of all that the main thread has written to VRAM
    TransferQueue transfers;          // last, so that a copy can leave out its unused room
} Progress;

typedef struct {
    uint64_t queue_events[QUEUE_UPLOADED + 1];
    uint64_t race_points, raced_calls;
    uint32_t failures[CHECK_COUNT];
    uint32_t lag_frames, vblank_cycles;
} Totals;

typedef struct {
    const char *name; // of a builtin, or of a routine of the frame loop
    uint64_t points;
} Raced;

// Is told what each instruction outside a wait has cost. An NMI's entry counts as its first.
typedef void Profiler(void *context, uint16_t pc, uint32_t cycles);

typedef struct Replay Replay;
typedef struct Racer Racer;

struct Replay {
    Arena *arena;
    Emulator *emulator;
    const DebugInfo *debug; // NULL for another compiler's ROM
    ReplayOptions options;
    Progress now;

    Totals totals;
    VECTOR(Raced) raced;
    FrameCost last_frame;
    VECTOR(Failure) failures;  // the first few of each check
    VECTOR(QueueEvent) events; // in order; the caller may empty it
    VECTOR(ApuWrite) apu_writes;

    // The rest is for the files of this folder.
    const DebugVariable *overflow, *shadow, *drop_count; // the runtime's, if linked
    bool has_scenes;
    uint32_t *routine_numbers; // by address in ROM; from 1, where a followed call begins
    const Origin **inlined;    // by origin
    CallKind *call_kinds;      // by routine
    VramWrite uploads[MAX_OBSERVED_WRITES]; // to the nametables, by the runtime in the last NMI
    size_t upload_count;
    VramWrite direct_writes[MAX_OBSERVED_WRITES]; // the same, by the call in progress
    uint16_t tile_writers[SCREEN_TILES];          // the instruction that last wrote each
    VECTOR(QueueEvent) undecided[2];              // for each version of the tile queue
    Profiler *profiler;
    void *profiler_context;
    uint16_t profiled_pc;
    uint64_t profiled_until; // a cycle
    Racer *racer;
    bool is_forked;
    const char *fork_failure;
    ConsoleState frame_start;
};

// Powers `emulator` on, and takes over its settings but for `picture`. It lives in `arena`.
Replay *replay_start(Arena *arena, Emulator *emulator, const DebugInfo *debug,
                     ReplayOptions options);
void replay_run_frame(Replay *replay);
// Runs to the end of frame 0. If NMI stays off for BOOT_FRAMES frames, the `cpu` check fails, and
// the last of them is taken as frame 0.
void replay_boot(Replay *replay);
// Presses the reset button, or switches the power off and on. Frames go on being counted.
void replay_restart(Replay *replay, bool power);
// Call it before reading `totals` or `events` for the last time.
void replay_finish(Replay *replay);

void replay_set_profiler(Replay *replay, Profiler *profiler, void *context);
// Draws the last frame, by running it again.
void replay_picture(Replay *replay, Picture *picture);

// Without debug information, only unsafe writes count; the other checks give notes.
bool replay_enforces(const Replay *replay, Check check);
bool replay_passed(const Replay *replay);
uint32_t replay_vblank_promise(const Replay *replay);
// "queue: frame 3, scanline 244, in Update (main.nsp:12): ..."
const char *replay_describe(const Replay *replay, const Failure *failure);
