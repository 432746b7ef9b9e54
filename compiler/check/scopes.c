// scopes.c: entering names, and finding what one means. Each name of a file has a binding, so a
// lookup is an index. A name is looked for among the locals, the file's globals, the used units
// from last to first, and what is predefined.
#include "compiler/base/source.h"
#include "compiler/check/checker.h"

bool spells(Bytes spelling, const char *name) {
    for (size_t i = 0; i < spelling.size; i++)
        if (!name[i] || (name[i] | 0x20) != (spelling.data[i] | 0x20))
            return false;
    return !name[spelling.size];
}

TypeId find_console_type(const Check *c, Bytes spelling) {
    for (uint32_t i = 0; i < c->console->type_count; i++)
        if (spells(spelling, c->console->types[i].name))
            return TYPE_FIRST_OF_CONSOLE + i;
    return TYPE_NONE;
}

const Builtin *find_builtin(const Check *c, Bytes spelling) {
    for (uint32_t i = 0; i < c->console->builtin_count; i++)
        if (spells(spelling, c->console->builtins[i].name))
            return &c->console->builtins[i];
    return NULL;
}

static void report_duplicate(Check *c, const Entity *entity, const Entity *earlier) {
    const SyntaxNode *node = syntax_at(c, entity->syntax);
    Word name = word_at(c, node->a, node->at);
    bool is_member = entity->enumeration && entity->enumeration == earlier->enumeration;
    Diag *diag = diag_error(c->build, is_member ? E_DUPLICATE_MEMBER : E_DUPLICATE_NAME,
                            span_of_word(c, name), "`%.*s` is declared twice", SPELLED(name));
    uint32_t at = syntax_at(c, earlier->syntax)->at;
    diag_hint(c->build, diag, "rename one of them; the first is on line %u",
              source_position(c->build, c->scope.unit->file, at).line);
}

static void refuse_predefined_name(Check *c, Word name) {
    const ConsoleType *type = console_type(c, find_console_type(c, name.spelling));
    if (!type || !type->is_reserved || !type->fields)
        return;
    Diag *diag = diag_error(c->build, E_DUPLICATE_NAME, span_of_word(c, name),
                            "`%s` is already declared, as a predefined record", type->name);
    diag_hint(c->build, diag, "choose another name");
}

static Entity *enter(Check *c, Entity made) {
    Unit *unit = c->scope.unit;
    const SyntaxNode *node = syntax_at(c, made.syntax);
    Entity *entity = arena_copy(c->arena, &made, sizeof made);
    entity->unit = unit;
    entity->owner = c->scope.routine;
    entity->is_public = !entity->owner && node->at < unit->module.outline.private_at;
    Binding *binding = &unit->bindings[node->a];
    Entity **slot = entity->owner ? &binding->local : &binding->global;
    if (*slot) {
        report_duplicate(c, entity, *slot);
        // Uses may mean either, so neither may cause more errors.
        entity->is_ambiguous = (*slot)->is_ambiguous = true;
    } else {
        *slot = entity;
    }
    if (entity->owner)
        VECTOR_PUSH(c->arena, c->locals, entity);
    else if (!unit->is_runtime)
        refuse_predefined_name(c, word_at(c, node->a, node->at));
    return entity;
}

static void declare_members(Check *c, Entity *enumeration) {
    enumeration->type = add_enumeration(c, enumeration->syntax);
    enumeration->resolution = RESOLVED;
    Entity member = {ENTITY_CONSTANT, RESOLVED, .visible_from = enumeration->visible_from,
                     .type = enumeration->type, .enumeration = enumeration};
    FOR_EACH_ITEM (id, c, syntax_at(c, syntax_at(c, enumeration->syntax)->b)->a) {
        member.syntax = id;
        enter(c, member);
        member.value++;
    }
}

