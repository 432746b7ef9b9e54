// meddling.c: statements that use a place, let something else get at it, and use it again. Chance
// alone seldom writes these, and they are where an optimizer's knowledge goes stale.
#include "tests/random/draft.h"

#include <string.h>

#define BYTE (&draft_scalars[FORM_BYTE])

// Assigned at once, by a statement that cannot be struck out.
static const char *new_temporary(Draft *d, const Shape *shape) {
    const char *name = draft_new_local(d, shape);
    DRAFT_LINE(d, "%s := %s;", name, draft_literal(d, shape));
    return name;
}

static Routine *some_callee(Draft *d) {
    int count = (int)d->routines.count;
    return count ? draft_callee(d, d->routines.items[draft_below(d, count)].result) : NULL;
}

static void disturb(Draft *d, Routine *callee, const Variable *place) {
    d->target = place;
    if (callee) {
        draft_call_statement(d, callee);
    } else {
        const char *other = draft_place(d, place->shape, true);
        if (other)
            DRAFT_LINE(d, "%s := %s;", other, draft_value(d, place->shape));
    }
    d->target = NULL;
}

void draft_sandwich(Draft *d) {
    Routine *callee = draft_chance(d, 60) ? some_callee(d) : NULL;
    const Variable *named = callee && draft_chance(d, 70) ? draft_touched(d, callee, NULL) : NULL;
    Variable argument = {0};
    if (callee && !named && callee->parameter_count && *callee->modes[0])
        argument = draft_variable_part(d, callee->parameters[0].shape, true);
    Variable place = draft_some_scalar(d, argument.name ? &argument : named);
    if (!place.name || strstr(place.name, "Get"))
        return;
    if (callee && callee->cost * d->repeats < 400 && !d->is_pure && draft_chance(d, 25)) {
        DRAFT_LINE(d, "for %s := 0 to ?n + 1 do\nbegin", draft_new_local(d, BYTE));
        draft_call_statement(d, callee);
        draft_report(d, place.name, place.shape);
        DRAFT_LINE(d, "end;");
        return;
    }
    const char *kept = draft_chance(d, 35) ? new_temporary(d, place.shape) : NULL;
    if (kept)
        DRAFT_LINE(d, "%s := %s;", kept, place.name);
    else if (place.is_writable && draft_chance(d, 50))
        DRAFT_LINE(d, "%s := %s;", place.name, draft_value(d, place.shape));
    else if (draft_chance(d, 75))
        draft_report(d, place.name, place.shape);
    disturb(d, callee, argument.name ? &argument : &place);
    bool branches = draft_chance(d, 30);
    if (branches)
        DRAFT_LINE(d, "if ?c then\nbegin");
    draft_report(d, kept && draft_chance(d, 75) ? kept : place.name, place.shape);
    if (branches)
        DRAFT_LINE(d, "end;");
}

static bool is_integer_counter(const Variable *variable, const Shape *wanted) {
    return variable->shape->form <= FORM_INTEGER && draft_can_count(variable, variable->shape) &&
           (wanted->name ? !strcmp(variable->name, wanted->name) : variable->is_reference);
}

// A `for` loop whose variable a callee, the bound, or another name for it may change.
void draft_meddled_for(Draft *d) {
    Routine *callee = some_callee(d);
    const Variable *named = callee ? draft_touched(d, callee, NULL) : NULL;
    const char *name = named && draft_chance(d, 75) ? named->name : NULL;
    Variable *found = draft_find(d, is_integer_counter, &(Shape){.name = name});
    if (!found || d->is_pure || d->repeats > 40)
        return;
    size_t at = found - d->scope.items;
    found->is_writable = false;
    Variable counter = *found;
    const char *rounds = new_temporary(d, BYTE), *result = NULL;
    int first = draft_below(d, 6), last = draft_below(d, 8);
    if (callee && callee->result && callee->result->form <= FORM_INTEGER && draft_chance(d, 40))
        result = draft_call(d, callee);
    DRAFT_LINE(d, "%s := 0;\nfor %s := %d %s %s do\nbegin", rounds, counter.name, first,
               first <= last ? "to" : "downto",
               result ? text_format(d->arena, "%s(%s and 7)", counter.shape->name, result)
                      : draft_number(d, BYTE, last));
    DRAFT_LINE(d, "inc(%s);\nif %s > 8 then\nbreak;", rounds, rounds);
    d->repeats *= 6;
    if (!result)
        disturb(d, draft_chance(d, 70) ? callee : NULL, &counter);
    d->repeats /= 6;
    draft_report(d, counter.name, counter.shape);
    DRAFT_LINE(d, "end;");
    draft_report(d, counter.name, counter.shape);
    d->scope.items[at].is_writable = true;
}
