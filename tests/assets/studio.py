"""Makes art for the tests: PNG files, Tiled maps and MapFab projects, from lists of colours."""

import base64
import gzip
import json
import random
import struct
import zlib
from collections.abc import Iterable, Sequence
from typing import Any

# Rows of colour numbers, with None for a transparent pixel.
Picture = list[list[Any]]
Json = dict[str, Any]

# The console's colours that the tests paint with.
RGB = {
    0x00: (0x66, 0x66, 0x66),
    0x01: (0x00, 0x2A, 0x88),
    0x06: (0x6C, 0x06, 0x00),
    0x0A: (0x00, 0x52, 0x00),
    0x0F: (0x00, 0x00, 0x00),
    0x10: (0xAD, 0xAD, 0xAD),
    0x11: (0x15, 0x5F, 0xD9),
    0x14: (0xA0, 0x1A, 0xCC),
    0x16: (0xB5, 0x31, 0x20),
    0x1A: (0x0C, 0x93, 0x00),
    0x21: (0x64, 0xB0, 0xFF),
    0x24: (0xF3, 0x6A, 0xFF),
    0x27: (0xEA, 0x9E, 0x22),
    0x2A: (0x5C, 0xE4, 0x30),
    0x30: (0xFF, 0xFF, 0xFF),
    0x38: (0xE4, 0xE5, 0x94),
}
SUB_PALETTES = [(0x01, 0x11, 0x21), (0x06, 0x16, 0x27), (0x0A, 0x1A, 0x2A), (0x14, 0x24, 0x38)]
BLACK = 0x0F
MIRROR_X, MIRROR_Y, SWAP = 1 << 31, 1 << 30, 1 << 29


def chunk(tag: bytes, body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + tag + body + struct.pack(">I", zlib.crc32(tag + body))


def raw_png(
    width: int,
    height: int,
    color_type: int,
    rows: Iterable[Iterable[int]],
    depth: int = 8,
    chunks: bytes = b"",
) -> bytes:
    header = struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + bytes(row) for row in rows))
    body = chunk(b"IHDR", header) + chunks + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + body


def png(picture: Picture) -> bytes:
    pixel: dict[int | None, bytes] = {color: bytes((*rgb, 255)) for color, rgb in RGB.items()}
    pixel[None] = bytes(4)
    rows = [b"".join(pixel[color] for color in row) for row in picture]
    return raw_png(len(picture[0]), len(picture), 6, rows)


def indexed_png(indexes: Picture, colors: Iterable[int], alphas: Sequence[int] = ()) -> bytes:
    chunks = chunk(b"PLTE", b"".join(bytes(RGB[color]) for color in colors))
    chunks += chunk(b"tRNS", bytes(alphas)) if alphas else b""
    return raw_png(len(indexes[0]), len(indexes), 3, indexes, chunks=chunks)


def filled(width: int, height: int, color: int | None) -> Picture:
    return [[color] * width for _ in range(height)]


def paste(picture: Picture, part: Picture, left: int, top: int) -> Picture:
    """Leaves out transparent pixels, and what lies outside."""
    for y, row in enumerate(part, top):
        for x, color in enumerate(row, left):
            if color is not None and 0 <= y < len(picture) and 0 <= x < len(picture[0]):
                picture[y][x] = color
    return picture


def grid(parts: list[Picture], columns: int) -> Picture:
    lines = [parts[i : i + columns] for i in range(0, len(parts), columns)]
    return [
        [color for row in rows for color in row]
        for line in lines
        for rows in zip(*line, strict=True)
    ]


def noise(
    rng: random.Random, colors: Sequence[int | None], width: int = 8, height: int = 8
) -> Picture:
    return [rng.choices(colors, k=width) for _ in range(height)]


