"""Exact cycles and bytes of every kernel, against the stored figures. UPDATE=1 stores new ones."""

import json
import os
import sys
from dataclasses import asdict
from statistics import geometric_mean

from measuring import HERE, Figures, kernels, measure, meets

STORED = HERE / "baseline.json"
TOLERANCE = 1.02


def main() -> int:
    paths = kernels("common") | kernels("kernels") | kernels("held_out")
    now = dict(zip(paths, measure(paths.values()), strict=True))
    stored = {name: Figures(**old) for name, old in json.loads(STORED.read_text()).items()}
    before = now | stored
    print(f"{'':12}{'cycles':>12}{'change':>9}{'bytes':>8}{'change':>9}")
    for name, new in now.items():
        old = before[name]
        remark = "" if new.checksum == old.checksum else "  WRONG CHECKSUM"
        print(
            f"{name:12}{new.cycles:12,}{new.cycles / old.cycles - 1:+9.1%}"
            f"{new.bytes:8,}{new.bytes / old.bytes - 1:+9.1%}{remark}"
        )
    if any(now[name].checksum != before[name].checksum for name in now):
        return 1
    if os.environ.get("UPDATE"):
        rows = (f'  "{name}": {json.dumps(asdict(new))}' for name, new in now.items())
        STORED.write_text("{\n" + ",\n".join(rows) + "\n}\n")
        return 0
    cycles = geometric_mean(now[name].cycles / before[name].cycles for name in now)
    size = geometric_mean(now[name].bytes / before[name].bytes for name in now)
    results = [
        meets("cycles over the baseline's", cycles, most=TOLERANCE),
        meets("bytes over the baseline's", size, most=TOLERANCE),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
