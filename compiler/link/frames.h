// frames.h: static frames, and the choice of what lies in zero page.
#pragma once
#include "compiler/link/linker.h"

// Whether it shares bytes with other routines' frames. Any other object in RAM has its own.
static inline bool object_is_overlaid(const Linker *l, ObjectId id) {
    const Object *object = &l->objects[id];
    return object->kind == OBJECT_FRAME && object->alignment <= 1 &&
           l->placed[object->owner].is_linked;
}

// Sets `wants_zero_page` on all of `ram` that needs it, and on the most profitable of the rest,
// up to `room` bytes. Returns the bytes chosen, which exceed `room` only if the needs do.
uint32_t frames_choose_zero_page(Linker *l, ObjectList ram, uint32_t room);

// Sizes the overlays, and sets each overlaid object's address to its offset in its overlay.
void frames_overlay(Linker *l, ObjectList ram);
