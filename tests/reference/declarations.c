// declarations.c: reads units and the program. Bodies are read last, so that a routine may call
// one that is declared after it.
#include "tests/reference/model.h"

#include <string.h>

enum { MAX_CELLS = 1 << 16 };

static const Token SCALAR_NAMES[] = {
    [KIND_BYTE] = {.text = "byte"},       [KIND_SHORTINT] = {.text = "shortint"},
    [KIND_WORD] = {.text = "word"},       [KIND_INTEGER] = {.text = "integer"},
    [KIND_BOOLEAN] = {.text = "boolean"}, [KIND_COLOR] = {.text = "nes_color"},
    [KIND_SPRITE] = {.text = "sprite"},
};

static Symbol *find_in(const Program *p, const Token *name, const Symbol *unit) {
    Symbol *best = NULL;
    for (Symbol *s = p->names[name->hash % NAME_CHAINS]; s; s = s->same_hash) {
        if (strcmp(s->name->text, name->text) != 0)
            continue;
        if (s->routine && s->routine == p->routine && !unit)
            return s;
        bool is_visible = !s->routine && (s->unit == p->unit || !s->is_private);
        if (is_visible && (unit ? s->unit == unit : !best || s->unit == p->unit))
            best = s;
    }
    return best;
}

Symbol *ref_find(const Program *p, const Token *name) {
    Symbol *symbol = find_in(p, name, NULL);
    for (size_t kind = 0; !symbol && kind < COUNT_OF(SCALAR_NAMES); kind++)
        if (ref_is(name, SCALAR_NAMES[kind].text)) {
            symbol = ARENA_NEW(p->arena, Symbol);
            *symbol = (Symbol){IS_TYPE, &SCALAR_NAMES[kind], .type = &ref_scalars[kind]};
        }
    return symbol;
}

Symbol *ref_read_symbol(Program *p) {
    Symbol *symbol = ref_peek(p, 0)->kind == TOKEN_WORD ? ref_find(p, ref_peek(p, 0)) : NULL;
    if (!symbol)
        return NULL;
    uint32_t first = p->at++;
    if (symbol->kind == IS_UNIT) {
        ref_expect(p, ".");
        ref_offer_edit(p, ref_span_from(p, first), "", NULL);
        symbol = find_in(p, ref_name(p), symbol);
        if (!symbol)
            ref_refuse(p, "a name that its unit lacks");
    }
    if (p->routine)
        VECTOR_PUSH(p->arena, p->routine->mentions, symbol);
    return symbol;
}

static Symbol *new_symbol(Program *p, SymbolKind kind, const Token *name) {
    Symbol *symbol = ARENA_NEW(p->arena, Symbol);
    *symbol = (Symbol){kind, name, .absolute = -1, .unit = p->unit, .routine = p->routine};
    symbol->is_private = p->in_implementation;
    return symbol;
}

static Symbol *publish(Program *p, Symbol *symbol) {
    Symbol **chain = &p->names[symbol->name->hash % NAME_CHAINS];
    symbol->same_hash = *chain;
    *chain = symbol;
    if (!symbol->routine)
        VECTOR_PUSH(p->arena, p->globals, symbol);
    return symbol;
}

static void append(Symbol **list, Symbol *symbols) {
    while (*list)
        list = &(*list)->next;
    *list = symbols;
}

uint32_t ref_new_cells(Program *p, uint32_t count) {
    if (count > MAX_CELLS - p->cells.count)
        ref_refuse(p, "too much data");
    for (uint32_t i = 0; i < count; i++)
        VECTOR_PUSH(p->arena, p->cells, 0);
    return p->cells.count - count;
}

Type *ref_array_type(Program *p, const Type *element, int32_t low, int32_t high) {
    if (high < low || (int64_t)(high - low + 1) * element->cells > MAX_CELLS)
        ref_refuse(p, "bad bounds");
    uint32_t length = high - low + 1;
    Type *type = ARENA_NEW(p->arena, Type);
    *type = (Type){KIND_ARRAY,        low, high, length * element->cells, length * element->bytes,
                   .element = element};
    return type;
}

static const Type *read_type(Program *p);

