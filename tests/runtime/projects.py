"""Builds programs given as text, for the runtime's tests and benchmarks."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tools import nescd

BUILD = Path(os.environ.get("NESCD_BUILD", "build")).resolve()
CLIENT = BUILD / "nescd-client"
START = "nes.set_background_color($0F); nes.run;"
BLANK_CHR = bytes(8192)

Json = dict[str, Any]
Files = Mapping[str, str | bytes] | None


def program(body: str, declarations: str = "") -> str:
    return f"program Test;\n{declarations}\nbegin\n{body}\nend.\n"


def run_client(
    command: str, source: str, arguments: Sequence[str], files: Files
) -> tuple[Json, bytes]:
    """Gives the client's JSON, and the ROM if it made one. `files` are assets, by name."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, content in [("main.nsp", source), *(files or {}).items()]:
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        done = subprocess.run(
            [CLIENT, command, "main.nsp", "--json", *arguments],
            cwd=folder,
            capture_output=True,
            check=False,
        )
        if done.returncode not in (0, 1) or not done.stdout:
            raise RuntimeError(f"exit status {done.returncode}: {done.stderr.decode()}\n{source}")
        rom = folder / "main.nes"
        return json.loads(done.stdout), rom.read_bytes() if rom.exists() else b""


def try_build(source: str, arguments: Sequence[str] = (), files: Files = None) -> nescd.Build:
    result, rom = run_client("build", source, arguments, files)
    return nescd.Build(rom, result)


def build(source: str, arguments: Sequence[str] = (), files: Files = None) -> nescd.Build:
    built = try_build(source, arguments, files)
    if not built.rom:
        raise AssertionError(f"{built.errors()}\n{source}")
    return built


def replay(source: str, frames: int, arguments: Sequence[str] = (), files: Files = None) -> Json:
    return run_client("replay", source, ["--frames", str(frames), *arguments], files)[0]


def metasprite_part(x: int, y: int, tile: int, attributes: int = 0) -> Json:
    return {
        "x": x,
        "y": y,
        "tile": tile,
        "attributes": attributes,
        "palette": attributes & 3,
        "horizontal_flip": bool(attributes & 0x40),
        "vertical_flip": bool(attributes & 0x80),
    }


def metasprite_frame(parts: list[Json], **fields: object) -> Json:
    return {"width": 8, "height": 8, "sprites": parts, **fields}


def metasprite_asset(name: str, animations: list[Json]) -> Json:
    return {
        "format": "png2chr-studio-animation",
        "version": 2,
        "name": name,
        "source": {"tile_width": 8, "tile_height": 8},
        "chr": {"capacity_tiles": 256, "final_tile_count": 256, "final_size_bytes": 8192},
        "attribute_flags": {"flip_horizontal": 64, "flip_vertical": 128, "palette_mask": 3},
        "origin": {"x": 0, "y": 0},
        "animations": animations,
    }


def with_metasprites(*assets: Json) -> tuple[list[str], dict[str, str | bytes]]:
    """The arguments and the files that give these assets to a build."""
    files = {f"{i}.json": json.dumps(asset) for i, asset in enumerate(assets)}
    arguments = [word for name in files for word in ("--metasprite", name)]
    return [*arguments, "--chr", "tiles.chr"], {**files, "tiles.chr": BLANK_CHR}
