// calls.c: entering routines: as an instance, inlined, by a call, or from `asm`.
#include "compiler/ir/lower/lower.h"

#include <assert.h>
#include <string.h>

// An evaluated argument: a value, or if that is absent a place.
typedef struct {
    Number value;
    Place place;
} Argument;

typedef VECTOR(Value) Values;

static uint32_t size_of(const Lowerer *l, SymbolId symbol) {
    return plan_type(l->plan, plan_symbol(l->plan, symbol)->type)->size;
}

static bool is_open_array(const Lowerer *l, SymbolId symbol) {
    return plan_type(l->plan, plan_symbol(l->plan, symbol)->type)->kind == KIND_OPEN_ARRAY;
}

static uint32_t result_size(const Lowerer *l, RoutineId routine) {
    SymbolId result = plan_routine(l->plan, routine)->result;
    return result ? size_of(l, result) : 0;
}

// Gives a local scalar or small record its slots, unless something needs its memory.
static void declare(Lowerer *l, SymbolId id) {
    const Symbol *symbol = plan_symbol(l->plan, id);
    const SymbolPlan *plan = &l->plan->symbols[id];
    bool needs_memory = plan->flags & (SYMBOL_PASSED | SYMBOL_IN_ASM);
    bool is_small = size_of(l, id) <= LARGEST_IN_VALUES && !layout_has_array(l->plan, symbol->type);
    if (is_small && (!needs_memory || symbol->storage == STORAGE_REFERENCE))
        l->activation->places[plan->index].slot = slots_add(l, size_of(l, id));
}

static void show_address_to_asm(Lowerer *l, SymbolId parameter, const Place *place) {
    bool has_length = is_open_array(l, parameter) &&
                      !(plan_routine(l->plan, l->activation->routine)->flags & ROUTINE_REGISTERS);
    ObjectId object = unit_frame(l->unit, 0, parameter, has_length ? 4 : 2);
    l->activation->pointers[l->plan->symbols[parameter].index] = object;
    Place address = place_of_object(l, object), length = place_field(address, 2);
    place_store(l, &address, place_address(l, place));
    if (has_length)
        place_store(l, &length, place_length(l, place));
}

static void bind(Lowerer *l, SymbolId parameter, const Argument *argument) {
    if (argument->value.low) {
        declare(l, parameter);
        Place place = place_of_symbol(l, parameter);
        place_store(l, &place, argument->value);
        return;
    }
    l->activation->places[l->plan->symbols[parameter].index] = argument->place;
    if (l->plan->symbols[parameter].flags & SYMBOL_IN_ASM)
        show_address_to_asm(l, parameter, &argument->place);
}

// Makes `activation` the current one, and leaves the paths out of its body pending.
static void run_body(Lowerer *l, Activation *activation, const Argument *arguments) {
    const Routine *routine = plan_routine(l->plan, activation->routine);
    const RoutinePlan *plan = &l->plan->routines[activation->routine];
    activation->places = ARENA_ARRAY(l->f->arena, Place, plan->locals.count);
    activation->pointers = ARENA_ARRAY(l->f->arena, ObjectId, plan->locals.count);
    l->activation = activation;
    for (uint32_t i = 0; i < routine->parameter_count; i++)
        bind(l, routine->first_parameter + i, &arguments[i]);
    for (uint32_t i = 0; i < plan->locals.count; i++)
        if (plan_symbol(l->plan, plan->locals.items[i])->storage == STORAGE_LOCAL)
            declare(l, plan->locals.items[i]);
    lower_statements(l, routine->body);
    flow_arrive(l, &activation->exits);
}

static Number read_result(Lowerer *l) {
    SymbolId result = plan_routine(l->plan, l->activation->routine)->result;
    if (!result)
        return (Number){0};
    Place place = place_of_symbol(l, result);
    return place_load(l, &place, size_of(l, result));
}

// The routine's own cells are never written out, as nothing will read them.
static void drop_local_cells(Lowerer *l) {
    const RoutinePlan *plan = &l->plan->routines[l->activation->routine];
    for (uint32_t i = 0; i < plan->locals.count; i++) {
        ObjectId object = l->activation->places[i].region.object;
        if (plan_symbol(l->plan, plan->locals.items[i])->storage == STORAGE_REFERENCE)
            continue;
        CellId cells = cells_of(l, object);
        for (uint32_t k = 0; cells && flow_settle(l) && k < unit_object(l->unit, object)->size; k++)
            l->states.items[cells + k] = 0;
    }
}

