"""The examples pass their own tests, and build without a warning."""

import runpy
import subprocess
import unittest
from pathlib import Path

from projects import CLIENT

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


class Examples(unittest.TestCase):
    def test_their_lua_tests_pass(self):
        folders = sorted(tests.parent for tests in EXAMPLES.glob("*/tests"))
        self.assertGreaterEqual(len(folders), 4)
        for folder in folders:
            with self.subTest(folder.name):
                done = subprocess.run(
                    [CLIENT, "test", "--deny-warnings"], cwd=folder, capture_output=True, text=True
                )
                self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_the_garden_is_what_its_script_draws(self):
        garden = EXAMPLES / "tiles"
        script = runpy.run_path(str(garden / "draw.py"))
        self.assertEqual(script["pattern_tables"](), (garden / "garden.chr").read_bytes())
        self.assertEqual(script["nametable"](), (garden / "garden.nam").read_bytes())
