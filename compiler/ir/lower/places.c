// places.c: variables, fields and elements, as regions and indexes.
#include "compiler/ir/lower/lower.h"

enum { UNKNOWN_SPAN = 0xFFFF };

static uint32_t access_flags(const Plan *plan, SymbolId symbol) {
    unsigned flags = plan->symbols[symbol].flags;
    return (flags & (SYMBOL_SHARED | SYMBOL_HARDWARE) ? INST_SHARED : 0) |
           (flags & SYMBOL_HARDWARE ? INST_HARDWARE : 0) |
           (flags & SYMBOL_ADDRESSED ? INST_ADDRESSED : 0);
}

SymbolId private_variable(const Lowerer *l, NodeId id) {
    const Node *node = node_at(l, id);
    SymbolId symbol = node->kind == NODE_VARIABLE ? (SymbolId)node->value : 0;
    bool is_private = symbol && plan_symbol(l->plan, symbol)->storage != STORAGE_REFERENCE &&
                      !(l->plan->symbols[symbol].flags & (SYMBOL_SHARED | SYMBOL_HARDWARE));
    return is_private ? symbol : 0;
}

Place place_of_object(Lowerer *l, ObjectId id) {
    const Object *object = unit_object(l->unit, id);
    Region region = {id, .view.stride = object->in_columns, .flags = INST_ADDRESSED};
    if (object->symbol)
        region.flags = access_flags(l->plan, object->symbol);
    if (object->kind == OBJECT_DATA)
        region.flags |= INST_READ_ONLY;
    return (Place){.region = region};
}

Place place_of_symbol(Lowerer *l, SymbolId id) {
    const Symbol *symbol = plan_symbol(l->plan, id);
    if (symbol->storage <= STORAGE_ROM)
        return place_of_object(l, unit_global(l->unit, id));
    Place *local = &l->activation->places[l->plan->symbols[id].index];
    if (!local->slot && !local->region.object && !local->pointer.low) {
        uint32_t size = plan_type(l->plan, symbol->type)->size;
        *local = place_of_object(l, unit_frame(l->unit, id, 0, size));
    }
    return *local;
}

Place place_field(Place record, uint32_t offset) {
    if (record.slot)
        record.slot += offset;
    else
        record.region.offset += offset * view_stride(record.region.view);
    return record;
}

Place place_element(Lowerer *l, Place array, const Type *type, Number position) {
    Function *f = l->f;
    Region *region = &array.region;
    uint32_t step = layout_enter(l->plan, type, &region->view);
    region->span += type->kind == KIND_ARRAY ? (layout_length(type) - 1) * step : UNKNOWN_SPAN;
    region->span = region->span < UNKNOWN_SPAN ? region->span : UNKNOWN_SPAN;
    region->array = 0;
    array.length = (Number){0};
    int32_t constant = number_constant(f, position);
    if (constant >= 0) {
        array.bias = (array.bias + (uint32_t)constant * step) & 0xFFFF;
        return array;
    }
    // An index is taken to be in range, so bytes are enough while the whole of it fits one.
    uint32_t size = region->span > 255 ? 2 : 1;
    bool is_short = type->kind == KIND_ARRAY && (layout_length(type) - 1) * step <= 255;
    Number term = lower_scaled(l, number_resize(f, position, is_short ? 1 : size, false), step,
                               type->kind == KIND_ARRAY ? layout_length(type) - 1 : UNKNOWN_SPAN);
    term = number_resize(f, term, size, false);
    if (array.index.low)
        term = number_binary(f, OP_ADD, number_resize(f, array.index, size, false), term);
    array.index = term;
    return array;
}

// A sum of two bytes that is made as a word and is in range has not wrapped.
static void presume_no_carry(Function *f, Number index, uint32_t most) {
    const Inst *low = ir_inst(f, index.low);
    if (number_is_of_bytes(f, index, OP_ADD))
        ir_refine(f, low->in[0], 0, most - ir_facts(f, low->in[1]).min, true);
}

static bool is_short_open_array(const Lowerer *l, NodeId id, const Place *place) {
    return type_of(l, id)->kind == KIND_OPEN_ARRAY && !place->region.array &&
           !(l->plan->symbols[plan_root(l->plan, id)].flags & SYMBOL_IRREGULAR);
}

static Place lower_element(Lowerer *l, const Node *node) {
    Function *f = l->f;
    Place array = lower_place(l, node->a);
    const Type *declared = type_of(l, node->a);
    const Type *type = array.region.array ? plan_type(l->plan, array.region.array) : declared;
    Type longest = {KIND_ARRAY, .element = declared->element};
    if (is_short_open_array(l, node->a, &array)) {
        longest.high = (int32_t)(SHORT_ARRAY / plan_type(l->plan, longest.element)->size) - 1;
        type = longest.high < 0 ? type : &longest;
    }
    bool is_short = type->kind == KIND_ARRAY && layout_length(type) <= 256;
    Number index = lower_value(l, node->b);
    if (is_short && declared->low == 0)
        presume_no_carry(f, index, layout_length(type) - 1);
    index = number_resize(f, index, is_short ? 1 : 2, type_of(l, node->b)->low < 0);
    if (declared->kind == KIND_ARRAY)
        index = number_plus(f, index, -declared->low);
    return place_element(l, array, type, index);
}

// An open array inside a constant is an address and a length.
static Place follow_open_array(Lowerer *l, Place holder) {
    Place length = place_field(holder, 2);
    Place array = {.region.flags = INST_ADDRESSED | INST_READ_ONLY};
    array.pointer = place_load(l, &holder, 2);
    array.length = place_load(l, &length, 2);
    return array;
}

Place lower_place(Lowerer *l, NodeId id) {
    const Node *node = node_at(l, id);
    Place place;
    if (node->kind == NODE_VARIABLE)
        place = place_of_symbol(l, (SymbolId)node->value);
    else if (node->kind == NODE_FIELD)
        place = place_field(lower_place(l, node->a), (uint32_t)node->value);
    else
        place = lower_element(l, node);
    bool is_followed = place.region.array || place.length.low;
    if (type_of(l, id)->kind == KIND_OPEN_ARRAY && !is_followed)
        place = follow_open_array(l, place);
    if (is_short_open_array(l, id, &place)) {
        place.length.high = ir_const(l->f, 0);
        ir_refine(l->f, place.length.low, 1, UINT8_MAX, false);
    }
    return place;
}

Number place_index(Lowerer *l, const Place *place) {
    uint32_t size = place->region.span > 255 ? 2 : 1;
    if (!place->index.low)
        return number_const(l->f, (int32_t)place->bias, size);
    return number_plus(l->f, number_resize(l->f, place->index, size, false), (int32_t)place->bias);
}

Number place_address(Lowerer *l, const Place *place) {
    Function *f = l->f;
    int32_t offset = (int32_t)(place->region.offset + place->bias);
    Number address;
    if (place->region.object) {
        address.low = ir_address(f, OP_ADDRESS_LOW, place->region.object, offset);
        address.high = ir_address(f, OP_ADDRESS_HIGH, place->region.object, offset);
    } else {
        address = number_plus(f, place->pointer, offset);
    }
    if (!place->index.low)
        return address;
    return number_binary(f, OP_ADD, address, number_resize(f, place->index, 2, false));
}

Number place_length(Lowerer *l, const Place *place) {
    if (!place->region.array)
        return place->length;
    return number_const(l->f, (int32_t)layout_length(plan_type(l->plan, place->region.array)), 2);
}
