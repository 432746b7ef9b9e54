// cycles.c: the worst case of a routine, as a longest path through its instructions.
//
// In reverse postorder only a loop's back edges lead backwards, and they end at its entry. Loops
// are taken innermost first. With a longest turn of C cycles and a label that is passed at most N
// times, the entry gets a weight of N * C and that label -C. The back edges can then be ignored,
// whether the loop tests at its top or its bottom, and one pass in order finds the longest path.
#include "compiler/link/cycles.h"

#include "compiler/link/flow.h"

#include <math.h>

enum {
    PPU_START = 0x2000,
    PPU_END = 0x4000,
    OAM_DMA = 0x4014,
    OAM_DMA_CYCLES = 514,
    LONGEST_INSTRUCTION = 7,
    DEEPEST_LOCAL_CALL = 128,
};

// Single instructions

static bool same_page(uint32_t a, uint32_t b) {
    return a / PAGE_SIZE == b / PAGE_SIZE;
}

static bool may_cross(const Linker *l, ObjectId id, const Instruction *instruction) {
    if (instruction->mode == MODE_INDIRECT_Y)
        return true;
    uint32_t address = (uint32_t)operand_value(l, id, instruction);
    ObjectId target = operand_object(l->objects[id].code, instruction);
    bool stays_inside = target && l->objects[target].kind != OBJECT_FIXED &&
                        !((instruction->flags & INSTRUCTION_NO_WRAP) && instruction->offset >= 0);
    if (stays_inside && same_page(address, l->placed[target].address + l->placed[target].size - 1))
        return false;
    return address % PAGE_SIZE != 0;
}

// Whether it may store to an address from `start` up to `end`.
static bool stores_to(const Linker *l, ObjectId id, const Instruction *instruction, int32_t start,
                      int32_t end) {
    ObjectId target = operand_object(l->objects[id].code, instruction);
    if (!mnemonic_has(instruction->mnemonic, TRAIT_STORES) || instruction->mode < MODE_DIRECT ||
        instruction->mode > MODE_Y || (target && l->objects[target].kind != OBJECT_FIXED))
        return false;
    int32_t first = operand_value(l, id, instruction), last = first;
    if (instruction->mode != MODE_DIRECT && target)
        last = (int32_t)(l->placed[target].address + l->placed[target].size - 1);
    return first < end && (first >= start || last >= start);
}

bool is_split_port(const Linker *l, ObjectId id) {
    const Object *object = &l->objects[id];
    return object->kind == OBJECT_FIXED && object->address >= PPU_END - 8 &&
           object->address < PPU_END && l->program->symbols.items[object->symbol].is_runtime;
}

uint32_t cycles_of(const Linker *l, ObjectId id, uint32_t position, bool taken) {
    const Instruction *instruction = &l->objects[id].code->instructions[position];
    const Placed *placed = &l->placed[id];
    Mnemonic mnemonic = instruction->mnemonic;
    Form form = placed->forms[position];
    if (mnemonic >= M_LABEL)
        return mnemonic == M_BYTE ? LONGEST_INSTRUCTION : 0;
    if (mnemonic_has(mnemonic, TRAIT_BRANCH)) {
        uint32_t after = placed->address + placed->offsets[position] + form_sizes[FORM_RELATIVE];
        if (form == FORM_RELATIVE)
            return taken ? 3 + !same_page(after, operand_value(l, id, instruction)) : 2;
        return taken ? 5 : 3 + !same_page(after, after + form_sizes[FORM_ABSOLUTE]);
    }
    uint32_t cycles = opcode_of(mnemonic, form).cycles;
    if (opcode_pays_for_crossing(mnemonic, form))
        cycles += may_cross(l, id, instruction);
    return cycles + (stores_to(l, id, instruction, OAM_DMA, OAM_DMA + 1) ? OAM_DMA_CYCLES : 0);
}

// The graph

typedef struct {
    uint32_t to; // a position while the graph is built, and then a step
    double cycles;
} Edge;

// An instruction. All indices but `position` count steps, in reverse postorder.
typedef struct {
    uint32_t position;
    uint32_t first_edge, edge_count;
    double to_return, to_write; // from its start, if a path can end here
    double weight;              // for loops
    uint32_t weighed_for;       // the entry of that loop

    uint32_t earliest_source; // of the edges that lead here
    uint32_t latest_source;   // and so whether it is a loop's entry
    uint32_t side_door_of;    // the entry, plus one, of a loop that can also be entered here
    double turn;              // on an entry: the loop's longest turn
    bool is_claimed;          // its bound belongs to a loop already
    bool closes_loop;         // it lies on a turn of the loop at hand

    double start; // on the longest path to it
    uint32_t before;
} Step;

