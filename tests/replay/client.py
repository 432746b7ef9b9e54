"""Runs nescd-client in a scratch project that holds the sampler program."""

import json
import os
import shutil
import struct
import subprocess
import tempfile
import unittest
import zlib
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("NESCD_BUILD", "build")).resolve()
CONFORMANCE = HERE.parent / "conformance"
ENVIRONMENT = {key: value for key, value in os.environ.items() if not key.startswith("NESCD_")}


def client(*arguments: object, folder: Path = HERE) -> "subprocess.CompletedProcess[str]":
    command = [str(BUILD / "nescd-client"), *map(str, arguments)]
    return subprocess.run(
        command, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, check=False
    )


def movie(*frames: str) -> str:
    """Each frame is the buttons of pad 1, as letters of RLDUTSBA."""
    columns = ("".join(c if c in held else "." for c in "RLDUTSBA") for held in frames)
    return "version 3\nport0 1\nport1 0\nport2 0\n" + "".join(f"|0|{c}|||\n" for c in columns)


def png_chunks(data: bytes) -> list[tuple[bytes, bytes]]:
    chunks, at = [], 8
    while at < len(data):
        (size,) = struct.unpack_from(">I", data, at)
        tagged = data[at + 4 : at + 8 + size]
        assert struct.unpack_from(">I", data, at + 8 + size) == (zlib.crc32(tagged),)
        chunks.append((tagged[:4], tagged[4:]))
        at += 12 + size
    return chunks


class ProjectTest(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory())) / "my game é"
        self.root.mkdir()
        shutil.copy(HERE / "programs" / "sampler.nsp", self.root / "main.nsp")

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def run_client(self, *arguments: object, status: int = 0) -> str:
        done = client(*arguments, folder=self.root)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def result(self, *arguments: object, status: int = 0) -> Any:
        done = client(*arguments, "--json", folder=self.root)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return json.loads(done.stdout)

    def line_of(self, text: str) -> int:
        source = (self.root / "main.nsp").read_text()
        return source[: source.index(text)].count("\n") + 1
