// stack.c: the deepest that the stack can get: the main thread's deepest chain, with the
// interrupt's on top. Assembly that pushes in a loop or sets the stack pointer has no depth that we
// can prove, and then the stack keeps all the room that it can have.
#include "compiler/link/flow.h"

enum { RETURN_ADDRESS = 2, INTERRUPT_ENTRY = 3 };

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

// The bytes that an instruction needs on top of those that are there.
static uint32_t depth_through(Linker *l, const Code *code, const Instruction *instruction) {
    ObjectId target = operand_object(code, instruction);
    bool is_call = instruction->mnemonic == M_JSR;
    bool is_jump = instruction->mnemonic == M_JMP && instruction->mode == MODE_DIRECT;
    if ((is_call || is_jump) && instruction->base != BASE_LABEL &&
        (!target || l->objects[target].kind != OBJECT_CODE))
        l->stack_is_exact = false;
    uint32_t callee = target ? l->placed[target].stack : 0;
    return callee + (is_call ? RETURN_ADDRESS : 0);
}

typedef struct {
    Linker *l;
    ObjectId id;
    uint32_t *depths;  // before each instruction, plus one; 0 if it has not been reached
    uint32_t *sources; // the instruction that gave each its depth, plus one
    uint32_t current;  // likewise
    bool has_computed_jump;
    Positions waiting;
} Walk;

static void arrive(Walk *walk, uint32_t position, uint32_t depth, uint32_t pushed) {
    if (depth < walk->depths[position])
        return;
    walk->depths[position] = depth + 1;
    walk->sources[position] = walk->current;
    walk->l->placed[walk->id].pushed[position] = (uint8_t)pushed;
    VECTOR_PUSH(walk->l->scratch, walk->waiting, position);
}

static int change_of(const Code *code, uint32_t position, uint32_t pushed) {
    switch (code->instructions[position].mnemonic) {
    case M_PHA:
    case M_PHP: return 1;
    case M_PLA:
    case M_PLP: return pushed ? -1 : 0;
    case M_RTS: return flow_is_computed(code, position, pushed) ? -RETURN_ADDRESS : 0;
    default: return 0;
    }
}

// The runtime's reset starts the stack, and the rest of the runtime leaves it where it was.
static bool loses_track(const Linker *l, const Code *code, const Instruction *instruction) {
    RoutineId writer = code->origins[instruction->origin].routine;
    return (instruction->mnemonic == M_TXS || instruction->mnemonic == M_BRK) &&
           !(l->program->routines.items[writer].flags & ROUTINE_RUNTIME);
}

// Whether the depth at the current instruction was reached by going round a loop.
static bool has_circled(const Walk *walk, uint32_t count) {
    uint32_t at = walk->current;
    for (uint32_t steps = 0; at && steps <= count; steps++)
        at = walk->sources[at - 1];
    return at != 0;
}

// Follows the flow until no depth grows, or one is too large. False if one grows without end.
static bool walk_flow(Walk *walk) {
    Linker *l = walk->l;
    const Code *code = l->objects[walk->id].code;
    Positions next = {0};
    arrive(walk, 0, 0, 0);
    while (walk->waiting.count) {
        uint32_t position = walk->waiting.items[--walk->waiting.count];
        const Instruction *instruction = &code->instructions[position];
        uint32_t depth = walk->depths[position] - 1, pushed = l->placed[walk->id].pushed[position];
        walk->current = position + 1;
        if (depth > PAGE_SIZE)
            return !has_circled(walk, code->count);
        if (loses_track(l, code, instruction))
            l->stack_is_exact = false;
        if (instruction->mnemonic == M_JSR && instruction->base == BASE_LABEL)
            arrive(walk, l->placed[walk->id].labels[instruction->target], depth + RETURN_ADDRESS,
                   0);
        int change = change_of(code, position, pushed);
        next.count = 0;
        flow_successors(l, walk->id, position, pushed, &next);
        if (flow_is_computed(code, position, pushed)) {
            walk->has_computed_jump = true;
            l->stack_is_exact &= next.count || l->placed[walk->id].routine_address;
        }
        for (uint32_t i = 0; i < next.count; i++)
            arrive(walk, next.items[i], depth + change, pushed + change);
    }
    return true;
}

