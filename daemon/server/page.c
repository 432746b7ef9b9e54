// page.c: serves the embedded page, under a policy that lets it load only its own files.
#include "daemon/server/page.h"

#include <string.h>

extern const InputFile embedded_page[];

static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

static const char *content_type(const char *name) {
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".json", "application/json"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_ends_with(name, types[i][0]))
            return types[i][1];
    return "text/plain; charset=utf-8";
}

const InputFile *page_find(const char *url) {
    if (*url != '/')
        return NULL;
    const char *name = url[1] ? url + 1 : "index.html";
    for (const InputFile *file = embedded_page; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file;
    return NULL;
}

struct MHD_Response *page_response(const InputFile *file) {
    struct MHD_Response *response = MHD_create_response_from_buffer(
        file->content.size, (void *)file->content.data, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return NULL;
    MHD_add_response_header(response, "Content-Type", content_type(file->name));
    MHD_add_response_header(response, "Content-Security-Policy", policy);
    MHD_add_response_header(response, "Cache-Control", "no-cache");
    return response;
}
