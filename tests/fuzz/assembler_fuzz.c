// assembler_fuzz.c: any text as an `asm` block of the NMI, through the linker and all its outputs.
#include "tests/unit/link_fixture.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const outputs[] = {"asm", "mlb", "nl", "frames", "cycles"};
    Fixture f;
    fixture_open(&f);
    f.request.options.emit = f.request.options.dump = (Names){outputs, COUNT_OF(outputs)};
    f.request.options.debug = true;
    fixture_variable(&f, "V", 2);
    fixture_variable(&f, "W", 300);
    fixture_table(&f, "T", 40);
    fixture_routine(&f, "Main", THREAD_MAIN, "rts");
    fixture_routine(&f, "R", THREAD_INTERRUPT, "sta $2007\nrts");
    const Code *code = fixture_assemble(&f, "Nmi", THREAD_INTERRUPT, (Bytes){data, size});
    if (code)
        f.image.roots[THREAD_INTERRUPT] =
            fixture_add(&f, (Object){.kind = OBJECT_CODE, .name = "Nmi", .code = code});
    if (fixture_link(&f) == (f.result.diagnostics.count > 0))
        abort();
    fixture_close(&f);
    return 0;
}
