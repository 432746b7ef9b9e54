// references.c: how `var` and `const` parameters are passed, and so how data may be laid out.
//
// A routine is normally compiled once for each variable that it is given, and takes only an
// index. Where that would make too many copies it takes a pointer, and all that the pointer may
// reach is laid out whole.
#include "compiler/plan/plan.h"

enum { MOST_TARGETS = 8, SPARE_SIZE = 200 };

// The different things that a parameter may name, each as a hash of its variable and fields.
typedef struct {
    uint32_t count; // above MOST_TARGETS if there are too many to list
    uint32_t items[MOST_TARGETS];
} Targets;

typedef struct {
    Plan *plan;
    Targets **targets;  // by symbol
    uint32_t *contexts; // by routine: at most so many copies of it can be asked for
} References;

static bool is_reference(const Plan *plan, SymbolId id) {
    return plan_symbol(plan, id)->storage == STORAGE_REFERENCE;
}

static void add_target(Targets *targets, uint32_t target) {
    for (uint32_t i = 0; i < targets->count && i < MOST_TARGETS; i++)
        if (targets->items[i] == target)
            return;
    if (targets->count < MOST_TARGETS)
        targets->items[targets->count] = target;
    targets->count += targets->count <= MOST_TARGETS;
}

static bool holds_open_array(const Plan *plan, TypeId id) {
    const Type *type = plan_type(plan, id);
    for (uint32_t i = 0; i < type->fields.count; i++)
        if (holds_open_array(plan, type->fields.items[i].type))
            return true;
    return type->kind == KIND_OPEN_ARRAY ||
           (type->element && holds_open_array(plan, type->element));
}

static bool is_irregular(const Plan *plan, TypeId array) {
    return plan_type(plan, array)->size == 0 || plan_type(plan, array)->size > SHORT_ARRAY;
}

// A constant shows what it holds, and a reference learns that from its arguments. The runtime's
// blocks must not depend on them.
static bool may_be_irregular(const Plan *plan, const Symbol *symbol) {
    for (uint32_t i = 0; i < symbol->links.count; i++) {
        const Symbol *target = plan_symbol(plan, symbol->links.items[i].target);
        if (is_irregular(plan, target->type) || target->links.count)
            return true;
    }
    return symbol->storage == STORAGE_REFERENCE
               ? plan_routine(plan, symbol->owner)->flags & ROUTINE_RUNTIME
               : symbol->storage != STORAGE_ROM && holds_open_array(plan, symbol->type);
}

static void note_argument(References *r, SymbolId parameter, NodeId argument) {
    Plan *plan = r->plan;
    SymbolId root = plan_root(plan, argument);
    if (!root)
        return;
    const uint16_t inherited =
        SYMBOL_SHARED | SYMBOL_HARDWARE | SYMBOL_INTERRUPT_WRITES | SYMBOL_IRREGULAR;
    plan->symbols[parameter].flags |= plan->symbols[root].flags & inherited;
    if (plan_type(plan, plan_symbol(plan, parameter)->type)->kind == KIND_OPEN_ARRAY &&
        is_irregular(plan, plan_node(plan, argument)->type))
        plan->symbols[parameter].flags |= SYMBOL_IRREGULAR;
    if (!r->targets[parameter])
        r->targets[parameter] = ARENA_NEW(plan->build->scratch, Targets);
    Targets *targets = r->targets[parameter];
    uint32_t path = 0;
    for (const Node *node = plan_node(plan, argument); node->kind != NODE_VARIABLE;
         node = plan_node(plan, node->a))
        path = path * 31 + (node->kind == NODE_FIELD ? (uint32_t)node->value + 2 : 1);
    const Targets *passed_on = r->targets[root];
    if (!passed_on || plan->symbols[root].flags & SYMBOL_BY_POINTER)
        add_target(targets, (passed_on ? 0 : root * 65599) + path);
    else if (passed_on->count > MOST_TARGETS)
        targets->count = passed_on->count;
    else
        for (uint32_t i = 0; i < passed_on->count; i++)
            add_target(targets, passed_on->items[i] * 31 + path);
}

// A scalar `const` is nearly always passed as its value, and a pointer store would read a port.
static bool suits_pointer(const References *r, SymbolId id) {
    const Symbol *symbol = plan_symbol(r->plan, id);
    return r->targets[id] &&
           !(r->plan->symbols[id].flags & (SYMBOL_HARDWARE | SYMBOL_BY_POINTER)) &&
           !(symbol->is_read_only && type_is_scalar(plan_type(r->plan, symbol->type)));
}

