// linker.h: the state that the linker's steps share, and those steps in the order that they run.
#pragma once
#include "compiler/console.h"
#include "compiler/link/link.h"
#include "compiler/link/space.h"
#include "compiler/m6502/opcodes.h"
#include "compiler/m6502/summary.h"

enum { ADDRESS_END = 0x10000, VECTORS_SIZE = 6, VECTORS_START = ADDRESS_END - VECTORS_SIZE };

typedef VECTOR(ObjectId) ObjectList;

// What the linker has found out about an object.
typedef struct {
    bool is_linked;
    bool needs_zero_page;  // some instruction has no other form
    bool speeds_interrupt; // zero page would shorten the interrupt
    bool wants_zero_page;  // the choice, which holds only while RAM is being placed
    bool moves_stack;      // code that does more with the stack than call other routines
    bool pushes_in_loop;
    const Instruction *routine_address; // one that names a routine, but not to go there
    ObjectId named_by, last_named_by;   // the first object that was seen to name it, and the last
    uint32_t address, size;
    float zero_page_gain;            // cycles saved there
    float crossing_cost;             // cycles lost if every indexed load crossed a page
    uint32_t first_edge, edge_count; // in `Linker.edges`
    uint32_t stack;                  // bytes that it and its callees push

    // Of code. A branch in FORM_ABSOLUTE is the opposite branch around a `jmp`.
    const uint32_t *labels; // each label's instruction
    uint8_t *forms;         // each instruction's Form
    uint32_t *offsets;      // and distance from `address`; one more gives the end
    uint8_t *pushed;        // if it moves the stack: bytes above the latest return address
} Placed;

// The frames of one thread, in or outside zero page.
typedef struct {
    uint32_t address, size;
} Overlay;

// From the start of VBlank: sprite 0's hit at the end of scanline 30, and the split's last write.
// The wait for it begins within SPLIT_ENTRY_CYCLES of the last PPU write before.
enum { SPLIT_HIT_CYCLES = 5880, SPLIT_END_CYCLES = 6030, SPLIT_ENTRY_CYCLES = 100 };

typedef struct {
    uint32_t cycles, limit; // the promise, and VBlank's length
    bool is_metered;
    uint32_t share, largest; // the metered code's cycles, and the bytes of its largest command
    uint32_t split_slack; // cycles by which the wait for a status bar's split is early; 0 for none
    VECTOR(Usage) items;  // they live in the build's arena
} Budget;

typedef struct {
    Build *build;
    Arena *scratch; // holds all below
    const Image *image;
    const Program *program;
    const Object *objects;
    Placed *placed; // by ObjectId

    ObjectList linked;        // in the order of discovery, and once placed in that of address
    ObjectList edges;         // the code, and data with addresses in it, that each object names
    ObjectList callees_first; // the objects that have or end edges
    VECTOR(Range) claimed;    // RAM that the program names by its address

    Range stack; // reserved
    bool stack_is_exact;
    Overlay overlays[THREAD_COUNT][2]; // [1] is in zero page
    uint32_t ram_used, zero_page_used, rom_used;
    Budget budget;
} Linker;

// Those that return false have reported why.
void reach_objects(Linker *l);
bool stack_measure(Linker *l);
bool ram_place(Linker *l);
void rom_size_code(Linker *l);
bool rom_place(Linker *l); // reports nothing
bool budget_prove(Linker *l);
Bytes rom_encode(const Linker *l);

// overflow.c: what does not fit, with its largest owners.
void overflow_ram(const Linker *l, uint32_t needed, uint32_t available);
void overflow_zero_page(const Linker *l, uint32_t needed, uint32_t available);
void overflow_stack(const Linker *l, uint32_t needed, uint32_t available);
void overflow_rom(const Linker *l);

// The outputs. All text is in the build's arena.
void report_fill(const Linker *l); // the result's symbols and usage
void blocks_list(const Linker *l);
const char *map_write(const Linker *l);
void map_dump_frames(const Linker *l);
const char *listing_write(const Linker *l, Bytes rom);
void listing_dump(const Linker *l);
void labels_emit(const Linker *l);
const char *debug_write(const Linker *l);

// objects.c: questions that several steps ask.

// Never NULL. A frame with no name of its own has its routine's.
const char *object_name(const Linker *l, ObjectId id);
// Where it is declared, or else the nearest place in the user's source; maybe nowhere.
Span object_span(const Linker *l, ObjectId id);
// "variable", "constant" or "routine" if the result lists it as a symbol, else NULL.
const char *object_symbol_kind(const Linker *l, ObjectId id);
Span origin_span(const Linker *l, const Code *code, uint32_t origin);
// The innermost of `origin` and the calls that inlined it which the user wrote; maybe nowhere.
Span origin_user_span(const Linker *l, const Code *code, uint32_t origin);
// Sorts by falling `key`, which is indexed by ObjectId, and then by rising id.
void objects_sort(const Linker *l, ObjectList *list, const float *key);
// The bytes of each column if it is an array in columns, and otherwise its size.
uint32_t object_column_length(const Linker *l, const Object *object);
// Asks that an indexed array, or each of its columns, lie within a page.
void wish_whole_columns(const Linker *l, ObjectId id, Wish *wish);

// Once all is placed: the address or, for an immediate, the value before a byte of it is taken.
int32_t operand_value(const Linker *l, ObjectId id, const Instruction *instruction);

static inline bool object_in_ram(const Object *object) {
    return object->kind == OBJECT_VARIABLE || object->kind == OBJECT_FRAME;
}

static inline bool object_in_rom(const Object *object) {
    return object->kind == OBJECT_CODE || object->kind == OBJECT_DATA;
}

// The object that an instruction names, or 0.
static inline ObjectId operand_object(const Code *code, const Instruction *instruction) {
    return instruction->base == BASE_OBJECT ? code->objects[instruction->target] : 0;
}

// How often it runs, on the scale of `Code.frequency`.
static inline float instruction_weight(const Code *code, const Instruction *instruction) {
    return code->frequency * instruction_runs(instruction);
}

static inline uint32_t ram_end(const Linker *l) {
    return l->build->console->memory.ram.start + l->build->console->memory.ram.size;
}

static inline uint32_t rom_start(const Linker *l) {
    return l->build->console->memory.rom.start;
}

#define FOR_EACH_OBJECT(id, list)                                                                  \
    for (uint32_t at_##id = 0, id; at_##id < (list).count && ((id) = (list).items[at_##id]);       \
         at_##id++)
