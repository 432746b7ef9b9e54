"""Other people's screens and levels, from the client to Nestopia's picture.

They are not part of the project, and are looked for in $NESCD_DATA or ../shared/data.
tests/unit/real_art_test.c checks all else that expected.json says of them.
"""

import json
import os
import shutil
import zlib
from pathlib import Path
from unittest import skipUnless

from cli.client_case import ROOT, ClientCase
from games import nestopia_colors, scene
from tools.nestopia import Console

DATA = Path(os.environ.get("NESCD_DATA", ROOT.parent / "shared/data"))
SHOWN_BY = {"nes_background": "show", "nes_level": "load_level"}


@skipUnless((DATA / "expected.json").exists(), "there are no real files")
class RealFiles(ClientCase):
    def test_the_first_screen_of_each(self):
        shutil.copytree(DATA, self.project / "data", copy_function=shutil.copyfile)
        colors, count = nestopia_colors(), 0
        for text, wanted in json.loads((DATA / "expected.json").read_text())["assets"].items():
            if wanted["type"] not in SHOWN_BY or "refused" in wanted:
                continue
            call = f"nes.{SHOWN_BY[wanted['type']]}(Art)"
            self.write("main.nsp", scene(f"Art: {wanted['type']} = 'data/{text}';", call))
            self.client("build")
            with Console((self.project / "main.nes").read_bytes()) as console:
                console.boot()
                console.run(2)
                rgb = console.pixels()
            numbers = {tuple(colors[n]): n for n in bytes.fromhex(wanted["colours"])}
            picture = bytes(map(numbers.get, zip(rgb[::3], rgb[1::3], rgb[2::3], strict=True)))
            crc = wanted.get("first_screen_crc32", wanted["picture_crc32"])
            self.assertEqual(f"{zlib.crc32(picture):08x}", crc, text)
            count += 1
        self.assertGreater(count, 0)
