"""Sums gcov's counts of lines by folder: coverage.py BUILD"""

import json
import subprocess
import sys
from collections import Counter
from pathlib import Path


def reached_lines(build: Path) -> dict[tuple[str, int], bool]:
    notes = [str(path) for path in sorted(build.rglob("*.gcno"))]
    report = subprocess.run(
        ["gcov", "--json-format", "--stdout", *notes], capture_output=True, text=True, check=True
    )
    reached: dict[tuple[str, int], bool] = {}
    for text in report.stdout.splitlines():
        for file in json.loads(text)["files"]:
            if file["file"].startswith(("compiler/", "cache/", "daemon/", "clients/")):
                for line in file["lines"]:
                    place = (file["file"], line["line_number"])
                    reached[place] = reached.get(place, False) or line["count"] > 0
    return reached


def main() -> None:
    lines: Counter[str] = Counter()
    hits: Counter[str] = Counter()
    for (file, _), was_reached in reached_lines(Path(sys.argv[1])).items():
        for folder in (str(Path(file).parent), "total"):
            lines[folder] += 1
            hits[folder] += was_reached
    for folder, count in sorted(lines.items()):
        print(f"{folder:24} {hits[folder]:6} of {count:6} lines {hits[folder] / count:7.1%}")


if __name__ == "__main__":
    main()
