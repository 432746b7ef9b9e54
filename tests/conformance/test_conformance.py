"""Every conformance case passes on Nestopia."""

import os
import shlex
import subprocess
import sys
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
CLIENT = Path(os.environ.get("NESCD_BUILD", "build")) / "nescd-client"


class Conformance(unittest.TestCase):
    def conform(self, folder):
        done = subprocess.run(
            [sys.executable, HERE.parent / "tools" / "conform", HERE / folder],
            env=os.environ | {"NESCD_CLIENT": shlex.quote(str(CLIENT))},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_errors(self):
        self.conform("errors")

    def test_extensions(self):
        self.conform("extensions")

    def test_language(self):
        self.conform("language")

    def test_queue(self):
        self.conform("queue")

    def test_races(self):
        self.conform("races")

    def test_runtime(self):
        self.conform("runtime")
