// Reads any bytes as a metasprite file and as a collision map.
#include "compiler/assets/metasprite.h"

#include <assert.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0}, scratch = {0};
    InputFile file = {"asset", .content = {data, size}};
    CompileRequest request = {.entry = "main.nsp", .files = &file, .file_count = 1};
    CompileResult result = {0};
    Build build = {.arena = &arena, .scratch = &scratch, .request = &request, .result = &result};

    const MetaspriteAsset *asset = asset_read_metasprite(&(Converter){.build = &build}, file.name);
    assert(!asset == (build.error_count == 1));
    for (uint32_t i = 0; asset && i < asset->frame_count; i++)
        assert(asset->frames[i].first_part + asset->frames[i].part_count <= asset->part_count);
    bool is_map = asset_read_collision_map(&build, file.name);
    assert(build.error_count == (uint32_t)(!asset + !is_map));

    arena_free(&arena);
    arena_free(&scratch);
    return 0;
}
