// statements.c: random statements, other than loops.
#include "tests/random/draft.h"

#include <string.h>

enum { MAX_NESTING = 4 };

#define BYTE (&draft_scalars[FORM_BYTE])

// Everyday steps of a game on the places #1 and #2, which have the working type.
static const char *const IDIOMS[] = {
    "if #1 > ?k then\n#1 := ?k;",
    "if #1 < #2 then\n#1 := #2;",
    "if #1 <> 0 then\ndec(#1);",
    "if #1 < ?k then\ninc(#1)\nelse\n#1 := 0;",
    "inc(#1);\nif #1 = 0 then\ninc(#2);",
    "dec(#1);\nif #1 ?r ?k then\n#1 := #2;",
    "inc(#1, #2);\nif #1 < #2 then\n#2 := ?t;",
    "if #1 >= #2 then\ndec(#1, #2)\nelse\n#1 := #2 - #1;",
    "if #1 > #2 then\n#1 := #1 - #2\nelse\n#1 := #2 - #1;",
    "if #1 ?r #2 then\ninc(#2, #2 - #1)\nelse\n#1 := (#1 - #2) ?o ?t;",
    "if (#1 >= 0) and (#1 < ?k) then\ninc(#2, 4)\nelse\ndec(#2, 3);",
    "if #1 ?r #1 + ?n then\n#2 := #1;",
    "if #1 = ?n then\n#2 := ?n\nelse if #1 = 0 then\n#2 := 0;",
    "#1 := #1 xor #2;\n#2 := #2 xor #1;\n#1 := #1 xor #2;",
    "if (#1 and 1) <> 0 then\n#1 := (#1 shr 1) xor ?k\nelse\n#1 := #1 shr 1;",
    "if #1 < 0 then\n#1 := (#1 shl 1) xor ?k\nelse\n#1 := #1 shl 1;",
    "if #1 >= 64 then\n#2 := #2 * 2 + 1\nelse\n#2 := #2 * 2;\n#1 := #1 shl 1;",
    "#1 := #2 + ?n;\n#2 := #1 - ?n;",
    "#1 := -#1;",
    "inc(#1, shortint(?s));\n#2 := #2 + #1;",
    "#1 := #1 and 3;\n#2 := #2 and 3;\nif #1 ?r #2 then\nif #2 ?r 1 then\ninc(#1, #2 + ?n);",
    "if #1 ?r ?k then\nif #1 ?r ?k then\ninc(#2, #1 div ?n);",
    "#2 := #1;\n#1 := #1 shr 1;\nif (#2 and 1) <> 0 then\n#1 := #1 xor ?k;",
    "#2 := #1;\n#1 := #1 + #1;\nif (hi(#2) >= 128) or (lo(#2) >= 128) then\ninc(#1);",
    "#1 := #1 + #2;\n#2 := #1 - #2;\n#1 := #1 - #2;",
    "if #1 ?r #2 then\ninc(#1)\nelse if #1 ?r #2 then\ndec(#1)\nelse\n#2 := ?k;",
    "inc(#1);\ninc(#1);\ndec(#2, 2);",
    "#2 := #1;\ninc(#1);",
    "#1 := #2 div ?n;\n#2 := #2 mod ?n;",
    "#1 := #2 div 10;\n#2 := #2 mod 10;",
    "if ?c then\n#1 := ?k\nelse\n#1 := ?k;\nif #1 ?r ?k then\ninc(#2, #1);",
    "if #1 = ?k then\n#2 := #1 + #2\nelse if #1 ?r ?k then\n#2 := #1 shr ?n;",
    "if (#1 >= ?k) and (#1 <= ?k) then\n#2 := #1 div ?n - ?n;",
    "#1 := #1 ?o #2;\n#1 := #1 ?o ?k;",
};

// #1 and #2 are bytes with addresses of their own.
static const char *const ASSEMBLY[] = {
    "lda #1\nclc\nadc #2\nsta #1",
    "ldx #1\nldy #2\ninx\ndey\nstx #2\nsty #1",
    "inc #1\nldx #?n\nldy #?n\nlda #?n\nsec",
    "asl #1\nrol #2",
    "lda #1\ncmp #2\nbcc @skip\nsbc #2\nsta #1\n@skip:",
    "lda #1\neor #?n\ntay\ntax\nsty #2",
    "lda #?n\ntax\ntay\nclc",
};

static void with_places(Draft *d, const char *pattern, const char *first, const char *second) {
    Text text = {.arena = d->arena};
    for (const char *at = pattern; *at; at++)
        if (at[0] == '#' && (at[1] == '1' || at[1] == '2'))
            text_add(&text, *++at == '1' ? first : second);
        else
            text_append(&text, at, 1);
    DRAFT_LINE(d, "%s", text.data);
}

