// transfers.c: how long each kind of transfer can be in this program. The uploader is unrolled that
// far, and the linker checks the constant counts against the VBlank budget.
#include "compiler/nes/rules.h"

enum {
    MOST_BYTES = 246,            // whose cost in the uploader's units still fits a byte
    MOST_BYTES_BESIDE_OAM = 208, // more than OAM DMA ever leaves time for
    MOST_COLUMN_BYTES = 128,     // a longer column leaves the nametables
    MOST_UNROLLED_TEXT = 64,     // characters, in all the calls that fold a variable on the spot
    UNKNOWN = UINT8_MAX,
    NAMETABLE_ADDRESS = 0x2000,
};

typedef struct {
    uint32_t row, column, fill, print;
    bool folds_case; // text may have lower case, which the font lacks
    uint32_t folded_count, unrolled_text;
    Stamps stamps;
} Extents;

// The most bytes of one call.
typedef struct {
    uint32_t count;
    bool is_constant;
    Span span;
} Length;

static uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static const Node *node_of(const Nes *nes, const Argument *argument) {
    return &nes->checker->program->nodes.items[argument->node];
}

static Length length_of_count(const Nes *nes, const Argument *count) {
    int32_t value;
    bool is_constant = check_is_constant(nes->checker, count->node, &value);
    return (Length){is_constant ? (uint32_t)value : UNKNOWN, is_constant, count->span};
}

static Length length_of_array(const Nes *nes, const Argument *array) {
    const Type *type = &nes->checker->program->types.items[node_of(nes, array)->type];
    bool is_constant = type->kind == KIND_ARRAY;
    return (Length){is_constant ? type->size : UNKNOWN, is_constant, array->span};
}

static Length length_of_copy(const Nes *nes, const CallSite *call) {
    Length length = length_of_count(nes, &call->arguments[2]);
    length.count = smaller(length.count, length_of_array(nes, &call->arguments[1]).count);
    return length;
}

// Cut at the right edge, from the column in the call's first argument.
static Length length_of_print(const Nes *nes, const CallSite *call, Length length) {
    int32_t column = 0;
    length.is_constant &= check_is_constant(nes->checker, call->arguments[0].node, &column);
    length.count =
        smaller(length.count, SCREEN_COLUMNS - smaller((uint32_t)column, SCREEN_COLUMNS));
    return length;
}

NodeId transfers_constant(const Nes *nes, const CallSite *call, TypeId type, uint32_t value) {
    return check_add_constant(nes->checker, type, (int32_t)value, call->span.start);
}

// Makes `routine` the one whose calls count as those of `builtin`, in maps and traces.
static RoutineId observe(const Nes *nes, const char *routine, const char *builtin) {
    RoutineId id = check_runtime_routine(nes->checker, routine);
    nes->checker->program->routines.items[id].builtin = builtin;
    return id;
}

void transfers_redirect(const Nes *nes, const CallSite *call, const char *routine,
                        const NodeId *arguments, uint32_t count) {
    Checker *checker = nes->checker;
    RoutineId callee = observe(nes, routine, "nes.vram_copy");
    check_replace(checker, call->node,
                  check_add_call(checker, callee, TYPE_NONE, arguments, count, call->span.start));
}

static bool is_lower_case(uint8_t code) {
    return code >= 'a' && code <= 'z';
}

// Whether the built-in font lacks some of the first `count` characters, or may.
static bool needs_folding(const Nes *nes, const Symbol *text, uint32_t count) {
    bool may_be_lower = !text;
    for (uint32_t i = 0; text && i < count; i++)
        may_be_lower |= is_lower_case(text->data[i]);
    return may_be_lower && cartridge_has_font(nes);
}

static uint8_t upper_case(uint8_t code) {
    return is_lower_case(code) ? code - 'a' + 'A' : code;
}

static void define_upper_case(const Nes *nes) {
    uint8_t *codes = arena_take(nes->build->arena, UINT8_MAX + 1);
    for (unsigned code = 0; code <= UINT8_MAX; code++)
        codes[code] = upper_case((uint8_t)code);
    define_bytes(nes, "UpperCase", codes, UINT8_MAX + 1);
}

static NodeId add_folded_text(const Nes *nes, const CallSite *call, const uint8_t *text,
                              uint32_t count, uint32_t number) {
    uint8_t *folded = arena_take(nes->build->arena, count);
    for (uint32_t i = 0; i < count; i++)
        folded[i] = upper_case(text[i]);
    const char *name = text_format(nes->build->arena, "UpperCase%u", number);
    SymbolId table = check_add_table(nes->checker, name, TYPE_BYTE, folded, count);
    TypeId type = nes->checker->program->symbols.items[table].type;
    return check_add_node(nes->checker, (Node){.kind = NODE_VARIABLE,
                                               .type = type,
                                               .value = (int32_t)table,
                                               .at = call->span.start});
}

static void note_length(const Nes *nes, uint32_t *longest, Length length) {
    *longest = larger(*longest, length.count);
    if (length.is_constant)
        VECTOR_PUSH(nes->build->arena, nes->checker->program->transfers,
                    (Transfer){length.span, length.count});
}

