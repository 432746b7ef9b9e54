"""A stranger's project cannot make the client read or write outside it."""

import os
import shutil
import unittest

from client_case import ClientCase, http_reply, program, reading, unit


class Reading(ClientCase):
    def setUp(self):
        super().setUp()
        self.secret = self.write("../secret.bin", b"S" * 8192)

    def assert_stopped(self, status, text):
        server, requests = self.scripted(http_reply(500))
        message = self.refused(status, text, "build", "--server", server)
        self.assertEqual(requests, [])
        return message

    def test_path_that_climbs_out(self):
        self.write("main.nsp", reading("../secret.bin"))
        self.assertIn("main.nsp:2:35: error E7005", self.assert_stopped(1, "outside the project"))
        self.client("build", "--allow", "..")

    def test_message_does_not_tell_what_exists_outside(self):
        for path in ("../absent.bin", "../secret.bin/x", "../absent/x"):
            self.write("main.nsp", reading(path))
            self.assert_stopped(1, f"cannot use {path}: it lies outside the project")

    def test_no_other_way_tells_it_either(self):
        level = {"main.nsp": program("const World: nes_level = 'a.tmx';")}
        cell = '<layer><data encoding="csv">1</data></layer>'
        size = 'width="1" height="1" tilewidth="16" tileheight="16"'
        tileset = '<tileset firstgid="1" source="../probe/other.nsp"/>'
        shot = 'test("a", function(game) game:screenshot("other") end)'
        plain = {"main.nsp": program()}
        cases = [
            (level | {"a.tmx": f"<map {size}>{tileset}{cell}</map>"}, {}, 1),
            (level | {"a.tmx": f"<map {size}>{tileset}</map>"}, {}, 0),
            (
                {"main.nsp": program("uses Other;"), "nescd.json": {"unit_folders": "../probe"}},
                {},
                1,
            ),
            ({"nescd.json": {"entry": "../probe/other.nsp"}}, {}, 2),
            ({"main.nsp": reading("link"), "a": "x"}, {"link": "../probe/../{}/a"}, 1),
            (plain, {"tests": "../probe"}, 2),
            (plain | {"tests/a.lua": shot}, {"tests/screenshots": "../../probe"}, 1),
        ]
        for number, (files, links, status) in enumerate(cases):
            self.project = self.outside / f"project{number}"
            for name, content in files.items():
                self.write(name, content)
            for name, target in links.items():
                (self.project / name).symlink_to(target.format(self.project.name))
            command = "test" if "tests" in str(links) else "check"
            with self.subTest(files=files):
                shutil.rmtree(self.outside / "probe", ignore_errors=True)
                absent = self.client(command, status=status)
                for name in ("other.nsp", "other.lua", "other.png"):
                    self.write(f"../probe/{name}", unit("Other", ""))
                present = self.client(command, status=status)
                self.assertEqual((present.stdout, present.stderr), (absent.stdout, absent.stderr))
                self.assertEqual("outside the project" in present.stderr, status != 0)

    def test_sibling_whose_name_starts_like_the_root(self):
        self.write("../project2/a.bin", "x")
        self.write("main.nsp", reading("../project2/a.bin"))
        self.assert_stopped(1, "outside the project")

    def test_links_are_followed(self):
        (self.project / "file.bin").symlink_to(self.secret)
        (self.project / "folder").symlink_to(self.outside)
        for path in ("file.bin", "FILE.BIN", "folder/secret.bin"):
            self.write("main.nsp", reading(path))
            self.assert_stopped(1, "outside the project")
        (self.project / "inner.bin").symlink_to(self.write("data/real.bin", "x"))
        self.write("main.nsp", reading("inner.bin"))
        self.client("build")

    def test_absolute_path(self):
        self.write("main.nsp", reading(str(self.secret)))
        server, requests = self.scripted(http_reply(500))
        self.client("build", "--server", server, status=3)
        self.assertEqual(list(requests[0]["params"]["files"]), ["main.nsp"])
        self.refused(1, "absolute", "build")

    def test_paths_inside_assets(self):
        self.write("main.nsp", program("const World: nes_level = 'maps/world.tmx';"))
        self.write("maps/world.tmx", '<map><tileset firstgid="1" source="../sets/a.tsx"/></map>')
        self.write("sets/a.tsx", '<tileset><image source="a.png"/></tileset>')
        self.write("sets/a.png", "picture")
        server, requests = self.scripted(http_reply(500))
        self.client("build", "--server", server, status=3)
        sent = list(requests[0]["params"]["files"])
        self.assertEqual(sent, ["main.nsp", "maps/world.tmx", "sets/a.tsx", "sets/a.png"])
        self.write("sets/a.tsx", '<tileset><image source="../../secret.bin"/></tileset>')
        self.client("build", "--server", server, status=3)
        self.assertEqual(list(requests[-1]["params"]["files"]), sent[:-1])
        (self.project / "sets/link.png").symlink_to(self.secret)
        self.write("sets/a.tsx", '<tileset><image source="link.png"/></tileset>')
        self.assertIn("sets/a.tsx:1:25: error E7005", self.assert_stopped(1, "outside the project"))

    def test_pipe_is_not_opened(self):
        os.mkfifo(self.project / "pipe.bin")
        self.write("main.nsp", reading("pipe.bin"))
        self.assert_stopped(1, "not a regular file")

    def test_paths_in_the_manifest(self):
        self.write("main.nsp", program("uses Other;"))
        self.write("../other.nsp", unit("Other", ""))
        self.write("nescd.json", {"unit_folders": [".."]})
        self.assert_stopped(1, "outside the project")
        self.write("nescd.json", {"chr": "../secret.bin"})
        self.assert_stopped(1, "outside the project")
        self.write("nescd.json", {"entry": "../other.nsp"})
        self.assert_stopped(2, "outside the project")
        self.write("nescd.json", {"chr": str(self.secret)})
        self.assert_stopped(2, "absolute path")

    def test_linked_entry_and_manifest(self):
        (self.project / "main.nsp").symlink_to(self.secret)
        self.assert_stopped(2, "outside the project")
        (self.project / "nescd.json").symlink_to(self.secret)
        self.assertNotIn("SSS", self.assert_stopped(2, "nescd.json: it lies outside"))

    def test_command_line_is_exempt(self):
        self.write("main.nsp", program("uses Other;"))
        self.write("../lib/other.nsp", unit("Other", ""))
        self.client("build", "--chr", self.secret, "--unit-folder", "../lib", "-o", "../out.nes")
        self.assertEqual((self.outside / "out.nes").read_bytes()[-8192:], b"S" * 8192)

    def test_manifest_names_no_server(self):
        for key in ("server", "token", "cache", "allow"):
            self.write("nescd.json", {key: "x"})
            self.refused(2, f'cannot set "{key}"', "build")

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_another_users_manifest_above_is_ignored(self):
        self.write("main.nsp", reading("../secret.bin"))
        manifest = self.write("../nescd.json", {"entry": "project/main.nsp"})
        self.client("check")
        os.chown(manifest, 12345, 12345)
        self.refused(1, "outside the project", "check")
        self.refused(1, "outside the project", "check", "main.nsp")
        self.client("check", cwd="..")

    def test_limits_on_files(self):
        self.write("main.nsp", reading("big.bin"))
        os.truncate(self.write("big.bin", ""), (16 << 20) + 1)
        self.assert_stopped(1, "at most 16 MiB")
        for number in range(1024):
            self.write(f"u{number}.nsp", unit(f"U{number}", ""))
        names = [f"U{number}" for number in range(1024)]
        self.write("main.nsp", program(f"uses {', '.join(names[:-1])};"))
        self.client("check")
        self.write("main.nsp", program(f"uses {', '.join(names)};"))
        self.assert_stopped(1, "at most 1,024 files")


