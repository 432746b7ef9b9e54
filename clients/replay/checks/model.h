// model.h: the state of the plain model of the two queues, and the calls that feed it.
#pragma once
#include "clients/replay/debug.h"

enum { TILE_SLOTS = 4, MAX_TRANSFERS = 128, TRANSFER_POOL_SIZE = 1024 };

typedef enum {
    CALL_NONE,
    CALL_OTHER,
    CALL_SET_TILE,
    CALL_SET_ATTRIBUTE,
    CALL_CLEAR_TILES,
    CALL_CLEAR_OVERFLOW,
    CALL_COPY,
    CALL_COPY_COLUMN,
    CALL_FILL,
    CALL_PRINT,
    CALL_PRINT_NUMBER,
    CALL_CLEAR_TRANSFERS,
    CALL_SWITCH_SCREEN,  // any call that may turn it off or on
    CALL_REPLACE_SCREEN, // the same, and it cancels all that waits
} CallKind;

// The outermost call into the runtime that the main thread is in.
typedef struct {
    CallKind kind;
    const DebugRoutine *routine;
    uint16_t site;                     // the instruction that made it
    uint8_t stack_pointer;             // at its entry
    uint32_t arguments[MAX_ARGUMENTS]; // an open array has its length in the high half
} Call;

typedef struct {
    uint16_t address;
    uint16_t site; // the call that asked for it, or the instruction that did it
    uint8_t value;
} VramWrite;

typedef struct {
    VramWrite slots[TILE_SLOTS];
    uint8_t count;
    bool overflow;
    bool has_done_call; // the call in progress has had its effect
} TileQueue;

typedef enum { DATA_REPEATED, DATA_IN_ROM, DATA_IN_POOL } TransferData;

typedef struct {
    uint16_t address, site;
    uint16_t source; // the value, its address in ROM, or nothing: the pool is used in order
    uint8_t count, step;
    uint8_t data; // a TransferData
    bool is_text;
} Transfer;

typedef struct {
    uint16_t count, pool_size;
    // Of the call in progress. Its command waits last in `items` until it proves to be dropped.
    bool newest_waits, newest_must_fit;
    uint8_t drops_before;
    bool counter_is_stuck, counter_was_touched; // at 255, a drop shows only as an access
    Transfer items[MAX_TRANSFERS];
    uint8_t pool[TRANSFER_POOL_SIZE]; // copies of the data that came from RAM
} TransferQueue;

typedef enum { QUEUE_QUEUED, QUEUE_DROPPED, QUEUE_CANCELLED, QUEUE_UPLOADED } QueueEventKind;

extern const char *const queue_event_names[]; // ends with NULL

typedef struct {
    uint32_t frame;
    uint16_t scanline, address, site;
    uint8_t kind;         // a QueueEventKind
    uint8_t value, count; // the first byte, and how many there are
    bool is_transfer;
} QueueEvent;
