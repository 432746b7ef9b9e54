// report.c: a replay's result, as text and as JSON.
#include "clients/replay/report.h"

#include "clients/command.h"

#include <stdio.h>

void report_print(Arena *arena, const char *text) {
    fputs(command_printable(arena, text), stdout);
}

void report_print_members(json_t *object) {
    json_dumpf(object, stdout, JSON_EMBED | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
    json_decref(object);
}

void report_end_json(json_t *object) {
    report_print_members(object);
    puts("}");
}

const char *report_count(Arena *arena, uint64_t count, const char *noun) {
    return text_format(arena, "%llu %s%s", (unsigned long long)count, noun, count == 1 ? "" : "s");
}

void report_add_place(json_t *object, const DebugInfo *debug, uint16_t pc) {
    const Origin *origin = debug_user_origin(debug, pc);
    json_object_update_new(object,
                           json_pack("{ss? ss? so}", "routine", origin ? origin->routine : NULL,
                                     "file", origin ? origin->file : NULL, "line",
                                     origin ? json_integer(origin->line) : json_null()));
}

static bool is_checked(const Replay *replay, Check check) {
    switch (check) {
    case CHECK_RACES: return replay->options.races;
    case CHECK_MAX_DROPPED: return replay->options.max_dropped != NO_LIMIT;
    case CHECK_MAX_LAG: return replay->options.max_lag != NO_LIMIT;
    default: return true;
    }
}

static void print_verdict(Text *text, const Replay *replay) {
    bool passed = replay_passed(replay);
    text_printf(text, "%s: %s", passed ? "ok" : "FAILED",
                report_count(text->arena, replay->now.frame, "frame"));
    const char *separator = passed ? "; passed " : "; ";
    for (Check check = 0; check < CHECK_COUNT; check++) {
        uint32_t failures = replay->totals.failures[check];
        if (!is_checked(replay, check) || !replay_enforces(replay, check) || (!passed && !failures))
            continue;
        text_printf(text, "%s%s", separator, check_names[check]);
        if (failures)
            text_printf(text, " failed %s", report_count(text->arena, failures, "time"));
        separator = ", ";
    }
    text_add(text, "\n");
}

const char *report_text(const Replay *replay) {
    Arena *arena = replay->arena;
    const Totals *totals = &replay->totals;
    const uint64_t *events = totals->queue_events;
    Text text = {.arena = arena};
    for (uint32_t i = 0; i < replay->failures.count; i++) {
        const Failure *failure = &replay->failures.items[i];
        text_printf(&text, "%s %s\n", replay_enforces(replay, failure->check) ? "FAIL" : "note:",
                    replay_describe(replay, failure));
    }
    if (replay->debug) {
        text_add(&text, "writes  ");
        for (QueueEventKind kind = 0; kind <= QUEUE_UPLOADED; kind++)
            text_printf(&text, "%llu %s%s", (unsigned long long)events[kind],
                        queue_event_names[kind], kind == QUEUE_UPLOADED ? "\n" : ", ");
    }
    text_printf(&text, "VBlank  at most %u cycles, of the %u %s\n", totals->vblank_cycles,
                replay_vblank_promise(replay),
                replay->debug ? "that the map promises" : "that there are");
    if (replay->debug)
        text_printf(&text, "lag     %s\n", report_count(arena, totals->lag_frames, "frame"));
    if (replay->options.races)
        text_printf(&text, "races   an NMI tried at %s in %s\n",
                    report_count(arena, totals->race_points, "point"),
                    report_count(arena, totals->raced_calls, "call"));
    print_verdict(&text, replay);
    return text_string(&text);
}

json_t *report_failure_json(const Replay *replay, const Failure *failure) {
    json_t *object = json_pack("{ss si si si ss si}", "check", check_names[failure->check], "frame",
                               failure->frame, "scanline", failure->scanline, "address",
                               failure->pc, "message", failure->message, "times", failure->times);
    report_add_place(object, replay->debug, failure->pc);
    return object;
}

static json_t *raced_json(const Replay *replay) {
    json_t *raced = json_object();
    for (uint32_t i = 0; i < replay->raced.count; i++)
        json_object_set_new(raced, replay->raced.items[i].name,
                            json_integer((json_int_t)replay->raced.items[i].points));
    return raced;
}

json_t *report_json(const Replay *replay) {
    const Totals *totals = &replay->totals;
    json_t *checks = json_object(), *failures = json_array(), *notes = json_array();
    for (Check check = 0; check < CHECK_COUNT; check++)
        if (is_checked(replay, check))
            json_object_set_new(
                checks, check_names[check],
                json_integer(replay_enforces(replay, check) ? totals->failures[check] : 0));
    for (uint32_t i = 0; i < replay->failures.count; i++) {
        const Failure *failure = &replay->failures.items[i];
        json_array_append_new(replay_enforces(replay, failure->check) ? failures : notes,
                              report_failure_json(replay, failure));
    }
    json_t *result = json_pack("{sb si so so so sb si s{si si}}", "ok", replay_passed(replay),
                               "frames", replay->now.frame, "checks", checks, "failures", failures,
                               "notes", notes, "has_symbols", replay->debug != NULL, "lag_frames",
                               totals->lag_frames, "vblank_cycles", "used", totals->vblank_cycles,
                               "limit", replay_vblank_promise(replay));
    for (QueueEventKind kind = 0; kind <= QUEUE_UPLOADED; kind++)
        json_object_set_new(result, queue_event_names[kind],
                            json_integer((json_int_t)totals->queue_events[kind]));
    if (replay->options.races) {
        json_object_set_new(result, "race_points", json_integer((json_int_t)totals->race_points));
        json_object_set_new(result, "raced", raced_json(replay));
    }
    return result;
}
