// declarations.c: what each declared name stands for, and the symbols and routines behind them.
#include "compiler/check/checker.h"

#include <string.h>

SymbolId add_symbol(Check *c, Symbol symbol) {
    VECTOR_PUSH(c->arena, c->program->symbols, symbol);
    VECTOR_PUSH(c->arena, c->symbol_info, (SymbolInfo){0});
    return c->program->symbols.count - 1;
}

RoutineId add_routine(Check *c, Routine routine) {
    VECTOR_PUSH(c->arena, c->program->routines, routine);
    VECTOR_PUSH(c->arena, c->routine_info, (RoutineInfo){0});
    return c->program->routines.count - 1;
}

static bool is_upper(uint8_t letter) {
    return letter >= 'A' && letter <= 'Z';
}

const char *runtime_name(Check *c, Bytes name) {
    static const char prefix[] = "runtime_";
    char *text = arena_take(c->arena, sizeof prefix + 2 * name.size);
    char *next = (char *)memcpy(text, prefix, sizeof prefix) + sizeof prefix - 1;
    for (size_t i = 0; i < name.size; i++) {
        uint8_t letter = name.data[i];
        // In a run of capitals only the last starts a word, as in OAMShadow.
        if (i && is_upper(letter) && name.data[i - 1] != '_' &&
            (!is_upper(name.data[i - 1]) || (i + 1 < name.size && name.data[i + 1] >= 'a')))
            *next++ = '_';
        *next++ = (char)(is_upper(letter) ? letter | 0x20 : letter);
    }
    *next = '\0';
    return text;
}

const char *qualified_name(Check *c, const char *qualifier, Bytes name) {
    size_t size = strlen(qualifier);
    char *text = arena_take(c->arena, size + name.size + 2);
    memcpy(text, qualifier, size + 1);
    text[size] = '.';
    memcpy(text + size + 1, name.data, name.size);
    text[size + name.size + 1] = '\0';
    return text;
}

static Word declared_name(const Check *c, SyntaxId declaration) {
    const SyntaxNode *node = syntax_at(c, declaration);
    return word_at(c, node->a, node->at);
}

static const char *plain_name(Check *c, SyntaxId declaration) {
    Bytes name = declared_name(c, declaration).spelling;
    return arena_string(c->arena, (const char *)name.data, name.size);
}

// As the build result lists it.
static const char *listed_name(Check *c, SyntaxId declaration) {
    const Unit *unit = c->scope.unit;
    Bytes name = declared_name(c, declaration).spelling;
    if (unit->is_runtime)
        return runtime_name(c, name);
    if (c->scope.routine)
        return qualified_name(c, routine_at(c, c->scope.routine)->name, name);
    return unit->module.outline.is_unit ? qualified_name(c, unit->name, name)
                                        : plain_name(c, declaration);
}

static Symbol declared_symbol(Check *c, SyntaxId declaration, TypeId type, Storage storage,
                              RoutineId owner) {
    return (Symbol){.name = owner ? plain_name(c, declaration) : listed_name(c, declaration),
                    .span = span_of_word(c, declared_name(c, declaration)),
                    .type = type,
                    .storage = storage,
                    .owner = owner,
                    .is_runtime = c->scope.unit->is_runtime};
}

// Puts a user's scalar under the rule of definite assignment.
static void track(Check *c, SymbolId id) {
    const Symbol *symbol = symbol_at(c, id);
    uint16_t *count =
        symbol->owner ? &c->routine_info.items[symbol->owner].local_bits : &c->global_bits;
    if (!symbol->is_runtime && symbol->type != TYPE_ERROR &&
        type_is_scalar(type_at(c, symbol->type)) && *count < MOST_TRACKED)
        c->symbol_info.items[id].bit = ++*count;
}

static void resolve_type_declaration(Check *c, Entity *entity) {
    SyntaxId definition = syntax_at(c, entity->syntax)->b;
    const char *name = plain_name(c, entity->syntax);
    const SyntaxNode *node = syntax_at(c, definition);
    if (node->kind == SYNTAX_RECORD && !node->a) {
        Diag *diag = error_at(c, E_EMPTY_RECORD, entity->syntax, "`%s` has no field", name);
        diag_hint(c->build, diag, "give it one, as in `record Value: byte end`");
        entity->type = TYPE_ERROR;
        return;
    }
    entity->type = resolve_type(c, definition, name);
}

static void resolve_untyped_constant(Check *c, Entity *entity, SyntaxId value) {
    Operand operand = check_untyped_constant(c, value);
    entity->type = operand.type;
    entity->is_character = operand.is_character;
    if (operand.is_place)
        entity->id = (SymbolId)node_at(c, operand.node)->value;
    else
        entity->value = is_exact(operand) ? operand.value : node_at(c, operand.node)->value;
}