// With `yes` and `no`, branches on the result instead of returning it.
static Number inline_call(Lowerer *l, RoutineId routine, const Argument *arguments, Label *yes,
                          Label *no) {
    Activation *caller = l->activation;
    uint32_t slot_count = l->slots.count, origin = l->f->builder->origin;
    Activation activation = {routine, .caller = origin};
    run_body(l, &activation, arguments);
    uint32_t slot = yes ? place_of_symbol(l, plan_routine(l->plan, routine)->result).slot : 0;
    if (slot)
        flow_thread(l, slot, 0, yes, no);
    Number result = read_result(l);
    drop_local_cells(l);
    l->activation = caller;
    l->slots.count = slot_count;
    l->f->builder->origin = origin;
    return result;
}

static Argument evaluate_argument(Lowerer *l, SymbolId parameter, NodeId node) {
    Argument argument = {0};
    if (plan_symbol(l->plan, parameter)->storage == STORAGE_REFERENCE && plan_root(l->plan, node)) {
        argument.place = lower_place(l, node);
        if (is_open_array(l, parameter) && type_of(l, node)->kind == KIND_ARRAY)
            argument.place.region.array = node_at(l, node)->type;
        if (argument.place.slot)
            argument.value = place_load(l, &argument.place, size_of(l, parameter));
    } else {
        argument.value = lower_value(l, node);
    }
    if (argument.value.low && l->plan->symbols[parameter].flags & SYMBOL_BY_POINTER) {
        ObjectId temporary = unit_frame(l->unit, 0, 0, size_of(l, parameter));
        argument.place = place_of_object(l, temporary);
        place_store(l, &argument.place, argument.value);
        argument.value = (Number){0};
    }
    return argument;
}

static bool writes_any_global(const Lowerer *l, const Effects *effects) {
    for (uint32_t word = 0; word < l->plan->effect_words; word++)
        if (effects->writes[word])
            return true;
    return effects->waits;
}

static bool is_written(const Lowerer *l, const Routine *routine, uint32_t parameter) {
    return l->plan->symbols[routine->first_parameter + parameter].flags & SYMBOL_WRITTEN;
}

// Whether a call can change what `place` holds while it runs.
static bool may_change(const Lowerer *l, RoutineId id, const Argument *arguments,
                       const Place *place) {
    const Routine *routine = plan_routine(l->plan, id);
    const Effects *effects = &l->plan->routines[id].effects;
    const Region *region = &place->region;
    const Object *object = unit_object(l->unit, region->object);
    if (region->flags & (INST_READ_ONLY | INST_SHARED))
        return region->flags & INST_SHARED;
    for (uint32_t i = 0; i < routine->parameter_count; i++) {
        const Region *other = &arguments[i].place.region;
        if (is_written(l, routine, i) &&
            (other->object == region->object || other->flags & region->flags & INST_ADDRESSED))
            return true;
    }
    if (!region->object)
        return writes_any_global(l, effects);
    return object->kind == OBJECT_VARIABLE &&
           (effects->waits || plan_has(l->plan, effects->writes, object->symbol));
}

static void add_bytes(Lowerer *l, Values *bytes, Number number) {
    VECTOR_PUSH(l->f->arena, *bytes, number.low);
    if (number.high)
        VECTOR_PUSH(l->f->arena, *bytes, number.high);
}

static Binding pass(Lowerer *l, RoutineId routine, Argument *arguments, uint32_t i, Values *bytes) {
    SymbolId parameter = plan_routine(l->plan, routine)->first_parameter + i;
    const Symbol *symbol = plan_symbol(l->plan, parameter);
    bool by_pointer = l->plan->symbols[parameter].flags & SYMBOL_BY_POINTER;
    Argument *argument = &arguments[i];
    const Place *place = &argument->place;
    if (!argument->value.low && !by_pointer && symbol->is_read_only &&
        type_is_scalar(plan_type(l->plan, symbol->type)) &&
        !may_change(l, routine, arguments, place))
        argument->value = place_load(l, place, size_of(l, parameter));
    if (argument->value.low) {
        add_bytes(l, bytes, argument->value);
        return (Binding){.is_value = true};
    }
    if (place->region.object && !by_pointer) {
        if (place->region.span)
            add_bytes(l, bytes, place_index(l, place));
        return (Binding){.region = place->region};
    }
    add_bytes(l, bytes, place_address(l, place));
    if (is_open_array(l, parameter))
        add_bytes(l, bytes, place_length(l, place));
    bool is_shared = l->plan->symbols[parameter].flags & (SYMBOL_SHARED | SYMBOL_HARDWARE);
    return (Binding){.region.flags = INST_ADDRESSED | (is_shared ? INST_SHARED : 0)};
}

