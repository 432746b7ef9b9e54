// Reads any bytes as a tracker's text, and walks each stream as the driver would.
#include "compiler/assets/music/song.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_stream(const Song *song, uint32_t start) {
    const uint8_t *bytes = song_streams(song);
    for (uint32_t at = start;;) {
        assert(at < song->stream_size);
        uint8_t code = bytes[at];
        if (code == CODE_JUMP || code == CODE_REPEAT) {
            uint16_t target = (uint16_t)(at + bytes[at + 1] + (bytes[at + 2] << 8));
            assert(target >= start && target < at);
        }
        if (code == CODE_JUMP || code == CODE_END)
            return;
        assert(code != CODE_INSTRUMENT || bytes[at + 1] < song->instrument_count);
        at += code == CODE_REPEAT || code == CODE_CLOCK         ? 4
              : code >= CODE_INSTRUMENT && code < CODE_DURATION ? 2
                                                                : 1;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0}, scratch = {0};
    InputFile file = {"song.txt", .content = {data, size}};
    CompileRequest request = {.entry = "main.nsp", .files = &file, .file_count = 1};
    CompileResult result = {0};
    Build build = {.arena = &arena, .scratch = &scratch, .request = &request, .result = &result};
    Converter converter = {.build = &build};

    AssetName name = {&file, .selector = size % 8 ? NULL : "2"};
    const Song *song = song_convert(&converter, &name, size % 3 == 0);
    assert(!song == (build.error_count == 1));
    for (uint32_t channel = 0; song && channel < SONG_CHANNELS; channel++)
        if (song->starts[channel] != NO_OFFSET)
            check_stream(song, song->starts[channel]);

    arena_free(&arena);
    arena_free(&scratch);
    return 0;
}
