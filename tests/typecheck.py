"""Runs mypy on the given files, a folder at a time, since folders have modules of the same name."""

import os
import subprocess
import sys
from pathlib import Path


def passes(folder: Path, files: list[str]) -> bool:
    cache = Path(os.environ.get("NESCD_BUILD", "build"), "mypy")
    command = ["mypy", "--ignore-missing-imports", "--no-error-summary", f"--cache-dir={cache}"]
    # A suite's own helpers are tests, which need no annotations.
    command += [] if any(folder.glob("test_*.py")) else ["--disallow-untyped-defs"]
    environment = os.environ | {"MYPYPATH": os.pathsep.join([str(folder), "tests"])}
    return subprocess.run([*command, *files], env=environment).returncode == 0


def main() -> int:
    folders: dict[Path, list[str]] = {}
    for name in sys.argv[1:]:
        folders.setdefault(Path(name).parent, []).append(name)
    return 0 if all([passes(folder, files) for folder, files in folders.items()]) else 1


if __name__ == "__main__":
    sys.exit(main())
