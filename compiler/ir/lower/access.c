// access.c: loads and stores. The processor's idioms say how to reach what an object and a byte for
// its index cannot.
#include "compiler/ir/idioms.h"

// An array up to this size is copied without a loop.
enum { LARGEST_UNROLLED_COPY = 4 };

void access_through(Function *f, Inst *access, Number address, Value index) {
    Inst halves[] = {{OP_POINTER_LOW, .in = {address.low}},
                     {OP_POINTER_HIGH, .in = {address.high}}};
    access->in[IN_POINTER_HIGH] = ir_chain(f, halves, 2);
    access->in[IN_POINTER_LOW] = ir_inst(f, access->in[IN_POINTER_HIGH])->carry;
    access->in[IN_INDEX] = index;
    access->number = 0;
}

// Moves a constant term of the index into the address, where the sum is known not to wrap, or
// would be out of range unless it did.
static void index_object(Lowerer *l, Inst *access, Value index, uint32_t most) {
    Function *f = l->f;
    const Inst *sum = ir_inst(f, index);
    int term = sum->op == OP_ADD && !sum->carry ? ir_constant(f, sum->in[1]) : -1;
    access->in[IN_INDEX] = index;
    if (term < 0 || sum->flags & INST_NAMED || !f->builder->optimizes) {
        ir_refine(f, index, 0, most, true);
    } else if (ir_presumed_max(f, sum->in[0]) + (unsigned)term <= 255) {
        access->in[IN_INDEX] = sum->in[0];
        access->number += term;
    } else if ((uint32_t)term > most || ir_facts(f, sum->in[0]).min + term > 255) {
        access->in[IN_INDEX] = sum->in[0];
        access->number += term - 256;
    }
}

// A byte plus a constant needs no pointer, even if the sum is a word.
static void take_constant(const Function *f, Place *place) {
    const Inst *high = ir_inst(f, place->index.high), *low = ir_inst(f, place->index.low);
    if (high->op != OP_ADD || high->carry != place->index.low || low->op != OP_ADD || low->carry ||
        ir_constant(f, high->in[0]) != 0 || !place->region.object || !f->builder->optimizes)
        return;
    int32_t term = number_constant(f, (Number){low->in[1], high->in[1]});
    if (term >= 0 && (uint32_t)term <= place->region.span) {
        place->bias += (uint32_t)term;
        place->index = (Number){low->in[0], 0};
    }
}

static Inst describe_access(Lowerer *l, Place place) {
    Function *f = l->f;
    const Region *region = &place.region;
    take_constant(f, &place);
    int high = place.index.high ? ir_constant(f, place.index.high) : 0;
    if (high > 0) {
        place.bias = (place.bias + 256 * (uint32_t)high) & 0xFFFF;
        place.index.high = 0;
    }
    uint32_t first = region->offset + place.bias, last = region->offset + region->span;
    Inst access = {.flags = (uint16_t)region->flags,
                   .object = region->object,
                   .number = (int32_t)first,
                   .first = (uint16_t)first,
                   .last = (uint16_t)first};
    if (place.index.low) {
        access.first = (uint16_t)region->offset;
        access.last = (uint16_t)(last < 0xFFFF ? last : 0xFFFF);
    }
    if (high >= 0 && region->object) {
        if (place.index.low)
            index_object(l, &access, place.index.low, region->span);
    } else if (f->cpu->idioms->reach) {
        f->cpu->idioms->reach(l, &access, place);
    } else {
        access_through(f, &access, place_address(l, &place), ir_const(f, 0));
    }
    return access;
}

// 0 if the byte is not known before the program runs.
static Value read_constant(Lowerer *l, const Place *place) {
    const Object *object = unit_object(l->unit, place->region.object);
    uint32_t offset = place->region.offset + place->bias;
    if (!object->data || place->index.low || offset >= object->size)
        return 0;
    for (uint32_t i = 0; i < object->relocation_count; i++) {
        const Relocation *link = &object->relocations[i];
        if (link->offset == offset)
            return ir_address(l->f, link->high ? OP_ADDRESS_HIGH : OP_ADDRESS_LOW, link->target,
                              link->addend);
    }
    return ir_const(l->f, object->data[offset]);
}

// What all the entries of a short table in ROM have in common is known of the one that is read.
static Value load_with_facts(Lowerer *l, Inst access) {
    const Object *table = unit_table_of(l->unit, &access);
    if (!table || !l->f->builder->optimizes)
        return ir_load(l->f, access);
    access.facts = (Facts){255, 0, 255, 255};
    for (const uint8_t *at = table->data + access.first; at <= table->data + access.last; at++)
        access.facts = facts_join(access.facts, (Facts){*at, *at, (uint8_t) ~*at, *at});
    return access.facts.min == access.facts.max ? ir_const(l->f, access.facts.min)
                                                : ir_load(l->f, access);
}

