// assembly.c: hands an `asm` block to the console's assembler, and tells it what names mean.
#include "compiler/check/checker.h"

typedef struct {
    Check *c;
    NodeList objects;
    Table positions; // 1 + that of each in `objects`, by twice its id, plus 1 for a routine
} Resolver;

// Takes the first name off `rest`. It is empty if none is left.
static Word take_word(const Check *c, Span *rest) {
    const NameTable *names = &c->scope.unit->module.names;
    while (rest->start < rest->end && !continues_name(names->text[rest->start]))
        rest->start++;
    Word word = {{names->text + rest->start, 0}, .at = rest->start};
    for (; rest->start < rest->end && continues_name(names->text[rest->start]); rest->start++)
        word.spelling.size++;
    word.id = name_find(names, word.spelling, name_hash(word.spelling));
    return word;
}

// The position of a symbol or routine in the block's list, which names each once.
static AsmName object_name(Resolver *resolver, Node node, Span span) {
    Check *c = resolver->c;
    uint32_t key = 2 * (uint32_t)node.value + (node.kind == NODE_CALL);
    uint32_t position = table_get(&resolver->positions, key, (Bytes){0});
    AsmName name = {ASM_NAME_OBJECT, .object = position ? position - 1 : resolver->positions.count};
    if (position)
        return name;
    table_put(c->arena, &resolver->positions, key, (Bytes){0}, name.object + 1);
    node.at = span.start;
    node_append(c, &resolver->objects, node_add(c, node));
    if (node.kind == NODE_CALL) {
        CallSite *site = add_call_site(c, span);
        site->callee = (RoutineId)node.value;
        site->node = resolver->objects.last;
    }
    return name;
}

static AsmName symbol_name(Resolver *resolver, SymbolId symbol, Span span, Span fields) {
    Check *c = resolver->c;
    TypeId type = symbol_at(c, symbol)->type;
    AsmName name = object_name(resolver, variable_node(c, symbol, span.start), span);
    for (Word word; type != TYPE_ERROR && (word = take_word(c, &fields)).spelling.size;) {
        const Field *field = find_field(c, type, word.spelling);
        if (type_at(c, type)->kind != KIND_RECORD)
            diag_hint(c->build,
                      diag_error(c->build, E_NOT_A_RECORD, span, "`%s` has no fields",
                                 type_at(c, type)->name),
                      "add an offset instead, as in `Name+1`");
        else if (!field)
            report_unknown_field(c, type, word);
        type = field ? field->type : TYPE_ERROR;
        name.value += field ? (int32_t)field->offset : 0;
    }
    return type == TYPE_ERROR ? (AsmName){.kind = ASM_NAME_ERROR} : name;
}

static AsmName refuse(Check *c, Span span, const char *what, const char *hint) {
    const uint8_t *text = c->scope.unit->module.names.text;
    Diag *diag = diag_error(c->build, E_UNKNOWN_NAME, span, "`%.*s` %s, so it cannot be an operand",
                            (int)(span.end - span.start), text + span.start, what);
    diag_hint(c->build, diag, "%s", hint);
    return (AsmName){.kind = ASM_NAME_ERROR};
}

static AsmName entity_name(Resolver *resolver, Reference reference, Span span, Span rest) {
    Check *c = resolver->c;
    const Entity *entity = reference.entity;
    if (is_own_result(c, reference))
        return symbol_name(resolver, routine_at(c, entity->id)->result, span, rest);
    if (entity->kind == ENTITY_VARIABLE || (entity->kind == ENTITY_CONSTANT && entity->id))
        return symbol_name(resolver, entity->id, span, rest);
    if (entity->type == TYPE_ERROR)
        return (AsmName){.kind = ASM_NAME_ERROR};
    if (rest.start < rest.end)
        return refuse(c, span, "is no field of a variable", "name a variable, constant or routine");
    if (entity->kind == ENTITY_CONSTANT && entity->value != (int32_t)entity->value)
        return refuse(c, span, "has over 32 bits", "name a smaller constant");
    if (entity->kind == ENTITY_CONSTANT)
        return (AsmName){ASM_NAME_CONSTANT, .value = (int32_t)entity->value};
    if (entity->kind != ENTITY_ROUTINE)
        return refuse(c, span, "has no address", "name a variable, constant or routine");
    if (routine_at(c, entity->id)->parameter_count)
        return refuse(c, span, "has parameters", "call it from a procedure that has none");
    return object_name(resolver,
                       (Node){NODE_CALL, .type = entity->type, .value = (int32_t)entity->id}, span);
}

static AsmName resolve(void *context, Span span) {
    Resolver *resolver = context;
    Check *c = resolver->c;
    Span rest = span;
    Word first = take_word(c, &rest);
    Span after_pair = rest;
    Word second = take_word(c, &after_pair);
    Reference reference = {.is_selection = true};
    if (second.spelling.size)
        reference = refer_to_pair(c, first, second, false);
    if (reference.is_selection)
        reference = refer_to_name(c, first);
    else
        rest = after_pair;
    if (reference.entity)
        return entity_name(resolver, reference, span, rest);
    if (reference.builtin)
        return refuse(c, span, "is a builtin", "call it outside the block, or from a procedure");
    report_unknown(c, E_UNKNOWN_NAME, reference, "name",
                   1 << ENTITY_VARIABLE | 1 << ENTITY_CONSTANT | 1 << ENTITY_ROUTINE);
    return (AsmName){.kind = ASM_NAME_ERROR};
}

NodeId check_assembly(Check *c, SyntaxId id) {
    const SyntaxNode *syntax = syntax_at(c, id);
    Resolver resolver = {.c = c};
    AsmBlock block = {{c->scope.unit->file, syntax->a, syntax->b}, &resolver, resolve};
    const Assembly *assembly = c->console->assemble(c->build, &block);
    VECTOR_PUSH(c->arena, c->program->assemblies, assembly);
    return node_add(c,
                    (Node){NODE_ASM, .a = resolver.objects.first,
                           .value = (int32_t)c->program->assemblies.count - 1, .at = syntax->at});
}
