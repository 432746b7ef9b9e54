// generator.c: whole random programs: their units, variables, routines and main block.
//
// Every program starts with the same few names. `Port` is an absolute byte, through which values
// come that no optimizer can know, and results go out. `Noise` fills arrays, and `Mix` and `Total`
// make a value count towards the outcome.
#include "tests/random/draft.h"

#include <string.h>

enum { RAM_BUDGET = 1150, MAX_REPAIRS = 12 };

#define BYTE (&draft_scalars[FORM_BYTE])

static const char BASIC_VARIABLES[] = "var Port: byte absolute $6000;\n"
                                      "var Gate: byte absolute $6001;\n"
                                      "var Seed: byte = 0;\n"
                                      "var SumA: byte = 0;\n"
                                      "var SumB: byte = 0;\n"
                                      "var Total: word = 0;\n";
static const char *const BASIC_ROUTINES[][2] = {
    {"function Noise: byte;\n", "begin\nSeed := Seed * 5 + 59;\nNoise := Seed xor SumA;\nend;\n"},
    {"procedure Mix(Sample: byte);\n", "begin\ninc(SumA, Sample);\ninc(SumB, SumA);\nend;\n"},
};

// The two parts of a unit. In the program they are one.
typedef struct {
    Text *interface, *implementation;
} Module;

static Variable new_variable(Draft *d, const char *prefix, const Shape *shape) {
    Variable variable = {draft_name(d, prefix), shape, .is_writable = true, .is_plain = true};
    if (shape == BYTE && draft_chance(d, 22)) {
        variable.is_ranged = true;
        variable.high = (2 << draft_below(d, 4)) - 1;
    }
    return variable;
}

static const char *first_value(Draft *d, const Variable *variable) {
    if (variable->is_ranged)
        return text_format(d->arena, "%d", draft_between(d, variable->low, variable->high));
    return draft_literal(d, variable->shape);
}

static void declare_global(Draft *d, bool is_scalar) {
    const Shape *shape =
        is_scalar ? draft_scalar_shape(d) : draft_any_shape(d, RAM_BUDGET - d->ram);
    Variable global = new_variable(d, "G", shape);
    d->ram += shape->bytes;
    if (shape->form < FORM_RECORD)
        DRAFT_LINE(d, "var %s: %s = %s;", global.name, shape->name, first_value(d, &global));
    else
        DRAFT_LINE(d, "var %s: %s;", global.name, shape->name);
    VECTOR_PUSH(d->arena, d->scope, global);
    VECTOR_PUSH(d->arena, d->globals, global);
}

static void fill_with_noise(Draft *d, const char *place, const Shape *shape) {
    if (d->is_pure)
        DRAFT_LINE(d, "%s := %s;", place, draft_literal(d, shape));
    else if (shape->form == FORM_BOOLEAN)
        DRAFT_LINE(d, "%s := Noise < 128;", place);
    else if (shape->form == FORM_ENUMERATION)
        DRAFT_LINE(d, "%s := %s(min(Noise and 7, %d));", place, shape->name, shape->high);
    else if (shape->bytes == 2)
        DRAFT_LINE(d, "%s := %s(word(Noise) * 256 + Noise);", place, shape->name);
    else
        DRAFT_LINE(d, "%s := %s(Noise);", place, shape->name);
}

static bool is_whole(const Variable *variable, const Shape *shape) {
    return variable->shape == shape && variable->is_plain;
}

// The first assignment must never be struck out, so its value is a name or a literal.
static void declare_local(Draft *d) {
    const Shape *shape =
        !d->is_pure && draft_chance(d, 15) ? draft_any_shape(d, 16) : draft_scalar_shape(d);
    Variable local = new_variable(d, "L", shape);
    text_printf(d->locals, "var %s: %s;\n", local.name, shape->name);
    const Variable *source = local.is_ranged ? NULL : draft_find(d, is_whole, shape);
    if (source && draft_chance(d, 75))
        DRAFT_LINE(d, "%s := %s;", local.name, source->name);
    else if (shape->form < FORM_RECORD)
        DRAFT_LINE(d, "%s := %s;", local.name, first_value(d, &local));
    else
        draft_each_scalar(d, local.name, shape, fill_with_noise);
    VECTOR_PUSH(d->arena, d->scope, local);
}