// The call graph has an edge from whoever names a routine. If another jumped there, their frames
// could overlap.
static void refuse_stray_address(const Linker *l, const Code *code,
                                 const Instruction *instruction) {
    Diag *diag = diag_error(l->build, E_ASSEMBLY, origin_span(l, code, instruction->origin),
                            "only a routine that jumps there may take the address of `%s`",
                            object_name(l, operand_object(code, instruction)));
    diag_hint(l->build, diag,
              "keep the table of routines beside its jump, or call them from a `case`");
}

static uint32_t code_depth(Linker *l, ObjectId id) {
    const Code *code = l->objects[id].code;
    Walk walk = {l, id, ARENA_ARRAY(l->scratch, uint32_t, code->count),
                 .sources = ARENA_ARRAY(l->scratch, uint32_t, code->count)};
    l->placed[id].pushed = ARENA_ARRAY(l->scratch, uint8_t, code->count);
    if (!walk_flow(&walk)) {
        l->stack_is_exact = false;
        l->placed[id].pushes_in_loop = true;
        walk.depths = NULL;
    }
    if (l->placed[id].routine_address && walk.depths && !walk.has_computed_jump)
        refuse_stray_address(l, code, l->placed[id].routine_address);
    uint32_t deepest = 0, deepest_own = 0, by_address = 0;
    for (uint32_t i = 0; i < code->count; i++) {
        const Instruction *instruction = &code->instructions[i];
        uint32_t own = walk.depths && walk.depths[i] ? walk.depths[i] - 1 : 0;
        uint32_t through = depth_through(l, code, instruction);
        deepest = larger(deepest, own + through);
        deepest_own = larger(deepest_own, own);
        if (instruction->mode != MODE_DIRECT)
            by_address = larger(by_address, through);
    }
    return larger(deepest, deepest_own + by_address);
}

// For code that does nothing with the stack but call routines, or jump to them.
static uint32_t depth_of_calls(const Linker *l, const Code *code) {
    uint32_t deepest = 0;
    for (uint32_t i = 0; i < code->summary->use_count; i++) {
        const Use *use = &code->summary->uses[i];
        deepest = larger(deepest, l->placed[code->objects[use->slot]].stack +
                                      (use->flags & USE_CALLED ? RETURN_ADDRESS : 0));
    }
    return deepest;
}

static uint32_t depth_of_table(const Linker *l, const Placed *placed) {
    uint32_t deepest = 0;
    for (uint32_t i = 0; i < placed->edge_count; i++) {
        ObjectId target = l->edges.items[placed->first_edge + i];
        bool is_routine = l->objects[target].kind == OBJECT_CODE;
        deepest = larger(deepest, l->placed[target].stack + (is_routine ? RETURN_ADDRESS : 0));
    }
    return deepest;
}

bool stack_measure(Linker *l) {
    l->stack_is_exact = true;
    FOR_EACH_OBJECT (id, l->callees_first) {
        Placed *placed = &l->placed[id];
        const Code *code = l->objects[id].code;
        placed->stack = !code                 ? depth_of_table(l, placed)
                        : placed->moves_stack ? code_depth(l, id)
                                              : depth_of_calls(l, code);
    }
    const ObjectId *roots = l->image->roots;
    uint32_t depth = l->placed[roots[THREAD_MAIN]].stack;
    if (roots[THREAD_INTERRUPT])
        depth += INTERRUPT_ENTRY + l->placed[roots[THREAD_INTERRUPT]].stack;

    MemoryRegion page = l->build->console->memory.stack;
    Range room = {page.start, page.start + page.size};
    for (uint32_t i = 0; i < l->claimed.count; i++) {
        Range claimed = l->claimed.items[i];
        if (claimed.start < room.end && claimed.end > room.start)
            room.start = claimed.end < room.end ? claimed.end : room.end;
    }
    if (depth > room.end - room.start) {
        overflow_stack(l, depth, room.end - room.start);
        return false;
    }
    l->stack = (Range){l->stack_is_exact ? room.end - depth : room.start, room.end};
    return true;
}
