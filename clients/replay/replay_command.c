// replay_command.c: `nescd-client replay`.
#include "clients/replay/movie.h"
#include "clients/replay/profile.h"
#include "clients/replay/recording.h"
#include "clients/replay/report.h"
#include "clients/replay/subject.h"
#include "clients/replay/trace.h"

#include <stdio.h>
#include <string.h>

enum {
    DEFAULT_FRAMES = 600,
    MAX_RECORDED_FRAMES = 36000,
    MAX_MOVIE_SIZE = 64 << 20,
    // FCEUX lets two frames pass before its first VBlank, and the console one.
    MOVIE_LEAD = 1,
};

typedef struct {
    Invocation *invocation;
    Arena *arena;
    Replay *replay;
    uint32_t frames; // to run; NO_LIMIT for as many as the movie has
    Movie movie;
    uint32_t movie_position;
    Trace trace;
    Profile *profile;
    Recording *recording;
    Picture *picture;
} Session;

static const Option options[] = {
    {"frames", "N", "run N frames from the first with NMI on (default 600, or the whole movie)",
     'n'},
    {"input", "FILE.fm2", "take the pads from an FCEUX movie", 0},
    {"screenshot", "FILE.png", "save the last frame", 0},
    {"record", "FILE.png", "save all frames as an animated PNG", 0},
    {"trace", NULL, "list each frame's queued, dropped, cancelled and uploaded writes", 0},
    {"profile", NULL, "list the cycles of each routine and line, and the worst frame", 0},
    {"svg", "FILE.svg", "draw the cycles of each frame against the budget", 0},
    CHECK_OPTIONS,
    {0}};

static Status read_movie(Session *session, const char *path) {
    Bytes file;
    Status status = command_read(session->invocation, path, NAMED_BY_USER, MAX_MOVIE_SIZE, &file);
    const char *error = status ? NULL : movie_read(session->arena, file, &session->movie);
    return error ? command_fail(STATUS_USAGE, "cannot replay %s: %s", path, error) : status;
}

static Status read_options(Session *session) {
    Invocation *invocation = session->invocation;
    const char *movie = command_value(invocation, "input"),
               *record = command_value(invocation, "record");
    session->frames = movie ? NO_LIMIT : DEFAULT_FRAMES;
    if (!command_number(invocation, "frames", 0, MAX_FRAMES, &session->frames))
        return STATUS_USAGE;
    if (record && text_ends_with(record, ".gif"))
        return command_fail(STATUS_USAGE, "--record writes an animated PNG; name the file .png");
    Status status = movie ? read_movie(session, movie) : STATUS_DONE;
    uint32_t length = session->frames == NO_LIMIT ? session->movie.frames.count : session->frames;
    if (!status && record && length > MAX_RECORDED_FRAMES)
        return command_fail(STATUS_USAGE,
                            "--record takes at most %d frames; give fewer with --frames",
                            MAX_RECORDED_FRAMES);
    if (!status && length == 0 &&
        (command_has(invocation, "profile") || command_has(invocation, "svg")))
        return command_fail(STATUS_USAGE, "a profile needs at least one frame");
    return status;
}

static bool movie_has_ended(const Session *session) {
    return session->movie_position >= session->movie.frames.count;
}

// After the movie's end no button is held.
static void feed_movie(Session *session) {
    ConsoleState *console = &session->replay->emulator->console;
    if (console->ppu.vblank_was_missed && !(console->ppu.control & CONTROL_NMI))
        return; // a program that polls for VBlank loses this frame, but not in FCEUX
    MovieFrame frame = {0};
    for (unsigned left = session->movie_position ? 1 : 1 + MOVIE_LEAD;
         left && !movie_has_ended(session); left--) {
        frame = session->movie.frames.items[session->movie_position++];
        if (frame.commands) {
            replay_restart(session->replay, frame.commands & MOVIE_POWER);
            left = 1 + MOVIE_LEAD;
        }
    }
    memcpy(console->pads.held, frame.pads, sizeof frame.pads);
}

static void run_frame(Session *session) {
    if (session->movie.frames.count)
        feed_movie(session);
    replay_run_frame(session->replay);
    if (session->trace.replay && session->replay->now.has_booted)
        trace_end_frame(&session->trace);
    if (session->profile)
        profile_end_frame(session->profile);
    if (session->recording)
        recording_add(session->recording, session->picture);
}

