// tiles.c: the plain model of the background queue: four slots, in order, and a sticky flag.
//
// A call acts as one step, so an NMI that lands inside it may come before or after that step.
// What the NMI uploads mostly tells which. When it does not, the model keeps both versions until
// the flag or the next upload refutes one.
#include "clients/replay/checks/parts.h"

#include <string.h>

// Where a step's events go: to one version's list, or nowhere for a trial.
enum { UNRECORDED = -1 };

static void record(Replay *replay, int version, QueueEventKind kind, VramWrite write) {
    if (version == UNRECORDED || replay->is_forked)
        return;
    QueueEvent event = queue_event_now(replay, kind, write);
    if (replay->now.tile_versions == 1)
        queue_event_commit(replay, event);
    else
        VECTOR_PUSH(replay->arena, replay->undecided[version], event);
}

static void keep_only(Replay *replay, unsigned version) {
    Progress *now = &replay->now;
    if (now->tile_versions == 2 && !replay->is_forked) {
        for (uint32_t i = 0; i < replay->undecided[version].count; i++)
            queue_event_commit(replay, replay->undecided[version].items[i]);
        replay->undecided[0].count = replay->undecided[1].count = 0;
    }
    now->tiles[0] = now->tiles[version];
    now->tile_versions = 1;
}

void tiles_decide(Replay *replay) {
    keep_only(replay, 0);
}

static void enqueue(Replay *replay, TileQueue *queue, int version, unsigned address) {
    const Call *call = &replay->now.call;
    VramWrite write = {(uint16_t)address, call->site, (uint8_t)call->arguments[2]};
    bool is_full = queue->count == TILE_SLOTS;
    if (is_full)
        queue->overflow = true;
    else
        queue->slots[queue->count++] = write;
    record(replay, version, is_full ? QUEUE_DROPPED : QUEUE_QUEUED, write);
}

static void empty(Replay *replay, TileQueue *queue, int version, QueueEventKind reason) {
    for (unsigned i = 0; i < queue->count; i++)
        record(replay, version, reason, queue->slots[i]);
    queue->count = 0;
}

static void do_call(Replay *replay, TileQueue *queue, int version) {
    const Call *call = &replay->now.call;
    uint32_t x = call->arguments[0], y = call->arguments[1];
    if (queue->has_done_call)
        return;
    queue->has_done_call = true;
    if (call->kind == CALL_SET_TILE && x < TILE_COLUMNS && y < TILE_ROWS)
        enqueue(replay, queue, version, NAMETABLES + TILE_COLUMNS * y + x);
    else if (call->kind == CALL_SET_ATTRIBUTE && x < 8 && y < 8)
        enqueue(replay, queue, version, NAMETABLES + SCREEN_TILES + 8 * y + x);
    else if (call->kind == CALL_CLEAR_TILES || call->kind == CALL_REPLACE_SCREEN)
        empty(replay, queue, version, QUEUE_CANCELLED);
    else if (call->kind == CALL_CLEAR_OVERFLOW)
        queue->overflow = false;
}

static bool is_tile_call(const Call *call) {
    return (call->kind >= CALL_SET_TILE && call->kind <= CALL_CLEAR_OVERFLOW) ||
           call->kind == CALL_REPLACE_SCREEN;
}

void tiles_end_call(Replay *replay) {
    Progress *now = &replay->now;
    if (!is_tile_call(&now->call))
        return;
    for (int version = 0; version < now->tile_versions; version++) {
        do_call(replay, &now->tiles[version], version);
        now->tiles[version].has_done_call = false;
    }
    if (!replay->overflow)
        return;
    unsigned flag = runtime_value(replay, replay->overflow);
    if (now->tile_versions == 2 && now->tiles[0].overflow != now->tiles[1].overflow)
        keep_only(replay, now->tiles[0].overflow != flag);
    if (now->tiles[0].overflow != flag) {
        failure_add(replay, CHECK_QUEUE, now->call.site,
                    "after %s the overflow flag is %u, and should be %u",
                    now->call.routine->builtin, flag, now->tiles[0].overflow);
        now->tiles[0].overflow = now->tiles[1].overflow = flag;
    }
}

static size_t slots_uploaded(const Replay *replay, const TileQueue *queue) {
    size_t count = 0;
    while (count < queue->count && count < replay->upload_count &&
           queue->slots[count].address == replay->uploads[count].address &&
           queue->slots[count].value == replay->uploads[count].value)
        count++;
    return count;
}

static TransferMatch match_after_slots(const Replay *replay, const TileQueue *queue) {
    return transfers_match(replay, replay->uploads + queue->count,
                           replay->upload_count - queue->count);
}

static bool explains_uploads(const Replay *replay, const TileQueue *queue) {
    if (slots_uploaded(replay, queue) < queue->count)
        return false;
    TransferMatch match = match_after_slots(replay, queue);
    return match.is_whole && (match.commands || !transfers_are_due(replay));
}

static const VramWrite *upload_at(const Replay *replay, size_t index) {
    return index < replay->upload_count ? &replay->uploads[index] : NULL;
}

// Reports the first difference, and starts afresh so that one fault is one failure.
static void report_uploads(Replay *replay) {
    TileQueue *queue = &replay->now.tiles[0];
    size_t agreeing = slots_uploaded(replay, queue);
    if (agreeing < queue->count) {
        failure_add_wrong_write(replay, &queue->slots[agreeing], upload_at(replay, agreeing));
    } else {
        TransferMatch match = match_after_slots(replay, queue);
        failure_add_wrong_write(replay, match.has_expected ? &match.expected : NULL,
                                upload_at(replay, agreeing + match.writes));
    }
    queue->count = 0;
    transfers_forget(replay);
}

// Takes `version` as the past. The call came after the NMI, before it, or either.
static void accept_uploads(Replay *replay, unsigned version, bool call_later, bool call_earlier) {
    Progress *now = &replay->now;
    keep_only(replay, version);
    if (call_later && call_earlier)
        now->tiles[now->tile_versions++] = now->tiles[0];
    if (call_earlier)
        do_call(replay, &now->tiles[now->tile_versions - 1], now->tile_versions - 1);
    size_t commands = match_after_slots(replay, &now->tiles[0]).commands;
    for (int i = 0; i < now->tile_versions; i++)
        empty(replay, &now->tiles[i], i, QUEUE_UPLOADED);
    transfers_remove(replay, commands, QUEUE_UPLOADED);
}

void tiles_end_nmi(Replay *replay, UploadDuty duty) {
    Progress *now = &replay->now;
    if (duty != UPLOAD_REQUIRED && replay->upload_count == 0)
        return;
    for (unsigned version = 0; version < now->tile_versions; version++) {
        TileQueue with_call = now->tiles[version];
        bool may_be_earlier = is_tile_call(&now->call) && !with_call.has_done_call;
        if (may_be_earlier)
            do_call(replay, &with_call, UNRECORDED);
        bool later = explains_uploads(replay, &now->tiles[version]);
        bool earlier = may_be_earlier && explains_uploads(replay, &with_call);
        if (later || earlier) {
            if (duty == UPLOAD_NOTHING)
                failure_add_wrong_write(replay, NULL, upload_at(replay, 0));
            // The order matters only to a write that finds the queue full.
            bool matters = now->tiles[version].count == TILE_SLOTS;
            accept_uploads(replay, version, later, earlier && (matters || !later));
            return;
        }
    }
    tiles_decide(replay);
    report_uploads(replay);
}
