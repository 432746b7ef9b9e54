// writing.c: output files appear whole, and by rename, or not at all.
#include "clients/cli/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Closes `file`, which is what `open` returned.
static int write_all(int file, Bytes content) {
    if (file < 0)
        return errno;
    int error = 0;
    for (size_t done = 0; done < content.size && !error;) {
        ssize_t count = write(file, content.data + done, content.size - done);
        error = count < 0 ? errno : 0;
        done += (size_t)count;
    }
    return close(file) && !error ? errno : error;
}

static void make_folders(Arena *arena, const char *path) {
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));)
        mkdir(arena_string(arena, path, (size_t)(slash - path)), 0777);
}

// Sets `*temporary` if it made one.
static int write_beside(Arena *arena, const OutputFile *output, size_t number,
                        const char **temporary) {
    struct stat status;
    if (lstat(output->path, &status) == 0 && S_ISDIR(status.st_mode))
        return EISDIR;
    const char *folder = path_folder(arena, output->path);
    for (unsigned attempt = 0;; attempt++) {
        const char *path =
            text_format(arena, "%s/.nescd-%d-%zu-%u", folder, getpid(), number, attempt);
        int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file < 0 && errno == ENOENT && attempt == 0) {
            make_folders(arena, path);
        } else if (file >= 0 || errno != EEXIST) {
            *temporary = file < 0 ? NULL : path;
            return write_all(file, output->content);
        }
    }
}

static int prepare(Sandbox *sandbox, const OutputFile *output, size_t number, PathOrigin origin,
                   const char **temporary) {
    int error = origin == NAMED_BY_PROJECT ? sandbox_check(sandbox, output->path) : 0;
    // The rename acts in the file's folder, even if the file is a link that leads back inside.
    if (!error && origin == NAMED_BY_PROJECT)
        error = sandbox_check(sandbox, path_folder(sandbox->arena, output->path));
    if (error)
        return error;
    if (!path_is_stream(output->path))
        return write_beside(sandbox->arena, output, number, temporary);
    if (origin == NAMED_BY_PROJECT)
        return FILE_NOT_REGULAR;
    return write_all(open(output->path, O_WRONLY | O_CLOEXEC | O_NOCTTY), output->content);
}

Status sandbox_write(Sandbox *sandbox, const OutputFile *files, size_t count, PathOrigin origin) {
    const char **temporaries = ARENA_ARRAY(sandbox->arena, const char *, count);
    const char *failed = NULL;
    int error = 0;
    for (size_t i = 0; i < count && !error; i++) {
        error = prepare(sandbox, &files[i], i, origin, &temporaries[i]);
        failed = files[i].path;
    }
    // The first file comes last: whoever waits for the ROM finds the others in place.
    for (size_t i = count; i-- > 0;) {
        if (temporaries[i] && !error && rename(temporaries[i], files[i].path)) {
            error = errno;
            failed = files[i].path;
        }
        if (temporaries[i] && error)
            unlink(temporaries[i]);
    }
    if (!error)
        return STATUS_DONE;
    return command_fail(STATUS_USAGE, "cannot write %s: %s%s", failed, file_error_text(error),
                        error == FILE_OUTSIDE ? "\nIf you trust it, --allow its folder." : "");
}
