// page.h: the web page's files, which the build embeds from clients/web.
#pragma once
#include "compiler/compiler.h"

#include <microhttpd.h>

// NULL if `url` is none of them.
const InputFile *page_find(const char *url);
// Points into the program's own image, so that callers without a token cost no memory.
struct MHD_Response *page_response(const InputFile *file);
