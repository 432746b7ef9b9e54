// induction.c: what a loop computes from its counter by sums and constant factors, such as the
// index of an element in a row or a column, is stepped along instead. If that leaves the counter
// nothing to do but end the loop, one of these takes over its test.
#include "compiler/ir/split.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_TERMS = 2, MOST_FAMILIES = 4, MOST_MEMBERS = 24, NONE = MOST_FAMILIES };

// Values that differ only by a constant: `factor` times the counter, plus multiples of values from
// outside the loop. All arithmetic is that of bytes.
typedef struct {
    uint32_t factor;
    Value terms[MOST_TERMS]; // the later first; 0 for none
    uint32_t times[MOST_TERMS];
} Family;

typedef struct {
    Family family;
    uint32_t constant;
    uint32_t cycles; // to compute it from the counter
} Linear;

// A value that follows the counter.
typedef struct {
    Value value;
    Linear linear;
    uint32_t linear_uses; // by others of its kind
    uint32_t family;      // if anything else uses it; else NONE
} Member;

typedef struct {
    Family family;
    uint32_t constant;    // of its first member
    float cycles, visits; // in a round, to compute the members that are used, and their number
} Candidate;

typedef struct {
    Function *f;
    VECTOR(uint32_t) uses; // by value. They only guide choices, and may be too high.
} Reducer;

typedef struct {
    const Reducer *reducer;
    Function *f;
    LoopId id;
    const Loop *loop;
    Value test, counter, next;
    int step;
    Member members[MOST_MEMBERS];
    Candidate candidates[MOST_FAMILIES];
    uint32_t member_count, candidate_count;
    bool needs_counter;
} Induction;

static void count_use(Reducer *r, Value value) {
    while (r->uses.count <= value)
        VECTOR_PUSH(r->f->arena, r->uses, 0);
    r->uses.items[value]++;
}

static void count_operands(Reducer *r, Value value) {
    const Inst *inst = ir_inst(r->f, value);
    for (int i = 0; i < IN_COUNT; i++)
        if (inst->in[i])
            count_use(r, inst->in[i]);
    for (uint32_t i = 0; inst->op == OP_PHI && i < ir_block(r->f, inst->block)->edge_count; i++)
        count_use(r, *ir_argument(r->f, value, i));
}

// Finding the members

static Member *member_of(Induction *s, Value value) {
    for (Member *member = s->members; member < s->members + s->member_count; member++)
        if (member->value == value)
            return member;
    return NULL;
}

static bool add_term(Family *family, Value term, uint32_t times) {
    if (family->terms[0] < term) {
        if (family->terms[1])
            return false;
        *family = (Family){family->factor, {term, family->terms[0]}, {0, family->times[0]}};
    }
    int at = family->terms[0] != term;
    if (family->terms[at] && family->terms[at] != term)
        return false;
    family->terms[at] = term;
    family->times[at] = (family->times[at] + times) & 255;
    return true;
}

// Adds `times` the operand to `sum`. False if the result has no linear form.
static bool add_operand(Induction *s, Linear *sum, Value operand, uint32_t times) {
    const Function *f = s->f;
    const Member *member = member_of(s, operand);
    if (!member && ir_constant(f, operand) < 0)
        return !ir_loop_holds(f, s->id, ir_inst(f, operand)->block) &&
               add_term(&sum->family, operand, times);
    uint32_t constant = member ? member->linear.constant : (uint32_t)ir_constant(f, operand);
    sum->constant = (sum->constant + constant * times) & 255;
    if (!member)
        return true;
    const Family *family = &member->linear.family;
    sum->family.factor = (sum->family.factor + family->factor * times) & 255;
    sum->cycles += member->linear.cycles;
    for (int i = 0; i < MOST_TERMS && family->terms[i]; i++)
        if (!add_term(&sum->family, family->terms[i], family->times[i] * times))
            return false;
    return true;
}

