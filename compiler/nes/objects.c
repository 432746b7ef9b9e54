// objects.c: a level's objects as a table of the user's records, filled by name.
#include "compiler/nes/rules.h"

#include <stdlib.h>
#include <strings.h>

enum { LARGEST_LIST = 0xFFFF };

typedef struct {
    Build *build;
    const Type *types, *record;
    const AssetName *name;
} Filler;

typedef struct {
    const LevelObject *object;
    uint32_t position; // in the file
} Entry;

static int compare_entries(const void *a, const void *b) {
    const Entry *left = a, *right = b;
    if (left->object->x != right->object->x)
        return left->object->x < right->object->x ? -1 : 1;
    return left->position < right->position ? -1 : 1;
}

static Diag *refuse(const Filler *f, const LevelObject *object, const char *fault) {
    return diag_error(f->build, E_ASSET_OBJECT, f->name->span, "%s: the `%.60s` at pixel %d, %d %s",
                      f->name->file->name, object->class_name, object->x, object->y, fault);
}

// `what` is "class", or the name of the property that holds `name`.
static bool find_member(const Filler *f, const LevelObject *object, const Type *kinds,
                        const char *what, const char *name, int32_t *value) {
    Suggestion close = {.wanted = name};
    for (*value = 0; *value < (int32_t)kinds->members.count; ++*value)
        if (strcasecmp(kinds->members.items[*value], name) == 0)
            return true;
    for (uint32_t i = 0; i < kinds->members.count; i++)
        suggestion_offer(&close, kinds->members.items[i]);
    Arena *arena = f->build->arena;
    Diag *d = refuse(f, object,
                     text_format(arena, "has a %s that is no member of `%s`", what, kinds->name));
    diag_hint(f->build, d, "add the member `%.60s`, or rename the %s in the editor%s", name, what,
              close.best ? text_format(arena, ", perhaps to `%s`", close.best) : "");
    return false;
}

static bool holds(const Filler *f, TypeId id, int32_t value) {
    const Type *type = &f->types[id];
    if (!type_is_scalar(type) || (type->kind == KIND_HANDLE && id != TYPE_COLOR))
        return value == 0;
    return id == TYPE_ERROR || (value >= type->low && value <= type->high);
}

static bool find_value(const Filler *f, const LevelObject *object, const Field *field,
                       int32_t *value) {
    const Type *type = &f->types[field->type];
    const ObjectField *own = art_object_field(object, field->name);
    bool is_kind = strcasecmp(field->name, "Kind") == 0 && field->type != TYPE_ERROR;
    if (is_kind && type->kind == KIND_ENUMERATION)
        return find_member(f, object, type, "class", object->class_name, value);
    if (own && own->text && type->kind == KIND_ENUMERATION)
        return find_member(f, object, type, text_format(f->build->arena, "`%s`", own->name),
                           own->text, value);
    if (is_kind && (!own || own->text)) {
        Diag *d = refuse(f, object, "has a class, which only an enumeration can hold");
        diag_hint(f->build, d, "make the type of `%s` one, with a member for each class",
                  field->name);
        return false;
    }
    if (own && own->text) {
        Diag *d =
            refuse(f, object,
                   text_format(f->build->arena, "has `%.60s` for `%s`, which is no whole number",
                               own->text, field->name));
        diag_hint(f->build, d, "write one in the editor, or make the field an enumeration");
        return false;
    }
    *value = strcasecmp(field->name, "X") == 0   ? object->x
             : strcasecmp(field->name, "Y") == 0 ? object->y
             : own                               ? own->value
                                                 : 0;
    if (holds(f, field->type, *value))
        return true;
    Diag *d = refuse(f, object,
                     text_format(f->build->arena, "has %d for `%s`, which does not fit in `%s`",
                                 *value, field->name, type->name));
    diag_hint(f->build, d,
              "give the field a type that holds it, such as `integer`, or change the object");
    return false;
}

static bool fill_record(const Filler *f, const LevelObject *object, uint8_t *record) {
    for (uint32_t i = 0; i < f->record->fields.count; i++) {
        const Field *field = &f->record->fields.items[i];
        int32_t value;
        if (!find_value(f, object, field, &value))
            return false;
        for (uint32_t at = 0; value && at < f->types[field->type].size; at++)
            record[field->offset + at] = (uint8_t)((uint32_t)value >> 8 * at);
    }
    return true;
}

// A record of zeros follows the last, so that an empty list has an element too.
static Bytes fill_table(void *context, const LevelObjects *objects) {
    const Filler *f = context;
    Build *build = f->build;
    Entry *entries = ARENA_ARRAY(build->scratch, Entry, objects->count);
    size_t count = 0, size = f->record->size;
    for (uint32_t i = 0; i < objects->count; i++)
        if (*objects->items[i].class_name)
            entries[count++] = (Entry){&objects->items[i], i};
    if (count * size > LARGEST_LIST) {
        Diag *d = diag_error(build, E_ROM_FULL, f->name->span, "%s: its %zu objects take %zu bytes",
                             f->name->file->name, count, count * size);
        diag_hint(build, d, "remove objects, or fields of `%s`", f->record->name);
        return (Bytes){0};
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    uint8_t *data = arena_zeroed(build->scratch, (count + 1) * size);
    for (size_t i = 0; i < count; i++)
        if (!fill_record(f, entries[i].object, data + i * size))
            return (Bytes){0};
    return (Bytes){data, (count + 1) * size};
}

// All that the functions above ask of the record.
static Bytes describe_record(const Filler *f) {
    Text shape = {.arena = f->build->arena};
    for (uint32_t i = 0; i < f->record->fields.count; i++) {
        const Field *field = &f->record->fields.items[i];
        const Type *type = &f->types[field->type];
        const uint32_t facts[] = {type->kind, type->size,          type->low,
                                  type->high, type->members.count, field->type == TYPE_COLOR};
        text_append(&shape, facts, sizeof facts);
        text_append(&shape, field->name, strlen(field->name) + 1);
        for (uint32_t m = 0; m < type->members.count; m++)
            text_append(&shape, type->members.items[m], strlen(type->members.items[m]) + 1);
    }
    return text_bytes(&shape);
}

bool objects_read(Checker *checker, TypeId record, const AssetName *name, Bytes *elements) {
    const Type *types = checker->program->types.items;
    Filler filler = {checker->build, types, &types[record], name};
    *elements = art_objects(&nes_of(checker)->art.converter, name,
                            &(ObjectFiller){describe_record(&filler), &filler, fill_table});
    elements->size -= elements->data ? types[record].size : 0;
    return elements->data;
}
