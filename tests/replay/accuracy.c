// accuracy.c: runs blargg's test ROMs, named on the command line, and prints each one's verdict.
//
// The newer ROMs leave a status and a text in work RAM. The older ones only print on the screen,
// with tiles numbered as in ASCII.
#include "clients/replay/emulator/emulator.h"

#include <stdio.h>
#include <string.h>

enum { MAX_FRAMES = 6000, RUNNING = 0x80, WANTS_RESET = 0x81, TEXT_SIZE = 1024 };

static bool has_status(const ConsoleState *console) {
    return memcmp(console->work_ram + 1, "\xDE\xB0\x61", 3) == 0;
}

// Runs of anything but printable characters become one space.
static void squeeze(char *text, const uint8_t *bytes, size_t size) {
    size_t length = 0;
    for (size_t i = 0; i < size && length < TEXT_SIZE - 1; i++)
        if (bytes[i] > ' ' && bytes[i] < 127)
            text[length++] = (char)bytes[i];
        else if (length && text[length - 1] != ' ')
            text[length++] = ' ';
    text[length] = 0;
}

static bool passes(Emulator *emulator, char *text) {
    ConsoleState *console = &emulator->console;
    for (unsigned frame = 0; frame < MAX_FRAMES; frame += 10) {
        emulator_run_frames(emulator, 10);
        if (!has_status(console)) {
            squeeze(text, console->nametables, 960);
            if (strcasestr(text, "passed") || strcasestr(text, "failed"))
                return strcasestr(text, "passed");
        } else if (console->work_ram[0] == WANTS_RESET) {
            emulator_run_frames(emulator, 10);
            emulator_reset(emulator);
        } else if (console->work_ram[0] != RUNNING) {
            const uint8_t *message = console->work_ram + 4;
            squeeze(text, message, strnlen((const char *)message, TEXT_SIZE));
            return console->work_ram[0] == 0;
        }
    }
    return false;
}

static bool run_file(const char *path) {
    static uint8_t rom[1 << 20];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        return false;
    }
    size_t size = fread(rom, 1, sizeof rom, file);
    fclose(file);
    const char *error;
    char text[TEXT_SIZE] = "";
    Emulator *emulator = emulator_open(rom, size, &error);
    bool passed = emulator && passes(emulator, text);
    if (passed)
        printf("pass  %s\n", path);
    else
        printf("FAIL  %s: %s\n", path, emulator ? text : error);
    emulator_close(emulator);
    return passed;
}

int main(int count, char **paths) {
    int passed = 0;
    for (int i = 1; i < count; i++)
        passed += run_file(paths[i]);
    printf("%d of %d passed\n", passed, count - 1);
    return count == 1 || passed != count - 1;
}
