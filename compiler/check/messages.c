// messages.c: where errors point, and what to say about a name that is not known.
#include "compiler/check/checker.h"

#include <string.h>

// Looking for a close name reads all names, which is not worth it for errors that will be cut.
enum { MOST_ERRORS_WITH_SUGGESTIONS = 200, LONGEST_SUGGESTION = 64 };

SyntaxId without_parentheses(const Check *c, SyntaxId id) {
    for (const SyntaxNode *node; (node = syntax_at(c, id))->kind == SYNTAX_GROUP; id = node->a) {
        const SyntaxNode *inner = syntax_at(c, node->a);
        if (!node->a || inner->next || inner->kind == SYNTAX_FIELD_VALUE)
            break;
    }
    return id;
}

Span span_of_word(const Check *c, Word word) {
    return (Span){c->scope.unit->file, word.at, word.at + (uint32_t)word.spelling.size};
}

Span span_of_token(const Check *c, FileId file, uint32_t at) {
    return (Span){file, at, lexer_token_end(c->build->sources.items[file].content, at)};
}

Span span_of(const Check *c, SyntaxId id) {
    const SyntaxNode *node = syntax_at(c, without_parentheses(c, id));
    uint32_t end = 0;
    for (; node->kind == SYNTAX_FIELD || node->kind == SYNTAX_INDEX || node->kind == SYNTAX_CALL;
         node = syntax_at(c, node->a)) {
        if (node->kind != SYNTAX_FIELD)
            end = 0;
        else if (!end)
            end = span_of_word(c, word_at(c, node->b, node->at)).end;
    }
    Span span = node->kind == SYNTAX_NAME ? span_of_word(c, word_at(c, node->a, node->at))
                                          : span_of_token(c, c->scope.unit->file, node->at);
    span.end = end ? end : span.end;
    return span;
}

const char *spelling_of(Check *c, SyntaxId id) {
    Span span = span_of(c, id);
    const char *text = (const char *)c->scope.unit->module.names.text;
    return arena_string(c->arena, text + span.start, span.end - span.start);
}

Diag *error_at(Check *c, DiagCode code, SyntaxId id, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Diag *diag = diag_verror(c->build, code, span_of(c, id), format, arguments);
    va_end(arguments);
    return diag;
}

const char *entity_noun(const Entity *entity) {
    switch ((EntityKind)entity->kind) {
    case ENTITY_TYPE: return "type";
    case ENTITY_CONSTANT: return "constant";
    case ENTITY_VARIABLE: return "variable";
    case ENTITY_ROUTINE: return entity->type ? "function" : "procedure";
    default: return entity->id == TOKEN_EXIT ? "statement" : "built-in function";
    }
}

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

// The fewest insertions, deletions, changes and swaps of neighbours, ignoring letter case. It stops
// at any number above `limit`.
static uint32_t edit_distance(Bytes first, Bytes second, uint32_t limit) {
    const uint8_t *a = first.data, *b = second.data;
    size_t a_size = first.size, b_size = second.size;
    for (; a_size && b_size && (*a | 0x20) == (*b | 0x20); a++, b++)
        a_size--, b_size--;
    uint8_t rows[3][LONGEST_SUGGESTION + 1] = {0};
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = (uint8_t)j;
    for (size_t i = 1; i <= a_size; i++) {
        uint8_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        uint32_t lowest = row[0] = (uint8_t)i;
        for (size_t j = 1; j <= b_size; j++) {
            bool differs = (a[i - 1] | 0x20) != (b[j - 1] | 0x20);
            uint32_t edits = least(least(above[j], row[j - 1]) + 1, above[j - 1] + differs);
            if (i > 1 && j > 1 && (a[i - 1] | 0x20) == (b[j - 2] | 0x20) &&
                (a[i - 2] | 0x20) == (b[j - 1] | 0x20))
                edits = least(edits, two_above[j - 2] + 1U);
            row[j] = (uint8_t)edits;
            lowest = least(lowest, edits);
        }
        if (lowest > limit)
            return lowest;
    }
    return rows[a_size % 3][b_size];
}

// Whether `candidate` is the closest so far.
static bool is_closer(Suggestion *suggestion, Bytes candidate) {
    Bytes wanted = string_bytes(suggestion->wanted);
    uint32_t limit = suggestion->best ? suggestion->distance - 1 : (uint32_t)wanted.size / 3;
    if (!limit || wanted.size > LONGEST_SUGGESTION || candidate.size > LONGEST_SUGGESTION ||
        candidate.size > wanted.size + limit || wanted.size > candidate.size + limit)
        return false;
    uint32_t distance = edit_distance(wanted, candidate, limit);
    if (distance == 0 || distance > limit)
        return false;
    suggestion->distance = distance;
    return true;
}

