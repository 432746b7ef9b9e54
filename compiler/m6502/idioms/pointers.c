// pointers.c: the 6502's one way through a pointer is `(zp),y`, which adds a byte and no constant.
// So the part of an address that changes most becomes that byte, and the rest the pointer.
#include "compiler/m6502/idioms/idioms.h"

static bool is_same(const Function *f, Value a, Value b) {
    return ir_root(f, a) == ir_root(f, b);
}

// The byte that has been added to `word` to make `index`, or 0 if that is not how it was made.
static Value added_byte(Function *f, Number index, Number word) {
    Inst high = *ir_inst(f, index.high), low = *ir_inst(f, index.low);
    bool is_sum = low.op == OP_ADD && !low.carry;
    if (!is_same(f, index.high, word.high))
        is_sum &= high.op == OP_ADD && high.carry == index.low &&
                  is_same(f, high.in[0], word.high) && ir_constant(f, high.in[1]) == 0;
    else if (is_same(f, index.low, word.low))
        return ir_const(f, 0);
    else
        is_sum = low.flags & INST_IS_SUM || (is_sum && low.carry_out == CARRY_CLEAR);
    for (int i = 0; is_sum && i < 2; i++)
        if (is_same(f, low.in[i], word.low))
            return low.in[!i];
    if (!is_sum || !is_same(f, index.high, word.high) || ir_constant(f, low.in[1]) < 0)
        return 0;
    // A constant term has gone outside the sum. With no carry in either, it fits the byte too.
    Value rest = added_byte(f, (Number){low.in[0], index.high}, word);
    return rest ? ir_binary(f, OP_ADD, rest, low.in[1]) : 0;
}

// A row of a large array is found in a table of addresses, and the column is the index.
static bool index_by_row(Lowerer *l, Inst *access, const Place *place) {
    enum { MOST_ROWS = 128 };
    Function *f = l->f;
    const Object *object = unit_object(l->unit, place->region.object);
    SymbolId symbol = object->kind == OBJECT_FRAME ? 0 : object->symbol;
    for (const Multiple *row = l->multiples; symbol && row < l->multiples + REMEMBERED_MULTIPLES;
         row++) {
        Value column = row->block && builder_dominates(f, row->block)
                           ? added_byte(f, place->index, row->product)
                           : 0;
        uint32_t count = column ? place->region.span / row->factor + 1 : 0;
        if (count < 2 || count > MOST_ROWS ||
            !lower_pays(l, (float)(2 * f->cpu->cycles.add), 2 * count))
            continue;
        Rows rows = {symbol, (uint16_t)(place->region.offset + place->bias), (uint16_t)row->factor,
                     (uint16_t)count, false};
        Number address = {lower_table_entry(l, unit_rows(l->unit, rows), row->operand), 0};
        rows.is_high = true;
        address.high = lower_table_entry(l, unit_rows(l->unit, rows), row->operand);
        access_through(f, access, address, column);
        return true;
    }
    return false;
}

static void index_by_word(Lowerer *l, Inst *access, Place place) {
    Function *f = l->f;
    if (index_by_row(l, access, &place))
        return;
    Number index = number_resize(f, place.index, 2, false);
    const Inst *high = ir_inst(f, index.high), *low = ir_inst(f, index.low);
    if (high->op == OP_ADD && high->carry == index.low && ir_constant(f, high->in[1]) == 0 &&
        !(high->flags & INST_NAMED)) {
        // A word plus a byte: the byte is the index, and the word often stays put in a loop.
        bool swaps = ir_constant(f, high->in[0]) == 0 &&
                     ir_inst(f, low->in[0])->block > ir_inst(f, low->in[1])->block;
        Value byte = low->in[!swaps];
        place.index = (Number){low->in[swaps], high->in[0]};
        access_through(f, access, place_address(l, &place), byte);
        return;
    }
    place.index = (Number){0};
    Number address = place_address(l, &place);
    address.high = ir_binary(f, OP_ADD, address.high, index.high);
    access_through(f, access, address, index.low);
}

static void index_pointer(Lowerer *l, Inst *access, Place place, Value index) {
    Function *f = l->f;
    uint32_t offset = place.region.offset + place.bias;
    uint32_t most = place.region.offset + place.region.span;
    if (most <= 255 || offset + ir_facts(f, index).max <= 255) {
        access_through(f, access, place.pointer, ir_binary(f, OP_ADD, index, ir_const(f, offset)));
    } else {
        place.index = (Number){0};
        access_through(f, access, place_address(l, &place), index);
    }
}

void m6502_reach(Lowerer *l, Inst *access, Place place) {
    if (place.index.high && ir_constant(l->f, place.index.high) < 0)
        index_by_word(l, access, place);
    else
        index_pointer(l, access, place, place.index.low ? place.index.low : ir_const(l->f, 0));
}