static void resolve_constant(Check *c, Entity *entity) {
    const SyntaxNode *node = syntax_at(c, entity->syntax);
    TypeId type = node->b ? resolve_type(c, node->b, NULL) : TYPE_NONE;
    int32_t value = 0;
    entity->type = TYPE_ERROR;
    if (type == TYPE_NONE) {
        resolve_untyped_constant(c, entity, node->c);
    } else if (!type_is_scalar(type_at(c, type))) {
        entity->id = check_table(c, node->c, type);
        entity->type = entity->id ? symbol_at(c, entity->id)->type : TYPE_ERROR;
    } else if (type != TYPE_ERROR && check_constant(c, node->c, type, &value)) {
        entity->type = type;
        entity->value = value;
    }
    // The first constant that holds a table names it.
    if (entity->id && !symbol_at(c, entity->id)->name) {
        const char *name = listed_name(c, entity->syntax);
        symbol_at(c, entity->id)->name = name;
        symbol_at(c, entity->id)->span = span_of_word(c, declared_name(c, entity->syntax));
    }
}

static TypeId refuse_open_array(Check *c, TypeId type, SyntaxId id) {
    const Type *shape = type_at(c, type);
    bool is_open = shape->kind == KIND_OPEN_ARRAY;
    Diag *diag = error_at(c, E_OPEN_ARRAY_PLACE, id, "`%s` %s no bounds, so it cannot be changed",
                          shape->name, is_open ? "has" : "holds an array with");
    diag_hint(c->build, diag, "%s",
              is_open ? "give it bounds, as in `array[0..7] of byte`"
                      : "keep it in a constant, and pass it to `const` parameters");
    return TYPE_ERROR;
}

static bool is_zero(const Symbol *table, uint32_t size) {
    for (uint32_t i = 0; i < size; i++)
        if (table->data[i])
            return false;
    return true;
}

// The assignment of a variable's initial value; 0 if there is nothing to do.
static NodeId initial_assignment(Check *c, SymbolId symbol, SyntaxId id) {
    TypeId type = symbol_at(c, symbol)->type;
    bool is_local = c->scope.routine != 0;
    // A global's assignment will stand in the main block, which may be in another file.
    uint32_t at = is_local ? syntax_at(c, id)->at : routine_at(c, c->program->main)->span.start;
    Node value = {NODE_CONSTANT, .type = type, .at = at};
    if (type == TYPE_ERROR || syntax_at(c, id)->kind == SYNTAX_ERROR)
        return 0;
    if (type_is_scalar(type_at(c, type))) {
        if (!check_constant(c, id, type, &value.value) || (!value.value && !is_local))
            return 0;
    } else {
        SymbolId table = check_table(c, id, type);
        if (!table || (!is_local && is_zero(symbol_at(c, table), type_at(c, type)->size)))
            return 0;
        value.kind = NODE_VARIABLE;
        value.value = (int32_t)table;
    }
    NodeId target = node_add(c, variable_node(c, symbol, at));
    NodeId source = node_add(c, value);
    return node_add(c, (Node){NODE_ASSIGN, .a = target, .b = source, .at = at});
}

static uint32_t check_address(Check *c, SyntaxId id, uint32_t size) {
    int32_t address = 0;
    if (check_constant(c, id, TYPE_WORD, &address) && (uint32_t)address + size > UINT16_MAX + 1) {
        Diag *diag =
            error_at(c, E_NUMBER_RANGE, id, "%u bytes from $%04X run past the last address", size,
                     (uint32_t)address);
        diag_hint(c->build, diag, "give a lower address");
    }
    return (uint32_t)address;
}

static void resolve_variable(Check *c, Entity *entity) {
    const SyntaxNode *node = syntax_at(c, entity->syntax);
    TypeId type = resolve_type(c, node->b, NULL);
    if (c->type_info.items[type].has_open_array)
        type = refuse_open_array(c, type, node->b);
    RoutineId owner = node->op == VAR_ABSOLUTE ? 0 : entity->owner;
    Symbol symbol =
        declared_symbol(c, entity->syntax, type, owner ? STORAGE_LOCAL : STORAGE_GLOBAL, owner);
    if (node->op == VAR_ABSOLUTE) {
        symbol.storage = STORAGE_ABSOLUTE;
        symbol.address = check_address(c, node->c, type_at(c, type)->size);
    } else if (node->op == VAR_ALIGNED) {
        symbol.alignment = check_address(c, node->c, 0);
    }
    entity->type = type;
    entity->id = add_symbol(c, symbol);
    if (node->op == VAR_PLAIN)
        track(c, entity->id);
    NodeId assignment = node->op == VAR_INITIAL ? initial_assignment(c, entity->id, node->c) : 0;
    if (assignment)
        node_append(c, entity->owner ? &c->local_values : &c->initial_values, assignment);
}