typedef struct {
    const Linker *l;
    ObjectId id;
    const Code *code;
    Timing *timings;     // of other routines
    Timing **by_label;   // of this one's subroutines, if it has any
    uint32_t call_depth; // among those
} Timer;

typedef struct {
    Timer *timer;
    Timing *timing;
    Step *steps;
    uint32_t count;
    VECTOR(Edge) edges;
    uint32_t blamed; // the position, plus one, that `timing->unbounded` stems from
} Graph;

static void time_from(Timer *timer, uint32_t entry, Timing *timing);

static void blame(Graph *graph, uint32_t position, const Timing *callee, bool is_jump) {
    if (graph->blamed && graph->blamed <= position + 1)
        return;
    const Timer *timer = graph->timer;
    uint32_t origin = timer->code->instructions[position].origin;
    graph->blamed = position + 1;
    graph->timing->is_unbounded_jump = is_jump;
    graph->timing->unbounded = callee && callee->unbounded.file
                                   ? callee->unbounded
                                   : origin_user_span(timer->l, timer->code, origin);
}

static const Timing UNKNOWN_CODE = {
    .to_return = INFINITY, .to_write = INFINITY, .is_unbounded_jump = true};

static const Timing *subroutine_timing(Timer *timer, uint32_t label) {
    Arena *scratch = timer->l->scratch;
    if (!timer->by_label)
        timer->by_label = ARENA_ARRAY(scratch, Timing *, timer->code->label_count);
    if (!timer->by_label[label] && timer->call_depth < DEEPEST_LOCAL_CALL) {
        Timing timing;
        timer->by_label[label] = arena_copy(scratch, &UNKNOWN_CODE, sizeof timing); // if it recurs
        timer->call_depth++;
        time_from(timer, timer->l->placed[timer->id].labels[label], &timing);
        timer->call_depth--;
        *timer->by_label[label] = timing;
    }
    return timer->by_label[label] ? timer->by_label[label] : &UNKNOWN_CODE;
}

// The code that the instruction calls, or leaves the routine for; NULL if there is none.
static const Timing *callee_of(Timer *timer, const Instruction *instruction) {
    Mnemonic mnemonic = instruction->mnemonic;
    if (!instruction_goes_there(instruction))
        return NULL;
    if (instruction->base == BASE_LABEL)
        return mnemonic == M_JSR ? subroutine_timing(timer, instruction->target) : NULL;
    ObjectId target = operand_object(timer->code, instruction);
    const Object *object = &timer->l->objects[target];
    bool is_timed = target && target != timer->id && object->kind == OBJECT_CODE &&
                    object->code->thread == timer->code->thread;
    return is_timed ? &timer->timings[target] : &UNKNOWN_CODE;
}

static void add_edge(Graph *graph, Step *step, uint32_t to, double cycles) {
    VECTOR_PUSH(graph->timer->l->scratch, graph->edges, (Edge){to, cycles});
    step->edge_count++;
}

// Metered code takes no time here, and counts as a write.
static void skip_metered(Graph *graph, Step *step) {
    const Code *code = graph->timer->code;
    uint32_t end = step->position;
    while (code->instructions[end].mnemonic != M_MARK ||
           code->instructions[end].target != MARK_METER_END)
        end++;
    graph->timing->meter = &code->instructions[step->position];
    step->to_write = 0;
    add_edge(graph, step, end, 0);
}

static void describe_step(Graph *graph, Step *step, Positions *next) {
    Timer *timer = graph->timer;
    const Linker *l = timer->l;
    const Instruction *instruction = &timer->code->instructions[step->position];
    Mnemonic mnemonic = instruction->mnemonic;
    if (mnemonic == M_MARK && instruction->target == MARK_METER_FIXED) {
        skip_metered(graph, step);
        return;
    }
    const Placed *placed = &l->placed[timer->id];
    uint32_t pushed = placed->pushed ? placed->pushed[step->position] : 0;
    next->count = 0;
    flow_successors(l, timer->id, step->position, pushed, next);
    double cycles = cycles_of(l, timer->id, step->position, true);
    const Timing *callee = callee_of(timer, instruction);
    // After a loop that pushes, an `rts` only looks as if it might be a jump.
    if (flow_is_computed(timer->code, step->position, pushed) &&
        (placed->routine_address ||
         (!next->count && (mnemonic != M_RTS || !placed->pushes_in_loop))))
        callee = &UNKNOWN_CODE;
    if (callee) {
        step->to_write = cycles + callee->to_write;
        cycles += callee->to_return;
        if (callee->meter)
            graph->timing->meter = callee->meter;
        if (callee->to_return == INFINITY || callee->to_write == INFINITY)
            blame(graph, step->position, callee, callee->is_unbounded_jump);
    } else if ((stores_to(l, timer->id, instruction, PPU_START, PPU_END) &&
                !is_split_port(l, operand_object(timer->code, instruction))) ||
               stores_to(l, timer->id, instruction, OAM_DMA, OAM_DMA + 1)) {
        step->to_write = cycles;
    }
    if (mnemonic == M_RTS || mnemonic == M_RTI || (callee && mnemonic != M_JSR))
        step->to_return = cycles;
    for (uint32_t i = 0; i < next->count; i++) {
        bool falls = mnemonic_has(mnemonic, TRAIT_BRANCH) && next->items[i] == step->position + 1 &&
                     i + 1 == next->count;
        add_edge(graph, step, next->items[i],
                 falls ? cycles_of(l, timer->id, step->position, false) : cycles);
    }
}

