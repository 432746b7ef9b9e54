// movie.h: pad input from an FCEUX movie (.fm2), in its text or binary form.
#pragma once
#include "compiler/base/text.h"

#include <stdbool.h>

enum { MOVIE_RESET = 1, MOVIE_POWER = 2 };

typedef struct {
    uint8_t commands; // done at the start of the frame
    uint8_t pads[2];
} MovieFrame;

typedef struct {
    VECTOR(MovieFrame) frames;
    bool has_checksum;
    uint8_t checksum[16];
} Movie;

// Returns what is wrong with the file, or NULL.
const char *movie_read(Arena *arena, Bytes file, Movie *movie);

// Whether it says that it was recorded on other PRG and CHR than these bytes.
bool movie_is_for_another_rom(const Movie *movie, Bytes prg_and_chr);