// `A, B: T`. The symbols are linked, and not yet visible.
static Symbol *read_typed_names(Program *p) {
    Symbol *names = new_symbol(p, IS_VARIABLE, ref_name(p));
    while (ref_accept(p, ","))
        append(&names, new_symbol(p, IS_VARIABLE, ref_name(p)));
    ref_expect(p, ":");
    const Type *type = read_type(p);
    names->type = type;
    for (Symbol *name = names->next; name; name = name->next)
        name->type = type;
    return names;
}

static const Type *read_dimensions(Program *p) {
    const Symbol *named = ref_find(p, ref_peek(p, 0));
    const Type *index = named && named->kind == IS_TYPE ? ref_read_symbol(p)->type : NULL;
    int32_t low = index ? index->low : (int32_t)ref_constant(p, NULL)->value;
    if (!index)
        ref_expect(p, "..");
    int32_t high = index ? index->high : (int32_t)ref_constant(p, NULL)->value;
    bool has_more = ref_accept(p, ",");
    if (!has_more) {
        ref_expect(p, "]");
        ref_expect(p, "of");
    }
    Type *type = ref_array_type(p, has_more ? read_dimensions(p) : read_type(p), low, high);
    type->index = index;
    return type;
}

static const Type *read_record(Program *p) {
    Type *type = ARENA_NEW(p->arena, Type);
    type->kind = KIND_RECORD;
    while (!ref_accept(p, "end")) {
        uint32_t first = p->at;
        Symbol *fields = read_typed_names(p);
        ref_accept(p, ";");
        ref_offer_edit(p, ref_span_from(p, first), "", fields);
        append(&type->fields, fields);
    }
    for (Symbol *field = type->fields; field; field = field->next) {
        field->cell = type->cells;
        type->cells += field->type->cells;
        type->bytes += field->type->bytes;
    }
    if (!type->fields)
        ref_refuse(p, "an empty record");
    return type;
}

static const Type *read_enumeration(Program *p) {
    Type *type = ARENA_NEW(p->arena, Type);
    *type = (Type){KIND_ENUMERATION, .high = -1, .cells = 1, .bytes = 1};
    do {
        Symbol *member = publish(p, new_symbol(p, IS_CONSTANT, ref_name(p)));
        member->type = type;
        member->value = ++type->high;
    } while (ref_accept(p, ","));
    ref_expect(p, ")");
    return type;
}

static const Type *read_type(Program *p) {
    if (ref_accept(p, "record"))
        return read_record(p);
    if (ref_accept(p, "("))
        return read_enumeration(p);
    if (ref_accept(p, "array")) {
        if (ref_accept(p, "["))
            return read_dimensions(p);
        ref_expect(p, "of");
        Type *type = ARENA_NEW(p->arena, Type);
        *type = (Type){KIND_OPEN_ARRAY, .cells = 2, .element = read_type(p)};
        return type;
    }
    const Symbol *symbol = ref_read_symbol(p);
    if (!symbol || symbol->kind != IS_TYPE)
        ref_refuse(p, "an unknown type");
    return symbol->type;
}

static void read_data(Program *p, const Type *type, uint32_t cell);

static void read_named_data(Program *p, const Type *type, uint32_t cell) {
    Node *array = ref_operand(p);
    ref_convert(p, array, type);
    if (array->kind != NODE_VARIABLE || !array->is_constant)
        ref_refuse(p, "expected constant data");
    int32_t *cells = p->cells.items;
    if (type->kind == KIND_OPEN_ARRAY) {
        cells[cell] = (int32_t)array->symbol->cell;
        cells[cell + 1] = array->type->high - array->type->low + 1;
    } else {
        memcpy(&cells[cell], &cells[array->symbol->cell], type->cells * sizeof *cells);
    }
}

static void read_listed_data(Program *p, const Type *type, uint32_t cell) {
    for (const Symbol *field = type->fields; field; field = field->next) {
        uint32_t first = p->at;
        ref_expect(p, field->name->text);
        ref_expect(p, ":");
        read_data(p, field->type, cell + field->cell);
        ref_offer_to_drop(p, first, field);
        ref_accept(p, ";");
    }
    for (uint32_t at = 0; type->kind == KIND_ARRAY && at < type->cells;) {
        read_data(p, type->element, cell + at);
        at += type->element->cells;
        if (at < type->cells)
            ref_expect(p, ",");
    }
    ref_expect(p, ")");
}