void suggestion_offer(Suggestion *suggestion, const char *candidate) {
    if (is_closer(suggestion, string_bytes(candidate)))
        suggestion->best = candidate;
}

typedef struct {
    Suggestion suggestion;
    uint32_t kinds;
    Entity *entity;
    const Builtin *builtin;
} Search;

static void offer_entity(Check *c, Search *search, Entity *entity) {
    if (!entity || !(search->kinds >> entity->kind & 1))
        return;
    const Module *module = &entity->unit->module;
    const SyntaxNode *declaration = &module->nodes[entity->syntax];
    Bytes name = {module->names.text + declaration->at, module->names.items[declaration->a].length};
    if (is_closer(&search->suggestion, name)) {
        search->suggestion.best = arena_string(c->arena, (const char *)name.data, name.size);
        search->entity = entity;
    }
}

static void offer_unit(Check *c, Search *search, const Unit *unit) {
    bool is_own = unit == c->scope.unit;
    for (NameId name = 1; name < unit->module.names.count; name++) {
        const Binding *binding = &unit->bindings[name];
        if (is_own && c->scope.routine)
            offer_entity(c, search, binding->local);
        if (binding->global && (is_own || binding->global->is_public))
            offer_entity(c, search, binding->global);
    }
}

static void offer_console(Check *c, Search *search) {
    for (uint32_t i = 0; i < c->console->builtin_count; i++) {
        const Builtin *row = &c->console->builtins[i];
        suggestion_offer(&search->suggestion, row->name);
        search->builtin = search->suggestion.best == row->name ? row : search->builtin;
    }
    if (search->kinds >> ENTITY_CONSTANT & 1)
        for (uint32_t i = 0; i < c->console->constant_count; i++)
            suggestion_offer(&search->suggestion, c->console->constants[i].name);
}

static void offer_all(Check *c, Search *search, Reference reference) {
    const Unit *unit = c->scope.unit;
    if (reference.qualified == BY_CONSOLE) {
        offer_console(c, search);
    } else if (reference.qualified == BY_UNIT) {
        if (reference.unit)
            offer_unit(c, search, reference.unit);
    } else if (!search->kinds) { // a qualifier
        suggestion_offer(&search->suggestion, c->console->name);
        for (uint32_t i = 0; i < unit->uses.count; i++)
            suggestion_offer(&search->suggestion, unit->uses.items[i].unit->name);
    } else {
        offer_unit(c, search, unit);
        for (uint32_t i = 0; i < unit->uses.count; i++)
            offer_unit(c, search, unit->uses.items[i].unit);
        if (search->kinds >> ENTITY_TYPE & 1) {
            for (TypeId type = TYPE_BYTE; type < predefined_types(c); type++)
                suggestion_offer(&search->suggestion, type_at(c, type)->name);
        }
    }
}

static bool is_damaged_in(const Unit *unit, Bytes spelling) {
    const NameTable *names = &unit->module.names;
    return unit->module.has_errors &&
           names->items[name_find(names, spelling, name_hash(spelling))].is_damaged;
}

static bool is_explained(const Check *c, Reference reference) {
    const Unit *unit = c->scope.unit;
    Bytes spelling = reference.name.spelling;
    if (reference.qualified == BY_CONSOLE || reference.ambiguous)
        return reference.ambiguous != NULL;
    if (reference.unit)
        return is_damaged_in(reference.unit, spelling);
    for (uint32_t i = 0; i < unit->uses.count; i++)
        if (is_damaged_in(unit->uses.items[i].unit, spelling))
            return true;
    return unit->lacks_a_unit || is_damaged_in(unit, spelling);
}

// Says why a name that is declared somewhere cannot be seen here.
static bool hint_at_declaration(Check *c, Diag *diag, Reference reference) {
    for (uint32_t i = c->user_units.count; i-- > 0 && reference.qualified != BY_CONSOLE;) {
        const Unit *unit = c->user_units.items[i];
        const Entity *entity = find_in_unit(unit, reference.name.spelling);
        if (!entity || (reference.qualified == BY_UNIT &&
                        (!reference.unit || unit->index != reference.unit->index)))
            continue;
        if (unit->index == c->scope.unit->index)
            diag_hint(c->build, diag, "it is visible only below its declaration: move that up");
        else if (entity->is_public)
            diag_hint(c->build, diag, "the unit %s declares it: write `uses %s;` above", unit->name,
                      unit->name);
        else if (unit->module.outline.is_unit)
            diag_hint(c->build, diag, "it is private to the unit %s: move it to that interface",
                      unit->name);
        else
            diag_hint(c->build, diag, "a unit cannot see the program's names: move it to a unit");
        return true;
    }
    return false;
}