void draft_report(Draft *d, const char *value, const Shape *shape) {
    if (d->is_pure || d->is_silent)
        return;
    if (shape->form >= FORM_BOOLEAN)
        value = text_format(d->arena, "ord(%s)", value);
    if (draft_likes(d, TASTE_PORTS, 50)) {
        DRAFT_LINE(d, "Port := lo(%s);", value);
        if (shape->bytes == 2)
            DRAFT_LINE(d, "Port := hi(%s);", value);
    } else if (shape->bytes == 2) {
        DRAFT_LINE(d, "inc(Total, %s);", value);
    } else {
        DRAFT_LINE(d, shape->low < 0 ? "Mix(byte(%s));" : "Mix(%s);", value);
    }
}

static void report(Draft *d) {
    const Shape *shape = draft_scalar_shape(d);
    draft_report(d, draft_operand(d, shape), shape);
}

static bool is_cursor(const Variable *variable, const Shape *unused) {
    (void)unused;
    return variable->is_ranged && variable->is_writable;
}

static void move_cursor(Draft *d) {
    const Variable *found = draft_find(d, is_cursor, NULL);
    if (!found)
        return;
    Variable cursor = *found;
    if (draft_chance(d, 60))
        DRAFT_LINE(d, "%s := %s;", cursor.name, draft_ranged(d, cursor.low, cursor.high));
    else
        DRAFT_LINE(d, "if %s < %d then\ninc(%s)\nelse\n%s := %d;", cursor.name, cursor.high,
                   cursor.name, cursor.name, cursor.low);
}

static void assign(Draft *d) {
    const Shape *shape = draft_scalar_shape(d);
    const char *place = draft_place(d, shape, true);
    if (!place)
        return;
    d->working = shape;
    if (shape->form <= FORM_INTEGER && draft_chance(d, 30))
        with_places(d, draft_chance(d, 75) ? "#1 := #1 ?o ?t;" : "#1 := ?t ?o #1;", place, NULL);
    else
        DRAFT_LINE(d, "%s := %s;", place, draft_value(d, shape));
    if (draft_chance(d, 10))
        draft_report(d, place, shape);
}

static void increase(Draft *d) {
    const Shape *shape = draft_integer_shape(d), *amount = draft_integer_shape(d);
    const char *place = draft_place(d, shape, true), *verb = draft_chance(d, 60) ? "inc" : "dec";
    if (!place)
        return;
    if (draft_chance(d, 30))
        DRAFT_LINE(d, "%s(%s);", verb, place);
    else
        DRAFT_LINE(d, "%s(%s, %s);", verb, place,
                   draft_value(d, amount->bytes > shape->bytes ? shape : amount));
}

static void idiom(Draft *d) {
    const Shape *shape = draft_integer_shape(d);
    const char *first = draft_place(d, shape, true), *second = draft_place(d, shape, true);
    d->working = shape;
    if (first && second)
        with_places(d, DRAFT_PICK(d, IDIOMS), first, second);
}

static void latch(Draft *d) {
    const char *flag = draft_place(d, &draft_scalars[FORM_BOOLEAN], true);
    if (!flag)
        return;
    DRAFT_LINE(d, "%s := %s %s ?c;", flag, flag, draft_chance(d, 50) ? "or" : "and");
    draft_report(d, flag, &draft_scalars[FORM_BOOLEAN]);
}

// Each place takes the next one's value, which in a loop makes the values chase each other.
static void rotate(Draft *d) {
    const Shape *shape = draft_scalar_shape(d);
    const char *first = draft_place(d, shape, true), *target = first;
    for (int count = draft_between(d, 2, 6); first && count; count--) {
        const char *source = count > 1 ? draft_place(d, shape, true) : first;
        DRAFT_LINE(d, "%s := %s;", target, source);
        target = source;
    }
}

static void copy(Draft *d) {
    const Shape *shape = draft_any_shape(d, 600 / d->repeats);
    const char *target = draft_place(d, shape, true), *source = draft_place(d, shape, false);
    d->cost += d->repeats * shape->bytes;
    if (target && source && !(d->is_pure && shape->bytes > 4))
        DRAFT_LINE(d, "%s := %s;", target, source);
}

void draft_call_statement(Draft *d, Routine *routine) {
    const char *text = draft_call(d, routine);
    if (text && routine->result)
        draft_report(d, text, routine->result);
    else if (text)
        DRAFT_LINE(d, "%s;", text);
}

// Many calls of one routine give its reference parameters many targets.
static void call(Draft *d) {
    Routine *routine = d->routines.count && draft_chance(d, 30)
                           ? draft_callee(d, d->routines.items[d->routines.count - 1].result)
                           : draft_callee(d, NULL);
    int count = d->is_pure || draft_chance(d, 80) ? 1 : draft_between(d, 2, 12);
    for (int cost = d->cost; routine && count && d->cost - cost < 4000; count--)
        draft_call_statement(d, routine);
}

