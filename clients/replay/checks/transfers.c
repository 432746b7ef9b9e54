// transfers.c: the plain model of the transfer queue: whole commands, in order.
//
// How much the buffer holds and how much one NMI uploads are the runtime's choice, above a floor.
// So the model learns from the runtime's counter whether a command was dropped, and from the
// writes how many were uploaded, and checks that the choice was a legal one.
#include "clients/replay/checks/parts.h"

#include <ctype.h>
#include <string.h>

enum { SURE_BUFFER_SIZE = 240, COMMAND_OVERHEAD = 4 };

static bool queues_transfer(const Call *call) {
    return call->kind >= CALL_COPY && call->kind <= CALL_PRINT_NUMBER;
}

static bool cancels_transfers(const Call *call) {
    return call->kind == CALL_CLEAR_TRANSFERS || call->kind == CALL_REPLACE_SCREEN;
}

static bool stays_in_nametables(const Transfer *transfer) {
    return transfer->address >= NAMETABLES &&
           transfer->address + (transfer->count - 1) * transfer->step <= 0x2FFF;
}

static unsigned at_most(unsigned value, unsigned limit) {
    return value < limit ? value : limit;
}

static void write_digits(uint8_t *bytes, unsigned value, unsigned digits) {
    for (unsigned i = digits; i-- > 0; value /= 10)
        bytes[i] = '0' + value % 10;
    if (value)
        memset(bytes, '9', digits);
}

// Fills `bytes` if the data is for the pool.
static Transfer decode(const Replay *replay, uint8_t bytes[256]) {
    const Call *call = &replay->now.call;
    const uint32_t *arguments = call->arguments;
    Transfer transfer = {.address = (uint16_t)arguments[0], .site = call->site, .step = 1};
    uint32_t array = arguments[1];
    unsigned room = arguments[2];
    if (call->kind == CALL_PRINT || call->kind == CALL_PRINT_NUMBER) {
        transfer.address = (uint16_t)(NAMETABLES + arguments[1] * TILE_COLUMNS + arguments[0]);
        transfer.is_text = true;
        room = arguments[0] < TILE_COLUMNS && arguments[1] < TILE_ROWS ? TILE_COLUMNS - arguments[0]
                                                                       : 0;
        array = arguments[2];
        if (call->kind == CALL_PRINT && call->routine->argument_count > 3)
            room = at_most(arguments[3], room);
    }
    if (call->kind == CALL_FILL) {
        transfer.source = (uint8_t)arguments[1];
        transfer.count = (uint8_t)room;
    } else if (call->kind == CALL_PRINT_NUMBER) {
        transfer.data = DATA_IN_POOL;
        transfer.count = at_most((uint8_t)arguments[3], room);
        write_digits(bytes, arguments[2], (uint8_t)arguments[3]);
    } else {
        transfer.source = (uint16_t)array;
        transfer.data = transfer.source >= ROM_START ? DATA_IN_ROM : DATA_IN_POOL;
        // The compiler passes no length where it has cut the count itself.
        bool has_length = call->routine->arguments[transfer.is_text ? 2 : 1][2] != NOT_PASSED;
        transfer.count = has_length ? at_most(array >> 16, room) : (uint8_t)room;
        transfer.step = call->kind == CALL_COPY_COLUMN ? TILE_COLUMNS : 1;
        for (unsigned i = 0; transfer.data == DATA_IN_POOL && i < transfer.count; i++)
            bytes[i] = emulator_peek(replay->emulator, transfer.source + i);
    }
    return transfer;
}

static unsigned pool_bytes(const Transfer *transfer) {
    return transfer->data == DATA_IN_POOL ? transfer->count : 0;
}

static VramWrite write_of(const Replay *replay, const Transfer *transfer, const uint8_t *pool,
                          unsigned index) {
    uint8_t value = transfer->data == DATA_IN_POOL ? pool[index]
                    : transfer->data == DATA_IN_ROM
                        ? emulator_peek(replay->emulator, transfer->source + index)
                        : (uint8_t)transfer->source;
    return (VramWrite){transfer->address + index * transfer->step, transfer->site, value};
}

static void record(Replay *replay, QueueEventKind kind, const Transfer *transfer,
                   const uint8_t *pool) {
    QueueEvent event = queue_event_now(replay, kind, write_of(replay, transfer, pool, 0));
    event.count = transfer->count;
    event.is_transfer = true;
    queue_event_commit(replay, event);
}

void transfers_forget(Replay *replay) {
    TransferQueue *queue = &replay->now.transfers;
    queue->count = queue->pool_size = 0;
    queue->newest_waits = false;
}

