// nmi.c: one NMI from entry to RTI: its deadline, the PPU state that it leaves, and whether it is
// a lag frame.
#include "clients/replay/checks/parts.h"

#include <string.h>

enum { SPOILED_X = 1, SPOILED_Y = 2, SPOILED_NAMETABLE = 4, NAMETABLE_BITS = 3 };

void nmi_begin(Replay *replay) {
    Progress *now = &replay->now;
    const ConsoleState *console = &replay->emulator->console;
    // A handler that outlasts its frame is still the same handler, unless it never returns.
    if (now->nmi.depth && replay->debug) {
        now->nmi.depth++;
        return;
    }
    uint16_t stack = 0x100 + console->cpu.sp;
    now->nmi = (Interrupt){.depth = 1,
                           .vblank_start = (console->ppu.vblank_clock + 1) / DOTS_PER_CYCLE,
                           .interrupted_pc = emulator_peek_word(replay->emulator, stack + 2),
                           .interrupted_instruction = console->cpu.instruction,
                           .control = console->ppu.control,
                           .mask = console->ppu.mask,
                           .scroll = emulator_scroll(replay->emulator),
                           .found_idle = now->is_idle};
    now->is_idle = false;
    replay->upload_count = 0;
}

// A lag frame puts the status bar's scroll back, and is still a lag frame. In the moment before the
// screen comes on it also splits, which nobody sees.
static bool is_idle_bar_write(const Replay *replay, const Event *event) {
    const Origin *origin =
        event->address <= PPUSCROLL ? debug_origin(replay->debug, event->pc) : NULL;
    if (!origin || event->rendering)
        return false;
    return strcmp(origin->routine, "runtime_hold_bar") == 0 ||
           (!(replay->now.nmi.mask & MASK_RENDERING) &&
            strcmp(origin->routine, "runtime_split") == 0);
}

void nmi_note_register_write(Replay *replay, const Event *event) {
    Interrupt *nmi = &replay->now.nmi;
    const Ppu *ppu = &replay->emulator->console.ppu;
    bool is_split = event->rendering && (ppu->status & STATUS_SPRITE_ZERO) &&
                    (event->address == PPUSCROLL || event->address == PPUCTRL);
    if (is_split || is_idle_bar_write(replay, event))
        return;
    nmi->last_write = event->cycle;
    nmi->last_write_pc = event->pc;
    nmi->last_write_line = ppu->line;
    if (event->address == PPUADDR)
        nmi->spoiled_scroll = SPOILED_X | SPOILED_Y | SPOILED_NAMETABLE;
    else if (event->address == PPUSCROLL)
        nmi->spoiled_scroll &= ppu->second_write ? ~SPOILED_Y : ~SPOILED_X;
    else if (event->address == PPUCTRL)
        nmi->spoiled_scroll &= ~SPOILED_NAMETABLE;
}

static bool scroll_is_lost(const Replay *replay) {
    const Interrupt *nmi = &replay->now.nmi;
    Scroll before = nmi->scroll, after = emulator_scroll(replay->emulator);
    bool moved_x = before.x % SCREEN_WIDTH != after.x % SCREEN_WIDTH, moved_y = before.y != after.y;
    bool moved = before.x != after.x || moved_y;
    return (nmi->spoiled_scroll & SPOILED_X && moved_x) ||
           (nmi->spoiled_scroll & SPOILED_Y && moved_y) ||
           (nmi->spoiled_scroll & SPOILED_NAMETABLE && moved);
}

