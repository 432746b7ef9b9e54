// Each check fails when it should, with the right place: on programs that misbehave in assembly,
// and on runtimes that are broken on purpose.
#include "tests/harness/replays.h"

#include <cmocka.h>
#include <fnmatch.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *source;
    const RuntimeEdit *edits;
    bool only_races_catch_it;
    const char *failure; // a pattern for one of the failures; NULL if it must pass, races too
} Case;

#define EDITS(...) ((const RuntimeEdit[]){__VA_ARGS__, {0}})

// `body` is on line 4, and runs once a frame.
#define UPDATING(declarations, body)                                                               \
    "program P;\nvar N, Seen: byte; " declarations "\nprocedure Update; begin inc(N);\n" body      \
    "\nend;\nbegin N := 0; nes.on_update(Update); nes.set_background_color($0F); nes.run end."
#define IN_SCENE(body)                                                                             \
    "program P;\nvar N, Seen: byte; Sum: word;\nprocedure Update; var I: word; begin "             \
    "inc(N);\n" body                                                                               \
    "\nend;\nconst Only: nes_scene = (Update: Update);\nbegin nes.run_scene(Only) end."
#define PORT(address) "Port: byte absolute " address ";"
#define DELAY "for Seen := 0 to 250 do Port2 := Seen; "
#define SLOW_PORT "Port2: byte absolute $4011;"

#define THREE_WRITES                                                                               \
    UPDATING("", "nes.set_tile(1, 0, N); nes.set_tile(2, 0, N); nes.set_tile(1, 0, N + 7);")
#define FIVE_WRITES UPDATING("", "for Seen := 0 to 4 do nes.set_tile(Seen, 0, N);")
#define CANCELLING                                                                                 \
    UPDATING("", "nes.set_tile(1, 0, N); nes.set_tile(2, 0, N); nes.clear_background_updates();")
#define READING UPDATING("", "nes.set_tile(3, 2, N); Seen := nes.get_tile(3, 2);")
#define COPYING UPDATING("Row: array[0..7] of byte;", "Row[3] := N; nes.vram_copy($2040, Row, 8);")

// A queue as anyone would write it, in place of the runtime's own. It is a ring, or with
// FirstFree takes the lowest free slot.
#define PLAIN_QUEUE(switches)                                                                      \
    {"tile_queue.nsp", "SetTile", NULL,                                                            \
     "const " switches "\n"                                                                        \
     "var Ready: array[0..3] of boolean; Uppers, Lowers, Values: array[0..3] of byte;\n"           \
     "    Head, Tail: byte;\n"                                                                     \
     "procedure SetTile(X, Y, Tile: byte); noinline;\n"                                            \
     "var Slot: byte;\n"                                                                           \
     "begin\n"                                                                                     \
     "    Slot := Tail;\n"                                                                         \
     "    if FirstFree then begin\n"                                                               \
     "        Slot := 0;\n"                                                                        \
     "        while (Slot < 3) and Ready[Slot] do inc(Slot);\n"                                    \
     "    end;\n"                                                                                  \
     "    if Ready[Slot] then begin BackgroundQueueOverflow := true; exit end;\n"                  \
     "    Uppers[Slot] := $20; Lowers[Slot] := Y * 32 + X;\n"                                      \
     "    if PublishesEarly then Ready[Slot] := true;\n"                                           \
     "    Values[Slot] := Tile;\n"                                                                 \
     "    if not PublishesEarly then Ready[Slot] := true;\n"                                       \
     "    Tail := (Slot + 1) and 3;\n"                                                             \
     "end;\n"},                                                                                    \
        {"tile_queue.nsp", "ClearBackgroundUpdates", NULL,                                         \
         "procedure ClearBackgroundUpdates; noinline;\n"                                           \
         "var Slot: byte;\n"                                                                       \
         "begin\n"                                                                                 \
         "    if Locks then BackgroundQueueCancelLock := true;\n"                                  \
         "    for Slot := 0 to 3 do Ready[Slot] := false;\n"                                       \
         "    Head := 0; Tail := 0;\n"                                                             \
         "    BackgroundQueueCancelLock := false;\n"                                               \
         "end;\n"},                                                                                \
    {                                                                                              \
        "tile_queue.nsp", "UploadTiles", NULL,                                                     \
            "procedure UploadTiles; noinline;\n"                                                   \
            "var Step, Slot, Start: byte;\n"                                                       \
            "begin\n"                                                                              \
            "    if BackgroundQueueCancelLock then exit;\n"                                        \
            "    if FirstFree then Start := 0 else Start := Head;\n"                               \
            "    for Step := 0 to 3 do begin\n"                                                    \
            "        Slot := (Start + Step) and 3;\n"                                              \
            "        if Ready[Slot] then begin\n"                                                  \
            "            Ppu.PpuAddress := Uppers[Slot]; Ppu.PpuAddress := Lowers[Slot];\n"        \
            "            Ppu.PpuData := Values[Slot];\n"                                           \
            "            Ready[Slot] := false; Head := (Slot + 1) and 3;\n"                        \
            "        end;\n"                                                                       \
            "    end;\n"                                                                           \
            "end;\n"                                                                               \
    }
