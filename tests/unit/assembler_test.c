// assembler_test.c: notation to bytes, and each mistake to its message and line.
#include "tests/unit/link_fixture.h"

#include <cmocka.h>

static void open_with(Fixture *f, const char *text) {
    fixture_open(f);
    fixture_add(f, (Object){.kind = OBJECT_FIXED, .name = "Near", .address = 0x20, .size = 4});
    fixture_add(f,
                (Object){.kind = OBJECT_FIXED, .name = "Unit.Far", .address = 0x3F0, .size = 64});
    fixture_routine(f, "Main", THREAD_MAIN, text);
}

static void notation_gives_bytes(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"LDA #$1f\r\n\tSta Near+1 ; end\rrts", "A91F852160"},
        {"lda #%101 // a\n{ b\n c } ldx #'A' (* d *)\nldy #-1", "A905A241A0FF"},
        {"asl\nasl a\nror A\nasl Near", "0A0A6A0620"},
        {"lda Near,x\nlda Near,Y\nldx Near,y\nstx Near,y", "B520B92000B6209620"},
        {"lda a:Near\nlda z:Near\nlda $0010\nlda Unit.Far-1,x", "AD2000A520A510BDEF03"},
        {"lda (Near),y\nlda (Near+2,x)\njmp (Near)", "B120A1226C2000"},
        {"lda (1+2)*3\nlda (Ten)+1,x", "A509B50B"},
        {"lda #<Unit.Far\nlda #>Unit.Far\nlda #>(Unit.Far+16)\nlda #>Unit.Far+1",
         "A9F0A903A904A904"},
        {".byte 1+2*3, 1<<4|1, 7 .mod 4, ~0&15, 6^3, -7/2, .hibyte($1234)", "0711030F05FD12"},
        {".byte 1<2, 2<=1, 1<>1, 1=1 && 0, 0 || 2, !0, 1 && !0", "01000000010101"},
        {".byte \"a;b\", 0\n.word Unit.Far, $1234\n@l: .lobytes @l\n.hibytes @l",
         "613B6200F00334120880"},
        {"@Top: dex\nbne @top\nbeq @end\nnop\n@end:", "CAD0FDF001EA"},
        {": dex\nbne :-\nbcc :++\n: nop\n: bcs :--", "CAD0FD9001EAB0FD"},
        {".if Ten > 10\nlda Missing\n@x: ?\n.elseif Ten\ninx\n.else\niny\n.endif", "E8"},
        {".IF 0\n.if Missing\nnop\n.else\nnop\n.endif\n.else\ndex\n.ENDIF", "CA"},
        {".repeat 2, I\n.repeat I+1, J\n.byte I*16+J\n.endrepeat\n.endrepeat", "001011"},
        {".repeat 0\nlda Missing\n.endrep\n.repeat 2\nbcc :+\ninx\n:\n.endrepeat", "9001E89001E8"},
        {"bne @far\n.repeat 128\n.byte 0\n.endrepeat\n@far:", "F0034C8580"},
        {"bne @far\n.repeat 127\n.byte 0\n.endrepeat\n@far:", "D07F"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Fixture f;
        open_with(&f, cases[i][0]);
        if (!fixture_link(&f))
            fail_msg("%s: %s", cases[i][0], f.result.diagnostics.items[0].message);
        Text hex = {.arena = &f.arena};
        for (size_t at = 0; at < strlen(cases[i][1]) / 2; at++)
            text_printf(&hex, "%02X", fixture_bytes(&f, "Main")[at]);
        assert_string_equal(hex.data, cases[i][1]);
        fixture_close(&f);
    }
}

static void each_mistake_has_one_message(void **state) {
    (void)state;
    static const struct {
        const char *text, *message;
        uint32_t line;
    } cases[] = {
        {"nop\nlax Near", "`lax` is not a 6502 instruction", 2},
        {"loop: nop", "starts with `@`", 1},
        {"lda", "needs an operand", 1},
        {"sta #1", "no `sta #Value`", 1},
        {"lda (Near)", "no `lda (Pointer)`", 1},
        {"lda (Near,y)", "inside the parentheses", 1},
        {"lda (Near),x", "cannot follow", 1},
        {"lda #256", "256 does not fit", 1},
        {"lda #Near", "address does not fit", 1},
        {"lda <Near", "not an address", 1},
        {"lda $10000", "not an address", 1},
        {"lda ($100),y", "in zero page", 1},
        {"lda (Unit.Far),y", "`Unit.Far` cannot be", 1},
        {"lda Near*2", "cannot be computed", 1},
        {"lda #1/0", "divides by zero", 1},
        {"lda #12z", "not a number", 1},
        {"lda #$7FFFFFFF*4", "too large", 1},
        {".byte \"abc", "no closing quote", 1},
        {"lda #1 nop", "end of the line", 1},
        {"bne *+4", "`*` is not available", 1},
        {"bne $8000", "must go to a label", 1},
        {"nop\nbne @gone", "no label for `@gone`", 2},
        {"bne :+", "no label for `:+`", 1},
        {"bne :-", "no such unnamed label", 1},
        {"@a:\n@A:", "already has the label", 2},
        {".repeat 9\nsta #1\n.endrepeat", "no `sta #Value`", 2},
        {"nop\n.if 1\nnop", "still open", 2},
        {".else", "no `.if`", 1},
        {".if 1\n.else\n.else\n.endif", "already has an `.else`", 3},
        {".if Near\n.endif", "must be a constant", 1},
        {".if !0 && 0\n.endif", "unclear", 1},
        {".bound 4\nnop", "not followed by a label", 1},
        {".bound 0\n@l:", "not in 1..", 1},
        {".org $8000", "not a directive", 1},
        {".metered 1, 1, 1\n.endmetered", "runtime's uploader alone", 1},
        {".repeat 65536\n.repeat 65536\n.endrepeat\n.endrepeat", "more than any ROM", 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Fixture f;
        open_with(&f, cases[i].text);
        assert_false(fixture_link(&f));
        const Diagnostic *first = f.result.diagnostics.items;
        if (f.result.diagnostics.count != 1 || !strstr(first->message, cases[i].message) ||
            first->line != cases[i].line || !*first->hint)
            fail_msg("%s: line %u: %s", cases[i].text, first->line, first->message);
        fixture_close(&f);
    }
}

static void every_bad_line_is_reported(void **state) {
    (void)state;
    Fixture f;
    open_with(&f, "foo\nnop\nlda #999\nsta Missing");
    assert_false(fixture_link(&f));
    assert_int_equal(f.result.diagnostics.count, 3);
    fixture_close(&f);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(notation_gives_bytes),
        cmocka_unit_test(each_mistake_has_one_message),
        cmocka_unit_test(every_bad_line_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