// Fills the steps from the back as the search leaves them, which gives reverse postorder.
static void build_graph(Graph *graph, uint32_t entry) {
    Arena *scratch = graph->timer->l->scratch;
    uint32_t total = graph->timer->code->count, first = total;
    Step *steps = arena_take(scratch, total * sizeof(Step));
    uint32_t *step_at = ARENA_ARRAY(scratch, uint32_t, total);
    uint32_t *visits = ARENA_ARRAY(scratch, uint32_t, total); // edges followed, plus one
    uint32_t open = 0; // the path being searched lies at the front
    Positions next = {0};
    for (uint32_t position = entry;;) {
        if (!visits[position]) {
            visits[position] = 1;
            steps[open] = (Step){.position = position,
                                 .first_edge = graph->edges.count,
                                 .to_return = -INFINITY,
                                 .to_write = -INFINITY,
                                 .earliest_source = UINT32_MAX};
            describe_step(graph, &steps[open++], &next);
        }
        while (open && visits[steps[open - 1].position] > steps[open - 1].edge_count) {
            steps[--first] = steps[--open];
            step_at[steps[first].position] = first;
        }
        if (!open)
            break;
        const Step *last = &steps[open - 1];
        position = graph->edges.items[last->first_edge + visits[last->position]++ - 1].to;
    }
    graph->steps = steps + first;
    graph->count = total - first;
    for (uint32_t i = 0; i < graph->edges.count; i++)
        graph->edges.items[i].to = step_at[graph->edges.items[i].to] - first;
}

#define FOR_EACH_EDGE(edge, graph, step)                                                           \
    for (uint32_t at = 0; at < (step)->edge_count &&                                               \
                          ((edge) = (graph)->edges.items[(step)->first_edge + at], true);          \
         at++)

static void note_sources(Graph *graph) {
    Edge edge;
    for (uint32_t i = 0; i < graph->count; i++) {
        FOR_EACH_EDGE (edge, graph, &graph->steps[i]) {
            Step *to = &graph->steps[edge.to];
            to->earliest_source = i < to->earliest_source ? i : to->earliest_source;
            to->latest_source = i;
        }
    }
}

// Paths

// Entering a loop by a side door costs at most one turn more than entering it at its entry.
static Edge through_entry(const Graph *graph, uint32_t from, Edge edge) {
    for (uint32_t entry; (entry = graph->steps[edge.to].side_door_of) && from < entry - 1;)
        edge = (Edge){entry - 1, edge.cycles + graph->steps[entry - 1].turn};
    return edge;
}

// Sets `start` for the steps from `first` to `last`. Returns the longest way back to `first`.
static double longest_paths(Graph *graph, uint32_t first, uint32_t last) {
    Step *steps = graph->steps;
    double back = -INFINITY;
    for (uint32_t i = first; i <= last; i++)
        steps[i].start = i == first ? steps[i].weight : -INFINITY;
    Edge edge;
    for (uint32_t i = first; i <= last; i++) {
        FOR_EACH_EDGE (edge, graph, &steps[i]) {
            edge = through_entry(graph, i, edge);
            // Where there is no path this is -INFINITY or not a number, and so never the larger.
            double arrival = steps[i].start + edge.cycles;
            if (edge.to == first && arrival > back)
                back = arrival;
            if (edge.to > i && edge.to <= last &&
                arrival + steps[edge.to].weight > steps[edge.to].start) {
                steps[edge.to].start = arrival + steps[edge.to].weight;
                steps[edge.to].before = i;
            }
        }
    }
    return back;
}