static void branch(Draft *d) {
    DRAFT_LINE(d, "if ?c then");
    bool has_else = draft_chance(d, 50);
    draft_block(d, has_else ? "end\nelse" : "end;");
    if (has_else)
        draft_block(d, "end;");
}

static bool can_be_guarded(const Variable *variable, const Shape *unused) {
    (void)unused;
    return variable->is_plain && !variable->is_ranged && !variable->is_constant &&
           variable->shape->form <= FORM_INTEGER;
}

// A test that narrows a variable, which the body then uses as an index.
static void guard(Draft *d) {
    const Variable *found = draft_find(d, can_be_guarded, NULL);
    if (!found)
        return;
    size_t at = found - d->scope.items;
    Variable before = *found;
    int low = draft_chance(d, 50) ? 0 : draft_edge_value(d, before.shape);
    int span = (1 << draft_between(d, 1, 8)) - 1;
    int high = low + span > before.shape->high ? before.shape->high : low + span;
    if (before.is_writable && draft_chance(d, 40))
        DRAFT_LINE(d, "%s := %s(%d + (?b and 15));", before.name, before.shape->name, low);
    if (low == before.shape->low)
        DRAFT_LINE(d, "if %s <= %d then", before.name, high);
    else if (draft_chance(d, 50))
        DRAFT_LINE(d, "if (%s >= %d) and (%s <= %d) then", before.name, low, before.name, high);
    else
        DRAFT_LINE(d, "if not ((%d < %s) or (%s < %d)) then", high, before.name, before.name, low);
    d->scope.items[at].is_writable = false;
    Variable within = {before.name, before.shape, .is_ranged = true, .low = low, .high = high};
    VECTOR_PUSH(d->arena, d->scope, within);
    draft_block(d, "end;");
    d->scope.count--;
    d->scope.items[at] = before;
}

// Labels go up from `*next`. False when the type has no more.
static bool arm(Draft *d, const Shape *shape, int *next, int gap) {
    Text labels = {.arena = d->arena};
    do {
        int last = *next + (draft_chance(d, 25) ? draft_between(d, 1, gap + 2) : 0);
        last = last > shape->high ? shape->high : last;
        text_printf(&labels, "%s%s", labels.size ? ", " : "", draft_number(d, shape, *next));
        if (last > *next)
            text_printf(&labels, "..%s", draft_number(d, shape, last));
        *next = last + 1 + (draft_chance(d, 40) ? draft_below(d, gap + 1) : 0);
    } while (*next <= shape->high && draft_chance(d, 20));
    DRAFT_LINE(d, "%s:", labels.data);
    draft_block(d, "end;");
    return *next <= shape->high;
}

static void choose(Draft *d) {
    static const int GAPS[] = {0, 0, 1, 1, 3, 30, 5000};
    const Shape *shape = draft_scalar_shape(d);
    shape = shape->form == FORM_BOOLEAN ? BYTE : shape;
    int next = 0, gap = 1;
    d->working = shape;
    if (shape->form == FORM_ENUMERATION) {
        DRAFT_LINE(d, "case ?t of");
    } else if (draft_chance(d, 65)) {
        next = draft_chance(d, 60) ? 0 : draft_edge_value(d, shape);
        gap = draft_below(d, 3);
        DRAFT_LINE(d, "case %s((?b and %d) + %d) of", shape->name, (4 << draft_below(d, 3)) - 1,
                   next);
    } else {
        next = draft_chance(d, 40) ? shape->low : draft_edge_value(d, shape);
        gap = DRAFT_PICK(d, GAPS) % shape->high;
        DRAFT_LINE(d, "case %s(?t) of", shape->name);
    }
    int arms = draft_between(d, 1, draft_chance(d, 30) ? 14 : 5);
    while (arm(d, shape, &next, gap) && --arms)
        ;
    if (draft_chance(d, 50)) {
        DRAFT_LINE(d, "else");
        draft_block(d, "end;");
    }
    DRAFT_LINE(d, "end;");
}

static void jump(Draft *d) {
    if (!d->loops && !d->routine)
        return;
    DRAFT_LINE(d, "if ?c then\nbegin");
    if (draft_chance(d, 30))
        assign(d);
    if (d->loops && (!d->routine || draft_chance(d, 80)))
        DRAFT_LINE(d, "%s;", draft_chance(d, 50) ? "break" : "continue");
    else if (d->routine->result && draft_chance(d, 70))
        DRAFT_LINE(d, "exit(%s);", draft_value(d, d->routine->result));
    else
        DRAFT_LINE(d, "exit;");
    DRAFT_LINE(d, "end;");
}

