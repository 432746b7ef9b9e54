"""Assets through a confined worker and its cache, and through the client's outputs."""

import random
import subprocess
import sys
import unittest
from itertools import combinations
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "service"))
import studio
from cli.client_case import ClientCase
from running import DaemonCase, cold_results, params, without_cache

SOURCE = """program Art;
type Stage = record Name: array of byte; Cover: nes_background end;
const
    Stages: array of Stage = ((Name: '..'; Cover: 'C# art/a.png'), (Name: 'A.B'; Cover: 'raw.nam'));
    _World: nes_level = 'maps/w.tmx';
begin nes.show(Stages[0].Cover); nes.show(Stages[1].Cover);
    nes.set_background_color(0); nes.run end.
"""


def tiles(seed):
    return studio.png(studio.noise(random.Random(seed), (0x0F, 0x16), 32, 16))


FILES = {
    "main.nsp": SOURCE,
    "C# art/a.png": studio.png(studio.screen(1, 256)),
    "raw.nam": bytes(960),
    "raw.chr": bytes(range(16)),
    "raw.pal": bytes(range(16)),
    "maps/w.tmx": studio.tmx(
        2, 1, '<tileset firstgid="1" source="../t.tsx"/>' + studio.tmx_layer([1, 2], "gzip")
    ),
    "t.tsx": studio.tmx_tileset(attributes=""),
    "tiles.png": tiles(1),
}


class Cache(DaemonCase):
    def test_only_what_changed_is_converted(self):
        daemon = self.start("--workers", 1)
        steps = [
            ({}, 3),
            ({"main.nsp": SOURCE + "// edited"}, 0),
            ({"tiles.png": tiles(2)}, 1),
            ({"t.tsx": FILES["t.tsx"] + "\n"}, 1),
            ({"raw.pal": bytes(16)}, 1),
            ({"tiles.png": tiles(2)[:-9]}, 1),
        ]
        requests = [params(FILES | change) for change, _ in steps]
        for request, cold, (_, misses) in zip(requests, cold_results(requests), steps, strict=True):
            result = daemon.call("build", request)
            self.assertEqual(result["cache"]["assets"], {"hits": 3 - misses, "misses": misses})
            self.assertEqual(without_cache(result), without_cache(cold))
            self.assertEqual(result["ok"], request is not requests[-1])

    def test_objects_follow_their_map_and_their_record(self):
        def project(x=5, kinds="Coin, Slime", fields="X, Y: byte"):
            things = f'<objectgroup><object id="1" type="Coin" x="{x}" y="9"/></objectgroup>'
            source = f"""program Art; type Thing = ({kinds});
                Spawn = record Kind: Thing; {fields} end;
                const Spawns: array of Spawn = 'w.tmx'; var First: Spawn; I: byte = 0;
                begin First := Spawns[I]; nes.set_background_color(0); nes.run end."""
            return params({"main.nsp": source, "w.tmx": studio.tmx(1, 1, things)})

        daemon = self.start("--workers", 1)
        requests = [
            project(),
            project(x=200),
            project(kinds="Slime, Coin"),
            project(fields="Y, X: byte"),
            project(fields="X, Y: word"),
            project(x=200, fields="X, Y: shortint"),
        ]
        results = [without_cache(daemon.call("build", request)) for request in requests]
        self.assertEqual(results, [without_cache(cold) for cold in cold_results(requests)])
        self.assertEqual(len({result.get("rom") for result in results}), len(requests))

    def test_a_maps_warning_is_given_in_every_build(self):
        foe = {"name": "", "object_class": "foe", "x": 9, "y": 2, "fields": {"health": "LOTS"}}
        level = {"name": "one", "width": 1, "height": 1, "tiles": [0], "objects": [foe]}
        project = studio.mapfab_json(studio.mapfab_project([level], [("foe", ["health"])]))
        source = """program Art; type Spawn = record X, Health: byte end;
            const Spawns: array of Spawn = 'w.json'; var First: Spawn; I: byte = 0;
            begin First := Spawns[I]; nes.set_background_color(0); nes.run end."""
        daemon = self.start("--workers", 1)
        for denies in False, True:
            request = params({"main.nsp": source, "w.json": project}, deny_warnings=denies)
            result = daemon.call("build", request)
            self.assertEqual([d["code"] for d in result["diagnostics"]], ["W6101"])
            self.assertEqual(result["ok"], not denies)

    def test_the_runtimes_asm_follows_each_programs_features(self):
        calls = ["nes.set_tile(1, 2, nes.get_tile(3, 4))", "nes.tone(0, 9, 9)", "nes.fade_in(1)"]
        bodies = ["; ".join(some) for n in (1, 2, 3) for some in combinations(calls, n)]
        source = "program P; begin nes.set_background_color(0); nes.run; {} end. // {}"
        requests = [params({"main.nsp": source.format(b, n)}) for n in (1, 2) for b in bodies]
        daemon = self.start("--workers", 1)
        for request, cold in zip(requests, cold_results(requests), strict=True):
            self.assertEqual(daemon.call("build", request)["rom"], cold["rom"])

    def test_a_path_in_a_map_is_never_opened(self):
        (self.folder / "tiles.png").write_bytes(tiles(1))
        tileset = studio.tmx_tileset(attributes="", image=f'source="{self.folder}/tiles.png"')
        result = self.start().call("build", params(FILES | {"t.tsx": tileset}))
        self.assertEqual([d["code"] for d in result["diagnostics"]], ["E7001"])


class Client(ClientCase):
    def setUp(self):
        super().setUp()
        for name, content in FILES.items():
            self.write(name, content)

    def test_it_finds_and_sends_what_files_name(self):
        local = self.result()
        self.assertEqual(self.result("--server", self.daemon())["rom_sha256"], local["rom_sha256"])

    def test_a_map_cannot_reach_outside_the_project(self):
        (self.outside / "tiles.png").write_bytes(tiles(1))
        self.write("t.tsx", studio.tmx_tileset(attributes="", image='source="../tiles.png"'))
        self.refused(1, "nothing outside the project is looked for", "build")
        self.client("build", "--allow", "..")

    def test_a_failed_build_writes_only_the_marked_copy(self):
        self.write(
            "tiles.png", studio.png(studio.noise(random.Random(1), list(studio.RGB), 32, 16))
        )
        for server in ("", self.daemon()):
            self.client("build", "--emit", "asm,marked", status=1, NESCD_SERVER=server)
            (marked,) = (path for path in self.project.glob("main.*") if path.suffix != ".nsp")
            self.assertEqual(marked.name, "main.marked1.png")
            self.assertEqual(marked.read_bytes()[16:24], bytes([0, 0, 1, 0, 0, 0, 0, 240]))
            marked.unlink()

    def test_a_listing_of_16_banks_reassembles(self):
        for i in range(9):
            self.write(f"{i}.chr", random.Random(i).randbytes(4096))
        names = ", ".join(f"'{i}.chr'" for i in range(9))
        self.write(
            "main.nsp",
            f"""program Banks; const Sets: array of nes_tileset = ({names});
            begin nes.load_tileset(Sets[8]); nes.set_background_color(0); nes.run end.""",
        )
        self.client("build", "--emit", "asm")
        for command in ["ca65", "main.asm"], ["ld65", "-t", "none", "-o", "again.nes", "main.o"]:
            subprocess.run(command, cwd=self.project, check=True)
        rom = (self.project / "main.nes").read_bytes()
        self.assertEqual((rom[5], (self.project / "again.nes").read_bytes()), (16, rom))


if __name__ == "__main__":
    unittest.main()
