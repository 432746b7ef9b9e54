// values.c: expressions, as values and as branches.
#include "compiler/ir/lower/lower.h"

static bool is_signed(const Lowerer *l, NodeId id) {
    return type_of(l, id)->low < 0;
}

// Goes to `out` if the test fails. False if control gets no further.
static bool require(Lowerer *l, Test test, Label *out) {
    Label next = {0};
    flow_branch(l, test, &next, out);
    flow_arrive(l, &next);
    return flow_settle(l);
}

static void branch_on_equality(Lowerer *l, Number a, Number b, Label *yes, Label *no) {
    Function *f = l->f;
    if (!a.high) {
        flow_branch(l, ir_equal(f, a.low, b.low), yes, no);
    } else if (number_constant(f, b) == 0) {
        flow_branch(l, ir_equal(f, ir_binary(f, OP_OR, a.high, a.low), b.low), yes, no);
    } else if (require(l, ir_equal(f, a.low, b.low), no)) {
        flow_branch(l, ir_equal(f, a.high, b.high), yes, no);
    }
}

// Whether to compare with a constant in steps, which is quicker but for the worst case.
static bool suits_steps(Lowerer *l, Number a, int32_t bound, bool is_signed) {
    const Processor *cpu = l->f->cpu;
    if (l->instance->thread != THREAD_MAIN || bound <= 0 || bound % 256 == 0 ||
        (!a.high && bound == 128))
        return false;
    if (!a.high)
        return is_signed && l->plan->goal == GOAL_SPEED;
    return !number_is_extended(l->f, a) && ir_constant(l->f, a.high) < 0 &&
           (bound < 256 || lower_pays(l, cpu->cycles.add, 2U * cpu->sizes.nodes[NODE_COMPARE]));
}

// The sign first, then a word's high byte, which mostly decides alone.
static void branch_in_steps(Lowerer *l, Number a, int32_t bound, bool is_signed, Label *at_least,
                            Label *below) {
    Function *f = l->f;
    Number b = number_const(f, bound, 2);
    if (is_signed) {
        Test is_negative = ir_at_least(f, number_top(a), ir_const(f, 128));
        if (!(bound >> (8 * number_size(a) - 1) ? require(l, is_negative, at_least)
                                                : require(l, test_not(is_negative), below)))
            return;
    }
    if (a.high && !(require(l, ir_at_least(f, a.high, b.high), below) &&
                    require(l, ir_equal(f, a.high, b.high), at_least)))
        return;
    flow_branch(l, ir_at_least(f, a.low, b.low), at_least, below);
}

// Against a byte that is widened, a signed word's high byte alone often decides.
static void branch_on_order(Lowerer *l, Number a, Number b, bool is_signed, Label *at_least,
                            Label *below) {
    Function *f = l->f;
    int32_t left = number_constant(f, a), right = number_constant(f, b);
    if (left < 0 && suits_steps(l, a, right, is_signed)) {
        branch_in_steps(l, a, right, is_signed, at_least, below);
        return;
    }
    if (right < 0 && suits_steps(l, b, left + 1, is_signed)) {
        branch_in_steps(l, b, left + 1, is_signed, below, at_least);
        return;
    }
    bool is_second = ir_constant(f, a.high) == 0;
    Number word = is_second ? b : a, byte = is_second ? a : b;
    if (is_signed && a.high && ir_constant(f, byte.high) == 0 && number_constant(f, byte) != 0 &&
        ir_constant(f, word.high) < 0 && number_may_be_negative(f, word) &&
        !number_is_extended(f, word)) {
        Test is_positive = test_not(ir_at_least(f, word.high, ir_const(f, 128)));
        if (require(l, is_positive, is_second ? at_least : below) &&
            require(l, ir_equal(f, word.high, byte.high), is_second ? below : at_least))
            flow_branch(l, number_at_least(f, number_low(a), number_low(b), false), at_least,
                        below);
        return;
    }
    flow_branch(l, number_at_least(f, a, b, is_signed), at_least, below);
}

void branch_on_comparison(Lowerer *l, Operator op, Number a, Number b, bool is_signed, Label *yes,
                          Label *no) {
    if (!flow_settle(l))
        return;
    if (op == OPERATOR_LESS_EQUAL || op == OPERATOR_GREATER) {
        branch_on_comparison(l, op == OPERATOR_GREATER ? OPERATOR_LESS : OPERATOR_GREATER_EQUAL, b,
                             a, is_signed, yes, no);
        return;
    }
    switch (op) {
    case OPERATOR_EQUAL: branch_on_equality(l, a, b, yes, no); break;
    case OPERATOR_NOT_EQUAL: branch_on_equality(l, a, b, no, yes); break;
    case OPERATOR_GREATER_EQUAL: branch_on_order(l, a, b, is_signed, yes, no); break;
    default: branch_on_order(l, a, b, is_signed, no, yes); break;
    }
}