static bool is_aggregate(const Variable *variable, const Shape *unused) {
    (void)unused;
    return variable->shape->form >= FORM_RECORD && variable->shape->bytes;
}

// The type of a variable or of a part of it, or an open array for it.
static const Shape *referable_shape(Draft *d) {
    const Variable *variable = draft_chance(d, 65) ? draft_find(d, is_aggregate, NULL) : NULL;
    if (!variable)
        return draft_scalar_shape(d);
    const Shape *shape = variable->shape;
    while (shape->element && shape->element->form >= FORM_RECORD && draft_chance(d, 65))
        shape = shape->element;
    return shape->element && draft_chance(d, 55) ? draft_open_shape(d, shape->element) : shape;
}

static void add_parameter(Draft *d, Routine *routine) {
    int at = routine->parameter_count++;
    Variable *parameter = &routine->parameters[at];
    routine->modes[at] = "";
    bool needs_effect = routine->is_pure && !routine->result && !at;
    if (!needs_effect && !draft_likes(d, TASTE_REFERENCES, 45)) {
        *parameter = new_variable(d, "P", draft_scalar_shape(d));
        return;
    }
    bool is_twin = at && *routine->modes[at - 1] && draft_chance(d, 45);
    *parameter = (Variable){.name = draft_name(d, "P"), .is_reference = true};
    parameter->shape = is_twin ? parameter[-1].shape : referable_shape(d);
    parameter->is_writable = needs_effect || draft_chance(d, 60);
    routine->modes[at] = parameter->is_writable ? "var " : "const ";
}

static const char *heading_of(Draft *d, const Routine *routine) {
    Text text = {.arena = d->arena};
    text_printf(&text, "%s %s", routine->result ? "function" : "procedure", routine->name);
    for (int i = 0; i < routine->parameter_count; i++)
        text_printf(&text, "%s%s%s: %s", i ? "; " : "(", routine->modes[i],
                    routine->parameters[i].name, routine->parameters[i].shape->name);
    text_printf(&text, "%s%s%s;\n", routine->parameter_count ? ")" : "",
                routine->result ? ": " : "", routine->result ? routine->result->name : "");
    return text.data;
}

static void start_body(Draft *d, Text *locals, Text *body, const Routine *routine, int size) {
    d->locals = locals;
    d->out = body;
    d->routine = routine;
    d->is_pure = routine && routine->is_pure;
    d->repeats = 1;
    d->cost = 0;
    d->statements_left = size;
    d->touched = (Variables){0};
    memset(d->remembered, 0, sizeof d->remembered);
}

static void write_statements(Draft *d) {
    do
        draft_statements(d, 1);
    while (d->statements_left > 0);
}

static void write_body(Draft *d, Routine *routine, int size, Text *to) {
    Text locals = {.arena = d->arena}, body = {.arena = d->arena};
    uint32_t scope = d->scope.count;
    start_body(d, &locals, &body, routine, size);
    for (int i = 0; i < routine->parameter_count; i++)
        VECTOR_PUSH(d->arena, d->scope, routine->parameters[i]);
    if (draft_likes(d, TASTE_MEDDLING, 20))
        DRAFT_LINE(d, "asm\nend;"); // keeps even a small routine from being inlined
    int local_count = draft_below(d, size < 3 ? 2 : draft_chance(d, 8) ? 24 : 5);
    for (int i = 0; i < local_count; i++)
        declare_local(d);
    uint32_t own = d->scope.count;
    if (routine->result) {
        DRAFT_LINE(d, "%s := %s;", routine->name, draft_literal(d, routine->result));
        if (draft_chance(d, 40))
            VECTOR_PUSH(d->arena, d->scope,
                        ((Variable){routine->name, routine->result, .is_writable = true}));
    }
    if (size)
        write_statements(d);
    for (uint32_t i = scope; i < own; i++) {
        Variable variable = d->scope.items[i];
        bool is_small = variable.is_plain || variable.shape->form < FORM_RECORD;
        if (is_small && (size > 2 || variable.is_reference) && draft_chance(d, 50))
            draft_each_scalar(d, variable.name, variable.shape, draft_report);
    }
    if (routine->result && (!size || draft_chance(d, 85)))
        DRAFT_LINE(d, "%s := %s;", routine->name, draft_operand(d, routine->result));
    text_printf(to, "%s%sbegin\n%send;\n", heading_of(d, routine), text_string(&locals),
                text_string(&body));
    routine->cost = d->cost + 4;
    routine->touched = d->touched;
    d->scope.count = scope;
    d->is_pure = false;
}