// A routine of the implementation that completes a heading of the interface is not a new name.
static Entity *complete_heading(Check *c, SyntaxId id) {
    const SyntaxNode *node = syntax_at(c, id);
    Entity *heading = c->scope.unit->bindings[node->a].global;
    if (!heading || heading->kind != ENTITY_ROUTINE || heading->definition || !node->c)
        return NULL;
    heading->definition = id;
    return heading;
}

// Such a constant may name routines that name it in turn, so it is visible in its whole file.
static bool is_read_by_console(const Check *c, SyntaxId type) {
    const SyntaxNode *node = syntax_at(c, type);
    if (node->kind != SYNTAX_NAME)
        return false;
    const ConsoleType *row =
        console_type(c, find_console_type(c, word_at(c, node->a, node->at).spelling));
    return row && row->read_constant;
}

Entity *declare(Check *c, SyntaxId declaration) {
    const SyntaxNode *node = syntax_at(c, declaration);
    Entity made = {ENTITY_VARIABLE, .syntax = declaration, .visible_from = node->at};
    if (node->kind == SYNTAX_CONST) {
        made.kind = ENTITY_CONSTANT;
        made.visible_from = is_read_by_console(c, node->b) ? 0 : node->at;
    } else if (node->kind == SYNTAX_TYPE) {
        made.kind = ENTITY_TYPE;
        made.visible_from = node->c;
    } else if (node->kind == SYNTAX_ROUTINE) {
        Entity *heading = complete_heading(c, declaration);
        if (heading)
            return heading;
        made.kind = ENTITY_ROUTINE;
        made.visible_from = 0;
        made.definition = node->c ? declaration : 0;
    }
    Entity *entity = enter(c, made);
    if (node->kind == SYNTAX_TYPE && syntax_at(c, node->b)->kind == SYNTAX_ENUMERATION)
        declare_members(c, entity);
    return entity;
}

void declare_unit(Check *c, Unit *unit) {
    Scope outer = c->scope;
    c->scope = (Scope){.unit = unit};
    const Outline *outline = &unit->module.outline;
    const SyntaxId lists[] = {outline->public_declarations, outline->private_declarations};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        FOR_EACH_ITEM (id, c, lists[i]) {
            Entity *entity = declare(c, id);
            if (unit->is_runtime)
                continue;
            if (entity->syntax == id)
                VECTOR_PUSH(c->arena, unit->declarations, entity);
            if (entity->definition == id)
                VECTOR_PUSH(c->arena, unit->routines, entity);
        }
    }
    c->scope = outer;
}

static Entity *find_hashed(const Unit *unit, Bytes spelling, uint32_t hash) {
    return unit->bindings[name_find(&unit->module.names, spelling, hash)].global;
}

Entity *find_in_unit(const Unit *unit, Bytes spelling) {
    return find_hashed(unit, spelling, name_hash(spelling));
}

static Entity *find_predefined(Check *c, Word name) {
    static const struct {
        TypeId type;
        bool is_intrinsic;
    } meanings[TOKEN_KIND_COUNT] = {
        [TOKEN_BYTE] = {TYPE_BYTE, false},
        [TOKEN_SHORTINT] = {TYPE_SHORTINT, false},
        [TOKEN_WORD] = {TYPE_WORD, false},
        [TOKEN_INTEGER] = {TYPE_INTEGER, false},
        [TOKEN_BOOLEAN] = {TYPE_BOOLEAN, false},
        [TOKEN_ABS] = {0, true},
        [TOKEN_EXIT] = {0, true},
        [TOKEN_HI] = {0, true},
        [TOKEN_HIGH] = {0, true},
        [TOKEN_LENGTH] = {0, true},
        [TOKEN_LO] = {0, true},
        [TOKEN_LOW] = {0, true},
        [TOKEN_MAX] = {0, true},
        [TOKEN_MIN] = {0, true},
        [TOKEN_ORD] = {0, true},
        [TOKEN_PRED] = {0, true},
        [TOKEN_SIZEOF] = {0, true},
        [TOKEN_SUCC] = {0, true},
    };
    TokenKind word = c->scope.unit->module.names.items[name.id].word;
    Entity made = {ENTITY_TYPE, RESOLVED, .type = meanings[word].type};
    if (meanings[word].is_intrinsic)
        made = (Entity){ENTITY_INTRINSIC, RESOLVED, .id = word};
    else if (!made.type && !(made.type = find_console_type(c, name.spelling)))
        return NULL;
    return arena_copy(c->arena, &made, sizeof made);
}