class Writing(ClientCase):
    def setUp(self):
        super().setUp()
        self.write("main.nsp", program())
        self.victim = self.write("../victim.nes", "mine")

    def tearDown(self):
        self.assertEqual(self.victim.read_text(), "mine")
        self.assertEqual(sorted(os.listdir(self.outside)), ["project", "victim.nes"])

    def test_output_stays_inside(self):
        (self.project / "up").symlink_to(self.outside)
        (self.project / "link.nes").symlink_to(self.victim)
        (self.project / "dangling").symlink_to(self.outside / "new")
        for path in ("../victim.nes", "up/victim.nes", "up/a/b.nes", "link.nes", "dangling/a.nes"):
            self.write("nescd.json", {"output": path})
            self.refused(2, "outside the project", "build")

    def test_forgotten_value_replaces_no_input(self):
        for command, option in (
            ("replay", "--screenshot"),
            ("replay", "--svg"),
            ("test", "--junit"),
        ):
            self.refused(2, "looks like an input", command, option, "main.nsp")
        self.assertEqual((self.project / "main.nsp").read_text(), program())

    def test_output_is_a_rom(self):
        self.write("nescd.json", {"output": ".git/config"})
        self.refused(2, "must end in .nes", "build")

    def test_planted_link_beside_a_named_output_is_replaced(self):
        (self.project / "game.map").symlink_to(self.victim)
        self.client("build", "-o", "game.nes")
        self.assertFalse((self.project / "game.map").is_symlink())
