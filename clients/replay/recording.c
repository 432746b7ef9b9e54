// recording.c: an animated PNG, which libpng cannot write.
//
//     file  = signature IHDR PLTE acTL frame... IEND
//     frame = fcTL (IDAT for the first, else fdAT)
//
// A frame holds only the rectangle that changed, and lasts until the next change.
#include "clients/replay/recording.h"

#include <assert.h>
#include <string.h>
#include <zlib.h>

enum { COLORS = 64, EMPHASES = 4, FRAMES_PER_SECOND = 60, COMPRESSION = 3 };

typedef uint8_t Indexes[SCREEN_HEIGHT][SCREEN_WIDTH];

typedef struct {
    unsigned left, top, width, height;
} Area;

struct Recording {
    Text frames, chunk;
    uint32_t frame_count, sequence;
    uint8_t emphases[EMPHASES]; // those met so far; each has 64 entries of the palette
    unsigned emphasis_count;
    Indexes shown, next;
    Area area; // of `shown`, which is not yet written
    uint16_t duration;
    uint8_t rows[SCREEN_HEIGHT * (SCREEN_WIDTH + 1)], packed[SCREEN_HEIGHT * (SCREEN_WIDTH + 16)];
};

static void put(Text *text, uint32_t number, unsigned size) {
    while (size--)
        text_append(text, &(uint8_t){(uint8_t)(number >> size * 8)}, 1);
}

static Text *start_chunk(Recording *recording, const char *tag) {
    recording->chunk.size = 0;
    text_add(&recording->chunk, tag);
    return &recording->chunk;
}

static void end_chunk(Text *file, const Text *chunk) {
    put(file, (uint32_t)chunk->size - 4, 4);
    text_append(file, chunk->data, chunk->size);
    put(file, (uint32_t)crc32(0, (const uint8_t *)chunk->data, (uInt)chunk->size), 4);
}

static void write_frame(Recording *recording) {
    Area area = recording->area;
    Text *chunk = start_chunk(recording, "fcTL");
    uint32_t fields[] = {recording->sequence++, area.width, area.height, area.left, area.top};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        put(chunk, fields[i], 4);
    put(chunk, recording->duration, 2);
    put(chunk, FRAMES_PER_SECOND, 2);
    put(chunk, 0, 2); // it replaces its rectangle, and stays
    end_chunk(&recording->frames, chunk);

    uint8_t *row = recording->rows;
    for (unsigned y = area.top; y < area.top + area.height; y++, row += area.width) {
        *row++ = 0; // no filter
        memcpy(row, &recording->shown[y][area.left], area.width);
    }
    uLongf size = sizeof recording->packed;
    int status =
        compress2(recording->packed, &size, recording->rows, row - recording->rows, COMPRESSION);
    assert(status == Z_OK);
    (void)status;
    chunk = start_chunk(recording, recording->frame_count ? "fdAT" : "IDAT");
    if (recording->frame_count++)
        put(chunk, recording->sequence++, 4);
    text_append(chunk, recording->packed, size);
    end_chunk(&recording->frames, chunk);
}

Recording *recording_start(Arena *arena) {
    Recording *recording = ARENA_NEW(arena, Recording);
    recording->frames.arena = recording->chunk.arena = arena;
    recording->emphasis_count = 1;
    return recording;
}

// The palette has room for three emphases beside none. Further ones are shown as none.
static unsigned palette_offset(Recording *recording, uint8_t emphasis) {
    for (unsigned i = 0; i < EMPHASES; i++) {
        if (i == recording->emphasis_count)
            recording->emphases[recording->emphasis_count++] = emphasis;
        if (recording->emphases[i] == emphasis)
            return i * COLORS;
    }
    return 0;
}

static Area changed_area(const Recording *recording) {
    unsigned left = SCREEN_WIDTH, right = 0, top = SCREEN_HEIGHT, bottom = 0;
    for (unsigned y = 0; y < SCREEN_HEIGHT; y++) {
        const uint8_t *before = recording->shown[y], *after = recording->next[y];
        if (memcmp(before, after, SCREEN_WIDTH) == 0)
            continue;
        top = y < top ? y : top;
        bottom = y + 1;
        for (unsigned x = 0; x < left; x++)
            if (before[x] != after[x])
                left = x;
        for (unsigned x = SCREEN_WIDTH; x > right; x--)
            if (before[x - 1] != after[x - 1])
                right = x;
    }
    return bottom ? (Area){left, top, right - left, bottom - top} : (Area){0};
}

void recording_add(Recording *recording, const Picture *picture) {
    for (unsigned y = 0; y < SCREEN_HEIGHT; y++) {
        uint8_t offset = palette_offset(recording, picture->emphasis[y]);
        memcpy(recording->next[y], picture->colors[y], SCREEN_WIDTH);
        for (unsigned x = 0; offset && x < SCREEN_WIDTH; x++)
            recording->next[y][x] += offset;
    }
    bool starts_afresh = recording->duration == 0 || recording->duration == UINT16_MAX;
    Area area = starts_afresh ? (Area){0, 0, SCREEN_WIDTH, SCREEN_HEIGHT} : changed_area(recording);
    if (area.width) {
        if (recording->duration)
            write_frame(recording);
        memcpy(recording->shown, recording->next, sizeof recording->shown);
        recording->area = area;
        recording->duration = 0;
    }
    recording->duration++;
}

Bytes recording_finish(Recording *recording) {
    write_frame(recording);
    Text file = {.arena = recording->frames.arena};
    text_add(&file, "\x89PNG\r\n\x1A\n");
    Text *chunk = start_chunk(recording, "IHDR");
    put(chunk, SCREEN_WIDTH, 4);
    put(chunk, SCREEN_HEIGHT, 4);
    text_append(chunk, "\x08\x03\0\0\0", 5); // indexes of 8 bits, not interlaced
    end_chunk(&file, chunk);

    chunk = start_chunk(recording, "PLTE");
    for (unsigned i = 0; i < recording->emphasis_count * COLORS; i++) {
        Rgb color = picture_color(i % COLORS, recording->emphases[i / COLORS]);
        text_append(chunk, &color, sizeof color);
    }
    end_chunk(&file, chunk);

    chunk = start_chunk(recording, "acTL");
    put(chunk, recording->frame_count, 4);
    put(chunk, 0, 4); // plays for ever
    end_chunk(&file, chunk);
    text_append(&file, recording->frames.data, recording->frames.size);
    end_chunk(&file, start_chunk(recording, "IEND"));
    return text_bytes(&file);
}