static TypeId resolve_parameter_type(Check *c, SyntaxId parameter) {
    const SyntaxNode *node = syntax_at(c, parameter);
    TypeId type = resolve_type(c, node->b, NULL);
    const Type *shape = type_at(c, type);
    if (!node->op && !type_is_scalar(shape)) {
        Diag *diag =
            error_at(c, E_PARAMETER_TYPE, node->b, "`%s` cannot be passed by value", shape->name);
        diag_hint(c->build, diag,
                  "write `const` before the name to read it, or `var` to change it");
        return TYPE_ERROR;
    }
    TypeId part = shape->kind == KIND_OPEN_ARRAY ? shape->element : type;
    if (node->op == TOKEN_VAR && c->type_info.items[part].has_open_array)
        return refuse_open_array(c, part, node->b);
    return type;
}

static TypeId resolve_result_type(Check *c, SyntaxId id) {
    TypeId type = id ? resolve_type(c, id, NULL) : TYPE_NONE;
    if (type_is_scalar(type_at(c, type)))
        return type;
    Diag *diag =
        error_at(c, E_RESULT_TYPE, id, "a function cannot return `%s`", type_at(c, type)->name);
    diag_hint(c->build, diag, "write a procedure that fills a `var` parameter");
    return TYPE_ERROR;
}

static bool differ(TypeId a, TypeId b) {
    return a != b && a != TYPE_ERROR && b != TYPE_ERROR;
}

static bool repeats_heading(Check *c, const Entity *entity, const SyntaxNode *heading) {
    Routine routine = *routine_at(c, entity->id);
    uint32_t count = 0;
    bool same = true;
    FOR_EACH_ITEM (id, c, heading->a) {
        TypeId type = resolve_parameter_type(c, id);
        if (count++ >= routine.parameter_count)
            continue;
        const Symbol *parameter = symbol_at(c, routine.first_parameter + count - 1);
        TokenKind mode = parameter->is_read_only ? TOKEN_CONST : TOKEN_VAR;
        same &= !differ(type, parameter->type) &&
                syntax_at(c, id)->op == (parameter->storage == STORAGE_VALUE ? 0 : mode);
    }
    return !differ(resolve_result_type(c, heading->b), entity->type) && same &&
           count == routine.parameter_count;
}

static void match_interface(Check *c, const Entity *entity) {
    const SyntaxNode *heading = syntax_at(c, syntax_at(c, entity->syntax)->b);
    if (!entity->definition) {
        if (c->scope.unit->module.has_errors)
            return;
        Diag *diag = error_at(c, E_HEADING_MISMATCH, entity->syntax, "`%s` has no body",
                              spelling_of(c, entity->syntax));
        diag_hint(c->build, diag, "repeat this heading below `implementation`, with a body");
    } else if (!repeats_heading(c, entity, heading) && !entity->is_ambiguous) {
        Diag *diag = error_at(c, E_HEADING_MISMATCH, entity->definition,
                              "this heading of `%s` differs from the one in the interface",
                              spelling_of(c, entity->syntax));
        diag_hint(c->build, diag, "give both the same parameters and result");
    }
}

static uint32_t routine_flags(uint8_t heading) {
    return (heading & HEADING_INLINE ? ROUTINE_INLINE : 0) |
           (heading & HEADING_NO_INLINE ? ROUTINE_NO_INLINE : 0) |
           (heading & HEADING_INTERRUPT ? ROUTINE_INTERRUPT : 0) |
           (heading & HEADING_WAITS ? ROUTINE_WAITS : 0) |
           (heading & HEADING_RARE ? ROUTINE_RARE : 0) |
           (heading & HEADING_REGISTERS ? ROUTINE_REGISTERS : 0);
}

// Resolving a type may add symbols, so all types come first, to keep the parameters consecutive.
static void add_parameters(Check *c, RoutineId id, SyntaxId first) {
    ArenaMark mark = arena_mark(c->build->scratch);
    VECTOR(TypeId) types = {0};
    FOR_EACH_ITEM (parameter, c, first) {
        TypeId type = resolve_parameter_type(c, parameter);
        VECTOR_PUSH(c->build->scratch, types, type);
    }
    routine_at(c, id)->first_parameter = c->program->symbols.count;
    routine_at(c, id)->parameter_count = types.count;
    for (uint32_t i = 0; i < types.count; i++, first = syntax_at(c, first)->next) {
        TokenKind mode = syntax_at(c, first)->op;
        Symbol symbol =
            declared_symbol(c, first, types.items[i], mode ? STORAGE_REFERENCE : STORAGE_VALUE, id);
        symbol.is_read_only = mode == TOKEN_CONST;
        add_symbol(c, symbol);
    }
    arena_release(c->build->scratch, mark);
}

