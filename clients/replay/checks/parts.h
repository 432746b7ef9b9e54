// parts.h: how the files of this folder call each other.
#pragma once
#include "clients/replay/checks/replay.h"

// Runs to the emulator's next Stop, and does the checks that belong to it.
Stop replay_advance(Replay *replay, uint64_t cycle);
// Brings the emulator's settings into line with `now`.
void replay_adjust_emulator(Replay *replay);

void failure_add(Replay *replay, Check check, uint16_t pc, const char *format, ...)
    PRINTF_LIKE(4, 5);
// The same for something that happened earlier.
void failure_add_at(Replay *replay, Failure failure, const char *format, ...) PRINTF_LIKE(3, 4);
// Reports that `seen` was written in place of `expected`; either may be NULL.
void failure_add_wrong_write(Replay *replay, const VramWrite *expected, const VramWrite *seen);
// Counts and logs an event whose frame and scanline are set.
void queue_event_commit(Replay *replay, QueueEvent event);
QueueEvent queue_event_now(const Replay *replay, QueueEventKind kind, VramWrite first);

// Marks the entries of the runtime routines that are followed and, with races, inlined builtins.
void calls_prepare(Replay *replay);
bool calls_begin_at(const Replay *replay, uint16_t address);
// With races: the builtin, inlined into the program's own code, that this address is part of.
const Origin *calls_inlined_at(const Replay *replay, uint16_t address);
// Where a call begins, outside any call and NMI.
void call_begin(Replay *replay);
void call_end(Replay *replay);

void nmi_begin(Replay *replay);
void nmi_note_register_write(Replay *replay, const Event *event);
void nmi_end(Replay *replay);

// What an NMI owes to the queues.
typedef enum { UPLOAD_NOTHING, UPLOAD_OPTIONAL, UPLOAD_REQUIRED } UploadDuty;

void tiles_end_call(Replay *replay);
// Checks the NMI's uploads against both queues, and takes them out.
void tiles_end_nmi(Replay *replay, UploadDuty duty);
// Settles on the first version.
void tiles_decide(Replay *replay);

void transfers_begin_call(Replay *replay);
void transfers_end_call(Replay *replay);
// How far `writes` agree with the waiting commands.
typedef struct {
    bool is_whole;     // they are some whole commands, and nothing else
    size_t commands;   // that are complete
    size_t writes;     // that agree
    bool has_expected; // something waits after those
    VramWrite expected;
} TransferMatch;

TransferMatch transfers_match(const Replay *replay, const VramWrite *writes, size_t count);
// Whether a finished command waits that no call in progress may be cancelling.
bool transfers_are_due(const Replay *replay);
void transfers_remove(Replay *replay, size_t commands, QueueEventKind reason);
void transfers_forget(Replay *replay);

// Tries an NMI at each instruction boundary of the runtime's work, if some begins at this stop.
void races_try(Replay *replay, Stop stop);

// A byte variable of the runtime; 0 if it is not linked.
static inline uint8_t runtime_value(const Replay *replay, const DebugVariable *variable) {
    return variable ? replay->emulator->console.ram[variable->address] : 0;
}

static inline uint32_t digest_write(uint32_t digest, uint16_t address, uint8_t value) {
    return (digest ^ (uint32_t)(address << 8 | value) ^ digest >> 15) * 0x9E3779B1U + 1;
}