static bool find_linear_form(Induction *s, const Inst *inst, Linear *sum) {
    const Cycles *costs = &s->f->cpu->cycles;
    if (inst->carry || inst->flags & INST_GIVES_CARRY)
        return false;
    if (inst->op == OP_SHL) {
        sum->cycles = costs->shift * (uint32_t)inst->number;
        return add_operand(s, sum, inst->in[0], 1U << inst->number);
    }
    if (inst->flags & INST_MULTIPLE) {
        *sum = (Linear){.constant = (uint32_t)inst->number * inst->factor, costs->look_up};
        return add_operand(s, sum, inst->in[IN_INDEX], inst->factor);
    }
    sum->cycles = inst->op == OP_OR ? costs->load : costs->add;
    return (inst->op == OP_ADD || inst->op == OP_SUB || inst->flags & INST_IS_SUM) &&
           add_operand(s, sum, inst->in[0], 1) &&
           add_operand(s, sum, inst->in[1], inst->op == OP_SUB ? 255 : 1);
}

static void find_members(Induction *s, BlockId block) {
    FOR_EACH_INSTRUCTION (value, s->f, block) {
        Inst *inst = ir_inst(s->f, value);
        if (inst->op < OP_ADD || inst->op > OP_LOAD || s->member_count == MOST_MEMBERS)
            continue;
        Member *operands[2];
        for (int i = 0; i < 2; i++) {
            inst->in[i] = ir_resolve(s->f, inst->in[i]);
            operands[i] = member_of(s, inst->in[i]);
        }
        Linear linear = {0};
        if ((!operands[0] && !operands[1]) || !find_linear_form(s, inst, &linear) ||
            !linear.family.factor)
            continue;
        for (int i = 0; i < 2; i++)
            if (operands[i])
                operands[i]->linear_uses++;
        s->members[s->member_count++] = (Member){value, linear, .family = NONE};
    }
}

static void join_family(Induction *s, Member *member) {
    const Linear *linear = &member->linear;
    uint32_t at = 0;
    while (at < s->candidate_count &&
           memcmp(&s->candidates[at].family, &linear->family, sizeof(Family)) != 0)
        at++;
    if (at == MOST_FAMILIES || (linear->family.factor == 1 && !linear->family.terms[0])) {
        s->needs_counter = true;
        return;
    }
    Candidate *candidate = &s->candidates[at];
    if (at == s->candidate_count)
        s->candidates[s->candidate_count++] =
            (Candidate){linear->family, .constant = linear->constant};
    const Cycles *costs = &s->f->cpu->cycles;
    float runs = ir_block(s->f, ir_inst(s->f, member->value)->block)->frequency /
                 ir_block(s->f, s->loop->header)->frequency;
    uint32_t left = linear->constant == candidate->constant ? 0 : costs->add + 2 * costs->move;
    candidate->cycles += runs * ((float)(linear->cycles + 2 * costs->move) - (float)left);
    candidate->visits += runs;
    member->family = at;
}

static void find_candidates(Induction *s) {
    s->members[s->member_count++] = (Member){s->counter, .linear.family.factor = 1, .family = NONE};
    for (BlockId block = s->loop->header; block <= s->loop->latch; block++)
        if (ir_block(s->f, block)->loop == s->id)
            find_members(s, block);
    for (Member *member = s->members; member < s->members + s->member_count; member++) {
        uint32_t own_uses = member->linear_uses + (member->value == s->next ? 2 : 0);
        if (member->value < s->reducer->uses.count &&
            s->reducer->uses.items[member->value] > own_uses)
            join_family(s, member);
    }
}

// The loop's test

static bool find_counter(Induction *s) {
    const Function *f = s->f;
    const Block *latch = ir_block(f, s->loop->latch);
    const Inst *test = ir_inst(f, s->test = latch->last);
    if (test->op <= OP_RETURN || test->carry)
        return false;
    const Inst *next = ir_inst(f, s->next = test->in[0]);
    const Inst *counter = ir_inst(f, s->counter = next->in[0]);
    if (next->op != OP_ADD || next->carry || next->flags & INST_GIVES_CARRY ||
        ir_constant(f, next->in[1]) < 0)
        return false;
    s->step = (ir_constant(f, next->in[1]) ^ 128) - 128;
    return counter->op == OP_PHI && counter->block == s->loop->header && !counter->cell &&
           *ir_argument(f, s->counter, 0) && *ir_argument(f, s->counter, 1) == s->next;
}

