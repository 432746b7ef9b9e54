// assembler_cache.c: the runtime's `asm` blocks, kept from one build to the next.
//
// A block's instructions follow from its text and from what its names mean. So an entry lists the
// names in the order in which the assembler asked for them, and serves if the checker gives the
// same answers again. The first answer that differs extends the key, and leads to another entry.
// Up to there the assembler would have asked the same questions, so asking has changed nothing.
#include "compiler/base/table.h"
#include "compiler/m6502/assembler.h"

typedef struct {
    uint32_t start, end;
    AsmName answer;
} Question;

// The questions and then the instructions follow it.
typedef struct {
    uint32_t question_count, instruction_count, label_count;
} Entry;

typedef struct {
    Build *build;
    const AsmBlock *block;
    VECTOR(Question) questions;
    Table asked; // a name means the same all through a block
} Recorder;

static AsmName record_answer(void *context, Span span) {
    Recorder *recorder = context;
    Arena *arena = recorder->build->arena;
    AsmName answer = recorder->block->resolve(recorder->block->context, span);
    const uint8_t *text = recorder->build->sources.items[span.file].content.data;
    Bytes name = {text + span.start, span.end - span.start};
    if (!table_get(&recorder->asked, 0, name)) {
        table_put(arena, &recorder->asked, 0, name, 1);
        VECTOR_PUSH(arena, recorder->questions, (Question){span.start, span.end, answer});
    }
    return answer;
}

static const Assembly *read_and_keep(Build *build, const AsmBlock *block, Bytes key) {
    Recorder recorder = {build, .block = block};
    const Assembly *made =
        assembler_read(build, &(AsmBlock){block->text, &recorder, record_answer});
    if (!made)
        return NULL;
    Entry entry = {recorder.questions.count, made->count, made->label_count};
    Text value = {.arena = build->scratch};
    text_append(&value, &entry, sizeof entry);
    text_append(&value, recorder.questions.items, entry.question_count * sizeof(Question));
    text_append(&value, made->instructions, made->count * sizeof(Instruction));
    const CompilerCache *cache = build->request->cache;
    cache->put(cache->context, CACHED_RUNTIME_BLOCK, build->sources.items[block->text.file].name,
               key, text_bytes(&value));
    return made;
}

// If an answer differs, it adds that to `key`.
static bool has_same_answers(const AsmBlock *block, const Entry *entry, Text *key) {
    const Question *questions = (const Question *)(entry + 1);
    for (uint32_t i = 0; i < entry->question_count; i++) {
        Question now = questions[i];
        now.answer = block->resolve(block->context, (Span){block->text.file, now.start, now.end});
        if (memcmp(&now, &questions[i], sizeof now) != 0) {
            text_append(key, &now, sizeof now);
            return false;
        }
    }
    return true;
}

static const Assembly *find_or_read(Build *build, const AsmBlock *block) {
    const CompilerCache *cache = build->request->cache;
    const char *file = build->sources.items[block->text.file].name;
    Text key = {.arena = build->scratch};
    text_append(&key, &block->text.start, sizeof block->text.start);
    text_add(&key, file);
    Bytes value;
    while (cache->get(cache->context, CACHED_RUNTIME_BLOCK, file, text_bytes(&key), &value)) {
        const Entry *entry = arena_copy(build->arena, value.data, value.size);
        if (!has_same_answers(block, entry, &key))
            continue;
        const void *instructions = (const Question *)(entry + 1) + entry->question_count;
        Assembly found = {instructions, entry->instruction_count, entry->label_count};
        return arena_copy(build->arena, &found, sizeof found);
    }
    return read_and_keep(build, block, text_bytes(&key));
}

const Assembly *assembler_recall(Build *build, const AsmBlock *block) {
    const CompileRequest *request = build->request;
    if (!request->cache || request->runtime_override_count ||
        !build->sources.items[block->text.file].is_runtime)
        return assembler_read(build, block);
    ArenaMark mark = arena_mark(build->scratch);
    const Assembly *assembly = find_or_read(build, block);
    arena_release(build->scratch, mark);
    return assembly;
}
