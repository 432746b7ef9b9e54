// link_fixture.h: builds an Image from assembly text, so that the assembler and the linker can be
// tested without the stages before them. Objects are named before the routines that use them.
#pragma once
#include "compiler/base/source.h"
#include "compiler/link/link.h"
#include "compiler/m6502/assembler.h"
#include "compiler/m6502/summary.h"

#include <string.h>

typedef struct {
    Arena arena, scratch;
    CompileRequest request;
    CompileResult result;
    Console console;
    Build build;
    Program program;
    Image image;
    bool is_runtime; // for the routines that follow
} Fixture;

static inline void fixture_open(Fixture *f) {
    static const uint8_t header[16] = {'N', 'E', 'S', 0x1A, 2, 1}, graphics[0x2000];
    *f = (Fixture){
        .request = {.entry = "test.nsp"},
        .console.memory = {{0, 0x100}, {0x100, 0x100}, {0, 0x800}, {0x8000, 0x8000}},
        .program = {.header = {header, sizeof header}, .graphics = {graphics, sizeof graphics}}};
    f->build = (Build){.arena = &f->arena,
                       .scratch = &f->scratch,
                       .request = &f->request,
                       .console = &f->console,
                       .result = &f->result,
                       .dump = {.arena = &f->arena}};
    f->image.program = &f->program;
    VECTOR_PUSH(&f->arena, f->build.sources, (Source){0});
    VECTOR_PUSH(&f->arena, f->image.objects, (Object){0});
    VECTOR_PUSH(&f->arena, f->program.routines, (Routine){0});
}

static inline void fixture_close(Fixture *f) {
    arena_free(&f->arena);
    arena_free(&f->scratch);
}

static inline ObjectId fixture_add(Fixture *f, Object object) {
    VECTOR_PUSH(&f->arena, f->image.objects, object);
    return f->image.objects.count - 1;
}

// `Ten` is the constant 10. An object's position in a routine's table is its id.
static inline AsmName fixture_resolve(void *context, Span span) {
    Fixture *f = context;
    const char *name = arena_string(
        &f->arena, (const char *)f->build.sources.items[span.file].content.data + span.start,
        span.end - span.start);
    if (strcmp(name, "Ten") == 0)
        return (AsmName){.kind = ASM_NAME_CONSTANT, .value = 10};
    for (ObjectId id = f->image.objects.count; id-- > 1;)
        if (f->image.objects.items[id].name && strcmp(f->image.objects.items[id].name, name) == 0)
            return (AsmName){.kind = ASM_NAME_OBJECT, .object = id};
    diag_error(&f->build, E_SYNTAX, span, "unknown name");
    return (AsmName){.kind = ASM_NAME_ERROR};
}

// NULL if the text has errors.
static inline Code *fixture_assemble(Fixture *f, const char *name, Thread thread, Bytes text) {
    FileId file = source_add(&f->build, name, text, f->is_runtime);
    uint32_t size = (uint32_t)f->build.sources.items[file].content.size; // once decoded
    AsmBlock block = {{file, 0, size}, f, fixture_resolve};
    const Assembly *assembly = assembler_read(&f->build, &block);
    if (!assembly)
        return NULL;
    RoutineId routine = f->program.routines.count;
    VECTOR_PUSH(&f->arena, f->program.routines,
                (Routine){.name = name,
                          .span = {file, 0, 0},
                          .flags = f->is_runtime ? ROUTINE_RUNTIME : 0});
    Instruction *instructions = ARENA_ARRAY(&f->arena, Instruction, assembly->count);
    Origin *origins = ARENA_ARRAY(&f->arena, Origin, assembly->count + 1);
    origins[0].routine = routine;
    for (uint32_t i = 0; i < assembly->count; i++) {
        instructions[i] = assembly->instructions[i];
        origins[i + 1] = (Origin){routine, .at = instructions[i].origin};
        instructions[i].origin = i + 1;
    }
    ObjectId *objects = ARENA_ARRAY(&f->arena, ObjectId, f->image.objects.count);
    for (ObjectId id = 0; id < f->image.objects.count; id++)
        objects[id] = id;
    Code code = {routine, thread,  instructions,        assembly->count, assembly->label_count,
                 objects, origins, assembly->count + 1, .frequency = 1};
    code.summary =
        summary_make(&f->arena, instructions, code.count, code.label_count, f->image.objects.count);
    return arena_copy(&f->arena, &code, sizeof code);
}

// The last routine of each thread is its root.
static inline ObjectId fixture_routine(Fixture *f, const char *name, Thread thread,
                                       const char *text) {
    const Code *code =
        fixture_assemble(f, name, thread, (Bytes){(const uint8_t *)text, strlen(text)});
    ObjectId id =
        code ? fixture_add(f, (Object){.kind = OBJECT_CODE, .name = name, .code = code}) : 0;
    f->image.roots[thread] = id;
    return id;
}

static inline ObjectId fixture_variable(Fixture *f, const char *name, uint32_t size) {
    return fixture_add(
        f, (Object){.kind = OBJECT_VARIABLE, .name = name, .size = size, .is_kept = true});
}

static inline ObjectId fixture_table(Fixture *f, const char *name, uint32_t size) {
    return fixture_add(f, (Object){.kind = OBJECT_DATA,
                                   .name = name,
                                   .size = size,
                                   .data = arena_zeroed(&f->arena, size),
                                   .is_kept = true});
}

static inline bool fixture_link(Fixture *f) {
    bool done = !f->build.error_count && link_image(&f->build, &f->image, NULL) == LINK_DONE;
    diagnostics_finish(&f->build);
    return done;
}

static inline uint32_t fixture_address(const Fixture *f, const char *name) {
    for (uint32_t i = 0; i < f->result.symbols.count; i++)
        if (strcmp(f->result.symbols.items[i].name, name) == 0)
            return f->result.symbols.items[i].address;
    return UINT32_MAX;
}

static inline const uint8_t *fixture_bytes(const Fixture *f, const char *name) {
    return f->result.rom.data + 16 + (fixture_address(f, name) - 0x8000);
}

static inline const Usage *fixture_usage(const Fixture *f, const char *name) {
    const Usage *usage = f->result.usage.items;
    while (strcmp(usage->name, name) != 0)
        usage++;
    return usage;
}

// A seeded number below `limit`.
static inline uint32_t fixture_random(uint64_t *seed, uint32_t limit) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 33) % limit;
}
