"""The linker's outputs as a user gets them: the listing, labels, the map, and overflow errors."""

import re
import shutil
import subprocess
import unittest

from client_case import ROOT, ClientCase, program

AWKWARD = program(
    """const Table: array[0..2] of byte = (1, 2, 3);
var X, Lda, Total: byte; Pointer: word; Wide: array[0..299] of byte; Port: byte absolute $4015;
procedure Both; begin inc(X) { \x01\x7f \xe9 } end;
procedure Tick; begin Both end;""",
    """X := 0; nes.on_vblank(Tick); Both; Port := 0;
  asm
    lda X-1,x
    lda a:Lda
    lda X+300
    lda Wide-200
    sta Total,y
    ldx Total,y
    lda #>(Table+300)
    lda #<(X-200)
    lda (Pointer),y
    lda @words-3,x
    asl
    bne @far
    jmp (Pointer)
  @words:
    .word @far-1, Table
    .repeat 130
    nop
    .endrepeat
  @far:
  end;""",
)


class Listing(ClientCase):
    def assert_reassembles(self, *arguments):
        self.client("build", *arguments, "-o", "game.nes", "--emit", "asm")
        for command in ["ca65", "game.asm"], ["ld65", "-t", "none", "-o", "again.nes", "game.o"]:
            done = subprocess.run(command, cwd=self.project, capture_output=True, text=True)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
        again, rom = ((self.project / name).read_bytes() for name in ("again.nes", "game.nes"))
        self.assertTrue(again == rom, "the ROMs differ")

    def test_awkward_names_and_operands_reassemble(self):
        self.write("main.nsp", AWKWARD.encode("latin-1"))
        for options in [], ["-O0"]:
            self.assert_reassembles("main.nsp", *options)
        self.assertRegex((self.project / "game.asm").read_text(), r"; main.nsp:\d+  lda a:Lda\n")

    def test_examples_reassemble(self):
        entries = sorted(ROOT.glob("examples/*/main.nsp"))
        self.assertTrue(entries)
        for entry in entries:
            with self.subTest(entry.parent.name):
                shutil.rmtree(self.project)
                shutil.copytree(entry.parent, self.project)
                self.assert_reassembles()

    def test_label_files_agree_with_the_symbols(self):
        declarations = "const T: array[0..1] of byte = (1, 2); var Score: word; I: byte = 0;"
        self.write("main.nsp", program(declarations, "asm\nlda T\nsta Score\nend;"))
        result = self.result("-o", "game.nes", "--emit", "mlb,nl")
        at = {symbol["name"]: symbol["address"] for symbol in result["symbols"]}
        mesen = (self.project / "game.mlb").read_text().splitlines()
        self.assertIn(f"R:{at['Score']:04X}-{at['Score'] + 1:04X}:Score", mesen)
        self.assertIn(f"P:{at['T'] - 0x8000:04X}-{at['T'] - 0x7FFF:04X}:T_", mesen)
        ram, bank = ((self.project / f"game.nes.{part}.nl").read_text() for part in ("ram", "0"))
        self.assertIn(f"${at['Score']:04X}/02#Score#\n", ram)
        self.assertIn(f"${at['T']:04X}/02#T_#\n", bank)


class Map(ClientCase):
    def test_blocks_add_up_and_name_the_call(self):
        body = "nes.set_tile(1, 2, 3);\nSeen := nes.get_tile(1, 2);"
        self.write("main.nsp", program("var Seen: byte;", body))
        result = self.result()
        blocks = {block["name"]: block for block in result["blocks"]}
        code = sum(block["rom_bytes"] for block in result["blocks"])
        self.assertEqual(code + 6, result["usage"]["prg"]["used"])
        for name in "runtime_background_queue_ready", "runtime_upload_tiles":
            self.assertEqual(blocks[name]["needed_by"], "nes.set_tile at main.nsp:4")
            self.assertRegex(result["map"], f"{name} +nes.set_tile at main.nsp:4\n")
        shadow = blocks["runtime_background_shadow"]
        self.assertEqual(shadow["needed_by"], "nes.get_tile at main.nsp:5")


class Limits(ClientCase):
    def assert_limit(self, source, memory, code, owner):
        """`source(n)` uses n more bytes of the memory than `source(0)`."""
        self.write("main.nsp", source(0))
        usage = self.result()["usage"]
        stack = usage["stack"]["used"] if memory == "ram" else 0
        room = usage[memory]["limit"] - usage[memory]["used"] - stack
        self.write("main.nsp", source(room))
        self.assertEqual(self.result()["usage"][memory]["used"], usage[memory]["used"] + room)
        self.write("main.nsp", source(room + 1))
        message = self.refused(1, f"error {code}", "build")
        self.assertRegex(message, f"1 more than the .*{re.escape(owner)}")

    def test_ram(self):
        def source(extra):
            return program(f"var Big: array[1..1536] of byte; Rest: array[0..{extra}] of byte;")

        self.assert_limit(source, "ram", "E5003", "Big (1536), Rest")

    def test_rom(self):
        def source(extra):
            self.write("level.bin", bytes(extra + 1))
            return program("const Level: array of byte = file 'level.bin';", "asm\nlda Level\nend;")

        self.assert_limit(source, "prg", "E5006", "Level")

    def test_stack(self):
        def source(extra):
            pushes = f".repeat {extra + 20}\npha\n.endrepeat\n"
            return program("", f"asm\n{pushes}{pushes.replace('pha', 'pla')}end;")

        self.assert_limit(source, "stack", "E5007", "the deepest calls")


if __name__ == "__main__":
    unittest.main()
