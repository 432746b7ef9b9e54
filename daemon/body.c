// body.c: packs and unpacks a result's ROM.
#include "daemon/body.h"
#include "daemon/result.h"

#include <string.h>

enum { PIECE = 768, LARGEST_ROM = 16 << 20 };

typedef struct {
    uint32_t rom_size, runs_size;
} Header;

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static void add_runs(Text *text, Bytes rom) {
    for (size_t done = 0; done < rom.size;) {
        const uint8_t *piece = rom.data + done;
        size_t size = least(PIECE, rom.size - done);
        uint8_t count = 1;
        for (done += size; count < UINT8_MAX && rom.size - done >= PIECE &&
                           memcmp(piece, rom.data + done, PIECE) == 0;
             done += PIECE)
            count++;
        text_append(text, &count, sizeof count);
        text_append(text, piece, size);
    }
}

Bytes body_make(Arena *arena, const BuildResult *result) {
    Bytes rom = result->compiled.rom;
    Text text = {.arena = arena};
    Header header = {.rom_size = (uint32_t)rom.size};
    text_reserve(&text, rom.size + result_usual_size(&result->compiled));
    text_append(&text, &header, sizeof header);
    add_runs(&text, rom);
    header.runs_size = (uint32_t)(text.size - sizeof header);
    memcpy(text.data, &header, sizeof header);
    result_write_fields(&text, result);
    return text_bytes(&text);
}

static Bytes take(Bytes *bytes, size_t size) {
    Bytes taken = {bytes->data, least(size, bytes->size)};
    *bytes = (Bytes){bytes->data + taken.size, bytes->size - taken.size};
    return taken;
}

Body body_open(const Blob *bytes) {
    Header header = {0};
    Body body = {.json = {bytes->data, bytes->size}};
    Bytes start = take(&body.json, sizeof header);
    memcpy(&header, start.data, start.size);
    body.runs = take(&body.json, header.runs_size);
    body.rom_size = least(header.rom_size, LARGEST_ROM);
    return body;
}

bool body_take_run(Body *body, Run *run) {
    Bytes count = take(&body->runs, 1);
    run->piece = take(&body->runs, least(PIECE, body->rom_size));
    if (!run->piece.size)
        return false;
    run->count = (unsigned)least(*count.data, body->rom_size / run->piece.size);
    body->rom_size -= run->count * run->piece.size;
    return true;
}

Bytes body_rom(Arena *arena, Body body) {
    uint8_t *rom = arena_take(arena, body.rom_size), *end = rom;
    for (Run run; body_take_run(&body, &run);)
        for (unsigned i = 0; i < run.count; i++)
            end = mempcpy(end, run.piece.data, run.piece.size);
    return (Bytes){rom, (size_t)(end - rom)};
}

size_t body_reply_size(Body body) {
    return body.json.size + body.rom_size / 3 * 4;
}
