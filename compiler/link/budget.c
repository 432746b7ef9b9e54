// budget.c: the proof that the interrupt's last PPU write falls inside VBlank.
#include "compiler/link/cycles.h"

#include <math.h>

enum {
    VBLANK_CYCLES = 2273,
    // An NMI that comes in a taken branch's last two cycles also waits for the next instruction.
    LONGEST_WAIT = 2 + 7,
    ENTRY_CYCLES = 7,
};

typedef struct {
    RoutineId routine;
    double cycles;
} Item;

typedef VECTOR(Item) Items;

// The routine that the handler called or inlined to bring the instruction there, or else itself.
static RoutineId item_of(const Linker *l, const Code *code, const Instruction *instruction) {
    const Origin *origin = &code->origins[instruction->origin];
    while (origin->caller && code->origins[origin->caller].caller)
        origin = &code->origins[origin->caller];
    ObjectId callee = operand_object(code, instruction);
    if (!origin->caller && callee && l->objects[callee].kind == OBJECT_CODE)
        return l->objects[callee].code->routine;
    return origin->routine;
}

static Items list_items(const Linker *l, const Code *code, const Timing *timing) {
    Items items = {0};
    for (uint32_t i = timing->write_path.count; i-- > 0;) {
        Stretch stretch = timing->write_path.items[i];
        RoutineId routine = item_of(l, code, &code->instructions[stretch.position]);
        uint32_t at = 0;
        while (at < items.count && items.items[at].routine != routine)
            at++;
        if (at == items.count)
            VECTOR_PUSH(l->scratch, items, (Item){routine, 0});
        items.items[at].cycles += stretch.cycles;
    }
    return items;
}

static void add_item(Linker *l, const char *name, double cycles) {
    Usage item = {.name = name,
                  .used = cycles < INT32_MAX ? (uint32_t)cycles : INT32_MAX,
                  .limit = VBLANK_CYCLES};
    if (item.used)
        VECTOR_PUSH(l->build->arena, l->budget.items, item);
}

// The user's first routine in the interrupt, whether or not it was inlined.
static Span callback_span(const Linker *l) {
    for (uint32_t i = l->callees_first.count; i-- > 0;) {
        const Code *code = l->objects[l->callees_first.items[i]].code;
        for (uint32_t o = 0; code && code->thread == THREAD_INTERRUPT && o < code->origin_count;
             o++) {
            const Routine *routine = &l->program->routines.items[code->origins[o].routine];
            if (!(routine->flags & ROUTINE_RUNTIME))
                return routine->span;
        }
    }
    return (Span){0};
}

static void refuse_unbounded(const Linker *l, const Timing *timing) {
    Span span = timing->unbounded.file ? timing->unbounded : callback_span(l);
    Diag *diag = diag_error(l->build, E_VBLANK_UNSAFE, span,
                            "%s, so the NMI cannot be shown to fit in VBlank's 2,273 cycles",
                            timing->is_unbounded_jump ? "the code that this jumps to is unknown"
                                                      : "this loop has no constant bound");
    diag_hint(l->build, diag, "%s",
              timing->is_unbounded_jump
                  ? "in the VBlank callback, jump only to labels and routines, without recursion"
                  : "use `for` with constant limits, or in `asm` write `.bound N` before a label "
                    "that every turn passes");
}

static void refuse_overrun(const Linker *l, double cycles) {
    Text sum = {.arena = l->scratch};
    for (uint32_t i = 0; i < l->budget.items.count; i++)
        text_printf(&sum, "%s%u (%s)", i ? " + " : "", l->budget.items.items[i].used,
                    l->budget.items.items[i].name);
    Diag *diag = diag_error(
        l->build, E_VBLANK_FULL, callback_span(l),
        "the NMI can take %.0f cycles up to its last PPU write, but VBlank has 2,273: %s", cycles,
        text_string(&sum));
    diag_hint(l->build, diag,
              "save %.0f cycles: move work from the VBlank callback to the update callback",
              cycles - VBLANK_CYCLES);
}