static void note_copy(const Nes *nes, const CallSite *call, Extents *extents) {
    Length length = length_of_copy(nes, call);
    uint32_t unrolled = extents->row;
    note_length(nes, &unrolled, length);
    if (length.is_constant && stamps_try(nes, &extents->stamps, call, length.count))
        return;
    extents->row = unrolled;
    observe(nes, "TransferCopies.QueueRow", "nes.vram_copy");
}

static void print_by(const Nes *nes, const CallSite *call, RoutineId routine) {
    nes->checker->program->nodes.items[call->node].value = (int32_t)routine;
}

// A short variable is folded by code of its own, as long as there is not much of that.
static void print_variable(const Nes *nes, const CallSite *call, Extents *extents) {
    Program *program = nes->checker->program;
    const Node *text = node_of(nes, &call->arguments[2]);
    uint32_t count = length_of_array(nes, &call->arguments[2]).count;
    if (nes->build->saves_bytes || text->kind != NODE_VARIABLE ||
        program->symbols.items[text->value].storage == STORAGE_REFERENCE ||
        count > SCREEN_COLUMNS || extents->unrolled_text + count > MOST_UNROLLED_TEXT)
        return;
    extents->unrolled_text += count;
    program->buys_speed = true;
    observe(nes, "Printing.PublishText", "nes.print");
    print_by(nes, call, observe(nes, "Printing.PrintVariable", "nes.print"));
}

static void print_as_it_is(const Nes *nes, const CallSite *call) {
    observe(nes, "TransferCopies.QueueRow", "nes.vram_copy");
    print_by(nes, call, check_runtime_routine(nes->checker, "Printing.PrintAsItIs"));
}

// Text that needs no folding and lies over no level is a plain copy.
static void note_print(const Nes *nes, const CallSite *call, Extents *extents) {
    const Argument *arguments = call->arguments;
    Length length = length_of_print(nes, call, length_of_array(nes, &arguments[2]));
    const Symbol *text = constant_of(nes, &arguments[2]);
    bool folds = needs_folding(nes, text, length.count);
    if (folds && text && length.count)
        check_replace(
            nes->checker, arguments[2].node,
            add_folded_text(nes, call, text->data, length.count, extents->folded_count++));
    int32_t x, y;
    bool is_plain = (text || !folds) && !nes_calls(nes, LEVEL_ROLES);
    if (!is_plain || !length.is_constant ||
        !check_is_constant(nes->checker, arguments[0].node, &x) ||
        !check_is_constant(nes->checker, arguments[1].node, &y) || x >= SCREEN_COLUMNS ||
        y >= SCREEN_ROWS) {
        note_length(nes, &extents->print, length);
        extents->folds_case |= folds && !text;
        if (is_plain)
            print_as_it_is(nes, call);
        else if (!nes_calls(nes, LEVEL_ROLES))
            print_variable(nes, call, extents);
        return;
    }
    note_length(nes, &extents->row, length);
    NodeId copy[3] = {[1] = arguments[2].node};
    copy[0] = transfers_constant(nes, call, TYPE_WORD, NAMETABLE_ADDRESS + y * SCREEN_COLUMNS + x);
    copy[2] = transfers_constant(nes, call, TYPE_BYTE, length.count);
    transfers_redirect(nes, call, "TransferCopies.QueueRow", copy, COUNT_OF(copy));
}

static void note_call(const Nes *nes, const CallSite *call, Extents *extents) {
    const Argument *arguments = call->arguments;
    // Text over a level may take two commands, so those are the calls that can be observed.
    if (ROLES(role_of(call)) & PRINT_ROLES && nes_calls(nes, LEVEL_ROLES)) {
        nes->checker->program->routines.items[call->callee].builtin = NULL;
        observe(nes, "TransferCopies.QueueRow", "nes.vram_copy");
    }
    switch (role_of(call)) {
    case ROLE_COPY: note_copy(nes, call, extents); break;
    case ROLE_COPY_COLUMN:
        note_length(nes, &extents->column, length_of_copy(nes, call));
        observe(nes, "TransferCopies.QueueColumn", "nes.vram_copy_column");
        break;
    case ROLE_FILL: note_length(nes, &extents->fill, length_of_count(nes, &arguments[2])); break;
    case ROLE_PRINT: note_print(nes, call, extents); break;
    case ROLE_PRINT_NUMBER:
        note_length(nes, &extents->print,
                    length_of_print(nes, call, length_of_count(nes, &arguments[3])));
        break;
    default: break;
    }
}

void transfers_define(const Nes *nes) {
    Extents extents = {0};
    FOR_EACH_CALL (call, nes)
        if (nes_reaches(nes, call->caller))
            note_call(nes, call, &extents);
    uint32_t most = nes_calls(nes, OAM_ROLES) ? MOST_BYTES_BESIDE_OAM : MOST_BYTES;
    uint32_t row = smaller(larger(extents.row, extents.print), most);
    uint32_t column = smaller(extents.column, MOST_COLUMN_BYTES);
    define_number(nes, "LongestAllowed", most);
    define_number(nes, "LongestRow", row);
    define_number(nes, "LongestColumn", column);
    define_number(nes, "LongestFill", smaller(extents.fill, most));
    define_number(nes, "LongestPrint", larger(extents.print, 1));
    stamps_define(nes, &extents.stamps);
    define_flag(nes, "FoldsCase", extents.folds_case);
    if (extents.unrolled_text)
        define_upper_case(nes);
}
