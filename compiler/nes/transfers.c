// transfers.c: how long each kind of transfer can be in this program. The uploader is unrolled that
// far, and the linker checks the constant counts against the VBlank budget.
#include "compiler/nes/rules.h"

enum {
    MOST_BYTES = 246,            // whose cost in the uploader's units still fits a byte
    MOST_BYTES_BESIDE_OAM = 208, // more than OAM DMA ever leaves time for
    MOST_COLUMN_BYTES = 128,     // a longer column leaves the nametables
    UNKNOWN = UINT8_MAX,
};

typedef struct {
    uint32_t row, column, fill, print;
    bool has_lower_case;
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

static bool may_hold_lower_case(const Nes *nes, const Argument *text) {
    const Symbol *symbol = constant_of(nes, text);
    if (!symbol)
        return true;
    for (uint32_t i = 0; i < nes->checker->program->types.items[symbol->type].size; i++)
        if (symbol->data[i] >= 'a' && symbol->data[i] <= 'z')
            return true;
    return false;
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
    if (!length.is_constant || !stamps_try(nes, &extents->stamps, call, length.count))
        extents->row = unrolled;
}

static void note_call(const Nes *nes, const CallSite *call, Extents *extents) {
    const Argument *arguments = call->arguments;
    switch (role_of(call)) {
    case ROLE_COPY: note_copy(nes, call, extents); break;
    case ROLE_COPY_COLUMN: note_length(nes, &extents->column, length_of_copy(nes, call)); break;
    case ROLE_FILL: note_length(nes, &extents->fill, length_of_count(nes, &arguments[2])); break;
    case ROLE_PRINT:
        note_length(nes, &extents->print,
                    length_of_print(nes, call, length_of_array(nes, &arguments[2])));
        extents->has_lower_case |= may_hold_lower_case(nes, &arguments[2]);
        break;
    case ROLE_PRINT_NUMBER:
        note_length(nes, &extents->print,
                    length_of_print(nes, call, length_of_count(nes, &arguments[3])));
        break;
    default: break;
    }
}

void transfers_define(const Nes *nes, bool has_font) {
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
    define_number(nes, "LongestData", larger(row, column));
    define_number(nes, "LongestFill", smaller(extents.fill, most));
    define_number(nes, "LongestPrint", larger(extents.print, 1));
    stamps_define(nes, &extents.stamps);
    define_flag(nes, "FoldsCase", has_font && extents.has_lower_case);
}
