"""Local builds: finding the program, nescd.json, outputs, --watch and the small commands."""

import hashlib
import json
import os
import re
import subprocess
import time

from client_case import CLIENT, ENVIRONMENT, ROOT, ClientCase, program, reading, unit

COMMANDS = ["build", "check", "replay", "test", "new", "explain", "stats", "call"]
CHR = bytes(range(256)) * 32


class Finding(ClientCase):
    def test_the_only_program_is_found_among_units(self):
        self.write("Game.NSP", program("uses Colours;", colour="Sky"))
        self.write("COLOURS.nsp", unit("Colours", "const Sky: nes_color = $21;"))
        self.assertRegex(self.client("build").stdout, r"^Game\.nes: prg \d+/\d+")
        self.assertEqual((self.project / "Game.nes").read_bytes()[:4], b"NES\x1a")
        self.assertTrue((self.project / "Game.map").read_text())

    def test_no_program_or_several(self):
        self.refused(2, "no program in", "build")
        self.write("a.nsp", program())
        self.write("b.nsp", program())
        self.refused(2, "several programs: a.nsp, b.nsp", "build")
        self.refused(2, "cannot read c.nsp", "build", "c.nsp")

    def test_manifest_is_found_from_below_and_from_outside(self):
        settings = {"entry": "src/main.nsp", "output": "out/g.nes", "unit_folders": ["lib"]}
        self.write("nescd.json", settings | {"chr": "art/t.chr", "mirroring": "vertical"})
        self.write("src/main.nsp", program("uses Colours;", colour="Sky"))
        self.write("lib/colours.nsp", unit("Colours", "const Sky: nes_color = $21;"))
        self.write("art/t.chr", CHR)
        wanted = self.result(cwd="art")
        rom = (self.project / "out/g.nes").read_bytes()
        self.assertEqual((rom[6], rom[-8192:]), (1, CHR))
        self.assertEqual(hashlib.sha256(rom).hexdigest(), wanted["rom_sha256"])
        self.assertNotIn("rom", wanted)
        for source in ("project", "project/src/main.nsp", self.project / "src/main.nsp"):
            self.assertEqual(self.result(source, cwd="..")["build_id"], wanted["build_id"])
        self.client("build", "--mirroring", "horizontal")
        self.assertEqual((self.project / "out/g.nes").read_bytes()[6], 0)

    def test_another_program_does_not_take_the_projects_output(self):
        self.write("nescd.json", {"entry": "main.nsp", "output": "game.nes", "chr": "gone.chr"})
        self.write("trial.nsp", program())
        self.client("build", "trial.nsp")
        self.assertEqual([p.name for p in self.project.glob("*.nes")], ["trial.nes"])

    def test_asset_flags_are_relative_to_the_source(self):
        self.write("src/main.nsp", program())
        self.write("t.chr", CHR)
        self.client("build", "src/main.nsp", "--chr", "../t.chr")
        self.assertEqual((self.project / "src/main.nes").read_bytes()[-8192:], CHR)
        self.refused(1, "E6002", "build", "src/main.nsp", "--chr", "t.chr")
        self.refused(1, "E6003", "build", "src/main.nsp", "--chr", "../src")

    def test_bad_manifests_name_the_cause(self):
        self.write("main.nsp", program())
        for content, text in [
            ('{"entry": "main.nsp",}', "line 1, column 22"),
            ("[]", "must hold an object"),
            ('{"entyr": "a"}', 'unknown key "entyr"'),
            ('{"entry": 3}', "must be a path"),
            ('{"chr": 3}', "must be a string"),
            ('{"chr": "a", "CHR": "b"}', "given twice"),
            ('{"entry": "gone.nsp"}', "cannot read gone.nsp"),
            ("{}".encode("utf-16-le"), "UTF-8"),
        ]:
            self.write("nescd.json", content)
            self.refused(2, text, "build")

    def test_files_as_people_save_them(self):
        source = reading("art/é t.bin")
        self.write("main.nsp", source)
        self.write("art/é t.bin", b"\7" * 600)
        wanted = self.result()["rom_sha256"]
        saved = source.replace("art/", "ART\\").replace("\n", "\r\n").replace("  ", "\t").strip()
        self.write("mön jeu.nsp", b"\xef\xbb\xbf{ \xe9\xff\0 }" + saved.encode())
        self.write("nescd.json", '\ufeff{\r\n\t"Entry": ".\\\\Mön Jeu.nsp"}\r\n\r\n')
        for server in ("", self.daemon()):
            self.assertEqual(self.result("--server", server)["rom_sha256"], wanted)


