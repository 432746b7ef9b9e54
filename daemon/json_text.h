// json_text.h: reads JSON as Jansson does, but far quicker where strings are long.
#pragma once
#include "daemon/service.h"

// Does what `json_loadb` does. `problem` may be NULL.
json_t *json_text_load(Bytes text, size_t flags, json_error_t *problem);

// About how many values Jansson would make of it.
size_t json_text_count_values(Bytes text);
