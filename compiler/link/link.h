// link.h: places an image and writes the ROM, the map and the symbols.
#pragma once
#include "compiler/ir/image.h"
#include "compiler/m6502/code.h"

typedef enum { LINK_DONE, LINK_FAILED, LINK_ROM_FULL } LinkOutcome;

// Links what the roots reach, and fills the build's result. Whatever does not fit is a
// diagnostic, but with `excess` a full ROM only returns LINK_ROM_FULL and the bytes that it lacks.
LinkOutcome link_image(Build *build, const Image *image, uint32_t *excess);