void transfers_begin_call(Replay *replay) {
    TransferQueue *queue = &replay->now.transfers;
    if (!queues_transfer(&replay->now.call))
        return;
    uint8_t bytes[256];
    Transfer transfer = decode(replay, bytes);
    if (transfer.count == 0)
        return;
    if (queue->count == MAX_TRANSFERS || queue->pool_size + transfer.count > TRANSFER_POOL_SIZE) {
        failure_add(replay, CHECK_QUEUE, transfer.site, "more commands wait than any buffer holds");
        transfers_forget(replay);
    }
    unsigned used = transfer.count + COMMAND_OVERHEAD;
    for (unsigned i = 0; i < queue->count; i++)
        used += queue->items[i].count + COMMAND_OVERHEAD;
    bool screen_is_off = !(replay->emulator->console.ppu.mask & MASK_RENDERING);
    queue->newest_must_fit = stays_in_nametables(&transfer) &&
                             (screen_is_off || (used <= SURE_BUFFER_SIZE &&
                                                transfer.count <= replay->debug->largest_transfer));
    queue->newest_waits = true;
    queue->drops_before = runtime_value(replay, replay->drop_count);
    queue->counter_is_stuck = queue->drops_before == UINT8_MAX;
    queue->counter_was_touched = false;
    queue->items[queue->count++] = transfer;
    memcpy(queue->pool + queue->pool_size, bytes, pool_bytes(&transfer));
    queue->pool_size += pool_bytes(&transfer);
}

// The call's command is known to be dropped, or known to be accepted.
static void settle_newest(Replay *replay, bool dropped) {
    TransferQueue *queue = &replay->now.transfers;
    const Transfer *newest = &queue->items[queue->count - 1];
    queue->newest_waits = false;
    record(replay, dropped ? QUEUE_DROPPED : QUEUE_QUEUED, newest,
           queue->pool + queue->pool_size - pool_bytes(newest));
    if (dropped && queue->newest_must_fit)
        failure_add(replay, CHECK_QUEUE, newest->site,
                    "the command for $%04X is dropped, though there is room", newest->address);
    if (!dropped && !stays_in_nametables(newest))
        failure_add(replay, CHECK_QUEUE, newest->site,
                    "the command for $%04X leaves the nametables, and is not counted as dropped",
                    newest->address);
    if (dropped || !stays_in_nametables(newest)) {
        queue->pool_size -= pool_bytes(newest);
        queue->count--;
    }
}

void transfers_remove(Replay *replay, size_t commands, QueueEventKind reason) {
    TransferQueue *queue = &replay->now.transfers;
    if (commands == 0)
        return;
    if (commands == queue->count && queue->newest_waits)
        settle_newest(replay, false);
    commands = at_most((unsigned)commands, queue->count);
    size_t bytes = 0;
    for (size_t i = 0; i < commands; i++) {
        record(replay, reason, &queue->items[i], queue->pool + bytes);
        bytes += pool_bytes(&queue->items[i]);
    }
    queue->count -= commands;
    queue->pool_size -= bytes;
    memmove(queue->items, queue->items + commands, queue->count * sizeof *queue->items);
    memmove(queue->pool, queue->pool + bytes, queue->pool_size);
}

// The built-in font shows lower case as upper.
static bool agrees(const Transfer *transfer, VramWrite expected, VramWrite seen) {
    return expected.address == seen.address &&
           (expected.value == seen.value ||
            (transfer->is_text && toupper(expected.value) == seen.value));
}

TransferMatch transfers_match(const Replay *replay, const VramWrite *writes, size_t count) {
    const TransferQueue *queue = &replay->now.transfers;
    const uint8_t *pool = queue->pool;
    TransferMatch match = {0};
    for (; match.commands < queue->count; match.commands++) {
        const Transfer *transfer = &queue->items[match.commands];
        for (unsigned i = 0; i < transfer->count; i++, match.writes++) {
            match.expected = write_of(replay, transfer, pool, i);
            if (match.writes == count || !agrees(transfer, match.expected, writes[match.writes])) {
                match.has_expected = true;
                match.is_whole = match.writes == count && i == 0;
                return match;
            }
        }
        pool += pool_bytes(transfer);
    }
    match.is_whole = match.writes == count;
    return match;
}

bool transfers_are_due(const Replay *replay) {
    const TransferQueue *queue = &replay->now.transfers;
    return queue->count > queue->newest_waits && !cancels_transfers(&replay->now.call);
}

// With the screen off, the main thread does the writing, and a command leaves nothing waiting.
static void check_direct_writes(Replay *replay, bool must_be_empty) {
    const Progress *now = &replay->now;
    TransferMatch match = transfers_match(replay, replay->direct_writes, now->direct_count);
    if (match.is_whole && !(must_be_empty && match.has_expected)) {
        transfers_remove(replay, match.commands, QUEUE_UPLOADED);
        return;
    }
    failure_add_wrong_write(replay, match.has_expected ? &match.expected : NULL,
                            match.writes < now->direct_count ? &replay->direct_writes[match.writes]
                                                             : NULL);
    transfers_forget(replay);
}

void transfers_end_call(Replay *replay) {
    Progress *now = &replay->now;
    TransferQueue *queue = &now->transfers;
    bool dropped = queue->counter_is_stuck
                       ? queue->counter_was_touched
                       : runtime_value(replay, replay->drop_count) != queue->drops_before;
    queue->counter_is_stuck = false;
    bool accepted = queue->newest_waits && !dropped;
    if (queue->newest_waits)
        settle_newest(replay, dropped);
    if (cancels_transfers(&now->call))
        transfers_remove(replay, queue->count, QUEUE_CANCELLED);
    bool screen_is_off = !(replay->emulator->console.ppu.mask & MASK_RENDERING);
    if (queues_transfer(&now->call) && (now->direct_count || (accepted && screen_is_off)))
        check_direct_writes(replay, accepted);
}