static bool has_frames_left(const Session *session) {
    uint32_t frame = session->replay->now.frame;
    return session->frames == NO_LIMIT ? !movie_has_ended(session) || frame == 0
                                       : frame < session->frames;
}

static void run(Session *session) {
    Invocation *invocation = session->invocation;
    Replay *replay = session->replay;
    while (!replay->now.has_booted)
        run_frame(session);
    if (command_has(invocation, "profile") || command_has(invocation, "svg"))
        session->profile = profile_start(replay);
    if (command_has(invocation, "record")) {
        session->recording = recording_start(session->arena);
        replay->emulator->picture = session->picture;
    }
    while (has_frames_left(session))
        run_frame(session);
}

static Status save(Session *session, const char *option, Bytes content) {
    return command_write(session->invocation, command_value(session->invocation, option),
                         NAMED_BY_USER, content);
}

static Status save_files(Session *session) {
    Status status = STATUS_DONE;
    if (session->replay->options.keeps_picture)
        replay_picture(session->replay, session->picture);
    if (command_has(session->invocation, "screenshot")) {
        Image *image = ARENA_NEW(session->arena, Image);
        picture_to_image(session->picture, image);
        status = save(session, "screenshot", image_to_png(session->arena, image));
    }
    if (!status && session->recording) {
        if (session->replay->now.frame == 0)
            recording_add(session->recording, session->picture);
        status = save(session, "record", recording_finish(session->recording));
    }
    if (!status && session->profile && command_has(session->invocation, "svg"))
        status = save(session, "svg", string_bytes(profile_chart(session->profile)));
    return status;
}

static void print_result(Session *session) {
    Replay *replay = session->replay;
    bool has_profile = session->profile && command_has(session->invocation, "profile");
    if (!command_has(session->invocation, "json")) {
        if (has_profile)
            report_print(session->arena, profile_text(session->profile));
        report_print(session->arena, report_text(replay));
        return;
    }
    json_t *result = report_json(replay);
    if (has_profile)
        json_object_set_new(result, "profile", profile_json(session->profile));
    fputs(session->trace.as_json ? "], " : "{", stdout);
    report_end_json(result);
}

static void start(Session *session, Subject *subject) {
    Invocation *invocation = session->invocation;
    const Cartridge *cartridge = &subject->emulator->cartridge;
    if (movie_is_for_another_rom(
            &session->movie, (Bytes){cartridge->prg, cartridge->prg_size + cartridge->chr_size}))
        fputs("note: the movie was recorded on another build of the ROM, so it may play "
              "differently\n",
              stderr);

    subject->options.keeps_events = command_has(invocation, "trace");
    subject->options.keeps_picture =
        command_has(invocation, "screenshot") || command_has(invocation, "record");
    session->replay =
        replay_start(session->arena, subject->emulator, subject->debug, subject->options);
    session->picture = ARENA_NEW(session->arena, Picture);
    if (command_has(invocation, "trace"))
        session->trace =
            (Trace){.replay = session->replay, .as_json = command_has(invocation, "json")};
    if (session->trace.as_json) // a trace may be too long to hold
        fputs("{\"trace\": [", stdout);
}

static Status run_replay(Invocation *invocation) {
    Session session = {.invocation = invocation, .arena = command_arena(invocation)};
    Subject subject;
    Status status = read_options(&session);
    if (status || (status = subject_open(invocation, command_operand(invocation, 0), &subject)))
        return status;
    start(&session, &subject);
    run(&session);
    replay_finish(session.replay);
    if (session.trace.replay)
        trace_flush(&session.trace);
    print_result(&session);
    status = save_files(&session);
    emulator_close(subject.emulator);
    return status ? status : replay_passed(session.replay) ? STATUS_DONE : STATUS_FAILED;
}

const Command replay_command = {
    .name = "replay",
    .operands = "[SOURCE or ROM]",
    .max_operands = 1,
    .summary = "run a program on the emulator, and check its video writes",
    .details =
        "Every replay checks unsafe_writes, queue, shadow, vblank and cpu. A ROM has no symbols,\n"
        "so only unsafe_writes can fail it. See docs/testing.md.",
    .options = options,
    .builds = true,
    .run = run_replay,
};