static void hint_by_default(Check *c, Diag *diag, Reference reference, uint32_t kinds) {
    Word name = reference.name;
    if (reference.qualified == BY_CONSOLE)
        diag_hint(c->build, diag, "the runtime's reference lists all builtins");
    else if (reference.qualified == BY_UNIT)
        diag_hint(c->build, diag, "declare it in that unit's interface");
    else if (type_at(c, reference.expected)->kind == KIND_ENUMERATION)
        diag_hint(c->build, diag, "write a member of `%s`, such as `%s`",
                  type_at(c, reference.expected)->name,
                  type_at(c, reference.expected)->members.items[0]);
    else if (find_builtin(c, name.spelling))
        diag_hint(c->build, diag, "did you mean `%s.%.*s`?", c->console->name, SPELLED(name));
    else if (spells(name.spelling, "result") && c->scope.routine &&
             routine_at(c, c->scope.routine)->result)
        diag_hint(c->build, diag, "a function's result has the function's own name: write `%s`",
                  symbol_at(c, routine_at(c, c->scope.routine)->result)->name);
    else if (kinds >> ENTITY_VARIABLE & 1)
        diag_hint(c->build, diag, "declare it above, as in `var %.*s: byte;`", SPELLED(name));
    else if (kinds >> ENTITY_TYPE & 1)
        diag_hint(c->build, diag, "declare it above, in a `type` section");
    else if (!kinds)
        diag_hint(c->build, diag, "list it after `uses`; builtins start with `%s.`",
                  c->console->name);
    else
        diag_hint(c->build, diag, "declare it, or list its unit after `uses`");
}

const Builtin *report_unknown(Check *c, DiagCode code, Reference reference, const char *noun,
                              uint32_t kinds) {
    Word name = reference.name;
    if (is_explained(c, reference))
        return NULL;
    const char *owner = reference.qualified == BY_CONSOLE ? c->console->name
                        : reference.unit                  ? reference.unit->name
                                                          : "Build";
    Diag *diag =
        diag_error(c->build, code, span_of_word(c, name), "unknown %s `%s%s%.*s`", noun,
                   reference.qualified ? owner : "", reference.qualified ? "." : "", SPELLED(name));
    if (c->build->error_count > MOST_ERRORS_WITH_SUGGESTIONS ||
        hint_at_declaration(c, diag, reference))
        return NULL;
    Search search = {.kinds = kinds};
    search.suggestion.wanted =
        arena_string(c->arena, (const char *)name.spelling.data, name.spelling.size);
    offer_all(c, &search, reference);
    if (search.suggestion.best)
        diag_hint(c->build, diag, "did you mean `%s`?", search.suggestion.best);
    else
        hint_by_default(c, diag, reference, kinds);
    if (search.entity && search.entity->kind == ENTITY_VARIABLE && code == E_NOT_A_VARIABLE)
        c->symbol_info.items[search.entity->id].is_excused = true;
    return search.builtin;
}

void report_unknown_field(Check *c, TypeId record, Word field) {
    const Type *type = type_at(c, record);
    if (c->is_incomplete && is_explained(c, (Reference){.name = field}))
        return;
    Diag *diag = diag_error(c->build, E_UNKNOWN_FIELD, span_of_word(c, field),
                            "`%s` has no field `%.*s`", type->name, SPELLED(field));
    if (c->build->error_count > MOST_ERRORS_WITH_SUGGESTIONS)
        return;
    enum { MOST_LISTED = 12 };
    Suggestion suggestion = {
        .wanted = arena_string(c->arena, (const char *)field.spelling.data, field.spelling.size)};
    Text list = {.arena = c->arena};
    for (uint32_t i = 0; i < type->fields.count; i++) {
        const char *name = type->fields.items[i].name;
        suggestion_offer(&suggestion, name);
        if (i <= MOST_LISTED)
            text_printf(&list, "%s%s", i ? ", " : "", i < MOST_LISTED ? name : "...");
    }
    if (suggestion.best)
        diag_hint(c->build, diag, "did you mean `%s`?", suggestion.best);
    else
        diag_hint(c->build, diag, "its fields are %s", text_string(&list));
}
