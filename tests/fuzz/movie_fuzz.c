// Any bytes are a movie with frames, or are refused with a reason.
#include "clients/replay/movie.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Movie movie;
    const char *error = movie_read(&arena, (Bytes){data, size}, &movie);
    assert(error ? *error : movie.frames.count > 0 && movie.frames.count <= size);
    arena_free(&arena);
    return 0;
}