class Outputs(ClientCase):
    def test_failure_leaves_the_old_files(self):
        self.write("main.nsp", program())
        self.client("build")
        self.write("main.nsp", program(colour="$51"))
        before = {path: path.read_bytes() for path in self.project.iterdir()}
        self.assertFalse(self.result(status=1)["ok"])
        self.assertEqual({path: path.read_bytes() for path in self.project.iterdir()}, before)

    def test_all_are_written_or_none(self):
        self.write("main.nsp", program())
        self.write("main.nes", "old")
        (self.project / "main.map").mkdir()
        self.refused(2, "cannot write main.map", "build")
        self.assertEqual((self.project / "main.nes").read_text(), "old")
        self.assertEqual(len(os.listdir(self.project)), 3)

    def test_an_input_is_never_replaced(self):
        self.write("main.nsp", reading("main.map"))
        self.write("main.map", "mine")
        self.refused(2, "would replace", "build")
        self.refused(2, "no name for a ROM", "build", "-o", "other.nsp")
        self.assertEqual((self.project / "main.map").read_text(), "mine")

    def test_a_pipe_is_written_to_and_stays(self):
        self.write("main.nsp", program())
        os.mkfifo(self.project / "pipe")
        reader = os.open(self.project / "pipe", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        self.client("build", "-o", "pipe")
        self.assertEqual(len(os.read(reader, 65536)), 40976)
        self.assertEqual(sorted(os.listdir(self.project)), ["main.nsp", "pipe"])

    def test_check_writes_nothing(self):
        self.write("main.nsp", program("var Unused: byte;"))
        self.refused(0, "warning W1001", "check")
        self.refused(1, "W1001", "check", "--deny-warnings")
        self.assertEqual(os.listdir(self.project), ["main.nsp"])

    def test_diagnostics_are_coloured_only_on_a_terminal(self):
        self.write("main.nsp", program("var Unused: byte;"))
        self.assertNotIn("\033", self.refused(0, "W1001", "check"))
        for settings, is_coloured in ({}, True), ({"NO_COLOR": "1"}, False):
            screen, terminal = os.openpty()
            self.addCleanup(os.close, screen)
            self.addCleanup(os.close, terminal)
            env = ENVIRONMENT | {"TERM": "xterm"} | settings
            subprocess.run(
                [CLIENT, "check"], cwd=self.project, env=env, stderr=terminal, check=True
            )
            with open(screen, "rb", closefd=False) as shown:
                line = shown.readline()
            self.assertIn(b"W1001", line)
            self.assertEqual(b"\033[" in line, is_coloured)

    def test_emit_dump_and_time(self):
        self.write("main.nsp", program())
        done = self.client("build", "--emit", "asm,mlb", "--emit=nl", "--dump=asm", "--time")
        self.assertLessEqual({".asm", ".mlb", ".nl"}, {p.suffix for p in self.project.iterdir()})
        self.assertIn("lda", done.stdout)
        self.assertRegex(done.stderr, r"total +\d+ us")
        self.refused(2, "elf", "build", "--emit", "elf")

    def test_every_pass_can_be_disabled(self):
        self.write("main.nsp", program())
        sources = "".join(path.read_text() for path in ROOT.glob("compiler/**/*.c"))
        passes = set(re.findall(r'plan_runs\([^"()]*"(\w+)"', sources))
        self.assertIn("inline", passes)
        self.client("build", "--disable", ",".join(passes))
        self.refused(2, "no 'inlining' to disable", "build", "--disable", "inlining")

    def test_a_cache_file_is_used_only_if_named(self):
        self.write("main.nsp", program())
        cache = {"NESCD_CACHE": str(self.outside / "cache.db")}
        found = [self.result(**env)["cache"]["result"] for env in ({}, {}, cache, cache)]
        self.assertEqual(found, ["miss", "miss", "miss", "hit"])

    def test_a_large_result_is_kept_without_the_lists_that_nobody_asked_for(self):
        cache = {"NESCD_CACHE": str(self.outside / "cache.db")}

        def adds_entries(source):
            self.write("main.nsp", source)
            before = self.entries
            self.client("build", **cache)
            self.entries = json.loads(self.client("stats", **cache).stdout)["cache"]["entries"]
            return self.entries > before

        self.entries = 0
        names = [f"ThisIsTheVariableNumber{number}" for number in range(300)]
        uses = "".join(f"{name} := 1;" for name in names)
        large = f"program P; var {', '.join(names)}: byte; begin {uses}"
        large += "nes.set_background_color($21); nes.run end."
        self.assertTrue(adds_entries(large))
        rom = (self.project / "main.nes").read_bytes()
        self.assertFalse(adds_entries(large))
        self.assertEqual((self.project / "main.nes").read_bytes(), rom)
        # What a plain build left out of the cache is not missed by one that asks for it.
        self.assertEqual(self.result(**cache)["symbols"], self.result()["symbols"])


class Watching(ClientCase):
    def test_builds_once_for_each_change(self):
        self.write("main.nsp", program("uses Colours;", colour="Sky"))
        command = [CLIENT, "build", "--watch", "--json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        watcher = self.start(*command, cwd=self.project, env=ENVIRONMENT, **pipes)
        self.assertFalse(json.loads(watcher.stdout.readline())["ok"])
        digests = set()
        for colour in ("$21", "$22", "$23"):
            saved = self.write("../saved", unit("Colours", f"const Sky: nes_color = {colour};"))
            saved.rename(self.project / "colours.nsp")
            digests.add(json.loads(watcher.stdout.readline())["rom_sha256"])
            time.sleep(0.2)  # long enough for its own output to set it off again
        self.assertEqual(len(digests), 3)


class SmallCommands(ClientCase):
    def test_every_command_has_help(self):
        listing = self.client("--help").stdout
        for command in COMMANDS:
            self.assertIn(f"\n  {command} ", listing)
            text = self.client(command, "--help").stdout
            self.assertIn(f"Usage: nescd-client {command}", text)
            options = re.findall(r"^  (?:-., |    )(--\S+)", text, re.M)
            self.assertEqual(len(options), len(set(options)))
            self.assertEqual(self.client("help", command).stdout, text)

    def test_wrong_usage(self):
        self.write("main.nsp", program())
        self.refused(2, "Usage")
        self.refused(2, "unknown command 'biuld'", "biuld")
        self.refused(2, "option '--wrong'", "build", "--wrong")
        self.refused(2, "--output needs a value", "build", "-o")
        self.refused(2, "--json takes no value", "build", "--json=1")
        self.refused(2, "unexpected argument 'b'", "build", "a", "b")
        self.refused(2, "takes a number", "build", "-Ofast")
        self.refused(2, "call needs METHOD", "call")

    def test_new_game_builds_cleanly_and_passes_its_tests(self):
        self.assertIn("cd 'my game'", self.client("new", "my game").stdout)
        self.assertEqual(self.client("build", "--deny-warnings", cwd="my game").stderr, "")
        self.client("test", cwd="my game")

    def test_new_replaces_nothing(self):
        self.write("nescd.json", "mine")
        self.refused(2, "nescd.json exists", "new")
        self.assertEqual(os.listdir(self.project), ["nescd.json"])

    def test_explain(self):
        self.assertIn("E7005  ", self.client("explain").stdout)
        for spelling in ("E7005", "e7005", "7005"):
            self.assertIn("--allow", self.client("explain", spelling).stdout)
        self.refused(2, "no diagnostic", "explain", "E0")

    def test_compiler_is_pinned(self):
        self.write("main.nsp", program())
        digest = self.client("--version").stdout.split()[-1]
        for server in ("", self.daemon()):
            self.client("build", "--compiler", digest, NESCD_SERVER=server)
            self.refused(3, "compiler", "build", "--compiler", "0" * 64, NESCD_SERVER=server)

    def test_call_and_stats(self):
        for server in ("", self.daemon()):
            text = self.client(
                "call", "explain", "-", stdin='{"code": "E7005"}', NESCD_SERVER=server
            )
            self.assertEqual(json.loads(text.stdout)["code"], "E7005")
            self.assertIn("cache", json.loads(self.client("stats", NESCD_SERVER=server).stdout))
            self.refused(2, "method", "call", "absent", NESCD_SERVER=server)
        self.refused(2, "not a JSON object", "call", "explain", "E7005")