// The value of `next` that ends the loop, or 0 if that is not known.
static Value final_count(const Induction *s) {
    Function *f = s->f;
    const Inst *test = ir_inst(f, s->test);
    if (ir_block(f, s->loop->latch)->next[1] != s->loop->header ||
        ir_loop_holds(f, s->id, ir_inst(f, test->in[1])->block))
        return 0;
    if (test->op == OP_EQUAL)
        return test->in[1];
    if (test->op != OP_AT_LEAST || !s->loop->is_counted)
        return 0;
    return s->step > 0 ? test->in[1] : ir_const(f, 255);
}

// Whether no earlier round gives the family the value that it has in the end.
static bool can_end_loop(const Induction *s, const Family *family) {
    Facts range = ir_inst(s->f, s->counter)->facts;
    return family->factor & 1 ||
           (s->loop->is_counted && (range.max - range.min) << __builtin_ctz(family->factor) < 256);
}

// Whether the candidate only ever rises, without passing 255.
static bool rises(const Induction *s, const Candidate *candidate) {
    const Family *family = &candidate->family;
    uint32_t most = (ir_inst(s->f, s->counter)->facts.max + (uint32_t)s->step) * family->factor;
    for (int i = 0; i < MOST_TERMS && family->terms[i]; i++)
        most += ir_inst(s->f, family->terms[i])->facts.max * family->times[i];
    return s->loop->is_counted && s->step > 0 && most + candidate->constant <= 255;
}

// Rewriting

static Value scale(Function *f, Value value, uint32_t factor) {
    return number_scale(f, (Number){value, 0}, factor).low;
}

// The candidate's value for that of the counter, computed before the loop.
static Value compute_before(Induction *s, const Candidate *candidate, Value count) {
    Function *f = s->f;
    const Family *family = &candidate->family;
    Value sum = scale(f, count, family->factor);
    for (int i = 0; i < MOST_TERMS && family->terms[i]; i++)
        sum = ir_binary(f, OP_ADD, sum, scale(f, family->terms[i], family->times[i]));
    return ir_binary(f, OP_ADD, sum, ir_const(f, candidate->constant));
}

static Value add_like(Function *f, Value model, Inst inst) {
    inst.origin = ir_inst(f, model)->origin;
    inst.facts = facts_between(0, 255);
    return ir_add(f, inst);
}

static void replace_members(Induction *s, uint32_t family, Value phi) {
    Function *f = s->f;
    for (const Member *member = s->members; member < s->members + s->member_count; member++) {
        if (member->family != family)
            continue;
        Value difference = ir_const(f, member->linear.constant - s->candidates[family].constant);
        Value by = phi;
        if (ir_constant(f, difference)) {
            by = add_like(f, member->value, (Inst){OP_ADD, .in = {phi, difference}});
            ir_insert(f, by, ir_inst(f, member->value)->block, member->value);
        }
        ir_replace(f, member->value, by);
    }
}

// Gives the candidate a phi of its own. Returns its value for the next round.
static Value step_along(Induction *s, uint32_t family) {
    Function *f = s->f;
    const Candidate *candidate = &s->candidates[family];
    Value first = compute_before(s, candidate, ir_resolve(f, *ir_argument(f, s->counter, 0)));
    Value phi = add_like(f, s->counter, (Inst){OP_PHI, .number = (int32_t)f->arguments.count});
    Value step = ir_const(f, candidate->family.factor * (uint32_t)s->step);
    Value next = add_like(f, s->next, (Inst){OP_ADD, .in = {phi, step}});
    ir_inst(f, next)->carry_out = rises(s, candidate) ? CARRY_CLEAR : CARRY_UNKNOWN;
    VECTOR_PUSH(f->arena, f->arguments, first);
    VECTOR_PUSH(f->arena, f->arguments, next);
    ir_insert(f, phi, s->loop->header, 0);
    Value last = ir_inst(f, s->test)->previous;
    ir_insert(f, next, s->loop->latch, last == s->next ? ir_inst(f, last)->previous : last);
    replace_members(s, family, phi);
    return next;
}