static bool has_address(const Variable *variable, const Shape *unused) {
    (void)unused;
    const Shape *shape = variable->shape->form == FORM_ARRAY && !variable->shape->low
                             ? variable->shape->element
                             : variable->shape;
    return (variable->is_plain || variable->is_reference) && variable->is_writable &&
           !variable->is_ranged && !variable->is_watched && shape->form <= FORM_INTEGER &&
           !strchr(variable->name, '.');
}

static const char *plain_address(Draft *d) {
    const Variable *variable = draft_find(d, has_address, NULL);
    if (!variable || variable->is_reference)
        return NULL;
    int offset = draft_below(d, variable->shape->bytes);
    return offset ? text_format(d->arena, "%s+%d", variable->name, offset) : variable->name;
}

static void indexed_assembly(Draft *d) {
    const Variable *variable = draft_find(d, has_address, NULL);
    if (!variable)
        return;
    int bytes = variable->shape->bytes, offset = draft_below(d, bytes < 256 ? bytes : 256);
    const char *operand =
        text_format(d->arena, variable->is_reference ? "(%s),y" : "%s,y", variable->name);
    DRAFT_LINE(d, "ldy #%d\nlda %s\neor #?n\nsta %s", offset, operand, operand);
}

static void assembly(Draft *d) {
    const char *first = plain_address(d), *second = plain_address(d);
    DRAFT_LINE(d, "asm");
    if (first && second && draft_chance(d, 70))
        with_places(d, DRAFT_PICK(d, ASSEMBLY), first, second);
    else
        indexed_assembly(d);
    Routine *callee = draft_chance(d, 60) ? draft_callee(d, NULL) : NULL;
    if (callee && !callee->parameter_count)
        DRAFT_LINE(d, "jsr %s", callee->name);
    DRAFT_LINE(d, "end;");
}

static void wait_frame(Draft *d) {
    if (d->main_runs_first && !d->is_pure && d->repeats <= 4)
        DRAFT_LINE(d, "nes.wait_frame;");
}

static const struct {
    void (*write)(Draft *);
    Taste taste; // TASTE_COUNT for all programs
    int weight;
    bool nests;
} STATEMENTS[] = {
    {assign, TASTE_COUNT, 100, false},
    {rotate, TASTE_IDIOMS, 8, false},
    {latch, TASTE_IDIOMS, 12, false},
    {draft_sandwich, TASTE_MEDDLING, 50, false},
    {draft_meddled_for, TASTE_MEDDLING, 16, true},
    {draft_wild_for, TASTE_FOR, 10, true},
    {draft_vector_loop, TASTE_SWEEPS, 10, true},
    {draft_stride_loop, TASTE_FOR, 14, true},
    {draft_grid_loop, TASTE_SWEEPS, 30, true},
    {increase, TASTE_COUNT, 36, false},
    {report, TASTE_COUNT, 20, false},
    {move_cursor, TASTE_COUNT, 10, false},
    {idiom, TASTE_IDIOMS, 30, false},
    {copy, TASTE_COPIES, 12, false},
    {call, TASTE_CALLS, 40, false},
    {jump, TASTE_JUMPS, 16, false},
    {assembly, TASTE_ASM, 8, false},
    {wait_frame, TASTE_WAITS, 8, false},
    {branch, TASTE_BRANCHES, 30, true},
    {guard, TASTE_BRANCHES, 10, true},
    {choose, TASTE_CASE, 8, true},
    {draft_for, TASTE_FOR, 20, true},
    {draft_sweep, TASTE_SWEEPS, 20, true},
    {draft_while, TASTE_WHILE, 12, true},
};

static void statement(Draft *d) {
    for (;;) {
        size_t row = draft_below(d, COUNT_OF(STATEMENTS));
        bool can_nest = d->nesting < MAX_NESTING && d->statements_left > 0;
        int taste = STATEMENTS[row].taste == TASTE_COUNT ? 2 : d->tastes[STATEMENTS[row].taste];
        if ((can_nest || !STATEMENTS[row].nests) &&
            draft_below(d, 200) < STATEMENTS[row].weight * taste) {
            STATEMENTS[row].write(d);
            return;
        }
    }
}

void draft_statements(Draft *d, int count) {
    for (int try = count * 4; count && try; try--) {
        size_t before = d->out->size;
        d->statements_left--;
        statement(d);
        count -= d->out->size > before;
    }
}

void draft_block(Draft *d, const char *closing) {
    uint32_t scope = d->scope.count;
    DRAFT_LINE(d, "begin");
    d->nesting++;
    draft_statements(d, d->statements_left > 0 ? draft_between(d, 1, draft_between(d, 1, 5)) : 1);
    if (d->loops && d->nesting < MAX_NESTING && draft_chance(d, 12))
        (draft_chance(d, 60) ? draft_while
                             : draft_for)(d); // one loop's exit is another's back edge
    d->nesting--;
    DRAFT_LINE(d, "%s", closing);
    d->scope.count = scope;
}