// Whether `abs(a) < bound`, with no negation. The least integer is its own `abs`.
static void branch_on_nearness(Lowerer *l, Number a, int32_t bound, Label *near, Label *far) {
    Function *f = l->f;
    Label positive = {0}, beyond = {0};
    if (require(l, ir_at_least(f, a.high, ir_const(f, 128)), &positive) &&
        require(l, ir_equal(f, a.high, ir_const(f, 255)), &beyond))
        flow_branch(l, ir_at_least(f, a.low, ir_const(f, 257U - (unsigned)bound)), near, far);
    flow_arrive(l, &beyond);
    if (flow_settle(l) && require(l, ir_equal(f, a.high, ir_const(f, 128)), far))
        flow_branch(l, ir_equal(f, a.low, ir_const(f, 0)), near, far);
    flow_arrive(l, &positive);
    if (flow_settle(l) && require(l, ir_equal(f, a.high, ir_const(f, 0)), far))
        flow_branch(l, ir_at_least(f, a.low, ir_const(f, (unsigned)bound)), far, near);
}

// An ordering of an integer's `abs` and `b`.
static void compare_magnitude(Lowerer *l, const Node *node, Number b, Label *yes, Label *no) {
    Function *f = l->f;
    Number a = lower_value(l, node_at(l, node->a)->a);
    bool wants_near = node->op == OPERATOR_LESS || node->op == OPERATOR_LESS_EQUAL;
    int32_t bound =
        number_constant(f, b) + (node->op == OPERATOR_LESS_EQUAL || node->op == OPERATOR_GREATER);
    if (bound > 1 && bound < 256 && !number_is_of_bytes(f, a, OP_SUB) &&
        !number_is_extended(f, a) && l->plan->goal == GOAL_SPEED && flow_settle(l))
        branch_on_nearness(l, a, bound, wants_near ? yes : no, wants_near ? no : yes);
    else
        branch_on_comparison(l, node->op, lower_operator(l, OPERATOR_ABS, a, a, true), b, true, yes,
                             no);
}

// Whether a remainder by a power of two is 0 does not depend on any sign.
static Number lower_compared(Lowerer *l, const Node *node, Number b) {
    const Node *left = node_at(l, node->a), *divisor = node_at(l, left->b);
    if (node->op > OPERATOR_NOT_EQUAL || number_constant(l->f, b) != 0 ||
        left->kind != NODE_BINARY || left->op != OPERATOR_MODULO ||
        divisor->kind != NODE_CONSTANT || divisor->value <= 0 ||
        divisor->value & (divisor->value - 1))
        return lower_value(l, node->a);
    Number mask = number_const(l->f, divisor->value - 1, number_size(b));
    return number_binary(l->f, OP_AND, lower_value(l, left->a), mask);
}

static void lower_comparison(Lowerer *l, const Node *node, Label *yes, Label *no) {
    const Node *left = node_at(l, node->a);
    Number b = lower_value(l, node->b);
    if (left->kind == NODE_UNARY && left->op == OPERATOR_ABS && left->type == TYPE_INTEGER &&
        node->op >= OPERATOR_LESS) {
        compare_magnitude(l, node, b, yes, no);
        return;
    }
    Number a = lower_compared(l, node, b);
    Value rest;
    unsigned term;
    if (node->op <= OPERATOR_NOT_EQUAL && !a.high && ir_constant(l->f, b.low) > 0 &&
        ir_has_constant(l->f, a.low, OP_ADD, &rest, &term)) {
        a.low = rest;
        b = number_plus(l->f, b, -(int32_t)term);
    }
    branch_on_comparison(l, node->op, a, b, is_signed(l, node->a), yes, no);
}

static void thread_variable(Lowerer *l, SymbolId symbol, Label *yes, Label *no) {
    Place place = place_of_symbol(l, symbol);
    CellId cells = cells_of(l, place.region.object);
    if (place.slot || cells)
        flow_thread(l, place.slot, cells ? cells + place.region.offset : 0, yes, no);
}