static void read_data(Program *p, const Type *type, uint32_t cell) {
    if (ref_is_scalar(type)) {
        int32_t value = (int32_t)ref_constant(p, type)->value;
        p->cells.items[cell] = value;
    } else if (type->kind != KIND_OPEN_ARRAY && ref_accept(p, "(")) {
        read_listed_data(p, type, cell);
    } else {
        read_named_data(p, type, cell);
    }
}

static void declare_type(Program *p) {
    Symbol *symbol = new_symbol(p, IS_TYPE, ref_name(p));
    ref_expect(p, "=");
    symbol->type = read_type(p);
    publish(p, symbol);
}

static void declare_constant(Program *p) {
    Symbol *symbol = new_symbol(p, IS_CONSTANT, ref_name(p));
    if (ref_accept(p, ":"))
        symbol->type = read_type(p);
    ref_expect(p, "=");
    const Token *first = ref_peek(p, 0);
    if (!symbol->type && first->kind == TOKEN_TEXT && first->text[1])
        symbol->type =
            ref_array_type(p, &ref_scalars[KIND_BYTE], 0, (int32_t)strlen(first->text) - 1);
    if (symbol->type && !ref_is_scalar(symbol->type)) {
        symbol->kind = IS_VARIABLE;
        symbol->read_only = true;
        symbol->cell = ref_new_cells(p, symbol->type->cells);
        read_data(p, symbol->type, symbol->cell);
    } else {
        const Node *constant = ref_constant(p, symbol->type);
        symbol->value = constant->value;
        symbol->type = constant->type;
    }
    publish(p, symbol);
}

static void declare_variables(Program *p) {
    Symbol *names = read_typed_names(p);
    Symbol *variable = names;
    do
        publish(p, variable)->cell = ref_new_cells(p, variable->type->cells);
    while ((variable = variable->next));
    if (p->routine) {
        append(&p->routine->locals, names);
    } else if (ref_accept(p, "=")) {
        read_data(p, names->type, names->cell);
    } else if (ref_accept(p, "absolute")) {
        if (names->type != &ref_scalars[KIND_BYTE])
            ref_refuse(p, "an absolute variable that is no byte");
        names->absolute = (int32_t)ref_constant(p, NULL)->value;
        p->cells.items[names->cell] = UNDEFINED;
    }
}

static bool starts_declaration(const Program *p) {
    const Token *second = ref_peek(p, 1);
    return ref_peek(p, 0)->kind == TOKEN_WORD &&
           (ref_is(second, "=") || ref_is(second, ":") || ref_is(second, ","));
}

static bool read_section(Program *p) {
    uint32_t section = p->at;
    void (*declare)(Program *) = ref_accept(p, "type")    ? declare_type
                                 : ref_accept(p, "const") ? declare_constant
                                 : ref_accept(p, "var")   ? declare_variables
                                                          : NULL;
    if (!declare)
        return false;
    do {
        uint32_t first = p->at;
        declare(p);
        ref_expect(p, ";");
        ref_offer_edit(p, ref_span_from(p, first), "", NULL);
    } while (starts_declaration(p));
    ref_offer_edit(p, ref_span_from(p, section), "", NULL);
    return true;
}

// What was just read goes if all units are merged into the program.
static void offer_to_merge(Program *p, uint32_t first_token) {
    ref_offer_edit(p, ref_span_from(p, first_token), first_token ? "" : "program P;", p);
}

static void skip_body(Program *p, Symbol *routine) {
    routine->body_token = p->at;
    ref_expect(p, "begin");
    for (int depth = 1; depth; p->at++) {
        const Token *token = ref_peek(p, 0);
        if (token->kind == TOKEN_END)
            ref_refuse(p, "a body without an end");
        depth += ref_is(token, "begin") + ref_is(token, "case") + ref_is(token, "asm");
        depth -= ref_is(token, "end");
    }
}

