// failures.c: what a replay has found: failures, and the events of the queues.
#include "clients/replay/checks/parts.h"

enum { KEPT_PER_CHECK = 5 };

const char *const check_names[CHECK_COUNT] = {"unsafe_writes", "queue", "shadow",      "vblank",
                                              "cpu",           "races", "max_dropped", "max_lag"};

const char *const queue_event_names[] = {"queued", "dropped", "cancelled", "uploaded", NULL};

// Counts the failure, and says whether it is new enough to be described.
static bool count(Replay *replay, const Failure *failure) {
    // A fork moves the beam, so the main thread's writes come at no true time. Its NMIs start with
    // VBlank as any other does.
    if (replay->is_forked)
        return !replay->fork_failure &&
               (failure->check != CHECK_UNSAFE_WRITES || replay->now.nmi.depth);
    replay->totals.failures[failure->check]++;
    unsigned kept = 0;
    for (uint32_t i = 0; i < replay->failures.count; i++) {
        Failure *earlier = &replay->failures.items[i];
        kept += earlier->check == failure->check;
        if (earlier->check == failure->check && earlier->pc == failure->pc) {
            earlier->times++;
            return false;
        }
    }
    return kept < KEPT_PER_CHECK;
}

PRINTF_LIKE(3, 0)
static void add(Replay *replay, Failure failure, const char *format, va_list arguments) {
    if (!count(replay, &failure))
        return;
    Text message = {.arena = replay->arena};
    text_vprintf(&message, format, arguments);
    failure.message = text_string(&message);
    failure.times = 1;
    if (replay->is_forked)
        replay->fork_failure = failure.message;
    else
        VECTOR_PUSH(replay->arena, replay->failures, failure);
}

void failure_add_at(Replay *replay, Failure failure, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add(replay, failure, format, arguments);
    va_end(arguments);
}

void failure_add(Replay *replay, Check check, uint16_t pc, const char *format, ...) {
    Failure failure = {.check = check,
                       .frame = replay->now.frame,
                       .scanline = emulator_scanline(replay->emulator),
                       .pc = pc};
    va_list arguments;
    va_start(arguments, format);
    add(replay, failure, format, arguments);
    va_end(arguments);
}

void failure_add_wrong_write(Replay *replay, const VramWrite *expected, const VramWrite *seen) {
    if (expected && seen)
        failure_add(replay, CHECK_QUEUE, expected->site,
                    "$%02X for $%04X is next in the queue, but the runtime writes $%02X to $%04X",
                    expected->value, expected->address, seen->value, seen->address);
    else if (expected)
        failure_add(replay, CHECK_QUEUE, expected->site,
                    "$%02X for $%04X is next in the queue, but the runtime does not write it",
                    expected->value, expected->address);
    else if (seen)
        failure_add(replay, CHECK_QUEUE, seen->site,
                    "the runtime writes $%02X to $%04X, which no queue has ready", seen->value,
                    seen->address);
}

QueueEvent queue_event_now(const Replay *replay, QueueEventKind kind, VramWrite first) {
    return (QueueEvent){.frame = replay->now.frame,
                        .scanline = emulator_scanline(replay->emulator),
                        .address = first.address,
                        .site = first.site,
                        .kind = kind,
                        .value = first.value,
                        .count = 1};
}

void queue_event_commit(Replay *replay, QueueEvent event) {
    if (replay->is_forked)
        return;
    uint64_t total = ++replay->totals.queue_events[event.kind];
    uint32_t limit = replay->options.max_dropped;
    if (event.kind == QUEUE_DROPPED && limit != NO_LIMIT && total > limit)
        failure_add_at(replay,
                       (Failure){.check = CHECK_MAX_DROPPED,
                                 .frame = event.frame,
                                 .scanline = event.scanline,
                                 .pc = event.site},
                       "the write to $%04X is dropped, and --max-dropped is %u", event.address,
                       limit);
    if (!replay->options.keeps_events)
        return;
    VECTOR_PUSH(replay->arena, replay->events, event);
    QueueEvent *events = replay->events.items; // an undecided event comes late, and moves back
    for (uint32_t at = replay->events.count - 1; at > 0 && events[at - 1].frame > event.frame;
         at--) {
        events[at] = events[at - 1];
        events[at - 1] = event;
    }
}

bool replay_enforces(const Replay *replay, Check check) {
    return replay->debug || check == CHECK_UNSAFE_WRITES;
}

bool replay_passed(const Replay *replay) {
    for (Check check = 0; check < CHECK_COUNT; check++)
        if (replay->totals.failures[check] && replay_enforces(replay, check))
            return false;
    return true;
}

const char *replay_describe(const Replay *replay, const Failure *failure) {
    Text text = {.arena = replay->arena};
    text_printf(&text, "%s: frame %u, scanline %u, %s %s: %s", check_names[failure->check],
                failure->frame, failure->scanline,
                debug_origin(replay->debug, failure->pc) ? "in" : "at",
                debug_place(replay->arena, replay->debug, failure->pc), failure->message);
    if (failure->times > 1)
        text_printf(&text, " (%u times here)", failure->times);
    return text_string(&text);
}