#define SOUND_QUEUE PLAIN_QUEUE("FirstFree = false; PublishesEarly = false; Locks = true;")

#define IN_PLAIN_QUEUE(text, replacement)                                                          \
    EDITS(SOUND_QUEUE, {"tile_queue.nsp", NULL, text, replacement})
#define RESTORING(statements)                                                                      \
    EDITS({"vblank.nsp", "RestorePpu", NULL, "procedure RestorePpu; begin " statements " end;\n"})
// In asm, since the address arrives in A and Y and must stay there.
#define BEFORE_COPY(statement)                                                                     \
    EDITS({"transfer_copies.nsp", "QueueRow", "\nbegin\n", "\nbegin " statement})
#define SCROLL "Ppu.PpuScroll := 0; Ppu.PpuScroll := 0;"

static const Case cases[] = {
    {"VRAM written while rendering", UPDATING(PORT("$2007") SLOW_PORT, DELAY "Port := 1;"),
     .failure =
         "unsafe_writes: frame 1, scanline *, in Update (main.nsp:4): * while the PPU renders*"},
    {"OAM written while rendering", UPDATING(PORT("$2004") SLOW_PORT, DELAY "Port := 1;"),
     .failure = "unsafe_writes: frame 1, * Update (main.nsp:4): OAM is written*"},
    {"OAM DMA while rendering", UPDATING(PORT("$4014") SLOW_PORT, DELAY "Port := 2;"),
     .failure = "unsafe_writes: frame 1, * Update (main.nsp:4): OAM is written*"},
    {"OAM DMA that runs past VBlank",
     UPDATING(PORT("$4014"),
              "asm\n ldx #180\n@delay:\n nop\n nop\n nop\n dex\n bne @delay\nend; Port := 2;"),
     .failure = "unsafe_writes: frame 1, scanline ?, *OAM is written*"},

    {"the plain queue is sound", THREE_WRITES, .edits = EDITS(SOUND_QUEUE)},
    {"the plain queue overflows soundly", FIVE_WRITES, .edits = EDITS(SOUND_QUEUE)},
    {"the plain queue cancels soundly", CANCELLING, .edits = EDITS(SOUND_QUEUE)},
    {"a wrong value", THREE_WRITES, IN_PLAIN_QUEUE(":= Values[Slot]", ":= Values[Slot] xor 2"),
     .failure = "queue: frame 2, scanline 24?, in Update (main.nsp:4): $01 for $2001 is next *$03 "
                "to $2001*"},
    {"the wrong order", THREE_WRITES, IN_PLAIN_QUEUE("Start + Step", "Start + 3 - Step"),
     .failure = "queue: frame 2, *$01 for $2001 is next *$08 to $2001*"},
    {"a write that waits a frame", THREE_WRITES, IN_PLAIN_QUEUE("Step := 0 to 3", "Step := 0 to 1"),
     .failure = "queue: frame 2, *$08 for $2001 is next * does not write it*"},
    {"a write made twice", UPDATING("", "if N = 1 then nes.set_tile(1, 0, 9);"),
     IN_PLAIN_QUEUE("Ready[Slot] := false; Head", "Head"),
     .failure =
         "queue: frame 3, * in runtime_upload_tiles (*tile_queue.nsp:*): *no queue has ready*"},
    {"a cancelled write arrives", CANCELLING, IN_PLAIN_QUEUE("Slot := 0 to 3", "Slot := 1 to 3"),
     .failure = "queue: frame 2, *writes $01 to $2001, which no queue has ready*"},
    {"a dropped write arrives", FIVE_WRITES, IN_PLAIN_QUEUE(":= true; exit end", ":= true end"),
     .failure = "queue: frame 2, *$01 for $2000 is next *$01 to $2004*"},
    {"no overflow flag", FIVE_WRITES, IN_PLAIN_QUEUE(":= true; exit", ":= false; exit"),
     .failure = "queue: frame 1, * Update (main.nsp:4): *overflow flag is 0, and should be 1*"},

    {"the first free slot", THREE_WRITES,
     EDITS(PLAIN_QUEUE("FirstFree = true; PublishesEarly = false; Locks = true;")), true,
     "races: frame 1, * Update (main.nsp:4): an NMI at boundary * in nes.set_tile*is next in the "
     "queue*"},
    {"published before the value is stored", THREE_WRITES,
     EDITS(PLAIN_QUEUE("FirstFree = false; PublishesEarly = true; Locks = true;")), true,
     "races: frame 1, * Update (main.nsp:4): an NMI at boundary * in nes.set_tile*writes $00 to "
     "$2001*"},
    {"cancelled without the lock", CANCELLING,
     EDITS(PLAIN_QUEUE("FirstFree = false; PublishesEarly = false; Locks = false;")), true,
     "races: frame 1, * Update (main.nsp:4): an NMI at boundary * in "
     "nes.clear_background_updates*"},
    {"a torn scroll pair", UPDATING("", "nes.set_scroll(N, N);"),
     EDITS({"scroll.nsp", "SetScroll", NULL,
            "procedure SetScroll(X, Y: byte); noinline; begin ScrollX[0] := X; ScrollY[0] := Y "
            "end;\n"}),
     true, "races: frame 1, *nes.set_scroll*differs in the scroll*"},
    {"a torn sprite",
     UPDATING("S: sprite;", "S := 1; nes.sprite_show(S); nes.sprite_set_position(S, N, N);"),
     EDITS({"oam.nsp", "UploadOam", NULL, "procedure UploadOam; begin CopyOam end;\n"}), true,
     "races: frame *nes.sprite_set_position*differs in OAM*"},
    {"a torn builtin that is inlined", UPDATING("", "nes.set_scroll(N, N);"),
     EDITS({"scroll.nsp", "SetScroll", NULL,
            "procedure SetScroll(X, Y: byte); inline; begin ScrollX[0] := X; ScrollY[0] := Y "
            "end;\n"}),
     true, "races: frame 1, * Update (main.nsp:4): *nes.set_scroll*differs in the scroll*"},
    {"a torn tone", UPDATING("", "nes.tone(0, (N and 1) * 40 + 12, 9);"),
     EDITS({"audio.nsp", "StartTone", "BusyChannels := ChannelBits[Channel];", ""}), true,
     "races: frame *nes.tone*differs in the sound*"},
    {"a tear between two waits", IN_SCENE("nes.screen_off; nes.screen_on;"),
     EDITS({"screen.nsp", "ScreenOff", "Frames.WaitForNmi;",
            "Frames.WaitForNmi; Frames.FrameCame := false; WantedMask := 8; ScreenIsOn := true; "
            "WantedMask := 0; ScreenIsOn := false; Frames.FrameCame := true;"}),
     true, "races: frame *nes.screen_off*"},
    {"a harm that shows after the wait", UPDATING("", "nes.set_scroll(N, 0); nes.wait_frame;"),
     EDITS({"frames.nsp", "WaitFrame", "WaitForNmi;",
            "FrameCame := false; FrameCame := false; if FrameCame then begin WaitForNmi; "
            "Scroll.SetScroll(0, 9) end else WaitForNmi;"}),
     true, "races: frame *nes.wait_frame*differs in the scroll*"},
    {"an NMI that overruns only inside a call", UPDATING("", "nes.set_scroll(N, 0);"),
     EDITS({"scroll.nsp", "SetScroll", "Spare := CurrentScroll xor 1;",
            "ScrollY[0] := 9; ScrollY[0] := 0; Spare := CurrentScroll xor 1;"},
           {"scroll.nsp", "WriteScroll", "Pair := ShownPair;",
            "Pair := ShownPair; if ScrollY[0] = 9 then asm\n ldx #50\n .bound 2\n@delay:\n dex\n"
            " bne @delay\nend;"}),
     true, "races: frame *nes.set_scroll*the map promises*"},

    {"transfers are sound", .source = COPYING},
    {"a transfer to the wrong address", COPYING, BEFORE_COPY("asm ora #1 end;"),
     .failure = "queue: frame 2, * Update (main.nsp:4): $00 for $2040 is next *$00 to $2041*"},
    {"half a transfer", COPYING, BEFORE_COPY("asm lsr Count end;"),
     .failure = "queue: frame 2, *$00 for $2044 is next * does not write it*"},
    {"a transfer dropped for no reason", COPYING, BEFORE_COPY("Transfers.Drop;"),
     .failure = "queue: frame 1, * Update (main.nsp:4): *dropped, though there is room*"},
    {"a lag frame that uploads",
     IN_SCENE("nes.set_tile(0, 0, N); for I := 0 to 3000 do Sum := (Sum xor I) + 1;"),
     EDITS({"vblank.nsp", NULL, "Lags := Frames.FrameCame", "Lags := false"}),
     .failure = "queue: frame 2, *though the main thread is at work*"},

    {"a stale shadow", READING, EDITS(SOUND_QUEUE),
     .failure = "shadow: frame 2, scanline 241, in runtime_upload_tiles (*): *tile (3, 2) is $00, "
                "*holds $01*"},

    {"the scroll is not restored", THREE_WRITES, RESTORING("Ppu.PpuControl := $80"),
     .failure = "vblank: frame 2, scanline 24?, in runtime_* (*): *does not restore the scroll*"},
    {"PPUCTRL is not restored", THREE_WRITES, RESTORING("Ppu.PpuControl := $84;" SCROLL),
     .failure = "vblank: frame 1, *leaves PPUCTRL at $84, not $80*"},
    {"PPUMASK is not restored", THREE_WRITES,
     RESTORING("Ppu.PpuControl := $80;" SCROLL "Ppu.PpuMask := 0"),
     .failure = "vblank: frame 1, *leaves PPUMASK at $00, not $1E*"},
    {"a loop that understates its bound",
     "program P;\nprocedure Tick; begin asm\n ldx #50\n .bound 2\n@delay:\n dex\n bne @delay\nend "
     "end;\n"
     "begin nes.on_vblank(Tick); nes.set_background_color($0F); nes.run end.",
     .failure =
         "vblank: frame 1, scanline 24?, *last PPU write comes after * and the map promises*"},

    {"an unofficial opcode", UPDATING("", "asm\n .byte $1A\nend;"),
     .failure = "cpu: frame 1, * Update (main.nsp:5): the unofficial opcode $1A runs*"},
    {"the stack leaves its space",
     UPDATING(
         "",
         "asm\n .repeat 40\n .byte $48\n .endrepeat\n .repeat 40\n .byte $68\n .endrepeat\nend;"),
     .failure = "cpu: frame 1, * Update (main.nsp:6): the stack reaches $01??, outside*"},
    {"RAM is read before it is written", UPDATING(PORT("$07F0"), "Seen := Port;"),
     EDITS({"startup.nsp", NULL, ".repeat 7", ".repeat 6"}),
     .failure = "cpu: frame 1, * Update (main.nsp:4): $07F0 is read before it is written*"},
    {"nes.run is never reached",
     "program P;\nvar Stuck: boolean;\nbegin Stuck := true; nes.set_background_color($0F);\n"
     "while Stuck do begin end;\nnes.run end.",
     .failure = "cpu: frame 0, *(main.nsp:?): NMI is still off*"},
};