// `known` are the parameters of an earlier heading of this routine.
static void read_parameters(Program *p, Symbol *routine, Symbol *known) {
    uint32_t open = p->at - 1;
    do {
        uint32_t first = p->at;
        bool read_only = ref_accept(p, "const");
        bool by_reference = read_only || ref_accept(p, "var");
        Symbol *names = read_typed_names(p);
        const Symbol *group = known ? known : names;
        if (first == open + 1 && ref_is(ref_peek(p, 0), ")"))
            ref_offer_edit(p, (SourceSpan){ref_span_from(p, open).start, ref_peek(p, 0)->span.end},
                           "", group);
        else
            ref_offer_to_drop(p, first, group);
        if (known) {
            for (; names && known; names = names->next)
                known = known->next;
            continue;
        }
        for (Symbol *parameter = names; parameter; parameter = parameter->next) {
            parameter->by_reference = by_reference;
            parameter->read_only = read_only;
            publish(p, parameter)->cell = ref_new_cells(p, 2);
        }
        append(&routine->parameters, names);
    } while (ref_accept(p, ";"));
    ref_expect(p, ")");
}

static bool read_routine(Program *p) {
    uint32_t first = p->at;
    if (!ref_accept(p, "procedure") && !ref_accept(p, "function"))
        return false;
    const Token *name = ref_name(p);
    Symbol *routine = find_in(p, name, p->unit);
    if (!routine)
        routine = publish(p, new_symbol(p, IS_ROUTINE, name));
    p->routine = routine;
    if (ref_accept(p, "("))
        read_parameters(p, routine, routine->parameters);
    if (ref_accept(p, ":"))
        routine->type = read_type(p);
    routine->cell = ref_new_cells(p, 1);
    ref_expect(p, ";");
    if (p->in_implementation) {
        while (read_section(p))
            ;
        skip_body(p, routine);
        ref_expect(p, ";");
    }
    p->routine = NULL;
    ref_offer_edit(p, ref_span_from(p, first), "", routine);
    if (!p->in_implementation)
        offer_to_merge(p, first);
    return true;
}

static void read_declarations(Program *p) {
    uint32_t clause = p->at;
    if (ref_accept(p, "uses")) {
        do {
            uint32_t first = p->at;
            const Symbol *unit = ref_find(p, ref_name(p));
            if (first == clause + 1 && ref_is(ref_peek(p, 0), ";"))
                ref_offer_edit(
                    p, (SourceSpan){ref_span_from(p, clause).start, ref_peek(p, 0)->span.end}, "",
                    unit);
            else
                ref_offer_to_drop(p, first, unit);
        } while (ref_accept(p, ","));
        ref_expect(p, ";");
        offer_to_merge(p, clause);
    }
    while (read_section(p) || read_routine(p))
        ;
}

static void read_unit(Program *p) {
    uint32_t first = p->at - 1;
    p->in_implementation = false;
    p->unit = publish(p, new_symbol(p, IS_UNIT, ref_name(p)));
    ref_expect(p, ";");
    ref_expect(p, "interface");
    offer_to_merge(p, first);
    read_declarations(p);
    ref_expect(p, "implementation");
    offer_to_merge(p, p->at - 1);
    p->in_implementation = true;
    read_declarations(p);
    ref_expect(p, "end");
    ref_expect(p, ".");
    offer_to_merge(p, p->at - 2);
    ref_offer_edit(p, ref_span_from(p, first), "", p->unit);
}

static void read_body(Program *p, Symbol *routine) {
    if (!routine->body_token)
        ref_refuse(p, "a routine without a body");
    p->at = routine->body_token;
    p->routine = routine;
    p->unit = routine->unit;
    routine->body = ref_statement(p);
}

void ref_read_program(Program *p) {
    while (ref_accept(p, "unit"))
        read_unit(p);
    ref_expect(p, "program");
    p->unit = new_symbol(p, IS_UNIT, ref_name(p));
    p->in_implementation = true;
    ref_expect(p, ";");
    offer_to_merge(p, p->at - 3);
    read_declarations(p);
    p->main = new_symbol(p, IS_ROUTINE, p->unit->name);
    p->main->cell = ref_new_cells(p, 1);
    skip_body(p, p->main);
    ref_expect(p, ".");
    for (uint32_t i = 0; i < p->globals.count; i++)
        if (p->globals.items[i]->kind == IS_ROUTINE)
            read_body(p, p->globals.items[i]);
    read_body(p, p->main);
}