// Gives pointers to the most varied parameters until the copies are worth their size.
static void choose_pointers(References *r, RoutineId id) {
    Plan *plan = r->plan;
    const Routine *source = plan_routine(plan, id);
    const RoutinePlan *routine = &plan->routines[id];
    SymbolId end = source->first_parameter + source->parameter_count;
    for (SymbolId p = source->first_parameter; p < end; p++)
        if (is_reference(plan, p) &&
            (plan->symbols[p].flags & SYMBOL_IN_ASM || source->flags & ROUTINE_NO_INLINE))
            plan->symbols[p].flags |= SYMBOL_BY_POINTER | SYMBOL_ADDRESSED;
    // Indexes and columns are taken to save a quarter of the routine's time.
    float worth = routine->cycles * routine->frequency / 4 / plan->byte_price;
    float spare = plan->goal != GOAL_SPEED ? 0 : worth < SPARE_SIZE * 4 ? worth : SPARE_SIZE * 4;
    for (;;) {
        SymbolId widest = 0;
        uint32_t copies = 1;
        for (SymbolId p = source->first_parameter; p < end; p++) {
            if (!suits_pointer(r, p))
                continue;
            copies *= copies < r->contexts[id] ? r->targets[p]->count : 1;
            if (!widest || r->targets[p]->count > r->targets[widest]->count)
                widest = p;
        }
        copies = copies < r->contexts[id] ? copies : r->contexts[id];
        if (copies <= 1 || (r->targets[widest]->count <= MOST_TARGETS &&
                            (float)((copies - 1) * routine->size) <= spare + 30)) {
            r->contexts[id] = copies ? copies : 1;
            return;
        }
        plan->symbols[widest].flags |= SYMBOL_BY_POINTER | SYMBOL_ADDRESSED;
    }
}

static void pass_targets_down(References *r, RoutineId id) {
    const Plan *plan = r->plan;
    const RoutinePlan *routine = &plan->routines[id];
    for (uint32_t i = 0; i < routine->calls.count; i++) {
        NodeId site = routine->calls.items[i].node;
        const Node *call = plan_node(plan, site);
        // An inlined call is a copy already, but what it calls in turn has to allow for it.
        if (!plan->copies[site] || plan->routines[call->value].calls.count)
            r->contexts[call->value] += r->contexts[id] < 1000 ? r->contexts[id] : 1000;
        SymbolId parameter = plan_routine(plan, (RoutineId)call->value)->first_parameter;
        FOR_EACH_NODE (argument, plan->program, call->a) {
            if (is_reference(plan, parameter))
                note_argument(r, parameter, argument);
            parameter++;
        }
    }
}

static void pass_addresses_up(Plan *plan, const RoutinePlan *routine) {
    for (uint32_t i = 0; i < routine->calls.count; i++) {
        const Node *call = plan_node(plan, routine->calls.items[i].node);
        SymbolId parameter = plan_routine(plan, (RoutineId)call->value)->first_parameter;
        FOR_EACH_NODE (argument, plan->program, call->a) {
            SymbolId root = plan_root(plan, argument);
            if (root && is_reference(plan, parameter))
                plan->symbols[root].flags |= plan->symbols[parameter].flags & SYMBOL_ADDRESSED;
            parameter++;
        }
    }
}

static void choose_layouts(Plan *plan) {
    for (SymbolId id = 1; id < plan->program->symbols.count; id++) {
        const Symbol *symbol = plan_symbol(plan, id);
        for (uint32_t i = 0; i < symbol->links.count; i++)
            plan->symbols[symbol->links.items[i].target].flags |= SYMBOL_ADDRESSED | SYMBOL_WHOLE;
        // A shared word is written through its address.
        uint16_t needs_address = SYMBOL_ADDRESSED | (symbol->is_runtime ? 0 : SYMBOL_SHARED);
        if (plan->symbols[id].flags & needs_address || symbol->alignment ||
            !plan->cpu->prefers_columns)
            plan->symbols[id].flags |= SYMBOL_WHOLE;
    }
}

void plan_references(Plan *plan) {
    Arena *scratch = plan->build->scratch;
    ArenaMark mark = arena_mark(scratch);
    References r = {plan, arena_zeroed(scratch, sizeof(void *) * plan->program->symbols.count),
                    ARENA_ARRAY(scratch, uint32_t, plan->program->routines.count)};
    for (SymbolId id = 1; id < plan->program->symbols.count; id++)
        plan->symbols[id].flags |=
            may_be_irregular(plan, plan_symbol(plan, id)) ? SYMBOL_IRREGULAR : 0;
    for (uint32_t i = plan->order.count; i--;) {
        choose_pointers(&r, plan->order.items[i]);
        pass_targets_down(&r, plan->order.items[i]);
    }
    for (uint32_t i = 0; i < plan->order.count; i++)
        pass_addresses_up(plan, &plan->routines[plan->order.items[i]]);
    choose_layouts(plan);
    arena_release(scratch, mark);
}
