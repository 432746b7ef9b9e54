// execute.c: runs statements and whole programs, and records what the console has to show.
#include "tests/reference/model.h"

#include <string.h>

typedef enum { GO_ON, BREAK, CONTINUE, EXIT } Flow;

static Flow execute(Program *p, Node *node);

static const Type *scalar_of(const Type *type) {
    return type->kind == KIND_ARRAY ? type->element : type;
}

static bool is_observable(const Symbol *symbol) {
    if (symbol->kind != IS_VARIABLE || symbol->read_only)
        return false;
    const Type *scalar = scalar_of(symbol->type);
    return ref_is_scalar(scalar) && (scalar == symbol->type || scalar->bytes == 1);
}

static void take_snapshot(Program *p) {
    Text bytes = {.arena = p->arena};
    for (uint32_t i = 0; i < p->globals.count; i++) {
        const Symbol *global = p->globals.items[i];
        for (uint32_t at = 0; is_observable(global) && at < global->type->cells; at++) {
            int32_t value = p->cells.items[global->cell + at];
            if (value == UNDEFINED && global->absolute < 0)
                ref_refuse(p, "an undefined value in a global");
            uint8_t little_endian[] = {(uint8_t)value, (uint8_t)(value >> 8)};
            text_append(&bytes, little_endian, scalar_of(global->type)->bytes);
        }
    }
    VECTOR_PUSH(p->arena, p->prediction->snapshots, (const uint8_t *)text_string(&bytes));
}

static void interrupt(Program *p) {
    if (!p->callback)
        return;
    p->in_callback = true;
    ref_enter(p, p->callback);
    p->in_callback = false;
}

static void assign(Program *p, const Node *node) {
    uint32_t target = ref_place(p, node->left);
    if (ref_is_scalar(node->left->type)) {
        ref_store(p, target, ref_value(p, node->right));
        return;
    }
    uint32_t source = ref_place(p, node->right);
    for (uint32_t i = 0; i < node->left->type->cells; i++) {
        ref_count_step(p);
        ref_store(p, target + i, ref_load(p, source + i));
    }
}

static void increase(Program *p, const Node *node) {
    uint32_t target = ref_place(p, node->left);
    int64_t amount = node->value * (node->right ? ref_value(p, node->right) : 1);
    ref_store(p, target, ref_wrap(node->left->type, ref_load(p, target) + amount));
}

static Flow run_for(Program *p, const Node *node) {
    uint32_t counter = ref_place(p, node->left);
    ref_store(p, counter, ref_value(p, node->right));
    int32_t last = ref_value(p, node->other);
    if (p->observable_at[counter] && !p->in_callback)
        ref_refuse(p, "a counter whose accesses are observed");
    while ((ref_load(p, counter) - last) * node->value <= 0) {
        Flow flow = execute(p, node->body);
        if (flow == EXIT || flow == BREAK)
            return flow;
        int32_t value = ref_load(p, counter);
        if (value == last)
            break;
        const Type *type = node->left->type;
        value = ref_wrap(type, value + node->value);
        if (value > type->high)
            ref_refuse(p, "a counter outside its type");
        ref_store(p, counter, value);
    }
    return GO_ON;
}

static Flow run_conditional_loop(Program *p, const Node *node) {
    for (;;) {
        if (node->kind == NODE_WHILE && !ref_value(p, node->left))
            return GO_ON;
        Flow flow = execute(p, node->body);
        if (flow == EXIT || flow == BREAK)
            return flow;
        if (node->kind == NODE_REPEAT && ref_value(p, node->left))
            return GO_ON;
    }
}

static Flow run_loop(Program *p, Node *node) {
    Node *outer = p->loop;
    p->loop = node;
    Flow flow = node->kind == NODE_FOR ? run_for(p, node) : run_conditional_loop(p, node);
    p->loop = outer;
    return flow == EXIT ? EXIT : GO_ON;
}

static Node *chosen_arm(Program *p, const Node *node) {
    int32_t value = ref_value(p, node->left);
    for (const Node *arm = node->body; arm; arm = arm->next)
        for (const Node *label = arm->left; label; label = label->next)
            if (label->value <= value && value <= label->right->value)
                return arm->body;
    return node->other;
}

static Flow run_block(Program *p, const Node *node) {
    Flow flow = GO_ON;
    for (Node *statement = node->body; statement && flow == GO_ON; statement = statement->next)
        flow = execute(p, statement);
    return flow;
}