static void check_run(const Case *test, bool races, const char *pattern) {
    Arena arena = {0};
    ReplayOptions options = DEFAULT_CHECKS;
    options.races = races;
    Replay *replay = harness_replay(&arena, test->source, test->edits, options, 6);
    bool found = false;
    for (uint32_t i = 0; pattern && i < replay->failures.count; i++)
        found |= fnmatch(pattern, replay_describe(replay, &replay->failures.items[i]), 0) == 0;
    if (pattern ? !found : replay->failures.count)
        fail_msg("expected %s, got:\n%s", pattern ? pattern : "no failure",
                 harness_failures(replay));
    assert_int_equal(replay_passed(replay), !pattern);
    assert_int_equal(replay->totals.race_points > 0, races);
    emulator_close(replay->emulator);
    arena_free(&arena);
}

static void run_case(void **state) {
    const Case *test = *state;
    if (test->only_races_catch_it)
        check_run(test, false, NULL);
    if (test->edits && test->failure) // the edit is the cause
        check_run(&(Case){.source = test->source}, test->only_races_catch_it, NULL);
    check_run(test, test->only_races_catch_it || !test->failure, test->failure);
}

int main(void) {
    struct CMUnitTest tests[COUNT_OF(cases)];
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        tests[i] = (struct CMUnitTest){cases[i].name, run_case, NULL, NULL, (void *)&cases[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
