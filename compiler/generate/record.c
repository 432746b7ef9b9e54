// record.c: a record names things only by their numbers in the fingerprint.
//
//     record = size:4 Finished Summary { request } END objects parameters origins
//
// An object is written as its symbol if it is a global. Any other is among the *known* objects:
// those of the instance's bindings, and then those that its requests gave it.
#include "compiler/generate/record.h"

#include "compiler/base/numbers.h"
#include "compiler/m6502/summary.h"

#include <assert.h>

enum { END = ASKED_HELPER + 1 };

typedef struct {
    Unit *unit;
    const Fingerprint *print;
    Arena *arena;
    VECTOR(ObjectId) known;
    bool is_playing;
    const uint8_t *at; // while playing
    Text text;         // while making
} Record;

static void put(Record *r, uint32_t number) {
    put_number(&r->text, number);
}

static uint32_t take(Record *r) {
    return take_number(&r->at);
}

static void put_id(Record *r, MetKind kind, uint32_t id) {
    put(r, fingerprint_number(r->print, kind, id));
}

static uint32_t take_id(Record *r, MetKind kind) {
    return fingerprint_id(r->print, kind, take(r));
}

// A helper is called from no node, so no fingerprint has met it.
static void put_routine(Record *r, RoutineId routine) {
    Helper helper = 0;
    while (helper < HELPER_COUNT && r->unit->plan->program->helpers[helper] != routine)
        helper++;
    put(r, helper < HELPER_COUNT
               ? helper
               : HELPER_COUNT + fingerprint_number(r->print, MET_ROUTINE, routine));
}

static RoutineId take_routine(Record *r) {
    uint32_t number = take(r);
    return number < HELPER_COUNT ? r->unit->plan->program->helpers[number]
                                 : fingerprint_id(r->print, MET_ROUTINE, number - HELPER_COUNT);
}

static void add_known(Record *r, ObjectId object) {
    if (!r->is_playing && object && !r->unit->numbers.items[object])
        r->unit->numbers.items[object] = r->known.count;
    VECTOR_PUSH(r->arena, r->known, object);
}

static void add_callee(Record *r, const Instance *callee) {
    add_known(r, callee->object);
    for (uint32_t i = 0; i < callee->argument_count; i++)
        add_known(r, callee->arguments[i].object);
}

static void start(Record *r) {
    const Instance *instance = r->unit->transcript->instance;
    add_known(r, 0);
    for (uint32_t i = 0; i < plan_routine(r->unit->plan, instance->routine)->parameter_count; i++)
        add_known(r, instance->bindings[i].region.object);
}

static uint32_t object_number(const Record *r, ObjectId id) {
    const Object *object = unit_object(r->unit, id);
    if (object->symbol && object->kind != OBJECT_FRAME)
        return 2 * fingerprint_number(r->print, MET_SYMBOL, object->symbol) + 1;
    assert(r->unit->numbers.items[id] || !id);
    return 2 * r->unit->numbers.items[id];
}

static ObjectId numbered_object(const Record *r, uint32_t number) {
    return number % 2 ? r->unit->object_of[fingerprint_id(r->print, MET_SYMBOL, number / 2)]
                      : r->known.items[number / 2];
}

// All that a caller reads of its callee.
static void write_convention(Text *text, const Instance *callee) {
    put_number(text, callee->changes);
    put_number(text, callee->argument_count);
    for (uint32_t i = 0; i < callee->argument_count; i++) {
        const ArgumentByte *argument = &callee->arguments[i];
        uint32_t first = 0;
        while (callee->arguments[first].object != argument->object)
            first++;
        put_number(text, argument->place);
        put_number(text, argument->object ? first + 1 : 0);
        put_number(text, argument->offset);
    }
}

static void put_call(Record *r, const Instance *callee) {
    put_routine(r, callee->routine);
    for (uint32_t i = 0; i < plan_routine(r->unit->plan, callee->routine)->parameter_count; i++) {
        Binding binding = callee->bindings[i];
        binding.region.object = object_number(r, binding.region.object);
        binding.region.array = fingerprint_number(r->print, MET_TYPE, binding.region.array);
        text_append(&r->text, &binding, sizeof binding);
    }
    write_convention(&r->text, callee);
    add_callee(r, callee);
}