static bool check_transfers(const Linker *l) {
    uint32_t errors_before = l->build->error_count, largest = l->budget.largest;
    for (uint32_t i = 0; i < l->program->transfers.count; i++) {
        Transfer transfer = l->program->transfers.items[i];
        if (transfer.count <= largest)
            continue;
        Diag *diag =
            diag_error(l->build, E_TRANSFER_TOO_LARGE, transfer.span,
                       "%u bytes cannot be uploaded in one VBlank: the queue is sure of %u of "
                       "the 2,273 cycles, and its largest command is %u bytes",
                       transfer.count, l->budget.share, largest);
        diag_hint(l->build, diag, "split it into commands of at most %u bytes", largest);
    }
    return l->build->error_count == errors_before;
}

// Gives the metered code all that `cycles` leave, but at least enough for one byte.
static double grant_share(Linker *l, const Instruction *marks, double cycles) {
    Budget *budget = &l->budget;
    uint32_t fixed = marks[MARK_METER_FIXED].offset, per_byte = marks[MARK_METER_PER_BYTE].offset;
    uint32_t most = marks[MARK_METER_START].offset, least = fixed + per_byte;
    budget->is_metered = true;
    budget->share = cycles + least < VBLANK_CYCLES ? VBLANK_CYCLES - (uint32_t)cycles : least;
    budget->largest = (budget->share - fixed) / per_byte;
    budget->largest = budget->largest < most ? budget->largest : most;
    add_item(l, "the transfer queue's share", budget->share);
    return cycles + budget->share;
}

static void dump_cycles(const Linker *l, const Timing *timings) {
    Text *dump = &l->build->dump;
    text_add(dump, "; cycles at worst: to the return, to the last PPU write\n");
    FOR_EACH_OBJECT (id, l->linked) {
        if (l->objects[id].kind != OBJECT_CODE ||
            !build_dumps(l->build, "cycles", object_name(l, id)))
            continue;
        const double figures[] = {timings[id].to_return, timings[id].to_write};
        for (size_t i = 0; i < COUNT_OF(figures); i++) {
            if (isfinite(figures[i]))
                text_printf(dump, "%10.0f ", figures[i]);
            else
                text_printf(dump, "%10s ", figures[i] > 0 ? "unbounded" : "-");
        }
        text_printf(dump, " %s%s\n", object_name(l, id),
                    l->objects[id].code->thread == THREAD_INTERRUPT ? "  (in the NMI)" : "");
    }
}

bool budget_prove(Linker *l) {
    bool dumps = build_dumps(l->build, "cycles", NULL);
    const Timing *timings = cycles_measure(l, dumps);
    if (dumps)
        dump_cycles(l, timings);
    l->budget.limit = VBLANK_CYCLES;
    ObjectId handler = l->image->roots[THREAD_INTERRUPT];
    const Timing *timing = &timings[handler];
    if (!handler || timing->to_write == -INFINITY)
        return true;
    if (timing->to_write == INFINITY) {
        refuse_unbounded(l, timing);
        return false;
    }
    add_item(l, "the interrupted instruction", LONGEST_WAIT);
    add_item(l, "entering the NMI", ENTRY_CYCLES);
    Items items = list_items(l, l->objects[handler].code, timing);
    for (uint32_t i = 0; i < items.count; i++)
        add_item(l, l->program->routines.items[items.items[i].routine].name, items.items[i].cycles);
    double cycles = LONGEST_WAIT + ENTRY_CYCLES + timing->to_write;
    if (timing->meter)
        cycles = grant_share(l, timing->meter, cycles);
    if (cycles > VBLANK_CYCLES) {
        refuse_overrun(l, cycles);
        return false;
    }
    l->budget.cycles = (uint32_t)cycles;
    FOR_EACH_OBJECT (id, l->linked)
        if (is_split_port(l, id))
            l->budget.split_slack = SPLIT_HIT_CYCLES - SPLIT_ENTRY_CYCLES - l->budget.cycles;
    return !timing->meter || check_transfers(l);
}