static Entity *find_used(const Unit *unit, Word name) {
    uint32_t hash = name.id ? unit->module.names.items[name.id].hash : name_hash(name.spelling);
    for (uint32_t i = unit->uses.count; i-- > 0;) {
        const Use *use = &unit->uses.items[i];
        Entity *entity = use->at < name.at ? find_hashed(use->unit, name.spelling, hash) : NULL;
        if (entity && entity->is_public)
            return entity;
    }
    return NULL;
}

// Binds the names that `unit` shares with the interface of `used`, by a walk over the fewer.
static void import_names(Unit *unit, const Unit *used) {
    bool walks_own = unit->module.names.count < used->module.names.count;
    const NameTable *walked = &(walks_own ? unit : used)->module.names;
    const NameTable *other = &(walks_own ? used : unit)->module.names;
    for (NameId name = 1; name < walked->count; name++) {
        NameId twin = name_find(other, name_spelling(walked, name), walked->items[name].hash);
        Entity *entity = twin ? used->bindings[walks_own ? twin : name].global : NULL;
        if (entity && entity->is_public)
            unit->bindings[walks_own ? name : twin].outer = entity;
    }
}

// The same as `find_used`, below all of a file's `uses`. A search through hundreds of units for
// each name would take the square of their number.
static Entity *find_imported(Unit *unit, Word name) {
    enum { FEW_USES = 32 };
    if (unit->uses.count <= FEW_USES || unit->is_runtime)
        return find_used(unit, name);
    for (uint32_t i = 0; i < unit->uses.count && !unit->has_imports; i++)
        import_names(unit, unit->uses.items[i].unit);
    unit->has_imports = true;
    return unit->bindings[name.id].outer;
}

// A constant or variable is not yet visible within its own declaration.
static bool is_visible(const Entity *entity, uint32_t at) {
    return entity && entity->visible_from <= at &&
           (entity->resolution != RESOLVING || entity->kind == ENTITY_TYPE ||
            entity->kind == ENTITY_ROUTINE);
}

static Entity *look_up(Check *c, Word name) {
    Binding *binding = &c->scope.unit->bindings[name.id];
    if (c->scope.routine && is_visible(binding->local, name.at))
        return binding->local;
    if (is_visible(binding->global, name.at))
        return binding->global;
    // An interface sees fewer units than the rest of its file.
    Unit *unit = c->scope.unit;
    bool sees_all = name.id && name.at >= unit->module.outline.private_at;
    if (sees_all && binding->is_outer_known)
        return binding->outer;
    Entity *outer = sees_all ? find_imported(unit, name) : find_used(unit, name);
    // A declaration hides a predefined name also above itself.
    if (!outer && !binding->global)
        outer = find_predefined(c, name);
    if (sees_all) {
        binding->outer = outer;
        binding->is_outer_known = true;
    }
    return outer;
}

static Reference use(Check *c, Reference reference) {
    Entity *entity = reference.entity;
    if (!entity)
        return reference;
    if (entity->resolution != RESOLVED)
        resolve_entity(c, entity);
    if (entity->is_ambiguous) {
        reference.entity = NULL;
        reference.ambiguous = entity;
        return reference;
    }
    // A function that sets its result has not yet been called.
    entity->is_used |= !is_own_result(c, reference);
    if (entity->enumeration)
        entity->enumeration->is_used = true;
    return reference;
}

Reference refer_to_name(Check *c, Word name) {
    return use(c, (Reference){.entity = look_up(c, name), .name = name});
}

