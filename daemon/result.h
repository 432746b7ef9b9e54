// result.h: a result as JSON, in three parts: fields that the cache keeps as text, the ROM, and an
// end that depends on the cache.
#pragma once
#include "daemon/body.h"

// The object, less `rom`, `cache` and its closing brace. `result->build_id` is set.
void result_write_fields(Text *text, const BuildResult *result);
// Room enough for that, as a rule.
size_t result_usual_size(const CompileResult *compiled);
// What goes before the ROM's base64 text. A quote follows it.
#define RESULT_ROM_START ",\"rom\":\""
// `cache` and the closing brace. `counts` is NULL for a result that came from the cache.
void result_write_end(Text *text, const CacheCounts *counts);

bool result_is_ok(Body body);
bool result_read_body(Arena *arena, Body body, bool is_brief, BuildResult *result);
