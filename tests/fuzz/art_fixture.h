// art_fixture.h: a build that has only files, for the fuzzers of pictures and maps.
#pragma once
#include "compiler/assets/art.h"

#include <assert.h>

typedef struct {
    Arena arena, scratch;
    CompileRequest request;
    CompileResult result;
    Build build;
    Converter converter;
} ArtFixture;

static inline void art_fixture_open(ArtFixture *f, const InputFile *files, size_t count,
                                    bool marks) {
    static const char *const marked[] = {"marked"};
    f->request = (CompileRequest){"main.nsp", files, count, .options.emit = {marked, marks}};
    f->build = (Build){&f->arena, &f->scratch, &f->request, .result = &f->result};
    f->converter = (Converter){.build = &f->build};
}

// A conversion gives either a result or exactly one error.
static inline bool art_fixture_made(ArtFixture *f, const void *result) {
    assert(f->build.error_count == !result);
    f->build.error_count = 0;
    return result;
}

static inline void art_fixture_close(ArtFixture *f) {
    arena_free(&f->arena);
    arena_free(&f->scratch);
}