static void take_over_test(Induction *s, const Candidate *candidate, Value next, Value end) {
    Function *f = s->f;
    Value limit = compute_before(s, candidate, end);
    Inst *test = ir_inst(f, s->test);
    test->op = rises(s, candidate) ? OP_AT_LEAST : OP_EQUAL;
    test->in[0] = next;
    test->in[1] = limit;
    ir_unlink(f, next);
    ir_insert(f, next, s->loop->latch, test->previous);
}

// Choosing

static float stepping_cycles(const Cycles *costs, uint32_t step, bool is_in_register) {
    int distance = abs((int)((step & 255) ^ 128) - 128);
    int in_register = distance * costs->move, by_sum = 4 * costs->move;
    if (is_in_register)
        return (float)(in_register < by_sum ? in_register : by_sum);
    return (float)(distance == 1 ? costs->load + costs->move : costs->add + 2 * costs->load);
}

static float gain_of(const Induction *s, const Candidate *candidate, bool is_in_register) {
    const Cycles *costs = &s->f->cpu->cycles;
    uint32_t step = candidate->family.factor * (uint32_t)s->step;
    float setup = (float)(costs->add + 2 * costs->load) / (float)s->loop->trips;
    return candidate->cycles - stepping_cycles(costs, step, is_in_register) - setup -
           (is_in_register ? 0 : candidate->visits * (float)costs->load);
}

// The candidate to end the loop, if replacing them all and so the counter pays; else NONE.
static uint32_t choose_successor(const Induction *s) {
    const Cycles *costs = &s->f->cpu->cycles;
    uint32_t successor = NONE;
    float gain = stepping_cycles(costs, (uint32_t)s->step, true);
    for (uint32_t i = 0; i < s->candidate_count; i++) {
        const Candidate *candidate = &s->candidates[i];
        gain += gain_of(s, candidate, i < s->f->cpu->index_registers);
        if (can_end_loop(s, &candidate->family) &&
            (successor == NONE || candidate->family.factor == 1))
            successor = i;
    }
    return gain > 0 && !s->needs_counter ? successor : NONE;
}

// Whether the counter and the candidates are all the indexes, and there is a register for each.
static bool fits_registers(Induction *s) {
    const Function *f = s->f;
    if (!s->candidate_count || s->candidate_count >= f->cpu->index_registers || s->loop->height)
        return false;
    for (BlockId block = s->loop->header; block <= s->loop->latch; block++) {
        for (Value value = ir_block(f, block)->loop == s->id ? ir_block(f, block)->first : 0; value;
             value = ir_inst(f, value)->next) {
            const Inst *inst = ir_inst(f, value);
            Value index = inst->op == OP_LOAD || inst->op == OP_STORE ? inst->in[IN_INDEX] : 0;
            if (inst->op == OP_CALL || inst->op == OP_ASM ||
                (index && !member_of(s, ir_resolve(f, index))))
                return false;
        }
    }
    return true;
}

static void reduce_loop(Reducer *r, LoopId id) {
    Function *f = r->f;
    Induction s = {r, f, id, .loop = &f->loops.items[id]};
    if (!find_counter(&s))
        return;
    if (!r->uses.count)
        for (BlockId block = 1; block < f->blocks.count; block++)
            FOR_EACH_INSTRUCTION (value, f, block)
                count_operands(r, value);
    find_candidates(&s);
    Value end = final_count(&s), first_new = f->insts.count;
    uint32_t successor = end ? choose_successor(&s) : NONE;
    bool is_roomy = successor == NONE && fits_registers(&s);
    builder_resume(f, ir_edge(f, s.loop->header, 0).from, ir_inst(f, s.counter)->origin);
    for (uint32_t i = 0; i < s.candidate_count; i++) {
        if (successor == NONE && gain_of(&s, &s.candidates[i], is_roomy) < 1)
            continue;
        Value next = step_along(&s, i);
        if (i == successor)
            take_over_test(&s, &s.candidates[i], next, ir_resolve(f, end));
    }
    for (Value value = first_new; value < f->insts.count; value++)
        count_operands(r, value);
}

bool ir_step_indexes(Function *f) {
    Reducer r = {f, {0}};
    uint32_t count = f->insts.count;
    for (LoopId id = f->loops.count - 1; id; id--)
        if (f->loops.items[id].latch && f->loops.items[id].effort > EFFORT_LITTLE)
            reduce_loop(&r, id);
    return f->insts.count > count;
}
