// print.h: numbers and columns for the texts that every build writes, far quicker than printf.
#pragma once
#include "compiler/base/text.h"

// Upper case, without a prefix.
void print_hex(Text *text, uint32_t value, int digits);
// Right-aligned in `width` columns.
void print_number(Text *text, uint32_t value, int width);
// Adds spaces, at least one, until the text from `start` on is `width` bytes long.
void print_padding(Text *text, size_t start, size_t width);
