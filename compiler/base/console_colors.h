// console_colors.h: how the console's 64 colours look, as 0xRRGGBB. Art is matched to these, and
// screenshots are drawn in them.
#pragma once
#include <stdint.h>

extern const uint32_t console_colors[64];