// Writes out the cells that a call uses, and adds those that it may change to `written`.
static void sync_for_call(Lowerer *l, RoutineId id, const Argument *arguments, Values *written) {
    const Routine *routine = plan_routine(l->plan, id);
    const Effects *effects = &l->plan->routines[id].effects;
    if (l->f->loops.count > 1 && writes_any_global(l, effects))
        VECTOR_PUSH(l->f->arena, l->calls, (PastCall){.effects = effects});
    for (CellId cell = 1; cell < l->states.count; cell++) {
        SymbolId global = cell_global(l, cell);
        bool is_used = global && (effects->waits || plan_has(l->plan, effects->uses, global));
        bool changes = is_used && (effects->waits || plan_has(l->plan, effects->writes, global));
        for (uint32_t i = 0; i < routine->parameter_count; i++) {
            if (arguments[i].value.low ||
                arguments[i].place.region.object != l->f->cells.items[cell].object)
                continue;
            is_used = true;
            changes |= is_written(l, routine, i);
        }
        if (is_used)
            cell_sync(l, cell);
        if (changes) {
            l->states.items[cell] = 0;
            VECTOR_PUSH(l->f->arena, *written, cell);
        }
    }
}

// The last first: it may still be in a register, which is then free for the others.
static void store_arguments(Function *f, const Instance *callee, const Values *bytes) {
    for (uint32_t i = bytes->count; i--;) {
        const ArgumentByte *to = &callee->arguments[i];
        if (to->place == IN_MEMORY && to->object)
            ir_emit(f, (Inst){OP_STORE, .in = {bytes->items[i]}, .object = to->object,
                              .number = (int32_t)to->offset, .first = (uint16_t)to->offset,
                              .last = (uint16_t)to->offset});
    }
}

static void clobber(Lowerer *l, const Values *written) {
    for (uint32_t i = 0; i < written->count; i++)
        cell_clobber(l, written->items[i]);
    for (uint32_t i = l->calls.count; i-- && !l->calls.items[i].end;)
        l->calls.items[i].end = ir_block(l->f, l->f->builder->block)->last;
}

static Number emit_call(Lowerer *l, RoutineId id, Argument *arguments) {
    Function *f = l->f;
    const Routine *routine = plan_routine(l->plan, id);
    Binding *bindings = ARENA_ARRAY(f->arena, Binding, routine->parameter_count);
    Values bytes = {0}, written = {0};
    bool writes = writes_any_global(l, &l->plan->routines[id].effects);
    for (uint32_t i = 0; i < routine->parameter_count; i++) {
        bindings[i] = pass(l, id, arguments, i, &bytes);
        writes |= is_written(l, routine, i);
    }
    const Instance *callee = unit_instance(l->unit, id, l->instance->thread, bindings);
    Inst call = {OP_CALL, .flags = writes ? 0 : INST_READ_ONLY, .object = callee->object,
                 .number = (int32_t)callee->changes};
    for (uint32_t i = 0; i < bytes.count; i++)
        if (callee->arguments[i].place != IN_MEMORY)
            call.in[callee->arguments[i].place] = bytes.items[i];
    store_arguments(f, callee, &bytes);
    sync_for_call(l, id, arguments, &written);
    ir_emit(f, call);
    Value result[2] = {0};
    for (uint32_t i = 0; i < result_size(l, id); i++)
        result[i] = ir_emit(f, (Inst){OP_RESULT, .number = (int32_t)i});
    clobber(l, &written);
    if (writes)
        ir_forget_memory(f);
    return (Number){result[0], result[1]};
}

static Number call_or_inline(Lowerer *l, NodeId id, Label *yes, Label *no) {
    const Node *node = node_at(l, id);
    RoutineId routine = (RoutineId)node->value;
    const Routine *source = plan_routine(l->plan, routine);
    Argument *arguments = ARENA_ARRAY(l->f->arena, Argument, source->parameter_count);
    uint32_t count = 0;
    flow_settle(l);
    FOR_EACH_NODE (argument, l->plan->program, node->a) {
        arguments[count] = evaluate_argument(l, source->first_parameter + count, argument);
        count++;
    }
    if (!flow_settle(l))
        return number_const(l->f, 0, result_size(l, routine));
    lower_origin(l, node);
    return l->plan->copies[id] ? inline_call(l, routine, arguments, yes, no)
                               : emit_call(l, routine, arguments);
}

Number lower_call(Lowerer *l, NodeId node) {
    return call_or_inline(l, node, NULL, NULL);
}

void lower_call_as_condition(Lowerer *l, NodeId node, Label *yes, Label *no) {
    Number result = call_or_inline(l, node, yes, no);
    branch_on_comparison(l, OPERATOR_NOT_EQUAL, result, number_const(l->f, 0, 1), false, yes, no);
}

