// metasprites.c: the metasprite assets, their imports, and the names of their frames.
//
// An import holds for the whole program, so names are looked up in all the given assets, and one
// that turns out to have no import is reported at the end.
#include "compiler/nes/rules.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_INSTANCES = 256 };

static SpriteAsset *find_asset(const Nes *nes, const char *name) {
    for (uint32_t i = 0; i < nes->assets.count; i++)
        if (strcasecmp(nes->assets.items[i].data->names, name) == 0)
            return &nes->assets.items[i];
    return NULL;
}

static bool add_asset(Nes *nes, const MetaspriteAsset *data, uint32_t first_frame) {
    const SpriteAsset *twin = find_asset(nes, data->names);
    if (twin) {
        Diag *d = diag_error(nes->build, E_METASPRITE_LIMIT, (Span){0},
                             "the metasprite files `%s` and `%s` are both named `%s`",
                             twin->data->file, data->file, data->names);
        diag_hint(nes->build, d, "give each file once, with a \"name\" of its own");
        return false;
    }
    if (first_frame + data->frame_count > MOST_METASPRITE_FRAMES) {
        Diag *d = diag_error(nes->build, E_METASPRITE_LIMIT, (Span){0},
                             "with `%s`, the metasprite files have over %d frames", data->file,
                             MOST_METASPRITE_FRAMES);
        diag_hint(nes->build, d, "drop mirrored frames, and flip the instance instead");
        return false;
    }
    SpriteAsset asset = {.data = data, .first_frame = first_frame};
    for (uint32_t i = 0; i < data->frame_count; i++)
        if (data->frames[i].part_count > asset.most_parts)
            asset.most_parts = data->frames[i].part_count;
    VECTOR_PUSH(nes->build->arena, nes->assets, asset);
    return true;
}

void metasprites_load(Nes *nes) {
    const CompileOptions *options = &nes->build->request->options;
    Converter converter = {.build = nes->build};
    uint32_t frame_count = 0;
    for (size_t i = 0; i < options->metasprites.count; i++) {
        const MetaspriteAsset *data =
            asset_read_metasprite(&converter, options->metasprites.items[i]);
        nes->lacks_assets |= !data;
        if (data && !add_asset(nes, data, frame_count)) {
            nes->lacks_assets = true;
            break;
        }
        frame_count += data ? data->frame_count : 0;
    }
    if (nes->assets.count && !asset_is_given(options->chr)) {
        Diag *d = diag_error(nes->build, E_METASPRITE_CHR, (Span){0},
                             "the metasprite file `%s` has no tiles to draw with",
                             nes->assets.items[0].data->file);
        diag_hint(nes->build, d, "give the CHR file that was exported with it, by --chr");
    }
}

void metasprites_import(Checker *checker, CallSite *call) {
    Nes *nes = nes_of(checker);
    const Argument *argument = &call->arguments[0];
    const char *qualifier, *name;
    bool is_name = check_argument_name(checker, argument->syntax, &qualifier, &name) && !qualifier;
    SpriteAsset *asset = is_name ? find_asset(nes, name) : NULL;
    if (asset && asset->is_imported) {
        Diag *d = diag_error(nes->build, E_SECOND_IMPORT, argument->span,
                             "`%s` is already imported", name);
        diag_hint(nes->build, d, "remove this call");
    } else if (asset) {
        asset->is_imported = true;
    } else if (!nes->lacks_assets) {
        Diag *d = diag_error(nes->build, E_IMPORT, argument->span,
                             "this is not the name of a given metasprite asset");
        diag_hint(nes->build, d, "give its file by --metasprite, and write its \"name\" here");
    }
}

void metasprites_check(const Nes *nes) {
    for (uint32_t i = 0; i < nes->assets.count; i++) {
        const SpriteAsset *asset = &nes->assets.items[i];
        if (asset->is_imported)
            continue;
        Diag *d = diag_error(nes->build, E_IMPORT, nes->checker->last_end,
                             "the metasprite file `%s` is never imported", asset->data->file);
        diag_hint(nes->build, d, "add `nes.import_metasprite(%s)` before `nes.run`",
                  asset->data->names);
    }
}

// The number in a frame's name, such as "walk_2", if the rest is `animation`; else -1.
static long frame_number(const char *name, const char *animation) {
    size_t length = strlen(animation);
    if (strncasecmp(name, animation, length) != 0 || name[length] != '_')
        return -1;
    const char *digits = name + length + 1;
    if (!*digits || digits[strspn(digits, "0123456789")] || (digits[0] == '0' && digits[1]))
        return -1;
    return strtol(digits, NULL, 10);
}

