// overflow.c: the errors for a memory that is too small. Each lists what takes the most of it.
#include "compiler/link/linker.h"

enum { MOST_OWNERS = 6, LONGEST_CHAIN = 8 };

typedef bool (*Filter)(const Linker *l, ObjectId id);

static bool is_in_ram(const Linker *l, ObjectId id) {
    return object_in_ram(&l->objects[id]);
}

static bool is_in_zero_page(const Linker *l, ObjectId id) {
    return is_in_ram(l, id) && l->placed[id].needs_zero_page;
}

static bool is_in_rom(const Linker *l, ObjectId id) {
    return object_in_rom(&l->objects[id]);
}

// The error stands at the largest owner that the user declared or asked for.
static void report(const Linker *l, DiagCode code, Filter filter, const char *problem,
                   const char *hint) {
    ObjectList owners = {0};
    float *sizes = ARENA_ARRAY(l->scratch, float, l->image->objects.count);
    FOR_EACH_OBJECT (id, l->linked) {
        sizes[id] = (float)l->placed[id].size;
        if (filter(l, id))
            VECTOR_PUSH(l->scratch, owners, id);
    }
    objects_sort(l, &owners, sizes);
    Span span = {0};
    Text list = {.arena = l->scratch};
    for (uint32_t i = 0; i < owners.count; i++) {
        ObjectId id = owners.items[i];
        bool is_frame = l->objects[id].kind == OBJECT_FRAME && !l->objects[id].symbol;
        if (i < MOST_OWNERS)
            text_printf(&list, "%s%s%s (%u)", i ? ", " : "", is_frame ? "the locals of " : "",
                        object_name(l, is_frame ? l->objects[id].owner : id), l->placed[id].size);
        if (!span.file)
            span = object_span(l, id);
    }
    Diag *diag =
        diag_error(l->build, code, span, "%s; the largest are %s", problem, text_string(&list));
    diag_hint(l->build, diag, "%s", hint);
}

static const char *shortage(const Linker *l, const char *memory, uint32_t needed,
                            uint32_t available) {
    if (needed <= available)
        return text_format(l->scratch,
                           "%s is too broken up: %u bytes are needed and %u are free, but not in "
                           "runs that are long enough",
                           memory, needed, available);
    return text_format(l->scratch, "%s is full: %u bytes are needed, %u more than the %u there are",
                       memory, needed, needed - available, available);
}

void overflow_ram(const Linker *l, uint32_t needed, uint32_t available) {
    const char *hint = text_format(
        l->scratch,
        "shrink or split the largest, or make a table that never changes a `const`. The stack "
        "takes $%04X-$%04X%s, and no variable can lie across it",
        l->stack.start, l->stack.end - 1,
        l->stack_is_exact ? "" : " because an `asm` block leaves its depth unknown");
    report(l, E_RAM_FULL, is_in_ram, shortage(l, "RAM", needed, available), hint);
}

void overflow_zero_page(const Linker *l, uint32_t needed, uint32_t available) {
    report(l, E_ZERO_PAGE_FULL, is_in_zero_page, shortage(l, "zero page", needed, available),
           "a variable that `asm` uses as a pointer lies there whole, so share pointers and keep "
           "them out of large arrays and records");
}

void overflow_rom(const Linker *l) {
    report(l, E_ROM_FULL, is_in_rom, shortage(l, "ROM", l->rom_used, ADDRESS_END - rom_start(l)),
           "shrink or pack the largest tables, or turn repeated code into loops and routines");
}

static ObjectId deepest_callee(const Linker *l, ObjectId id) {
    const Placed *placed = &l->placed[id];
    ObjectId deepest = 0;
    for (uint32_t i = 0; i < placed->edge_count; i++) {
        ObjectId callee = l->edges.items[placed->first_edge + i];
        if (l->objects[callee].kind == OBJECT_CODE &&
            (!deepest || l->placed[callee].stack > l->placed[deepest].stack))
            deepest = callee;
    }
    return deepest;
}

// Returns the last of its routines that the user wrote.
static Span describe_chain(const Linker *l, ObjectId root, Text *text) {
    Span span = {0};
    uint32_t length = 0;
    for (ObjectId id = root, next; id; id = next) {
        next = deepest_callee(l, id);
        if (++length < LONGEST_CHAIN || !next)
            text_printf(text, "%s%s (%u)", id == root ? "" : " > ", object_name(l, id),
                        l->placed[id].stack);
        else if (length == LONGEST_CHAIN)
            text_add(text, " > ...");
        Span heading = origin_user_span(l, l->objects[id].code, 0);
        span = heading.file ? heading : span;
    }
    return span;
}

void overflow_stack(const Linker *l, uint32_t needed, uint32_t available) {
    Text chains = {.arena = l->scratch};
    Span span = describe_chain(l, l->image->roots[THREAD_MAIN], &chains);
    text_add(&chains, ", and in the NMI ");
    Span interrupt_span = describe_chain(l, l->image->roots[THREAD_INTERRUPT], &chains);
    const ObjectId *roots = l->image->roots;
    if (l->placed[roots[THREAD_INTERRUPT]].stack > l->placed[roots[THREAD_MAIN]].stack)
        span = interrupt_span;
    Diag *diag = diag_error(l->build, E_STACK_FULL, span, "%s; the deepest calls are %s",
                            shortage(l, "the stack", needed, available), chains.data);
    bool is_crowded = available < l->build->console->memory.stack.size;
    diag_hint(
        l->build, diag, "%s",
        is_crowded
            ? "the stack grows down from $01FF, so move the `absolute` variables out of its way"
            : "each nested call takes 2 bytes and each push 1, so shorten the chain");
}
