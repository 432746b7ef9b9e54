"""nescd-client test, as a user calls it."""

import os
import shutil
import subprocess
from xml.etree import ElementTree

from client import BUILD, ENVIRONMENT, HERE, ProjectTest, client

# AddressSanitizer would keep what is freed.
NO_QUARANTINE = {"ASAN_OPTIONS": "quarantine_size_mb=0"}


def one_test(body):
    return f'test("one", function(game)\n{body}\nend)\n'


class Scripts(ProjectTest):
    def errors(self, bodies, *options):
        for number, body in enumerate(bodies):
            self.write(f"tests/{number:02}.lua", one_test(body))
        return [test.get("error", "") for test in self.result("test", *options, status=1)["tests"]]

    def assert_errors(self, cases, *options):
        for (body, message), error in zip(cases.items(), self.errors(cases, *options), strict=True):
            self.assertIn(message, error, body)

    def test_the_whole_interface(self):
        shutil.copy(HERE / "sampler.lua", self.root)
        for options in ([], ["-O0"]):
            self.assertGreater(self.result("test", "sampler.lua", *options)["passed"], 8)

    def test_a_failure_shows_the_line_the_values_and_the_output(self):
        self.write(
            "tests/a.lua",
            one_test(
                'print("look", game.var.Boss.At)\ngame:wait(3)\n  expect(game.var.Price):equals(7)'
            ),
        )
        self.assertEqual(
            self.run_client("test", status=1),
            """\
FAIL  tests/a.lua: one
        tests/a.lua:4: expected 7, got 300 ($12C)
            4 | expect(game.var.Price):equals(7)
        at frame 3
        > look\t{X = 0, Y = 0}

0 passed, 1 failed
""",
        )

    def test_each_matcher_can_fail(self):
        self.assert_errors(
            {
                "expect({1, {X = 2}}):equals({1, {X = 3}})": "at [2].X: expected 3, got 2",
                "expect({1, 2}):equals({1})": "at [2]: expected nil, got 2",
                "expect({x = 1, y = 2}):has({y = 3})": "at .y",
                "expect(1, 'lives'):is_true()": "lives: expected true, got 1",
                "expect(nil):is_false()": "expected false, got nil",
                "expect('a'):differs_from('a')": 'anything but "a"',
                "expect('abc'):contains('d')": 'contains "d"',
                "expect({{a = 1}}):contains({a = 2})": "contains {a = 2}",
                "expect(1):above(1)": "a number above 1",
                "expect(1):below(1)": "a number below 1",
                "expect(1):at_least(2)": "a number at least 2",
                "expect('1'):at_most(2)": "a number at most 2",
            }
        )

    def test_mistakes_are_named(self):
        self.assert_errors(
            {
                "expect(1 == 2)": "checks nothing",
                "expect(1).equals(1)": "with a colon",
                "expect(1):equal(1)": "has no `equal`",
                "game.wait(1)": "with a colon",
                "game:jump()": "has no `jump`",
                "game:press('x')": '"x" is no button',
                "game:tile(64, 0)": "from 0 to 63, not 64",
                "local _ = game.var.Pases": "no global `Pases`; it has",
                "local _ = game.var.Boss.Age": "Monster has no `Age`; it has At, State, Loot",
                "local _ = game.var.Monsters[0]": "from 1 to 3, not 0",
                "game.var.Passes = 256": "from 0 to 255, not 256",
                "game.var.Feeling = 'Happy'": "it has Calm, Angry, Asleep",
                "game.var.Overflowed = 0": "true or false",
                "game.var.Prices.Calm = 1": "is a constant",
                "game.var.Boss.Loot = {1}": "its 2 elements",
                "game:wait_until(function() return game.var.Presses end)": "gives a number",
                "game:wait_until(function() return false end, 5)": "still false after 5 frames",
                "game:screenshot('../x')": "not a path",
                "error({})": "table",
                "local\u00a0x": "no-break space",
                "end) )": "near ')'",
            }
        )

    def test_a_script_reaches_nothing_outside(self):
        names = ["io", "os", "require", "package", "dofile", "loadfile", "load", "debug"]
        self.assert_errors({f"local _ = {name}": f"`{name}` is not available" for name in names})
        self.write("binary.lua", b"\x1bLua\x54\x00")
        self.assertIn("binary chunk", self.run_client("test", "binary.lua", status=1))

    def test_endless_scripts_are_stopped(self):
        self.assert_errors(
            {
                "while true do pcall(function() while true do end end) end": "endless loop",
                "string.find(('a'):rep(99), ('a*'):rep(30) .. 'b')": "endless loop",
                "while true do game:wait() end": "limit of 3600 frames",
                "local s = 'x' while true do s = s .. s end": "more than 256 MiB",
                "local function f() return 1 + f() end f()": "stack overflow",
            },
            "--timeout",
            1,
        )

    def test_a_file_that_never_ends_spares_the_others(self):
        self.write("tests/a.lua", "string.find(('a'):rep(99), ('a*'):rep(30) .. 'b')")
        self.write(
            "tests/b.lua", "Kept = setmetatable({}, {__gc = function() repeat until false end})"
        )
        self.write("tests/c.lua", one_test(""))
        *stuck, other = self.result("test", "--timeout", 1, status=1)["tests"]
        self.assertEqual(["endless loop" in test["error"] for test in stuck], [True, True])
        self.assertTrue(other["ok"])

    def test_files_share_no_globals(self):
        for name in range(20):
            self.write(f"tests/{name}.lua", "Loads = (Loads or 0) + 1\n" + one_test("print(Loads)"))
        self.assertEqual(
            [test["output"] for test in self.result("test", "-j", 1)["tests"]], ["1\n"] * 20
        )

    def test_a_seed_of_its_own_is_that_of_the_option(self):
        body = "function(game) print(game:peek(0x6000), game:peek(0x6001), math.random(9999)) end"
        self.write("tests/a.lua", f"test('own', {body}, {{seed = 7}}) test('given', {body})")
        own, usual = (test["output"] for test in self.result("test", "-j", 1)["tests"])
        self.assertNotEqual(own, usual)
        self.assertEqual(
            [t["output"] for t in self.result("test", "--seed", 7)["tests"]], [own] * 2
        )

    def test_the_checks_are_on(self):
        self.write("tests/a.lua", one_test("pcall(game.press, game, 'a')"))
        self.result("test")
        test = self.result("test", "--max-dropped", 0, status=1)["tests"][0]
        self.assertEqual(test["checks"][0]["line"], self.line_of("nes.set_tile"))

    def test_screenshots(self):
        folder = self.root / "tests" / "screenshots"
        self.write("tests/a.lua", one_test("game:wait(3) game:screenshot('start')"))
        self.assertIn("--update", self.run_client("test", status=1))
        self.assertIn("wrote tests/screenshots/start.png", self.run_client("test", "--update"))
        self.assertNotIn("wrote", self.run_client("test", "--update"))
        reference = (folder / "start.png").read_bytes()

        self.write("tests/a.lua", one_test("game:press('a') game:wait() game:screenshot('start')"))
        self.assertRegex(
            self.run_client("test", status=1), r"pixels, from \(\d, 0\) to \([23]\d, [67]\)"
        )
        self.assertEqual(
            sorted(p.name for p in folder.iterdir()),
            ["start.actual.png", "start.diff.png", "start.png"],
        )
        self.assertEqual((folder / "start.png").read_bytes(), reference)
        actual = (folder / "start.actual.png").read_bytes()
        self.run_client("test", "--update")
        self.assertEqual([p.read_bytes() for p in folder.iterdir()], [actual])
        (folder / "start.png").write_bytes(actual[:100])
        self.assertIn("not a readable PNG", self.run_client("test", status=1))

    def test_pictures_stay_inside_the_project(self):
        outside = self.root.parent / "outside"
        outside.mkdir()
        self.write("tests/a.lua", one_test("game:screenshot('start')"))
        (self.root / "tests" / "screenshots").symlink_to(outside)
        for operands in ([], ["tests/a.lua"]):
            self.run_client("test", "--update", *operands, status=1)
            self.assertEqual(list(outside.iterdir()), [])

    def test_finding_no_test_fails(self):
        self.assertIn("no tests", self.run_client("test", status=1))
        self.write("tests/a.lua", "-- soon")
        self.assertIn("no tests", self.run_client("test", status=1))
        self.write("tests/a.lua", one_test(""))
        self.assertIn("no test has `two`", self.run_client("test", "--filter", "two", status=1))

    def test_order_filter_and_isolation(self):
        self.write(
            "tests/a.lua",
            """for n = 1, 12 do test("case " .. n, function(game)
              expect(Shared):equals(nil); Shared = n
              expect(game.var.Camera):equals(0); game.var.Camera = n
              game:wait(1200 // n)
            end) end""",
        )
        for options, numbers in [(["-j", 4], range(1, 13)), (["-k", "CASE 1"], [1, 10, 11, 12])]:
            tests = self.result("test", *options)["tests"]
            self.assertEqual([test["name"] for test in tests], [f"case {n}" for n in numbers])

    def test_large_scripts_are_not_loaded_together(self):
        for number in range(8):
            self.write(f"tests/{number}.lua", 'Held = string.rep("x", 20 << 20)\n' + one_test(""))
        command = [BUILD / "nescd-client", "test", "-j", "1"]
        with subprocess.Popen(
            command, cwd=self.root, env=ENVIRONMENT | NO_QUARANTINE, stdout=subprocess.PIPE
        ) as run:
            self.assertIn(b"8 passed", run.stdout.read())
            self.assertLess(os.wait4(run.pid, 0)[2].ru_maxrss >> 10, 120)

    def test_all_tests_start_from_one_loading_of_the_file(self):
        """Else a file that defines its tests in the order of `pairs` could run one for another."""
        self.write(
            "tests/a.lua",
            """local count, cases = 0, {}
            for n = 1, 20 do cases[{}] = "case " .. n end
            for key, name in pairs(cases) do test(name, function()
              count = count + 1
              print(name, count)
            end) end""",
        )
        for test in self.result("test")["tests"]:
            self.assertEqual(test["output"], f"{test['name']}\t1\n")

    def test_files_as_editors_save_them(self):
        text = one_test("-- é\n\texpect(1):equals(2)")
        for content in (text, "\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", "\r")):
            self.write("tests/My Test.LUA", content)
            self.assertIn("3 | expect(1):equals(2)\n", self.run_client("test", status=1))

    def test_the_last_line_of_utf16_is_shown_alone(self):
        text = "test('one', function() expect(1):equals(2) end)"
        self.write("tests/a.lua", text.encode("utf-16"))
        self.assertIn(f"1 | {text}\n", self.run_client("test", status=1))

    def test_a_script_finds_its_project_from_anywhere(self):
        script = self.write("tests/a.lua", one_test("expect(game.var.Balance):equals(-300)"))
        for operand in (script, self.root):
            self.assertEqual(client("test", operand).returncode, 0)

    def test_junit_holds_any_text(self):
        self.write(
            "tests/a.lua",
            one_test("") + r'test("<b> & \"\27[2J\255\u{FFFF}", function() error("]]>\1") end)',
        )
        self.assertNotIn("\x1b", self.run_client("test", "--junit", "out/r.xml", status=1))
        suites = ElementTree.parse(self.root / "out" / "r.xml").getroot()
        self.assertEqual((suites.get("tests"), suites.get("failures")), ("2", "1"))
        good, bad = suites.iter("testcase")
        self.assertEqual((good.get("name"), len(good)), ("one", 0))
        self.assertTrue(bad.get("name").startswith('<b> & "'))
        self.assertIn("tests/a.lua:4: ]]>", bad.find("failure").text)