static Flow dispatch(Program *p, Node *node) {
    switch (node->kind) {
    case NODE_BLOCK: return run_block(p, node);
    case NODE_IF: return execute(p, ref_value(p, node->left) ? node->body : node->other);
    case NODE_CASE: return execute(p, chosen_arm(p, node));
    case NODE_WHILE:
    case NODE_REPEAT:
    case NODE_FOR: return run_loop(p, node);
    case NODE_BREAK: return BREAK;
    case NODE_CONTINUE: return CONTINUE;
    case NODE_EXIT:
        if (node->left)
            ref_store(p, node->symbol->cell, ref_value(p, node->left));
        return EXIT;
    case NODE_ASSIGN: assign(p, node); break;
    case NODE_INC: increase(p, node); break;
    case NODE_CALL: ref_value(p, node); break;
    case NODE_ASM: ref_run_assembly(p, node); break;
    case NODE_RUN: p->is_running = true; break;
    case NODE_WAIT_FRAME:
        take_snapshot(p);
        interrupt(p);
        break;
    default: break;
    }
    return GO_ON;
}

static Flow execute(Program *p, Node *node) {
    if (!node)
        return GO_ON;
    ref_count_step(p);
    Node *outer = p->statement;
    p->statement = node;
    Flow flow = dispatch(p, node);
    p->statement = outer;
    return flow;
}

void ref_enter(Program *p, const Symbol *routine) {
    p->cells.items[routine->cell] = UNDEFINED;
    for (const Symbol *local = routine->locals; local; local = local->next)
        for (uint32_t i = 0; i < local->type->cells; i++)
            p->cells.items[local->cell + i] = UNDEFINED;
    execute(p, routine->body);
}

static void mark_shared(Symbol *symbol) {
    if (symbol->is_shared)
        return;
    symbol->is_shared = true;
    for (uint32_t i = 0; i < symbol->mentions.count; i++)
        mark_shared(symbol->mentions.items[i]);
}

static void list_observables(Program *p) {
    p->observable_at = ARENA_ARRAY(p->arena, uint32_t, p->cells.count);
    if (p->callback)
        mark_shared(p->callback);
    for (uint32_t i = 0; i < p->globals.count; i++) {
        const Symbol *global = p->globals.items[i];
        if (!is_observable(global))
            continue;
        SourceSpan name = global->name->span;
        Observable observable = {
            arena_string(p->arena, p->source + name.start, name.end - name.start),
            global->type->bytes, global->absolute,
            global->is_shared && global->absolute < 0 && global->type->bytes == 1 &&
                ref_is_scalar(global->type)};
        VECTOR_PUSH(p->arena, p->prediction->observables, observable);
        if (observable.is_shared || observable.absolute >= 0)
            p->observable_at[global->cell] = p->prediction->observables.count;
    }
}

// True if neither thread has written a global that the other has used.
static bool threads_commute(const Program *p) {
    for (uint32_t i = 0; i < p->globals.count; i++) {
        const Symbol *global = p->globals.items[i];
        for (uint32_t at = 0; global->kind == IS_VARIABLE && at < global->type->cells; at++) {
            if (p->uses[global->cell + at] == (USED_BY_MAIN | USED_BY_CALLBACK | WRITTEN))
                return false;
        }
    }
    return p->prediction->snapshots.count == 1;
}

static void run_program(Program *p) {
    list_observables(p);
    p->uses = arena_zeroed(p->arena, p->cells.count);
    ref_enter(p, p->main);
    if (!p->is_running)
        ref_refuse(p, "no nes.run");
    for (int i = 0; i < REFERENCE_LAST_INTERRUPTS; i++)
        interrupt(p);
    take_snapshot(p);
    p->prediction->threads_commute = threads_commute(p);
}

static void blame(Program *p, const Node *statement) {
    VECTOR_PUSH(p->arena, p->prediction->faults,
                ((SourceSpan){statement->span.start, statement->end_with_semicolon}));
}

Prediction reference_predict(Arena *arena, const char *source, uint32_t step_limit) {
    Program *p = ARENA_NEW(arena, Program);
    p->arena = arena;
    p->source = source;
    p->step_limit = step_limit;
    p->prediction = ARENA_NEW(arena, Prediction);
    p->prediction->program = p;
    if (setjmp(p->refused)) {
        if (p->uses && p->statement)
            blame(p, p->statement);
        return *p->prediction;
    }
    ref_split_tokens(p);
    ref_read_program(p);
    for (uint32_t i = 0; i < p->doubted.count; i++)
        blame(p, p->doubted.items[i]);
    if (!p->prediction->refusal)
        run_program(p);
    return *p->prediction;
}