def screen(seed: int, tile_count: int) -> Picture:
    """A full screen with four sub-palettes and exactly that many tiles, none of them blank."""
    rng = random.Random(seed)
    shapes = [noise(rng, (0, 0, 1, 2, 3)) for _ in range(tile_count)]
    order = rng.choices(shapes, k=960 - tile_count) + shapes
    cells = []
    for i, shape in enumerate(order):
        colors = (BLACK, *SUB_PALETTES[(i % 32 // 2 + i // 64 * 3) % 4])
        cells.append([[colors[value] for value in row] for row in shape])
    return grid(cells, 32)


def mirrored(picture: Picture) -> Picture:
    return [row[::-1] for row in picture]


def turned(tile: Picture, gid: int) -> Picture:
    tile = [list(row) for row in zip(*tile, strict=True)] if gid & SWAP else tile
    tile = mirrored(tile) if gid & MIRROR_X else tile
    return tile[::-1] if gid & MIRROR_Y else tile


def packed(cells: list[int], compression: str) -> str:
    plain = struct.pack(f"<{len(cells)}I", *cells)
    data = {"zlib": zlib.compress(plain), "gzip": gzip.compress(plain, mtime=0)}.get(
        compression, plain
    )
    return base64.b64encode(data).decode()


def tmx_layer(cells: list[int], encoding: str = "csv", attributes: str = 'name="Ground"') -> str:
    if encoding == "csv":
        data = f'<data encoding="csv">\n{",".join(map(str, cells))}\n</data>'
    elif encoding == "xml":
        data = (
            "<data>" + "".join(f'<tile gid="{n}"/>' if n else "<tile/>" for n in cells) + "</data>"
        )
    else:
        compression = "" if encoding == "base64" else encoding
        said = f' compression="{compression}"' if compression else ""
        data = f'<data encoding="base64"{said}>\n   {packed(cells, compression)}\n  </data>'
    return f"<layer {attributes}>{data}</layer>\n"


def tmx_tileset(
    side: int = 16,
    inside: str = "",
    attributes: str = 'firstgid="1"',
    image: str = 'source="tiles.png"',
) -> str:
    size = f'tilewidth="{side}" tileheight="{side}"'
    return f'<tileset {attributes} name="Tiles" {size}><image {image}/>{inside}</tileset>\n'


def tmx(
    width: int, height: int, body: str, side: int = 16, attributes: str = 'orientation="orthogonal"'
) -> str:
    size = f'width="{width}" height="{height}" tilewidth="{side}" tileheight="{side}"'
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<map {attributes} {size}>\n{body}</map>\n'


def mapfab_project(
    levels: list[Json], classes: Iterable[tuple[str, list[str]]] = (), chr_path: str = "tiles.chr"
) -> Json:
    """Metatile m is made of the tiles 4m to 4m + 3, with sub-palette m mod 4 and collision m."""
    tiles = [(y // 2 * 16 + x // 2) * 4 + y % 2 * 2 + x % 2 for y in range(32) for x in range(32)]
    colors = [color for sub in SUB_PALETTES for color in sub] * 2 + [BLACK]
    metatiles = {
        "name": "set",
        "chr": "",
        "palette": 0,
        "num": 8,
        "tiles": [tile % 256 for tile in tiles],
        "attributes": list(range(256)),
        "collisions": list(range(256)),
    }
    common = {"macro": "", "chr": "art", "palette": 1, "metatile_set": "set", "objects": []}
    return {
        "version": 1,
        "collision_path": "C:\\nowhere.png",
        "chr": [{"name": "art", "path": chr_path}],
        "palettes": {"num": 2, "data": [0] * 25 + colors + [0] * 6350},
        "metatile_sets": [metatiles],
        "object_classes": [
            {"name": name, "color": [0] * 3, "fields": [{"name": f, "type": "U"} for f in fields]}
            for name, fields in classes
        ],
        "levels": [{**common, **level} for level in levels],
    }


def mapfab_json(project: Json) -> str:
    return json.dumps(project, indent=1)


def mapfab_binary(project: Json) -> bytes:
    def pack(*values: str | int | list[int]) -> bytes:
        return b"".join(
            v.encode() + b"\0"
            if isinstance(v, str)
            else bytes(v if isinstance(v, list) else [v % 256])
            for v in values
        )

    def items(entries: list[Json], keys: str) -> bytes:
        return pack(len(entries)) + b"".join(pack(*(e[k] for k in keys.split())) for e in entries)

    fields = {c["name"]: c["fields"] for c in project["object_classes"]}
    data = pack("MapFab", project["version"], project["collision_path"])
    data += items(project["chr"], "name path")
    data += pack(project["palettes"]["num"], project["palettes"]["data"])
    data += items(project["metatile_sets"], "name chr palette num tiles attributes collisions")
    data += pack(len(fields))
    for entry in project["object_classes"]:
        data += pack(entry["name"], entry["color"]) + items(entry["fields"], "name type")
    data += pack(len(project["levels"]))
    for level in project["levels"]:
        data += items([level], "name macro chr palette metatile_set width height tiles")[1:]
        data += struct.pack("<h", len(level["objects"]))
        for thing in level["objects"]:
            data += pack(thing["name"], thing["object_class"])
            data += struct.pack("<hh", thing["x"], thing["y"])
            declared = fields.get(thing["object_class"], [])
            data += pack(*(thing["fields"].get(field["name"], "") for field in declared))
    return data
