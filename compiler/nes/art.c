// art.c: the program's asset constants.
#include "compiler/nes/rules.h"

#include <string.h>

enum { MOST_ASSETS = 256 };

static bool is_same_name(const AssetName *a, const AssetName *b) {
    return a->file == b->file &&
           strcmp(a->selector ? a->selector : "", b->selector ? b->selector : "") == 0;
}

int32_t art_read_constant(Checker *checker, TypeId type, const AssetName *name) {
    Nes *nes = nes_of(checker);
    ArtKind kind = type - TYPE_BACKGROUND;
    uint32_t count = nes->art.assets[kind].count;
    for (uint32_t i = 0; i < count; i++)
        if (is_same_name(&nes->art.assets[kind].items[i].name, name))
            return (int32_t)i;
    if (count == MOST_ASSETS) {
        Diag *d = diag_error(nes->build, E_ASSET_LIMIT, name->span, "there are over %d of `%s`",
                             MOST_ASSETS, checker->program->types.items[type].name);
        diag_hint(nes->build, d, "remove those that are not used");
        return 0;
    }
    VECTOR_PUSH(nes->build->arena, nes->art.assets[kind], (ArtAsset){.name = *name});
    return (int32_t)count;
}