Number call_helper(Lowerer *l, Helper helper, Number a, Number b) {
    RoutineId routine = l->plan->program->helpers[helper];
    const Function *f = l->f;
    Computed *known = &l->computed,
             call = {helper, .operands = {ir_root(f, a.low), ir_root(f, a.high), ir_root(f, b.low),
                                          ir_root(f, b.high)}};
    if (known->result.low && known->helper == helper &&
        memcmp(known->operands, call.operands, sizeof call.operands) == 0 &&
        builder_dominates(f, ir_inst(f, known->result.low)->block))
        return known->result;
    Argument arguments[] = {{.value = a}, {.value = b}};
    assert(plan_routine(l->plan, routine)->parameter_count == COUNT_OF(arguments));
    Number result = call.result = emit_call(l, routine, arguments);
    *known = call;
    unit_call_helper(l->unit, routine, l->activation->routine);
    return result;
}

void lower_asm(Lowerer *l, const Node *block) {
    Function *f = l->f;
    AssemblyUse use = {.assembly = l->plan->program->assemblies.items[block->value]};
    Values objects = {0}, written = {0};
    FOR_EACH_NODE (id, l->plan->program, block->a) {
        uint32_t named = (uint32_t)node_at(l, id)->value;
        ObjectId object;
        if (node_at(l, id)->kind == NODE_CALL) {
            const Instance *callee = unit_instance(l->unit, named, l->instance->thread, NULL);
            assert(!plan_routine(l->plan, named)->parameter_count);
            sync_for_call(l, named, NULL, &written);
            use.callees_change |= callee->changes;
            object = callee->object;
        } else if (plan_symbol(l->plan, named)->storage == STORAGE_REFERENCE) {
            object = l->activation->pointers[l->plan->symbols[named].index];
        } else {
            object = place_of_symbol(l, named).region.object;
        }
        VECTOR_PUSH(f->arena, objects, object);
    }
    use.objects = objects.items;
    VECTOR_PUSH(f->arena, f->assemblies, use);
    ir_emit(f, (Inst){OP_ASM, .number = (int32_t)f->assemblies.count - 1});
    clobber(l, &written);
    ir_forget_memory(f);
}

static Number receive(Lowerer *l, SymbolId parameter, uint32_t first_byte, uint32_t size) {
    Function *f = l->f;
    Value bytes[2] = {0};
    for (uint32_t i = 0; i < size; i++) {
        bytes[i] = ir_emit(f, (Inst){OP_PARAMETER, .number = (int32_t)f->parameters.count});
        VECTOR_PUSH(f->arena, f->parameters,
                    (ArgumentByte){parameter, (uint8_t)(first_byte + i), .place = IN_MEMORY});
    }
    return (Number){bytes[0], bytes[1]};
}

static Argument receive_argument(Lowerer *l, SymbolId parameter, const Binding *binding) {
    Argument argument = {.place.region = binding->region};
    Place *place = &argument.place;
    if (binding->is_value) {
        argument.value = receive(l, parameter, 0, size_of(l, parameter));
    } else if (!binding->region.object) {
        place->pointer = receive(l, parameter, 0, 2);
        if (is_open_array(l, parameter))
            place->length = receive(l, parameter, 2, 2);
    } else if (binding->region.span) {
        place->index = receive(l, parameter, 0, binding->region.span > 255 ? 2 : 1);
    }
    return argument;
}

void lower_instance(Function *f, Arena *arena, Unit *unit, const Instance *instance) {
    const Plan *plan = unit->plan;
    const Routine *routine = plan_routine(plan, instance->routine);
    Lowerer lowerer = {unit, plan, instance, f, .makes_cells = plan_runs(plan, "cells"), .runs = 1};
    Lowerer *l = &lowerer;
    builder_start(f, arena, plan->cpu, plan_runs(plan, "fold"));
    f->is_timed = instance->thread == THREAD_INTERRUPT;
    builder_block(f, NULL, 0, false);
    VECTOR_PUSH(arena, f->origins, (Origin){instance->routine, routine->span.start, 0, 0});
    slots_add(l, 1);
    VECTOR_PUSH(arena, l->clobbered_in, 0);
    VECTOR_PUSH(arena, l->states, 0);
    Argument *arguments = ARENA_ARRAY(arena, Argument, routine->parameter_count);
    for (uint32_t i = 0; i < routine->parameter_count; i++)
        arguments[i] = receive_argument(l, routine->first_parameter + i, &instance->bindings[i]);
    Activation activation = {.routine = instance->routine};
    run_body(l, &activation, arguments);
    if (!flow_settle(l))
        return;
    Number result = read_result(l);
    drop_local_cells(l);
    for (CellId cell = 1; cell < l->states.count; cell++)
        cell_sync(l, cell);
    ir_emit(f, (Inst){OP_RETURN, .in = {result.low, result.high}});
}