// The asset's own number of the frame `name`, or of the first of the animation `name`; else -1.
static long find_frame(const MetaspriteAsset *data, const char *name, bool is_animation) {
    for (uint32_t i = 0; i < data->animation_count; i++) {
        const MetaspriteAnimation *animation = &data->animations[i];
        const char *own_name = data->names + animation->name;
        long number = !is_animation                     ? frame_number(name, own_name)
                      : strcasecmp(name, own_name) == 0 ? 0
                                                        : -1;
        if (number >= 0 && number < animation->frame_count)
            return animation->first_frame + number;
    }
    return -1;
}

static void hint_names(const Nes *nes, Diag *d, const SpriteAsset *asset, const char *name,
                       bool is_animation) {
    if (!asset) {
        diag_hint(nes->build, d, "write %s, for an asset that `nes.import_metasprite` names",
                  is_animation ? "asset.animation" : "asset.animation_0");
        return;
    }
    const MetaspriteAsset *data = asset->data;
    const MetaspriteAnimation *nearest = data->animations;
    Suggestion suggestion = {.wanted = name};
    for (uint32_t i = 0; i < data->animation_count; i++) {
        const char *candidate = data->names + data->animations[i].name;
        suggestion_offer(&suggestion, candidate);
        if (suggestion.best == candidate || frame_number(name, candidate) >= 0)
            nearest = &data->animations[i];
    }
    const char *animation = data->names + nearest->name;
    diag_hint(nes->build, d, "the animation %s.%s has the frames %s_0 to %s_%d", data->names,
              animation, animation, animation, nearest->frame_count - 1);
}

// Reads the name of a frame or an animation into `creation`.
static bool read_frame(const Nes *nes, const Argument *argument, bool is_animation,
                       Creation *creation) {
    const char *qualifier, *name = NULL;
    bool is_dotted =
        check_argument_name(nes->checker, argument->syntax, &qualifier, &name) && qualifier;
    const SpriteAsset *asset = is_dotted ? find_asset(nes, qualifier) : NULL;
    long frame = asset ? find_frame(asset->data, name, is_animation) : -1;
    if (frame >= 0) {
        creation->asset = (uint32_t)(asset - nes->assets.items);
        creation->frame = asset->first_frame + (uint32_t)frame;
    } else if (asset || !nes->lacks_assets) {
        Diag *d = diag_error(nes->build, is_animation ? E_ANIMATION : E_METASPRITE_FRAME,
                             argument->span, "this is not the name of an imported %s",
                             is_animation ? "animation" : "frame");
        hint_names(nes, d, asset, name, is_animation);
    }
    return frame >= 0;
}

void metasprites_create(Checker *checker, CallSite *call) {
    Nes *nes = nes_of(checker);
    Creation creation = ownership_begin(checker, call);
    if (!read_frame(nes, &call->arguments[0], false, &creation))
        return;
    if (nes->instances.count == MOST_INSTANCES) {
        Diag *d = diag_error(nes->build, E_METASPRITE_FRAME, call->span,
                             "there are over %d metasprite instances", MOST_INSTANCES);
        diag_hint(nes->build, d, "each create call in the source is an instance: reuse one");
        return;
    }
    VECTOR_PUSH(nes->build->arena, nes->instances, creation);
}

// The instance, if the argument is its `create` call, which has then just been checked.
static const Creation *created_in(const Nes *nes, const Argument *argument) {
    uint32_t count = nes->instances.count;
    const Creation *latest = count ? &nes->instances.items[count - 1] : NULL;
    return latest && latest->call->node == argument->node ? latest : NULL;
}

static void select_frame(Checker *checker, CallSite *call, bool is_animation) {
    const Nes *nes = nes_of(checker);
    Argument *argument = &call->arguments[1];
    const Creation *instance = created_in(nes, &call->arguments[0]);
    Creation chosen = {0};
    if (read_frame(nes, argument, is_animation, &chosen) && instance &&
        instance->asset != chosen.asset) {
        Diag *d = diag_error(nes->build, is_animation ? E_ANIMATION : E_FOREIGN_FRAME,
                             argument->span, "the instance is of the asset `%s`, not `%s`",
                             nes->assets.items[instance->asset].data->names,
                             nes->assets.items[chosen.asset].data->names);
        diag_hint(nes->build, d, "create an instance of each asset, and hide one of them");
    }
    argument->node =
        check_add_constant(checker, TYPE_BYTE, (int32_t)chosen.frame, argument->span.start);
}

void metasprites_set_frame(Checker *checker, CallSite *call) {
    select_frame(checker, call, false);
}

void metasprites_set_animation(Checker *checker, CallSite *call) {
    select_frame(checker, call, true);
}
