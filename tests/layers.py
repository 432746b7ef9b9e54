"""Checks that dependencies between folders point one way, as docs/architecture.md describes."""

import re
import sys
from pathlib import Path

# Each folder may include its own headers and those that start as listed. The longest match counts.
STAGES = ["syntax", "check", "plan", "ir", "m6502", "link"]
COMMON = [
    "compiler/base/",
    "compiler/diagnostics/",
    "compiler/compiler.h",
    "compiler/console.h",
    "compiler/processor.h",
]
ALLOWED: dict[str, list[str]] = {
    "compiler/": ["compiler/"],
    "compiler/base/": COMMON,
    "compiler/diagnostics/": COMMON,
    "cache/": [],
    "daemon/": ["compiler/compiler.h", "compiler/base/", "cache/"],
    "clients/": ["compiler/compiler.h", "compiler/base/", "daemon/service.h", "clients/command.h"],
    "clients/replay/": ["compiler/compiler.h", "compiler/base/", "clients/command.h"],
}
for number, stage in enumerate(STAGES):
    ALLOWED[f"compiler/{stage}/"] = COMMON + [f"compiler/{name}/" for name in STAGES[:number]]


def own_folder(path: Path) -> str:
    return "/".join(path.parts[:2]) + "/" if path.parts[0] == "clients" else ""


def faults(path: Path) -> list[str]:
    folder = max((name for name in ALLOWED if str(path).startswith(name)), key=len)
    allowed = (own_folder(path) or folder, *ALLOWED[folder])
    return [
        f"{path}: {folder} may not include {header}"
        for header in re.findall(r'^#include "(.*)"', path.read_text(), re.M)
        if not header.startswith(allowed)
    ]


def main() -> int:
    roots = sorted({folder.split("/")[0] for folder in ALLOWED})
    sources = [path for root in roots for path in sorted(Path(root).rglob("*.[ch]"))]
    found = [fault for path in sources for fault in faults(path)]
    print(*found, sep="\n", end="\n" if found else "")
    return 1 if found or not sources else 0


if __name__ == "__main__":
    sys.exit(main())