static Value load_byte(Lowerer *l, const Place *place, uint32_t byte) {
    Place part = place_field(*place, byte);
    CellId cells = cells_of(l, part.region.object);
    if (cells)
        return cell_read(l, cells + part.region.offset);
    Value known = read_constant(l, &part);
    return known ? known : load_with_facts(l, describe_access(l, part));
}

static void store_byte(Lowerer *l, const Place *place, uint32_t byte, Value value) {
    Place part = place_field(*place, byte);
    CellId cells = cells_of(l, part.region.object);
    if (cells)
        cell_write(l, cells + part.region.offset, value);
    else
        ir_store(l->f, describe_access(l, part), value);
}

// Whether an interrupt between a word's two bytes needs care. The runtime sees to its own.
static bool may_tear(const Lowerer *l, const Place *place, bool is_store) {
    const Region *region = &place->region;
    if (!(region->flags & INST_SHARED) || l->instance->thread != THREAD_MAIN)
        return false;
    SymbolId symbol = unit_object(l->unit, region->object)->symbol;
    if (!symbol)
        return !(plan_routine(l->plan, l->activation->routine)->flags & ROUTINE_RUNTIME);
    return !(region->flags & INST_HARDWARE) && !plan_symbol(l->plan, symbol)->is_runtime &&
           (is_store || l->plan->symbols[symbol].flags & SYMBOL_INTERRUPT_WRITES);
}

// If the high byte is the same before and after, the low byte goes with it. If not, the interrupt
// is over, and the next is a frame away.
static Number load_shared_word(Lowerer *l, const Place *place) {
    uint32_t slot = slots_add(l, 1);
    Value before = load_byte(l, place, 1);
    slots_set(l, slot, (Number){load_byte(l, place, 0), 0});
    Value after = load_byte(l, place, 1);
    Label same = {0}, changed = {0};
    flow_branch(l, ir_equal(l->f, after, before), &same, &changed);
    flow_arrive(l, &changed);
    flow_settle(l);
    slots_set(l, slot, (Number){load_byte(l, place, 0), 0});
    flow_arrive(l, &same);
    flow_settle(l);
    l->slots.count = slot;
    return (Number){slots_get(l, slot, 1).low, after};
}

Number place_load(Lowerer *l, const Place *place, uint32_t size) {
    if (!flow_settle(l))
        return number_const(l->f, 0, size);
    if (place->slot) {
        Number held = slots_get(l, place->slot, size);
        held.low = ir_load_again(l->f, held.low);
        return (Number){held.low, ir_load_again(l->f, held.high)};
    }
    if (size == 2 && may_tear(l, place, false))
        return load_shared_word(l, place);
    Value low = load_byte(l, place, 0);
    return (Number){low, size == 2 ? load_byte(l, place, 1) : 0};
}

void place_store(Lowerer *l, const Place *place, Number value) {
    if (!flow_settle(l))
        return;
    if (place->slot) {
        slots_set(l, place->slot, value);
    } else if (value.high && may_tear(l, place, true) &&
               l->plan->program->helpers[HELPER_STORE_SHARED]) {
        call_helper(l, HELPER_STORE_SHARED, place_address(l, place), value);
    } else {
        store_byte(l, place, 0, value.low);
        if (value.high)
            store_byte(l, place, 1, value.high);
    }
}

static void copy_element(Lowerer *l, const Place *to, const Place *from, const Type *array,
                         Number position) {
    Place source = from->slot ? *from : place_element(l, *from, array, position);
    Place target = place_element(l, *to, array, position);
    place_copy(l, &target, &source, plan_type(l->plan, array->element));
}

static void copy_parts(Lowerer *l, const Place *to, const Place *from, const Type *array,
                       Number position, uint32_t parts) {
    uint32_t length = layout_length(array);
    position = number_resize(l->f, position, length > 256 ? 2 : 1, false);
    for (uint32_t i = 0; i < parts; i++)
        copy_element(l, to, from, array,
                     number_plus(l->f, position, (int32_t)(length / parts * i)));
}

static bool has_short_index(const Lowerer *l, const Place *place, const Type *array) {
    const Region *region = &place->region;
    return region->object && !(region->flags & INST_SHARED) &&
           (!place->index.low || region->span + array->size <= l->f->cpu->index_reach);
}

