// units.c: finds, parses and orders the files of a program, and the runtime's on demand.
//
// The units of an interface are loaded depth first, which shows any cycle among them. Those of an
// implementation wait until no interface is open, since they may form cycles.
#include "compiler/base/source.h"
#include "compiler/check/checker.h"

#include <string.h>

enum { LONGEST_UNIT_CHAIN = 1000 };

static const uint32_t NO_SUCH_UNIT = UINT32_MAX;

// The chain of interfaces that is being loaded, innermost first.
typedef struct Importer {
    Unit *unit;
    const struct Importer *outer;
    uint32_t depth;
} Importer;

static Unit *add_unit(Check *c, const InputFile *input, bool is_runtime) {
    Unit *unit = ARENA_NEW(c->arena, Unit);
    unit->index = c->units.count;
    unit->file = source_add(c->build, input->name, input->content, is_runtime);
    unit->is_runtime = is_runtime;
    unit->module = syntax_parse(c->build, unit->file, input->parsed.tree);
    unit->name = "";
    VECTOR_PUSH(c->arena, c->units, unit);
    c->is_incomplete |= unit->module.has_errors;
    if (unit->module.is_abandoned)
        return unit;
    unit->bindings = ARENA_ARRAY(c->arena, Binding, unit->module.names.count);
    if (unit->module.outline.name) {
        const SyntaxNode *name = &unit->module.nodes[unit->module.outline.name];
        Bytes text = c->build->sources.items[unit->file].content;
        unit->name = arena_string(c->arena, (const char *)text.data + name->at,
                                  unit->module.names.items[name->a].length);
        if (unit->module.outline.is_unit)
            unit->bindings[name->a].unit = unit->index;
    }
    return unit;
}

static Span name_span(const Check *c, const Unit *unit, SyntaxId name) {
    return span_of_token(c, unit->file, unit->module.nodes[name].at);
}

// Whether `unit` is usable as the unit `name`.
static bool is_unit_named(Check *c, const Unit *unit, Bytes name) {
    const Outline *outline = &unit->module.outline;
    if (unit->module.is_abandoned || !outline->name)
        return false;
    if (outline->is_unit && spells(name, unit->name))
        return true;
    Diag *diag =
        diag_error(c->build, E_WRONG_MODULE, name_span(c, unit, outline->name),
                   "this file is used as the unit %.*s, but holds the %s %s", (int)name.size,
                   name.data, outline->is_unit ? "unit" : "program", unit->name);
    diag_hint(c->build, diag, "start it with `unit %.*s;`", (int)name.size, name.data);
    return false;
}

static Unit *add_user_unit(Check *c, Bytes name) {
    const CompileRequest *request = c->build->request;
    Text file = {.arena = c->arena};
    text_append(&file, name.data, name.size);
    text_add(&file, ".nsp");
    const char *entry = c->build->sources.items[c->units.items[1]->file].name;
    const InputFile *found = source_find(c->build, source_path(c->arena, entry, file.data));
    for (size_t i = 0; !found && i < request->options.unit_folders.count; i++) {
        const char *folder = request->options.unit_folders.items[i];
        found = source_find(c->build, text_format(c->arena, "./%s/%s", folder, file.data));
    }
    return found ? add_unit(c, found, false) : NULL;
}

// Whether `path` is the runtime's file for the unit `name`, underscores aside.
static bool is_runtime_file(const char *path, const char *folder, Bytes name) {
    size_t folder_size = strlen(folder);
    if (strncmp(path, folder, folder_size) != 0)
        return false;
    path += folder_size;
    for (size_t i = 0; i < name.size; i++, path++) {
        path += *path == '_' && name.data[i] != '_';
        if (!*path || (*path | 0x20) != (name.data[i] | 0x20))
            return false;
    }
    return strcmp(path, ".nsp") == 0;
}

uint32_t runtime_file_count(const Check *c) {
    return (uint32_t)(c->build->request->runtime_override_count + embedded_runtime_count);
}

const InputFile *runtime_file(const Check *c, uint32_t number) {
    const CompileRequest *request = c->build->request;
    return number < request->runtime_override_count
               ? &request->runtime_overrides[number]
               : &embedded_runtime[number - request->runtime_override_count];
}

static Unit *add_runtime_unit(Check *c, Bytes name) {
    for (uint32_t number = 0; number < runtime_file_count(c); number++) {
        const InputFile *input = runtime_file(c, number);
        if (!is_runtime_file(input->name, c->console->runtime_folder, name))
            continue;
        Unit *unit = add_unit(c, input, true);
        unit->runtime_file = number;
        return unit;
    }
    return NULL;
}

static void report_missing(Check *c, Span span, Bytes name) {
    Diag *diag = diag_error(c->build, E_FILE_MISSING, span, "there is no file for the unit %.*s",
                            (int)name.size, name.data);
    const char *wanted = text_format(c->arena, "%.*s", (int)name.size, name.data);
    Suggestion suggestion = {.wanted = wanted};
    uint32_t spellings = 0;
    for (size_t i = 0; diag && i < c->build->request->file_count; i++) {
        const char *path = c->build->request->files[i].name, *slash = strrchr(path, '/');
        const char *base = slash ? slash + 1 : path, *dot = strrchr(base, '.');
        if (!dot || !spells(string_bytes(dot), ".nsp"))
            continue;
        base = arena_string(c->arena, base, (size_t)(dot - base));
        spellings += spells(name, base);
        suggestion_offer(&suggestion, base);
    }
    if (spellings > 1)
        diag_hint(c->build, diag, "%u files have that name in different letter case: keep one",
                  spellings);
    else if (suggestion.best)
        diag_hint(c->build, diag, "did you mean `%s`?", suggestion.best);
    else
        diag_hint(c->build, diag, "put %s.nsp beside the program, or in a unit folder", wanted);
}