static bool play_call(Record *r, const uint8_t *end) {
    RoutineId routine = take_routine(r);
    uint32_t count = plan_routine(r->unit->plan, routine)->parameter_count;
    Binding *bindings = arena_take(r->arena, count * sizeof *bindings);
    take_bytes(&r->at, bindings, count * sizeof *bindings);
    for (Binding *binding = bindings; binding < bindings + count; binding++) {
        binding->region.object = numbered_object(r, binding->region.object);
        binding->region.array = fingerprint_id(r->print, MET_TYPE, binding->region.array);
    }
    const Instance *callee =
        unit_instance(r->unit, routine, r->unit->transcript->instance->thread, bindings);
    add_callee(r, callee);
    r->text.size = 0;
    write_convention(&r->text, callee);
    if ((size_t)(end - r->at) < r->text.size || memcmp(r->at, r->text.data, r->text.size) != 0)
        return false;
    r->at += r->text.size;
    return true;
}

static void put_request(Record *r, const Request *request) {
    const Object *object = unit_object(r->unit, request->object);
    put(r, request->kind);
    switch (request->kind) {
    case ASKED_GLOBAL: put_id(r, MET_SYMBOL, request->symbol); break;
    case ASKED_FRAME:
        put_id(r, MET_SYMBOL, request->symbol);
        put_id(r, MET_SYMBOL, request->namesake);
        put(r, object->size);
        add_known(r, request->object);
        break;
    case ASKED_TABLE:
        put(r, object->size);
        text_append(&r->text, object->data, object->size);
        add_known(r, request->object);
        break;
    case ASKED_ROWS:
        put_id(r, MET_SYMBOL, request->rows.symbol);
        put(r, request->rows.first);
        put(r, request->rows.step);
        put(r, request->rows.count * 2U + request->rows.is_high);
        add_known(r, request->object);
        break;
    case ASKED_INSTANCE: put_call(r, request->callee); break;
    case ASKED_PRICE:
    case ASKED_SHARE:
        text_append(&r->text, (float[]){request->amount, request->bytes}, 2 * sizeof(float));
        put(r, request->answer);
        break;
    case ASKED_HELPER:
        put_routine(r, request->helper);
        put_routine(r, request->caller);
        break;
    }
}

static Rows take_rows(Record *r) {
    Rows rows = {.symbol = take_id(r, MET_SYMBOL)};
    rows.first = (uint16_t)take(r);
    rows.step = (uint16_t)take(r);
    uint32_t both = take(r);
    rows.count = (uint16_t)(both / 2);
    rows.is_high = both % 2;
    return rows;
}

// Returns whether the answer is the same.
static bool play_request(Record *r, Asked kind, const uint8_t *end) {
    switch (kind) {
    case ASKED_GLOBAL: unit_global(r->unit, take_id(r, MET_SYMBOL)); return true;
    case ASKED_FRAME: {
        SymbolId symbol = take_id(r, MET_SYMBOL), namesake = take_id(r, MET_SYMBOL);
        add_known(r, unit_frame(r->unit, symbol, namesake, take(r)));
        return true;
    }
    case ASKED_TABLE: {
        uint32_t size = take(r);
        add_known(r, unit_table(r->unit, r->at, size));
        r->at += size;
        return true;
    }
    case ASKED_ROWS: add_known(r, unit_rows(r->unit, take_rows(r))); return true;
    case ASKED_INSTANCE: return play_call(r, end);
    case ASKED_PRICE:
    case ASKED_SHARE: {
        float figures[2];
        take_bytes(&r->at, figures, sizeof figures);
        return take(r) == (kind == ASKED_PRICE ? unit_pays(r->unit, figures[0], figures[1])
                                               : unit_matters(r->unit, figures[0]));
    }
    case ASKED_HELPER: {
        RoutineId helper = take_routine(r);
        unit_call_helper(r->unit, helper, take_routine(r));
        return true;
    }
    }
    return false;
}

static void put_requests(Record *r) {
    const Transcript *transcript = r->unit->transcript;
    bool *is_asked = ARENA_ARRAY(r->arena, bool, r->print->met[MET_SYMBOL].count);
    for (uint32_t i = 0; i < transcript->requests.count; i++) {
        const Request *request = &transcript->requests.items[i];
        if (request->kind == ASKED_GLOBAL) {
            bool *was_asked = &is_asked[fingerprint_number(r->print, MET_SYMBOL, request->symbol)];
            if (*was_asked)
                continue;
            *was_asked = true;
        }
        put_request(r, request);
    }
    put(r, END);
}

