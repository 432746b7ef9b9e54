// channel.c: frames, and what they carry as rows of fields.
//
//     job = count id entry options { name content }      field = size:4 bytes 0
//     values = { value }, which is empty if there is none
#include "daemon/server/channel.h"
#include "cache/support.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { USUAL_CAPACITY = 128 << 10, FIELD_OVERHEAD = sizeof(uint32_t) + 1 };
// For one frame. Another trip costs less than the fresh pages of a larger one.
enum { ENOUGH_VALUES = USUAL_CAPACITY / 2 };

static bool peek(const Inbox *inbox, Frame *frame) {
    if (inbox->end - inbox->start < sizeof *frame)
        return false;
    memcpy(frame, inbox->data + inbox->start, sizeof *frame);
    return true;
}

bool inbox_fill(Inbox *inbox, int socket) {
    Frame frame = {0};
    if (peek(inbox, &frame) && frame.size > MAX_FRAME)
        return false;
    if (inbox->start) {
        memmove(inbox->data, inbox->data + inbox->start, inbox->end - inbox->start);
        inbox->end -= inbox->start;
        inbox->start = 0;
    }
    if (inbox->capacity < sizeof frame + frame.size) {
        inbox->capacity = USUAL_CAPACITY + frame.size;
        inbox->data = allocated(realloc(inbox->data, inbox->capacity));
    }
    ssize_t size = read(socket, inbox->data + inbox->end, inbox->capacity - inbox->end);
    inbox->end += size > 0 ? (size_t)size : 0;
    return size > 0 || (size < 0 && (errno == EAGAIN || errno == EINTR));
}

bool inbox_take(Inbox *inbox, Frame *frame, Bytes *payload) {
    if (!peek(inbox, frame) || inbox->end - inbox->start - sizeof *frame < frame->size)
        return false;
    *payload = (Bytes){inbox->data + inbox->start + sizeof *frame, frame->size};
    inbox->start += sizeof *frame + frame->size;
    return true;
}

void inbox_shrink(Inbox *inbox) {
    if (inbox->start == inbox->end && inbox->capacity > 4 * (size_t)USUAL_CAPACITY)
        inbox_free(inbox);
}

void inbox_free(Inbox *inbox) {
    free(inbox->data);
    *inbox = (Inbox){0};
}

static Blob *join_fields(const Bytes *fields, const Bytes *end) {
    size_t total = 0;
    for (const Bytes *field = fields; field < end; field++)
        total += FIELD_OVERHEAD + field->size;
    Blob *row = blob_new(NULL, total);
    uint8_t *at = row->data;
    for (const Bytes *field = fields; field < end; field++) {
        uint32_t size = (uint32_t)field->size;
        at = mempcpy(mempcpy(at, &size, sizeof size), field->data, size);
        *at++ = 0;
    }
    return row;
}

Blob *job_encode(Arena *arena, const BuildRequest *request) {
    const CompileRequest *compile = &request->compile;
    size_t file_count = compile->file_count;
    Bytes *fields = ARENA_ARRAY(arena, Bytes, 4 + 2 * file_count), *end = fields;
    *end++ = (Bytes){(const uint8_t *)&file_count, sizeof file_count};
    *end++ = string_bytes(request->id.text);
    *end++ = string_bytes(compile->entry);
    *end++ = string_bytes(options_to_json(arena, &compile->options));
    for (size_t i = 0; i < file_count; i++) {
        *end++ = string_bytes(compile->files[i].name);
        *end++ = compile->files[i].content;
    }
    return join_fields(fields, end);
}

Blob *values_encode(Cache *cache, uint64_t tenant, Bytes keys) {
    size_t asked = keys.size / DIGEST_SIZE, count = 0;
    Arena arena = {0};
    Bytes *fields = ARENA_ARRAY(&arena, Bytes, asked);
    Blob **held = arena_zeroed(&arena, asked * sizeof(Blob *));
    for (size_t size = 0; count < asked && size < ENOUGH_VALUES; count++) {
        Blob *value = held[count] =
            cache_get(cache, &(CacheKey){tenant, ((const Digest *)keys.data)[count]});
        bool fits = value && value->size <= MAX_FRAME - ENOUGH_VALUES - FIELD_OVERHEAD;
        fields[count] = fits ? (Bytes){value->data, value->size} : string_bytes("");
        size += FIELD_OVERHEAD + fields[count].size;
    }
    Blob *values = join_fields(fields, fields + count);
    for (size_t i = 0; i < count; i++)
        blob_release(held[i]);
    arena_free(&arena);
    return values;
}

static Bytes next_field(const uint8_t **at) {
    uint32_t size;
    memcpy(&size, *at, sizeof size);
    Bytes field = {*at + sizeof size, size};
    *at += FIELD_OVERHEAD + size;
    return field;
}

size_t values_decode(Bytes payload, Blob **values) {
    size_t count = 0;
    for (const uint8_t *at = payload.data; at < payload.data + payload.size; count++) {
        Bytes value = next_field(&at);
        values[count] = value.size ? blob_new(value.data, value.size) : NULL;
    }
    return count;
}

BuildRequest job_decode(Arena *arena, Bytes payload) {
    const uint8_t *at = payload.data;
    size_t file_count;
    memcpy(&file_count, next_field(&at).data, sizeof file_count);
    InputFile *files = ARENA_ARRAY(arena, InputFile, file_count);
    BuildRequest request = {.compile = {.files = files, .file_count = file_count}};
    memcpy(request.id.text, next_field(&at).data, sizeof request.id.text);
    request.compile.entry = (const char *)next_field(&at).data;
    json_t *options = json_loads((const char *)next_field(&at).data, 0, NULL);
    options_from_json(arena, options, &request.compile.options, &(ServiceError){0});
    json_decref(options);
    for (size_t i = 0; i < file_count; i++) {
        files[i].name = (const char *)next_field(&at).data;
        files[i].content = next_field(&at);
    }
    return request;
}
