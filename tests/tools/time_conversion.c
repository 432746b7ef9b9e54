// time-conversion FILE.png: prints the microseconds of CPU time that libpng takes to decode it in
// its own format, and that its conversion to a background takes, decoding included. Each is the
// least of many runs.
#include "compiler/assets/art.h"
#include "tests/harness/builds.h"

#include <png.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { RUNS = 200 };

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void read_next(png_structp png, uint8_t *to, size_t size) {
    const uint8_t **next = png_get_io_ptr(png);
    memcpy(to, *next, size);
    *next += size;
}

static void decode(const InputFile *file) {
    const uint8_t *next = file->content.data;
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, (void *)&next, read_next);
    png_read_png(png, info, PNG_TRANSFORM_IDENTITY, NULL);
    png_destroy_read_struct(&png, &info, NULL);
}

static bool convert(const InputFile *file) {
    Arena arena = {0}, scratch = {0};
    CompileRequest request = {.files = file, .file_count = 1};
    CompileResult result = {0};
    Build build = {&arena, &scratch, &request, .result = &result};
    bool is_made = art_background(&(Converter){.build = &build}, &(AssetName){.file = file});
    arena_free(&arena);
    arena_free(&scratch);
    return is_made;
}

int main(int argc, char **argv) {
    Arena arena = {0};
    InputFile file = {"picture.png",
                      .content = argc == 2 ? harness_read_file(&arena, argv[1]) : (Bytes){0}};
    bool is_sound = file.content.data && convert(&file);
    double decoding = 1e9, converting = 1e9;
    for (int run = 0; is_sound && run < RUNS; run++) {
        double start = microseconds();
        decode(&file);
        double middle = microseconds();
        convert(&file);
        double end = microseconds();
        decoding = middle - start < decoding ? middle - start : decoding;
        converting = end - middle < converting ? end - middle : converting;
    }
    if (is_sound)
        printf("%.0f %.0f\n", decoding, converting);
    else
        fputs("usage: time-conversion FILE.png, which must be a valid background\n", stderr);
    arena_free(&arena);
    return is_sound ? 0 : 2;
}