static void resolve_routine(Check *c, Entity *entity) {
    const Unit *unit = entity->unit;
    SyntaxId declaration = entity->definition ? entity->definition : entity->syntax;
    const SyntaxNode *heading = syntax_at(c, syntax_at(c, declaration)->b);
    uint8_t flags = heading->op | syntax_at(c, syntax_at(c, entity->syntax)->b)->op;
    Word name = declared_name(c, declaration);
    RoutineId id = entity->id =
        unit->is_runtime ? runtime_routine(c, qualified_name(c, unit->name, name.spelling))
                         : add_routine(c, (Routine){0});
    c->routine_info.items[id].entity = entity;
    if (!unit->is_runtime)
        routine_at(c, id)->name = listed_name(c, declaration);
    routine_at(c, id)->span = span_of_word(c, name);
    routine_at(c, id)->flags |= routine_flags(flags);
    entity->is_ambiguous |= (flags & HEADING_DAMAGED) != 0;
    add_parameters(c, id, heading->a);
    entity->type = resolve_result_type(c, heading->b);
    if (entity->type) {
        SymbolId result =
            add_symbol(c, declared_symbol(c, declaration, entity->type, STORAGE_LOCAL, id));
        routine_at(c, id)->result = result;
        if (!entity->is_ambiguous)
            track(c, result);
    }
    if (entity->definition != entity->syntax)
        match_interface(c, entity);
}

void resolve_entity(Check *c, Entity *entity) {
    if (entity->resolution != UNRESOLVED)
        return;
    Scope outer = c->scope;
    c->scope = (Scope){entity->unit, entity->owner, .in_constant = true};
    entity->resolution = RESOLVING;
    switch ((EntityKind)entity->kind) {
    case ENTITY_TYPE: resolve_type_declaration(c, entity); break;
    case ENTITY_CONSTANT: resolve_constant(c, entity); break;
    case ENTITY_VARIABLE: resolve_variable(c, entity); break;
    default: resolve_routine(c, entity); break;
    }
    entity->resolution = RESOLVED;
    c->scope = outer;
}

void note_if_unused(Check *c, const Entity *entity) {
    if (!entity->is_used && !entity->is_public && !entity->enumeration && !entity->unit->is_runtime)
        VECTOR_PUSH(c->arena, c->unused, entity);
}

static void declare_locals(Check *c, const SyntaxNode *declaration) {
    SymbolId symbol = routine_at(c, c->scope.routine)->first_parameter;
    FOR_EACH_ITEM (id, c, syntax_at(c, declaration->b)->a) {
        Entity *parameter = declare(c, id);
        parameter->resolution = RESOLVED;
        parameter->is_used = true; // a heading is often dictated by its callers
        parameter->type = symbol_at(c, symbol)->type;
        parameter->id = symbol++;
    }
    // Types may be needed before their turn. Other names hide nothing until they are resolved.
    uint32_t resolved = c->locals.count;
    FOR_EACH_ITEM (id, c, syntax_at(c, declaration->c)->a) {
        declare(c, id);
        const SyntaxNode *node = syntax_at(c, id);
        if (node->kind == SYNTAX_TYPE && syntax_at(c, node->next)->kind == SYNTAX_TYPE)
            continue;
        while (resolved < c->locals.count)
            resolve_entity(c, c->locals.items[resolved++]);
    }
}

static void check_statements_of(Check *c, SyntaxId statement) {
    RoutineId id = c->scope.routine;
    uint32_t first_call = c->hooks.calls.count;
    NodeId body = check_body(c, statement, c->local_values);
    routine_at(c, id)->body = body;
    c->routine_info.items[id].first_call = first_call;
    c->routine_info.items[id].call_count = c->hooks.calls.count - first_call;
    c->local_values = (NodeList){0};
}

void check_routine(Check *c, RoutineId routine) {
    const Entity *entity = c->routine_info.items[routine].entity;
    if (!entity->definition)
        return;
    c->scope = (Scope){entity->unit, routine, .in_constant = false};
    const SyntaxNode *declaration = syntax_at(c, entity->definition);
    declare_locals(c, declaration);
    check_statements_of(c, syntax_at(c, declaration->c)->b);
    for (uint32_t i = 0; i < c->locals.count; i++) {
        const Entity *local = c->locals.items[i];
        entity->unit->bindings[syntax_at(c, local->syntax)->a].local = NULL;
        note_if_unused(c, local);
    }
    c->locals.count = 0;
}

void check_main(Check *c, Unit *program) {
    c->scope = (Scope){program, c->program->main, .in_constant = false};
    check_statements_of(c, program->module.outline.main);
}
