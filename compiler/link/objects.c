// objects.c: the names, places and order of objects, for all the linker's steps.
#include "compiler/link/linker.h"

const char *object_name(const Linker *l, ObjectId id) {
    const Object *object = &l->objects[id];
    if (object->name)
        return object->name;
    if (object->kind == OBJECT_FRAME)
        return object_name(l, object->owner);
    return object->kind == OBJECT_DATA ? "(constant)" : "(unnamed)";
}

static bool is_users(const Linker *l, Span span) {
    return span.file && !l->build->sources.items[span.file].is_runtime;
}

Span object_span(const Linker *l, ObjectId id) {
    const Object *object = &l->objects[id];
    Span span = {0};
    if (object->symbol)
        span = l->program->symbols.items[object->symbol].span;
    else if (object->kind == OBJECT_CODE)
        span = l->program->routines.items[object->code->routine].span;
    else if (object->kind == OBJECT_FRAME)
        return object_span(l, object->owner);
    return is_users(l, span) ? span : object->needed_at;
}

const char *object_symbol_kind(const Linker *l, ObjectId id) {
    static const char *const kinds[] = {[OBJECT_CODE] = "routine",
                                        [OBJECT_DATA] = "constant",
                                        [OBJECT_VARIABLE] = "variable",
                                        [OBJECT_FRAME] = NULL,
                                        [OBJECT_FIXED] = "variable"};
    return l->objects[id].name ? kinds[l->objects[id].kind] : NULL;
}

Span origin_span(const Linker *l, const Code *code, uint32_t origin) {
    const Origin *at = &code->origins[origin];
    return (Span){l->program->routines.items[at->routine].span.file, at->at, at->at};
}

Span origin_user_span(const Linker *l, const Code *code, uint32_t origin) {
    while (!is_users(l, origin_span(l, code, origin))) {
        origin = code->origins[origin].caller;
        if (!origin)
            return (Span){0};
    }
    return origin_span(l, code, origin);
}

// A number that rises as `key` falls, above the id.
static uint64_t rank_of(float key, ObjectId id) {
    uint32_t bits;
    key += 0.0F; // -0 becomes 0
    memcpy(&bits, &key, sizeof bits);
    return (uint64_t)(bits >> 31 ? bits : bits ^ INT32_MAX) << 32 | id;
}

// It has no branch that depends on the data, which makes it several times as quick as qsort.
static void merge(const uint64_t *from, size_t middle, size_t count, uint64_t *to) {
    size_t left = 0, right = middle;
    while (left < middle && right < count) {
        bool takes_right = from[right] < from[left];
        *to++ = takes_right ? from[right] : from[left];
        right += takes_right;
        left += !takes_right;
    }
    for (size_t at = left < middle ? left : right; at < (left < middle ? middle : count); at++)
        *to++ = from[at];
}

void objects_sort(const Linker *l, ObjectList *list, const float *key) {
    ArenaMark mark = arena_mark(l->scratch);
    size_t count = list->count;
    uint64_t *from = arena_take(l->scratch, 2 * count * sizeof *from), *to = from + count;
    for (size_t i = 0; i < count; i++)
        from[i] = rank_of(key[list->items[i]], list->items[i]);
    for (size_t run = 1; run < count; run *= 2) {
        for (size_t start = 0; start < count; start += 2 * run) {
            size_t rest = count - start;
            merge(from + start, run < rest ? run : rest, 2 * run < rest ? 2 * run : rest,
                  to + start);
        }
        uint64_t *merged = to;
        to = from;
        from = merged;
    }
    for (size_t i = 0; i < count; i++)
        list->items[i] = (ObjectId)from[i];
    arena_release(l->scratch, mark);
}

uint32_t object_column_length(const Linker *l, const Object *object) {
    if (!object->in_columns || !object->symbol)
        return object->size;
    const Type *types = l->program->types.items;
    const Type *element = &types[l->program->symbols.items[object->symbol].type];
    if (element->kind != KIND_ARRAY)
        return object->size;
    while (element->kind == KIND_ARRAY)
        element = &types[element->element];
    return object->size / element->size;
}

void wish_whole_columns(const Linker *l, ObjectId id, Wish *wish) {
    const Object *object = &l->objects[id];
    float weight = l->placed[id].crossing_cost;
    if (weight <= 0 || object->size < 2)
        return;
    uint32_t length = object->size <= PAGE_SIZE ? object->size : object_column_length(l, object);
    if (length >= PAGE_SIZE) {
        wish_add_span(wish, (HotSpan){0, PAGE_SIZE - 1, weight});
        return;
    }
    // Each span is as many whole columns as a page can hold.
    uint32_t step = PAGE_SIZE / length * length;
    for (uint32_t first = 0; first < object->size; first += step) {
        uint32_t end = first + step < object->size ? first + step : object->size;
        wish_add_span(wish, (HotSpan){first, end - 1, weight});
    }
}

static int32_t clamped_byte(int64_t value) {
    return value < 0 ? 0 : value > UINT8_MAX ? UINT8_MAX : (int32_t)value;
}

int32_t operand_value(const Linker *l, ObjectId id, const Instruction *instruction) {
    const Placed *placed = &l->placed[id];
    int64_t value = instruction->offset;
    switch ((Base)instruction->base) {
    case BASE_NONE: break;
    case BASE_OBJECT:
        value += l->placed[l->objects[id].code->objects[instruction->target]].address;
        break;
    case BASE_LABEL:
        value += placed->address + placed->offsets[placed->labels[instruction->target]];
        break;
    case BASE_SHARE: return clamped_byte((value + l->budget.share) / instruction->target);
    case BASE_LARGEST: return clamped_byte(value + l->budget.largest);
    }
    return (int32_t)(value & (ADDRESS_END - 1));
}