static void declare_routine(Draft *d, Module module, int pure_percent) {
    static const int SIZES[] = {0, 1, 1, 1, 2, 2, 3, 4, 6, 8, 12, 16, 30};
    Routine routine = {.is_pure = draft_chance(d, pure_percent)};
    if (draft_chance(d, 55))
        routine.result = draft_chance(d, 22) ? &draft_scalars[FORM_BOOLEAN] : draft_scalar_shape(d);
    routine.name = draft_name(d, routine.result ? "Get" : "Run");
    for (int count = draft_below(d, draft_chance(d, 15) ? DRAFT_MAX_PARAMETERS + 1 : 4); count;
         count--)
        add_parameter(d, &routine);
    int size = routine.is_pure ? draft_below(d, 3) : DRAFT_PICK(d, SIZES);
    d->floor = routine.is_pure ? d->scope.count : 0;
    write_body(d, &routine, size + !routine.result, module.implementation);
    d->floor = 0;
    if (module.interface != module.implementation)
        text_add(module.interface, heading_of(d, &routine));
    VECTOR_PUSH(d->arena, d->routines, routine);
}

static void declare_basics(Module module) {
    text_add(module.interface, BASIC_VARIABLES);
    for (size_t i = 0; i < COUNT_OF(BASIC_ROUTINES); i++) {
        if (module.interface != module.implementation)
            text_add(module.interface, BASIC_ROUTINES[i][0]);
        text_printf(module.implementation, "%s%s", BASIC_ROUTINES[i][0], BASIC_ROUTINES[i][1]);
    }
}

static void declare_all(Draft *d, Module module, int scale, bool has_callback) {
    uint32_t first = d->scope.count;
    d->out = module.interface;
    for (int count = draft_between(d, 1, d->is_crowded ? 3 : scale); count; count--)
        draft_declare_type(d);
    for (int count = draft_below(d, scale / 2 + 1); count; count--)
        draft_declare_constant(d);
    for (int count = draft_below(d, draft_likes(d, TASTE_REFERENCES, 25) ? 14 : scale + 1); count;
         count--)
        declare_global(d, false);
    int scalars =
        draft_chance(d, 4) && scale > 3 ? 200 : draft_between(d, 2, d->is_crowded ? 4 : scale * 2);
    for (int i = 0; i < scalars; i++)
        declare_global(d, true);
    for (Variable *global = d->scope.items + first; global < d->scope.items + d->scope.count;
         global++)
        global->is_watched =
            has_callback && global->is_writable && !global->is_ranged && draft_chance(d, 25);
    for (int count = draft_between(d, 1, scale + 1); count; count--)
        declare_routine(d, module, has_callback ? 35 : 20);
}

// Moves to the variable's first scalar.
static Variable first_scalar(Draft *d, Variable place) {
    for (const Shape *shape; (shape = place.shape)->form >= FORM_RECORD;) {
        const char *low = shape->index ? draft_number(d, shape->index, 0)
                                       : text_format(d->arena, "%d", shape->low);
        place.name = shape->element ? text_format(d->arena, "%s[%s]", place.name, low)
                                    : text_format(d->arena, "%s.F0", place.name);
        place.shape = shape->element ? shape->element : shape->fields[0];
    }
    return place;
}

