// facts.c: the range and the known bits of each byte, found in one sweep as it is built.
#include "compiler/ir/builder.h"

// Only the latest tests of a value are looked at, which keeps a long chain of them linear.
enum { REFINEMENTS_SEEN = 12 };

static unsigned least(unsigned a, unsigned b) {
    return a < b ? a : b;
}

static unsigned most(unsigned a, unsigned b) {
    return a > b ? a : b;
}

Facts facts_tighten(Facts facts) {
    facts.min = (uint8_t)most(facts.min, facts.ones);
    facts.max = (uint8_t)least(facts.max, (uint8_t)~facts.zeros);
    if (facts.min > facts.max) // only in code that cannot run
        return facts_between(0, 255);
    unsigned varying = facts.min ^ facts.max;
    for (unsigned shift = 1; shift < 8; shift *= 2)
        varying |= varying >> shift;
    facts.ones |= facts.min & ~varying;
    facts.zeros |= ~facts.min & ~varying;
    return facts;
}

Facts facts_join(Facts a, Facts b) {
    return (Facts){(uint8_t)least(a.min, b.min), (uint8_t)most(a.max, b.max), a.zeros & b.zeros,
                   a.ones & b.ones};
}

static Facts refined(const Function *f, Value value, bool with_presumed) {
    const Builder *b = f->builder;
    Facts facts = ir_inst(f, value)->facts;
    Value root = ir_root(f, value);
    uint32_t at = root < b->refinement_of.count ? b->refinement_of.items[root] : 0;
    if (!at)
        return facts;
    for (int seen = 0; at && seen < REFINEMENTS_SEEN; seen++) {
        const Refinement *refinement = &b->refinements.items[at];
        if ((with_presumed || !refinement->is_presumed) &&
            builder_dominates(f, refinement->block)) {
            facts.min = (uint8_t)most(facts.min, refinement->min);
            facts.max = (uint8_t)least(facts.max, refinement->max);
        }
        at = refinement->next;
    }
    return facts_tighten(facts);
}

Facts ir_facts(const Function *f, Value value) {
    return refined(f, value, false);
}

unsigned ir_presumed_max(const Function *f, Value value) {
    return refined(f, value, true).max;
}

void ir_refine(Function *f, Value value, unsigned min, unsigned max, bool is_presumed) {
    Builder *b = f->builder;
    Facts known = refined(f, value, is_presumed);
    Value root = ir_root(f, value);
    if (!b->optimizes || !b->block || min > max || max > 255 ||
        (min <= known.min && max >= known.max) || !ir_inst(f, root)->block)
        return;
    while (b->refinement_of.count <= root)
        VECTOR_PUSH(f->arena, b->refinement_of, 0);
    VECTOR_PUSH(f->arena, b->refinements,
                (Refinement){b->block, (uint8_t)min, (uint8_t)max, is_presumed,
                             b->refinement_of.items[root]});
    b->refinement_of.items[root] = b->refinements.count - 1;
}

void ir_learn_from_edge(Function *f, Edge edge) {
    Inst test = *ir_inst(f, ir_block(f, edge.from)->last);
    if ((test.op != OP_EQUAL && test.op != OP_AT_LEAST) || test.carry)
        return;
    Facts a = ir_facts(f, test.in[0]), b = ir_facts(f, test.in[1]);
    if (test.op == OP_AT_LEAST && edge.side == 0) {
        ir_refine(f, test.in[0], b.min, 255, false);
        ir_refine(f, test.in[1], 0, a.max, false);
    } else if (test.op == OP_AT_LEAST) {
        ir_refine(f, test.in[0], 0, b.max - 1U, false);
        ir_refine(f, test.in[1], a.min + 1U, 255, false);
    } else if (edge.side == 0) {
        ir_refine(f, test.in[0], b.min, b.max, false);
    } else if (b.min == b.max) {
        ir_refine(f, test.in[0], a.min + (a.min == b.min), a.max - (a.max == b.min), false);
    }
}

static Facts deduce_sum(Inst *inst, Facts a, Facts b) {
    // Subtracting is adding the complement, and one unless there is a borrow.
    bool subtracts = inst->op == OP_SUB;
    if (subtracts)
        b = (Facts){(uint8_t)~b.max, (uint8_t)~b.min, b.ones, b.zeros};
    unsigned min = a.min + b.min + (subtracts && !inst->carry);
    unsigned max = a.max + b.max + (subtracts || inst->carry);
    inst->carry_out = max < 256 ? CARRY_CLEAR : min > 255 ? CARRY_SET : CARRY_UNKNOWN;
    Facts sum = inst->carry_out ? facts_between(min, max) : facts_between(0, 255);
    unsigned known = inst->carry ? 0 : (a.zeros | a.ones) & (b.zeros | b.ones);
    unsigned low_bits = known & ~(known + 1), bits = a.ones + b.ones + subtracts;
    sum.ones = (uint8_t)(bits & low_bits);
    sum.zeros = (uint8_t)(~bits & low_bits);
    return sum;
}

static Facts deduce_shift(Inst *inst, Facts a) {
    unsigned count = inst->carry ? 1 : (unsigned)inst->number;
    bool left = inst->op == OP_SHL || inst->op == OP_ROL;
    unsigned last_out = left ? 256U >> count : 1U << (count - 1);
    inst->carry_out = a.zeros & last_out  ? CARRY_CLEAR
                      : a.ones & last_out ? CARRY_SET
                                          : CARRY_UNKNOWN;
    unsigned in = !inst->carry ? 0 : left ? 1 : 128;
    unsigned possible = (uint8_t)~a.zeros;
    Facts facts = facts_between(0, 255);
    if (!left)
        facts = facts_between(a.min >> count, a.max >> count | in);
    else if (a.max << count < 256)
        facts = facts_between((unsigned)a.min << count, (unsigned)a.max << count | in);
    facts.zeros = (uint8_t) ~((left ? possible << count : possible >> count) | in);
    facts.ones = (uint8_t)(left ? a.ones << count : a.ones >> count);
    return facts;
}

void ir_deduce(const Function *f, Inst *inst) {
    Facts a = ir_facts(f, inst->in[0]), b = ir_facts(f, inst->in[1]);
    Facts facts = facts_between(0, 255);
    unsigned limit = (unsigned)inst->number;
    switch (inst->op) {
    case OP_ADD:
    case OP_SUB: facts = deduce_sum(inst, a, b); break;
    case OP_AND:
        facts = (Facts){0, (uint8_t)least(a.max, b.max), a.zeros | b.zeros, a.ones & b.ones};
        break;
    case OP_OR:
        facts = (Facts){(uint8_t)most(a.min, b.min), (uint8_t)least(a.max + b.max, 255),
                        a.zeros & b.zeros, a.ones | b.ones};
        if ((a.zeros | b.zeros) == 255) {
            inst->flags |= INST_IS_SUM;
            facts.min = (uint8_t)(a.min + b.min);
        }
        break;
    case OP_XOR:
        facts.zeros = (a.zeros & b.zeros) | (a.ones & b.ones);
        facts.ones = (a.zeros & b.ones) | (a.ones & b.zeros);
        break;
    case OP_SIGN: break;
    case OP_REDUCE:
        facts.max = (uint8_t)(a.max < limit ? a.max : most(limit - 1, a.max - limit));
        break;
    default: facts = deduce_shift(inst, a); break;
    }
    inst->facts = facts_tighten(facts);
}