// The offset that an origin's own counts from.
static uint32_t origin_base(const Plan *plan, const Origin *origin) {
    return origin->node ? plan_node(plan, origin->node)->at
                        : plan_routine(plan, origin->routine)->span.start;
}

static void put_tables(Record *r, const Generated *made) {
    put(r, made->object_count);
    for (uint32_t i = 0; i < made->object_count; i++)
        put(r, object_number(r, made->objects[i]));
    put(r, made->parameter_count);
    for (const ArgumentByte *at = made->parameters; at < made->parameters + made->parameter_count;
         at++) {
        put_id(r, MET_SYMBOL, at->parameter);
        put(r, at->byte);
        put(r, at->place);
    }
    put(r, made->origin_count);
    for (const Origin *at = made->origins; at < made->origins + made->origin_count; at++) {
        put_id(r, MET_ROUTINE, at->routine);
        put(r, outline_place(r->print->outliner, at->routine, at->node));
        put(r, at->caller);
        put(r, at->at - origin_base(r->unit->plan, at));
    }
}

static void take_tables(Record *r, Generated *made) {
    made->object_count = take(r);
    made->objects = arena_take(r->arena, made->object_count * sizeof(ObjectId));
    for (uint32_t i = 0; i < made->object_count; i++)
        made->objects[i] = numbered_object(r, take(r));
    made->parameter_count = take(r);
    made->parameters = ARENA_ARRAY(r->arena, ArgumentByte, made->parameter_count);
    for (ArgumentByte *at = made->parameters; at < made->parameters + made->parameter_count; at++) {
        at->parameter = take_id(r, MET_SYMBOL);
        at->byte = (uint8_t)take(r);
        at->place = (uint8_t)take(r);
    }
    made->origin_count = take(r);
    made->origins = arena_take(r->arena, made->origin_count * sizeof(Origin));
    for (Origin *at = made->origins; at < made->origins + made->origin_count; at++) {
        at->routine = take_id(r, MET_ROUTINE);
        at->node = outline_node(r->print->outliner, at->routine, take(r));
        at->caller = take(r);
        at->at = origin_base(r->unit->plan, at) + take(r);
    }
}

Bytes record_make(Unit *unit, const Fingerprint *print, const Generated *made) {
    Arena *arena = unit->plan->build->scratch;
    Record r = {unit, print, arena, .text.arena = arena};
    uint32_t size = (uint32_t)made->finished.size;
    text_reserve(&r.text, (size_t)2 * size);
    text_append(&r.text, &size, sizeof size);
    text_append(&r.text, made->finished.data, size);
    text_append(&r.text, made->summary, summary_size(made->summary));
    fingerprint_open(print);
    start(&r);
    put_requests(&r);
    put_tables(&r, made);
    fingerprint_close(print);
    for (uint32_t i = 0; i < r.known.count; i++)
        unit->numbers.items[r.known.items[i]] = 0;
    return text_bytes(&r.text);
}

// Making the instance will ask for the same frames first, since all answers so far were the same.
static void take_back_requests(Record *r) {
    Transcript *transcript = r->unit->transcript;
    for (uint32_t i = 0; i < transcript->requests.count; i++)
        if (transcript->requests.items[i].kind == ASKED_FRAME)
            VECTOR_PUSH(r->arena, transcript->spare_frames, transcript->requests.items[i].object);
    transcript->requests.count = 0;
}

bool record_play(Unit *unit, const Fingerprint *print, Bytes record, Generated *made) {
    Arena *arena = unit->plan->build->scratch;
    Record r = {unit, print, arena, .is_playing = true, .at = record.data, .text.arena = arena};
    uint32_t size;
    take_bytes(&r.at, &size, sizeof size);
    made->finished = (Bytes){r.at, size};
    made->summary = (const Summary *)(r.at + size);
    r.at += size + summary_size(made->summary);
    start(&r);
    for (uint32_t kind; (kind = take(&r)) != END;) {
        if (!play_request(&r, kind, record.data + record.size)) {
            take_back_requests(&r);
            return false;
        }
    }
    take_tables(&r, made);
    return true;
}