// The callback works on variables of its own, with routines that the main thread uses too. It
// also names some of the main thread's variables, in a branch that is never taken.
static void declare_callback(Draft *d, Text *to) {
    Routine callback = {.name = "Tick", .is_pure = true};
    uint32_t scope = d->scope.count, globals = d->globals.count;
    Text touches = {.arena = d->arena};
    for (uint32_t i = 0; i < scope; i++) {
        if (!d->scope.items[i].is_watched || !strcmp(d->scope.items[i].name, "Port"))
            continue;
        Variable shared = first_scalar(d, d->scope.items[i]);
        if (draft_chance(d, 50))
            text_printf(&touches, "%s := %s;\n", shared.name, draft_literal(d, shared.shape));
        else
            text_printf(&touches, "Gate := ord(%s = %s);\n", shared.name,
                        draft_literal(d, shared.shape));
    }
    d->out = to;
    for (int count = draft_between(d, 2, 5); count; count--)
        declare_global(d, true);
    d->floor = scope;
    write_body(d, &callback, draft_between(d, 1, 4), to);
    text_printf(to, "procedure OnVBlank;\nbegin\nTick;\nif Gate = 77 then\nbegin\n%send;\nend;\n",
                text_string(&touches));
    d->floor = 0;
    d->scope.count = scope;
    d->globals.count = globals;
}

static void send_to_port(Draft *d, const char *place, const Shape *shape) {
    DRAFT_LINE(d, "Port := %s(%s);", shape->form >= FORM_BOOLEAN ? "ord" : "lo", place);
    if (shape->bytes == 2)
        DRAFT_LINE(d, "Port := hi(%s);", place);
}

static void give_unknown_value(Draft *d, const Variable *global) {
    const Shape *shape = global->shape;
    if (shape->form > FORM_INTEGER || draft_chance(d, 30)) {
        if (!global->is_ranged && draft_chance(d, 85))
            draft_each_scalar(d, global->name, shape, fill_with_noise);
        return;
    }
    int value = global->is_ranged ? draft_below(d, global->high + 1) : draft_edge_value(d, shape);
    DRAFT_LINE(d, "%s := %s(Gate + %d);", global->name, shape->name, value);
}

static void call_the_rest(Draft *d) {
    for (uint32_t i = d->routines.count; i--;) {
        Routine *routine = &d->routines.items[i];
        const char *call =
            routine->is_called && draft_chance(d, 75) ? NULL : draft_call(d, routine);
        if (call && routine->result) {
            const char *result = draft_new_local(d, routine->result);
            DRAFT_LINE(d, "%s := %s;", result, draft_literal(d, routine->result));
            DRAFT_LINE(d, "%s := %s;", result, call);
            draft_report(d, result, routine->result);
        } else if (call) {
            DRAFT_LINE(d, "%s;", call);
        }
    }
}

static void write_main(Draft *d, Text *to, bool has_callback) {
    static const char RUN[] = "nes.set_background_color($0F);\nnes.run;";
    Text locals = {.arena = d->arena}, body = {.arena = d->arena};
    start_body(d, &locals, &body, NULL, draft_between(d, 2, 24));
    DRAFT_LINE(d, "Gate := 0;\nPort := %d;\nSeed := Port;", draft_below(d, 256));
    if (has_callback)
        DRAFT_LINE(d, "nes.on_vblank(OnVBlank);");
    for (uint32_t i = 0; i < d->globals.count; i++)
        if (i < 40 || draft_chance(d, 10))
            give_unknown_value(d, &d->globals.items[i]);
    if (d->main_runs_first)
        DRAFT_LINE(d, "%s", RUN);
    write_statements(d);
    int rounds = draft_chance(d, 40) ? draft_between(d, 2, 4) : 0;
    if (rounds)
        DRAFT_LINE(d, "for %s := 1 to %d do\nbegin", draft_new_local(d, BYTE), rounds);
    call_the_rest(d);
    if (rounds)
        DRAFT_LINE(d, "end;");
    for (uint32_t i = 0; i < d->globals.count; i++) {
        const Shape *shape = d->globals.items[i].shape;
        bool is_visible =
            shape->form < FORM_RECORD ||
            (shape->element && shape->element->bytes == 1 && shape->element->form < FORM_RECORD);
        if (!is_visible && draft_chance(d, 90))
            draft_each_scalar(d, d->globals.items[i].name, shape, send_to_port);
    }
    if (!d->main_runs_first)
        DRAFT_LINE(d, "%s", RUN);
    text_printf(to, "%sbegin\n%send.\n", text_string(&locals), body.data);
}

