// references.c: what a source or an asset names, for clients that gather a program's files.
#include "compiler/assets/art.h"
#include "compiler/base/plaintext.h"
#include "compiler/syntax/tree.h"

FileReferences compiler_references(Arena *arena, const InputFile *file) {
    FileReferences found = {0};
    if (!text_ends_with(file->name, ".nsp") && art_references(arena, file->content, &found))
        return found;
    Names assets = {0};
    found = syntax_references(arena, plaintext_decode(arena, file->content), &assets);
    VECTOR(const char *) files = {0};
    for (size_t i = 0; i < found.files.count; i++)
        VECTOR_PUSH(arena, files, found.files.items[i]);
    for (size_t i = 0; i < assets.count; i++) {
        AssetText text = asset_split(arena, assets.items[i]);
        Companions raw = art_companions(arena, text);
        VECTOR_PUSH(arena, files, text.path);
        if (raw.chr)
            VECTOR_PUSH(arena, files, raw.chr);
        if (raw.pal)
            VECTOR_PUSH(arena, files, raw.pal);
    }
    found.files = (Names){files.items, files.count};
    return found;
}