static void mark_turn(Graph *graph, uint32_t entry, uint32_t last) {
    Step *steps = graph->steps;
    Edge edge;
    for (uint32_t i = last + 1; i-- > entry;) {
        steps[i].closes_loop = false;
        FOR_EACH_EDGE (edge, graph, &steps[i]) {
            edge = through_entry(graph, i, edge);
            steps[i].closes_loop |=
                edge.to == entry || (edge.to > i && edge.to <= last && steps[edge.to].closes_loop);
        }
        steps[i].closes_loop &= steps[i].start > -INFINITY;
        if (i > entry && steps[i].closes_loop && steps[i].earliest_source < entry) {
            steps[i].side_door_of = entry + 1;
            if (steps[i].earliest_source < steps[entry].earliest_source)
                steps[entry].earliest_source = steps[i].earliest_source;
            steps[i].earliest_source = entry;
        }
    }
}

// The bound of a loop stands on a label that every turn passes and no inner loop has claimed.
// Should the loop have further bounds, whose loops have merged with it, they multiply.
static double claim_bound(Graph *graph, uint32_t entry, uint32_t last, Step **head) {
    double bound = 1;
    uint32_t skipped_to = entry; // some turn jumps over the steps before this one
    Edge edge;
    for (uint32_t i = entry; i <= last; i++) {
        Step *step = &graph->steps[i];
        const Instruction *instruction = &graph->timer->code->instructions[step->position];
        if (!step->closes_loop)
            continue;
        if (instruction->mnemonic == M_LABEL && instruction->offset > 0 && !step->is_claimed) {
            step->is_claimed = true;
            bound *= instruction->offset;
            *head = skipped_to <= i ? step : *head;
        }
        FOR_EACH_EDGE (edge, graph, step) {
            uint32_t to = edge.to == entry ? UINT32_MAX : through_entry(graph, i, edge).to;
            if (to > skipped_to &&
                (to == UINT32_MAX || (to <= last && graph->steps[to].closes_loop)))
                skipped_to = to;
        }
    }
    return bound;
}

static void weigh_loop(Graph *graph, uint32_t entry) {
    Step *step = &graph->steps[entry], *head = NULL;
    uint32_t last = step->latest_source;
    step->turn = longest_paths(graph, entry, last);
    if (step->turn == -INFINITY)
        return;
    mark_turn(graph, entry, last);
    double bound = claim_bound(graph, entry, last, &head);
    step->weight = head ? bound * step->turn : INFINITY;
    step->weighed_for = entry;
    if (!head) {
        blame(graph, step->position, NULL, false);
    } else if (step->weight < INFINITY) {
        head->weight -= step->turn;
        head->weighed_for = entry;
    }
}

static void trace_write(const Graph *graph, uint32_t index) {
    Arena *scratch = graph->timer->l->scratch;
    const Step *step = &graph->steps[index];
    for (double cycles = step->to_write;;) {
        VECTOR_PUSH(scratch, graph->timing->write_path, (Stretch){step->position, cycles});
        if (step->weight != 0)
            VECTOR_PUSH(scratch, graph->timing->write_path,
                        (Stretch){graph->steps[step->weighed_for].position, step->weight});
        if (step == graph->steps)
            return;
        cycles = step->start - step->weight - graph->steps[step->before].start;
        step = &graph->steps[step->before];
    }
}

static void time_from(Timer *timer, uint32_t entry, Timing *timing) {
    *timing = (Timing){.to_return = -INFINITY, .to_write = -INFINITY};
    if (!timer->code->count)
        return;
    Graph graph = {.timer = timer, .timing = timing};
    build_graph(&graph, entry);
    note_sources(&graph);
    for (uint32_t i = graph.count; i-- > 0;)
        if (graph.steps[i].earliest_source != UINT32_MAX && graph.steps[i].latest_source >= i)
            weigh_loop(&graph, i);
    longest_paths(&graph, 0, graph.count - 1);
    uint32_t last_write = 0;
    for (uint32_t i = 0; i < graph.count; i++) {
        const Step *step = &graph.steps[i];
        if (step->start + step->to_return > timing->to_return)
            timing->to_return = step->start + step->to_return;
        if (step->start + step->to_write > timing->to_write) {
            timing->to_write = step->start + step->to_write;
            last_write = i;
        }
    }
    if (isfinite(timing->to_write))
        trace_write(&graph, last_write);
}

const Timing *cycles_measure(const Linker *l, bool both_threads) {
    Timing *timings = arena_take(l->scratch, l->image->objects.count * sizeof(Timing));
    FOR_EACH_OBJECT (id, l->callees_first)
        timings[id] = UNKNOWN_CODE;
    FOR_EACH_OBJECT (id, l->callees_first) {
        Timer timer = {.l = l, .id = id, .code = l->objects[id].code, .timings = timings};
        if (l->objects[id].kind == OBJECT_CODE &&
            (both_threads || timer.code->thread == THREAD_INTERRUPT))
            time_from(&timer, 0, &timings[id]);
    }
    return timings;
}
