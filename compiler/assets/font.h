// font.h: the tiles that a program gets when it brings none.
#pragma once
#include <stdint.h>

// Draws the characters from space to underscore as the tiles of their codes, in pixel value 3.
void font_draw_text(uint8_t *chr);

// Draws two figures as tiles 1 and 2.
void font_draw_figures(uint8_t *chr);