static void add_chain(Text *text, const Importer *importer, const Unit *from) {
    if (importer->unit != from && importer->outer)
        add_chain(text, importer->outer, from);
    text_printf(text, "%s uses ", importer->unit->name);
}

static void report_cycle(Check *c, const Importer *importer, const Unit *unit, Span span) {
    Text chain = {.arena = c->arena};
    add_chain(&chain, importer, unit);
    Diag *diag = diag_error(c->build, E_UNIT_CYCLE, span, "these units form a cycle: %s%s",
                            chain.data, unit->name);
    diag_hint(c->build, diag, "%s",
              unit == importer->unit ? "remove it: a unit sees its own names"
                                     : "move one `uses` below `implementation`, or the shared "
                                       "declarations into a unit of their own");
}

static void load_uses(Check *c, const Importer *importer, SyntaxId first);

// Returns NULL if the file is missing, or cannot be used.
static Unit *load_unit(Check *c, const Importer *outer, Bytes name, bool is_runtime) {
    NameScope scope = is_runtime ? NAMES_OF_RUNTIME_UNITS : NAMES_OF_USER_UNITS;
    uint32_t index = table_get(&c->names, scope, name);
    if (index)
        return index == NO_SUCH_UNIT ? NULL : c->units.items[index];
    Unit *unit = is_runtime ? add_runtime_unit(c, name) : add_user_unit(c, name);
    bool is_usable = unit && is_unit_named(c, unit, name);
    if (unit)
        table_put(c->arena, &c->names, scope, name, is_usable ? unit->index : NO_SUCH_UNIT);
    if (!is_usable)
        return NULL;
    Importer importer = {unit, outer, outer ? outer->depth + 1 : 0};
    unit->is_loading = true;
    load_uses(c, &importer, unit->module.outline.public_uses);
    unit->is_loading = false;
    declare_unit(c, unit);
    if (!is_runtime)
        VECTOR_PUSH(c->arena, c->user_units, unit);
    return unit;
}

static void load_use(Check *c, const Importer *importer, SyntaxId id) {
    Unit *user = importer->unit;
    const SyntaxNode *use = &user->module.nodes[id];
    Bytes name = {user->module.names.text + use->at, user->module.names.items[use->a].length};
    Span span = name_span(c, user, id);
    Unit *unit = NULL;
    if (importer->depth == LONGEST_UNIT_CHAIN) {
        Diag *diag =
            diag_error(c->build, E_TOO_DEEP, span, "this chain of units goes past the limit of %d",
                       LONGEST_UNIT_CHAIN);
        diag_hint(c->build, diag, "move some `uses` below `implementation`");
    } else if (!(unit = load_unit(c, importer, name, user->is_runtime))) {
        NameScope scope = user->is_runtime ? NAMES_OF_RUNTIME_UNITS : NAMES_OF_USER_UNITS;
        if (!table_get(&c->names, scope, name))
            report_missing(c, span, name);
    }
    if (!unit) {
        user->lacks_a_unit = c->is_incomplete = true;
    } else if (unit->is_loading || unit == user) {
        report_cycle(c, importer, unit, span);
        user->lacks_a_unit = c->is_incomplete = true;
    } else if (user->bindings[use->a].unit) {
        Diag *diag =
            diag_error(c->build, E_DUPLICATE_NAME, span, "the unit %s is listed twice", unit->name);
        diag_hint(c->build, diag, "remove this one");
    } else {
        user->bindings[use->a].unit = unit->index;
        VECTOR_PUSH(c->arena, user->uses, (Use){unit, use->at});
    }
}

static void load_uses(Check *c, const Importer *importer, SyntaxId first) {
    FOR_EACH_SYNTAX (id, importer->unit->module.nodes, first)
        load_use(c, importer, id);
}

// Loads what the implementations of the units from `first` on use, and so on.
static void load_private_uses(Check *c, uint32_t first) {
    for (uint32_t i = first; i < c->units.count; i++) {
        Unit *unit = c->units.items[i];
        if (unit->bindings && unit->module.outline.is_unit)
            load_uses(c, &(Importer){.unit = unit}, unit->module.outline.private_uses);
    }
}

Unit *load_runtime_unit(Check *c, Bytes name) {
    uint32_t first = c->units.count;
    Unit *unit = load_unit(c, NULL, name, true);
    load_private_uses(c, first);
    return unit;
}

static const InputFile *find_entry(Check *c) {
    const char *entry = c->build->request->entry ? c->build->request->entry : "";
    const InputFile *input = source_find(c->build, entry);
    if (!input) {
        Diag *diag = diag_error(c->build, E_FILE_MISSING, (Span){0},
                                "the entry %s is not among the files", entry);
        diag_hint(c->build, diag, "give the program's file under that name");
    }
    return input;
}

bool load_program(Check *c) {
    const InputFile *input = find_entry(c);
    Unit *program = input ? add_unit(c, input, false) : NULL;
    if (!program || program->module.is_abandoned)
        return false;
    const Outline *outline = &program->module.outline;
    if (outline->is_unit) {
        Diag *diag = diag_error(c->build, E_WRONG_MODULE, name_span(c, program, outline->name),
                                "%s is a unit, and only a program can be built", program->name);
        diag_hint(c->build, diag, "build the file that starts with `program`, and uses this unit");
        return false;
    }
    FOR_EACH_SYNTAX (id, program->module.nodes, outline->private_uses) {
        uint32_t first = c->units.count;
        load_use(c, &(Importer){.unit = program}, id);
        load_private_uses(c, first);
    }
    declare_unit(c, program);
    VECTOR_PUSH(c->arena, c->user_units, program);
    return true;
}
