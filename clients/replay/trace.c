// trace.c: prints a frame once the model of the queues is sure of its events.
#include "clients/replay/trace.h"

#include "clients/replay/report.h"

#include <stdio.h>

static json_t *frame_json(const Trace *trace, FrameCost cost, uint32_t start, uint32_t end) {
    json_t *list = json_array();
    for (uint32_t i = start; i < end; i++) {
        const QueueEvent *event = &trace->replay->events.items[i];
        json_t *object =
            json_pack("{ss ss si si si si}", "kind", queue_event_names[event->kind], "queue",
                      event->is_transfer ? "transfer" : "tile", "address", event->address, "value",
                      event->value, "count", event->count, "scanline", event->scanline);
        report_add_place(object, trace->replay->debug, event->site);
        json_array_append_new(list, object);
    }
    return json_pack("{si si si si sb so}", "frame", trace->next_frame, "vblank_cycles",
                     cost.vblank_cycles, "nmi_cycles", cost.nmi_cycles, "main_cycles",
                     cost.busy_cycles, "lag", cost.lagged, "events", list);
}

static void print_frame(const Trace *trace, FrameCost cost, uint32_t start, uint32_t end) {
    Arena *arena = trace->replay->arena;
    ArenaMark mark = arena_mark(arena);
    Text text = {.arena = arena};
    if (trace->next_frame)
        text_printf(&text, "frame %u: %u VBlank cycles, %u on the main thread%s\n",
                    trace->next_frame, cost.vblank_cycles, cost.busy_cycles,
                    cost.lagged ? ", lag" : "");
    else
        text_add(&text, "frame 0: start-up\n");
    for (uint32_t i = start; i < end; i++) {
        const QueueEvent *event = &trace->replay->events.items[i];
        const char *what = event->is_transfer ? report_count(arena, event->count, "byte")
                                              : text_format(arena, "= $%02X", event->value);
        text_printf(&text, "  %-9s  $%04X %-9s  %s\n", queue_event_names[event->kind],
                    event->address, what, debug_place(arena, trace->replay->debug, event->site));
    }
    report_print(arena, text_string(&text));
    arena_release(arena, mark);
}

void trace_flush(Trace *trace) {
    Replay *replay = trace->replay;
    uint32_t end = 0;
    for (uint32_t i = 0; i < trace->waiting.count; i++, trace->next_frame++) {
        uint32_t start = end;
        while (end < replay->events.count && replay->events.items[end].frame <= trace->next_frame)
            end++;
        if (trace->as_json) {
            fputs(trace->next_frame ? ", {" : "{", stdout);
            report_print_members(frame_json(trace, trace->waiting.items[i], start, end));
            putchar('}');
        } else {
            print_frame(trace, trace->waiting.items[i], start, end);
        }
    }
    trace->waiting.count = replay->events.count = replay->apu_writes.count = 0;
}

void trace_end_frame(Trace *trace) {
    VECTOR_PUSH(trace->replay->arena, trace->waiting, trace->replay->last_frame);
    if (trace->replay->now.tile_versions == 1)
        trace_flush(trace);
}
