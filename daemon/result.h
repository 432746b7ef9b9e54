// result.h: a result as JSON, in two parts: a body that the cache keeps, and an end that it cannot.
#pragma once
#include "daemon/internal.h"

// The object up to its last field, `cache`.
void result_write_body(Text *text, const BuildResult *result, const char *build_id, bool with_rom);
// That field and the closing brace. `counts` is NULL for a result that came from the cache.
void result_write_end(Text *text, const CacheCounts *counts);

bool result_read_body(Arena *arena, Bytes body, bool is_brief, BuildResult *result);
bool result_body_is_ok(Bytes body);
// The base64 text of the ROM within a result or a reply that we wrote. Its `data` may be NULL.
Bytes result_find_rom(Bytes json);