// If `from` is a slot, every element gets its value.
static void copy_in_parts(Lowerer *l, const Place *to, const Place *from, const Type *array,
                          uint32_t parts) {
    Function *f = l->f;
    uint32_t rounds = layout_length(array) / parts, size = rounds > 256 ? 2 : 1;
    if (rounds == 1) {
        copy_parts(l, to, from, array, number_const(f, 0, 1), parts);
        return;
    }
    bool descends = rounds <= 128 && !((to->region.flags | from->region.flags) & INST_SHARED);
    uint32_t slot = slots_add(l, size);
    slots_set(l, slot, number_const(f, descends ? (int32_t)rounds - 1 : 0, size));
    LoopId loop = loop_open(l, rounds, rounds);
    loop_carry_slots(l, slot, size);
    Number position = slots_get(l, slot, size);
    ir_inst(f, number_top(position))->facts =
        facts_tighten(facts_between(0, (rounds - 1) >> 8 * (size - 1)));
    f->loops.items[loop].is_counted = size == 1;
    copy_parts(l, to, from, array, position, parts);
    position = number_plus(f, position, descends ? -1 : 1);
    slots_set(l, slot, position);
    Label again = {0}, done = {0};
    branch_on_comparison(l, descends ? OPERATOR_LESS : OPERATOR_EQUAL, position,
                         number_const(f, descends ? 0 : (int32_t)rounds, size), true, &done,
                         &again);
    flow_arrive(l, &again);
    loop_close(l, loop);
    flow_arrive(l, &done);
    flow_settle(l);
    l->slots.count = slot;
}

static void copy_array(Lowerer *l, const Place *to, const Place *from, const Type *array) {
    uint32_t length = layout_length(array), parts = 1;
    if (array->size <= LARGEST_UNROLLED_COPY)
        parts = length;
    else if (has_short_index(l, to, array) && has_short_index(l, from, array))
        parts = choose_parts(l, length, array->size / length * l->f->cpu->sizes.copy);
    copy_in_parts(l, to, from, array, parts);
}

bool place_fill(Lowerer *l, const Place *to, const Type *array, Number value) {
    uint32_t length = layout_length(array), size = number_size(value);
    uint32_t parts = choose_parts(l, length, size * l->f->cpu->sizes.copy / 2);
    if (length / parts * (to->region.view.stride ? 1 : size) > l->f->cpu->index_reach)
        return false;
    Place from = {.slot = slots_add(l, size)};
    slots_set(l, from.slot, value);
    copy_in_parts(l, to, &from, array, parts);
    l->slots.count = from.slot;
    return true;
}

// Whether both sides are the same run of bytes, with no slot, cell or shared word among them.
static bool is_one_run(Lowerer *l, const Place *to, const Place *from, const Type *type) {
    View a = to->region.view, b = from->region.view;
    while (type->kind == KIND_ARRAY)
        type = plan_type(l->plan, type->element);
    bool is_alike = type->size == 1 || (a.stride == b.stride && !a.rows && !b.rows);
    return is_alike && !to->slot && !from->slot && a.stride <= 1 && b.stride <= 1 &&
           !((to->region.flags | from->region.flags) & INST_SHARED) &&
           !cells_of(l, to->region.object) && !cells_of(l, from->region.object);
}

void place_copy(Lowerer *l, const Place *to, const Place *from, const Type *type) {
    if (!flow_settle(l))
        return;
    if (!type_is_scalar(type) && type->size > LARGEST_UNROLLED_COPY &&
        is_one_run(l, to, from, type)) {
        Place target = *to, source = *from;
        target.region.view = source.region.view = (View){0};
        Type bytes = {KIND_ARRAY, .size = type->size, .high = (int32_t)type->size - 1,
                      .element = TYPE_BYTE};
        copy_array(l, &target, &source, &bytes);
    } else if (type->kind == KIND_ARRAY) {
        copy_array(l, to, from, type);
    } else if (type->kind == KIND_RECORD) {
        for (uint32_t i = 0; i < type->fields.count; i++) {
            const Field *field = &type->fields.items[i];
            Place target = place_field(*to, field->offset);
            Place source = place_field(*from, field->offset);
            place_copy(l, &target, &source, plan_type(l->plan, field->type));
        }
    } else {
        for (uint32_t offset = 0; offset < type->size; offset += 2) {
            Place target = place_field(*to, offset), source = place_field(*from, offset);
            place_store(l, &target, place_load(l, &source, type->size == 1 ? 1 : 2));
        }
    }
}