static void choose_tastes(Draft *d) {
    for (Taste taste = 0; taste < TASTE_COUNT; taste++) {
        bool is_rare = taste >= TASTE_ASM || taste == TASTE_LONG_ARRAYS;
        d->tastes[taste] = draft_chance(d, is_rare ? 68 : 22) ? 0 : draft_between(d, 1, 3);
    }
    d->max_depth = draft_between(d, 1, draft_between(d, 2, 4));
    d->is_crowded = draft_chance(d, 45);
    d->repeats = 1;
}

static void write_unit(Draft *d, Text *to, Text *uses, bool has_callback) {
    Text interface = {.arena = d->arena}, implementation = {.arena = d->arena};
    const char *name = draft_name(d, "Part");
    uint32_t first = d->scope.count;
    if (!uses->size)
        declare_basics((Module){&interface, &implementation});
    declare_all(d, (Module){&interface, &implementation}, 3, has_callback);
    text_printf(to, "unit %s;\ninterface\n%s%s%simplementation\n%send.\n", name, text_string(uses),
                uses->size ? ";\n" : "", text_string(&interface), text_string(&implementation));
    text_printf(uses, "%s%s", uses->size ? ", " : "uses ", name);
    for (uint32_t i = first; i < d->scope.count; i++)
        if (draft_chance(d, 20))
            d->scope.items[i].name = text_format(d->arena, "%s.%s", name, d->scope.items[i].name);
}

static char *write_program(Arena *arena, uint64_t *state) {
    Draft draft = {.arena = arena, .state = *state}, *d = &draft;
    Text text = {.arena = arena}, uses = {.arena = arena};
    choose_tastes(d);
    bool has_callback = draft_chance(d, 18);
    d->main_runs_first = has_callback || draft_chance(d, 25);
    if (d->tastes[TASTE_PORTS])
        VECTOR_PUSH(arena, d->scope, ((Variable){"Port", BYTE, true, .is_watched = true}));
    for (int units = draft_chance(d, 15) ? draft_between(d, 1, 3) : 0; units; units--)
        write_unit(d, &text, &uses, has_callback);
    text_printf(&text, "program Random;\n%s%s", text_string(&uses), uses.size ? ";\n" : "");
    if (!uses.size)
        declare_basics((Module){&text, &text});
    declare_all(d, (Module){&text, &text}, draft_between(d, 2, 7), has_callback);
    if (has_callback)
        declare_callback(d, &text);
    write_main(d, &text, has_callback);
    *state = d->state;
    return text.data;
}

// Strikes out statements until the reference accepts the rest. False if that takes too long.
static bool repair(char *source) {
    Arena scratch = {0};
    bool is_valid = false, has_changed = true;
    for (int round = 0; round < MAX_REPAIRS && has_changed; round++) {
        ArenaMark mark = arena_mark(&scratch);
        Prediction prediction = reference_predict(&scratch, source, RANDOM_STEP_LIMIT);
        is_valid = !prediction.refusal;
        has_changed = prediction.faults.count;
        for (uint32_t i = 0; i < prediction.faults.count; i++) {
            SourceSpan fault = prediction.faults.items[i];
            memset(source + fault.start, ' ', fault.end - fault.start);
        }
        arena_release(&scratch, mark);
    }
    arena_free(&scratch);
    return is_valid;
}

const char *random_program(Arena *arena, uint64_t seed) {
    uint64_t state = seed * 0xD1342543DE82EF95;
    for (;;) {
        char *source = write_program(arena, &state);
        if (repair(source))
            return random_lay_out(arena, source);
    }
}