void lower_condition(Lowerer *l, NodeId id, Label *yes, Label *no) {
    const Node *node = node_at(l, id);
    Label undecided = {0};
    if (!is_reachable(l))
        return;
    switch (node->kind) {
    case NODE_CONSTANT: flow_jump(l, node->value ? yes : no); return;
    case NODE_NOT: lower_condition(l, node->a, no, yes); return;
    case NODE_AND_THEN:
    case NODE_OR_ELSE:
        lower_condition(l, node->a, node->kind == NODE_OR_ELSE ? yes : &undecided,
                        node->kind == NODE_OR_ELSE ? &undecided : no);
        flow_arrive(l, &undecided);
        lower_condition(l, node->b, yes, no);
        return;
    case NODE_COMPARE: lower_comparison(l, node, yes, no); return;
    case NODE_CALL: lower_call_as_condition(l, id, yes, no); return;
    case NODE_VARIABLE: thread_variable(l, (SymbolId)node->value, yes, no); break;
    default: break;
    }
    Number value = lower_value(l, id);
    branch_on_comparison(l, OPERATOR_NOT_EQUAL, value, number_const(l->f, 0, 1), false, yes, no);
}

void lower_boolean_into(Lowerer *l, NodeId id, uint32_t slot) {
    Label yes = {0}, no = {0};
    lower_condition(l, id, &yes, &no);
    slots_set_on(l, &yes, slot, ir_const(l->f, 1));
    slots_set_on(l, &no, slot, ir_const(l->f, 0));
    flow_arrive(l, &yes);
    flow_arrive(l, &no);
}

static Number lower_boolean(Lowerer *l, NodeId id) {
    uint32_t slot = slots_add(l, 1);
    lower_boolean_into(l, id, slot);
    flow_settle(l);
    l->slots.count = slot;
    return slots_get(l, slot, 1);
}

// An ordering of bytes needs no branch: its outcome is a carry. This is `a >= b`, or its negation.
static Number outcome_by_carry(Function *f, Value a, Value b, bool negates) {
    Inst chain[] = {{OP_SUB, .in = {a, b}}, {OP_ROL, .in = {ir_const(f, 0)}}};
    Value mask = ir_const(f, negates);
    return (Number){ir_binary(f, OP_XOR, ir_chain(f, chain, 2), mask), 0};
}

static Number lower_ordering(Lowerer *l, const Node *node) {
    Value b = lower_value(l, node->b).low, a = lower_value(l, node->a).low;
    bool swaps = node->op == OPERATOR_LESS_EQUAL || node->op == OPERATOR_GREATER;
    bool negates = node->op == OPERATOR_LESS || node->op == OPERATOR_GREATER;
    return outcome_by_carry(l->f, swaps ? b : a, swaps ? a : b, negates);
}

static bool is_sign_test(const Lowerer *l, const Node *node) {
    const Node *bound = node_at(l, node->b);
    return (node->op == OPERATOR_LESS || node->op == OPERATOR_GREATER_EQUAL) &&
           is_signed(l, node->a) && bound->kind == NODE_CONSTANT && bound->value == 0;
}

static Number lower_sign_test(Lowerer *l, const Node *node) {
    Function *f = l->f;
    Value sign = number_sign(f, lower_value(l, node->a));
    return outcome_by_carry(f, sign, ir_const(f, 128), node->op == OPERATOR_GREATER_EQUAL);
}

static Number lower_binary(Lowerer *l, NodeId id) {
    const Node *node = node_at(l, id);
    bool is_call = node->op == OPERATOR_MIN || node->op == OPERATOR_MAX;
    Number first = lower_value(l, is_call ? node->a : node->b);
    Number second = lower_value(l, is_call ? node->b : node->a);
    return lower_operator(l, node->op, second, first, is_signed(l, id));
}

Number lower_value(Lowerer *l, NodeId id) {
    Function *f = l->f;
    const Node *node = node_at(l, id);
    uint32_t size = type_of(l, id)->size;
    if (!flow_settle(l))
        return number_const(f, 0, size);
    Place place;
    Number a;
    switch (node->kind) {
    case NODE_CONSTANT: return number_const(f, node->value, size);
    case NODE_CONVERT:
        return number_resize(f, lower_value(l, node->a), size, is_signed(l, node->a));
    case NODE_UNARY:
        a = lower_value(l, node->a);
        return lower_operator(l, node->op, a, a, is_signed(l, id));
    case NODE_BINARY: return lower_binary(l, id);
    case NODE_NOT: return number_binary(f, OP_XOR, lower_value(l, node->a), number_const(f, 1, 1));
    case NODE_COMPARE:
        if (is_sign_test(l, node))
            return lower_sign_test(l, node);
        return node->op >= OPERATOR_LESS && node_at(l, node->a)->type == TYPE_BYTE
                   ? lower_ordering(l, node)
                   : lower_boolean(l, id);
    case NODE_AND_THEN:
    case NODE_OR_ELSE: return lower_boolean(l, id);
    case NODE_CALL: return lower_call(l, id);
    case NODE_LENGTH: place = lower_place(l, node->a); return place_length(l, &place);
    default: place = lower_place(l, id); return place_load(l, &place, size);
    }
}