bool is_own_result(const Check *c, Reference reference) {
    const Entity *entity = reference.entity;
    return entity && entity->kind == ENTITY_ROUTINE && entity->id == c->scope.routine &&
           entity->type && !reference.qualified;
}

static Reference refer_to_console(Check *c, Word name) {
    Reference reference = {.qualified = BY_CONSOLE, .name = name};
    const Console *console = c->console;
    Binding *binding = &c->scope.unit->bindings[name.id];
    reference.builtin = binding->builtin ? &console->builtins[binding->builtin - 1]
                                         : find_builtin(c, name.spelling);
    if (reference.builtin) {
        binding->builtin = name.id ? (uint16_t)(reference.builtin - console->builtins + 1) : 0;
        return reference;
    }
    for (uint32_t i = 0; !reference.entity && i < console->constant_count; i++) {
        const ConsoleConstant *constant = &console->constants[i];
        Entity made = {ENTITY_CONSTANT, RESOLVED, .type = constant->type, .value = constant->value};
        if (spells(name.spelling, constant->name))
            reference.entity = arena_copy(c->arena, &made, sizeof made);
    }
    return reference;
}

static Unit *find_unit(Check *c, Word name) {
    Unit *unit = c->scope.unit;
    uint32_t index = unit->bindings[name.id].unit;
    if (index)
        return c->units.items[index];
    Unit *found = unit->is_runtime ? load_runtime_unit(c, name.spelling) : NULL;
    if (found && name.id)
        unit->bindings[name.id].unit = found->index;
    return found;
}

static Reference refer_to_unit(Check *c, Word qualifier, Word name) {
    Reference reference = {.qualified = BY_UNIT, .name = name};
    if (c->scope.unit->is_runtime && spells(qualifier.spelling, "Build")) {
        uint32_t index = table_get(&c->names, NAMES_GENERATED, name.spelling);
        reference.entity = index ? &c->generated[index - 1] : NULL;
        return reference;
    }
    reference.unit = find_unit(c, qualifier);
    if (!reference.unit)
        return (Reference){.is_selection = true};
    Entity *entity = find_in_unit(reference.unit, name.spelling);
    bool is_own = reference.unit == c->scope.unit;
    if (entity && (is_own ? is_visible(entity, name.at) : entity->is_public))
        reference.entity = entity;
    return use(c, reference);
}

Reference refer_to_pair(Check *c, Word qualifier, Word name, bool is_call) {
    const Unit *unit = c->scope.unit;
    bool is_console = spells(qualifier.spelling, c->console->name);
    if (!is_console && !unit->is_runtime && !unit->bindings[qualifier.id].unit)
        return (Reference){.is_selection = true};
    // The qualifier may also be the name of a record.
    Entity *first = look_up(c, qualifier);
    bool is_value = first && (first->kind == ENTITY_VARIABLE || first->kind == ENTITY_CONSTANT);
    if (is_value && first->resolution != RESOLVED)
        resolve_entity(c, first);
    if (is_value && !is_call && find_field(c, first->type, name.spelling))
        return (Reference){.is_selection = true};
    Reference reference =
        is_console ? refer_to_console(c, name) : refer_to_unit(c, qualifier, name);
    if (is_value && !reference.entity && !reference.builtin)
        return (Reference){.is_selection = true};
    return reference;
}

Reference refer_to(Check *c, SyntaxId id, bool is_call) {
    const SyntaxNode *node = syntax_at(c, id);
    if (node->kind == SYNTAX_NAME)
        return refer_to_name(c, word_at(c, node->a, node->at));
    if (node->kind != SYNTAX_FIELD || syntax_at(c, node->a)->kind != SYNTAX_NAME)
        return (Reference){.is_selection = true};
    const SyntaxNode *first = syntax_at(c, node->a);
    return refer_to_pair(c, word_at(c, first->a, first->at), word_at(c, node->b, node->at),
                         is_call);
}