static void check_vblank(Replay *replay) {
    const Interrupt *nmi = &replay->now.nmi;
    const Ppu *ppu = &replay->emulator->console.ppu;
    Failure at = {.check = CHECK_VBLANK,
                  .frame = replay->now.frame,
                  .scanline = nmi->last_write_line,
                  .pc = nmi->last_write_pc};
    uint32_t cycles = (uint32_t)(nmi->last_write - nmi->vblank_start);
    replay->now.cost.vblank_cycles = cycles;
    if (cycles > replay->totals.vblank_cycles && !replay->is_forked)
        replay->totals.vblank_cycles = cycles;
    if (cycles > replay_vblank_promise(replay))
        failure_add_at(replay, at, "the NMI's last PPU write comes after %u cycles, and %s %u",
                       cycles, replay->debug ? "the map promises" : "VBlank has",
                       replay_vblank_promise(replay));

    if (!(nmi->mask & MASK_RENDERING) || replay->now.call.kind >= CALL_SWITCH_SCREEN)
        return; // it may be the NMI's job to change them
    if ((ppu->control ^ nmi->control) & ~NAMETABLE_BITS)
        failure_add_at(replay, at, "the NMI leaves PPUCTRL at $%02X, not $%02X", ppu->control,
                       nmi->control);
    if (ppu->mask != nmi->mask)
        failure_add_at(replay, at, "the NMI leaves PPUMASK at $%02X, not $%02X", ppu->mask,
                       nmi->mask);
    if (scroll_is_lost(replay))
        failure_add_at(replay, at, "the NMI does not restore the scroll after writing PPUADDR");
}

typedef enum { AT_WORK, AT_THE_EDGE, WAITING } Activity;

// What the NMI found the main thread doing. In a routine that waits, but not yet in its loop,
// only the runtime knows on which side of the handshake it is.
static Activity main_activity(const Replay *replay) {
    const Interrupt *nmi = &replay->now.nmi;
    const Origin *origin = debug_origin(replay->debug, nmi->interrupted_pc);
    bool in_wait = origin && origin->is_runtime && origin->waits;
    if (nmi->found_idle && (in_wait || !replay->has_scenes))
        return WAITING;
    return in_wait ? AT_THE_EDGE : AT_WORK;
}

// Under nes.run_scene a lag frame leaves the PPU alone.
static bool is_lag_frame(Replay *replay) {
    const Interrupt *nmi = &replay->now.nmi;
    Activity activity = main_activity(replay);
    if (replay->has_scenes && activity == AT_WORK && nmi->last_write)
        failure_add(replay, CHECK_QUEUE, nmi->last_write_pc,
                    "the NMI writes to the PPU, though the main thread is at work at $%04X",
                    nmi->interrupted_pc);
    return activity == AT_WORK ||
           (replay->has_scenes && activity == AT_THE_EDGE && !nmi->last_write);
}

static void count_lag_frame(Replay *replay) {
    uint32_t limit = replay->options.max_lag;
    replay->now.cost.lagged = true;
    if (!replay->is_forked && ++replay->totals.lag_frames > limit)
        failure_add(replay, CHECK_MAX_LAG, replay->now.nmi.interrupted_pc,
                    "the NMI finds the main thread still at work, and --max-lag is %u", limit);
}

void nmi_end(Replay *replay) {
    Interrupt *nmi = &replay->now.nmi;
    ConsoleState *console = &replay->emulator->console;
    if (!nmi->depth || --nmi->depth)
        return;
    console->cpu.instruction = nmi->interrupted_instruction; // it may be the site of a call
    if (nmi->last_write)
        check_vblank(replay);

    bool screen_was_on = nmi->mask & MASK_RENDERING;
    bool screen_is_on = console->ppu.mask & MASK_RENDERING;
    bool lagged = is_lag_frame(replay);
    if (lagged && screen_was_on)
        count_lag_frame(replay);
    UploadDuty duty = screen_was_on && screen_is_on   ? UPLOAD_REQUIRED
                      : screen_was_on || screen_is_on ? UPLOAD_OPTIONAL
                                                      : UPLOAD_NOTHING;
    if (replay->debug)
        tiles_end_nmi(replay, lagged && replay->has_scenes ? UPLOAD_NOTHING : duty);
}
