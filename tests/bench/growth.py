"""Whether time or memory grows faster than the input, for each thing that a project has many of.

The client runs on one of the thing, on the usual number, and on ten times that. What the first run
takes is a fixed cost, and does not count. Growth is the cost of each further one among the many,
over that among the usual number, times ten. Arguments pick some things by their names.
"""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import inputs
from cold_build import CLIENT, cpu_milliseconds, peak_mebibytes

RUNS, RUNS_IN_DOUBT = 7, 41
# Ten times, with room for the processor's caches and for arrays that double.
MOST_GROWTH = 13
NOISE = 0.08  # of the fixed cost


@dataclass(frozen=True)
class Costs:
    count: int
    one: float
    usual: float
    tenfold: float

    def growth(self) -> float:
        among_usual = (max(self.usual - self.one, 0) + NOISE * self.one) / (self.count - 1)
        among_many = (self.tenfold - self.one) / (10 * self.count - 1)
        return 10 * among_many / among_usual


def measure(thing: inputs.Counted, scratch: Path, repeats: int) -> tuple[Costs, Costs]:
    runs = []
    for count in (1, thing.usual, 10 * thing.usual):
        project = thing.make(count)
        folder = project.write(scratch / str(count))
        runs.append(([str(CLIENT), *project.command, str(folder)], int(not project.builds)))
    rounds = [[cpu_milliseconds(*run) for run in runs] for _ in range(repeats)]
    times = (min(column) for column in zip(*rounds, strict=True))
    return Costs(thing.usual, *times), Costs(thing.usual, *(peak_mebibytes(*run) for run in runs))


def grows_in_step(name: str, thing: inputs.Counted) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        time, memory = measure(thing, Path(scratch), RUNS)
        if time.growth() > MOST_GROWTH:
            time, memory = measure(thing, Path(scratch), RUNS_IN_DOUBT)
    growths = time.growth(), memory.growth()
    figures = "".join(
        f"{costs.usual:9.1f}{costs.tenfold:9.1f}{growth:8.1f}"
        for costs, growth in zip((time, memory), growths, strict=True)
    )
    print(f"{name:24}{thing.usual:6}{figures}{'' if max(growths) <= MOST_GROWTH else '  MISS'}")
    return max(growths) <= MOST_GROWTH


def main() -> int:
    print(f"{'':24}{'n':>6}" + "".join(f"{u:>9}{'at 10n':>9}{'growth':>8}" for u in ("ms", "MiB")))
    results = [
        grows_in_step(name, thing)
        for name, thing in inputs.COUNTED.items()
        if any(text in name for text in sys.argv[1:] or [""])
    ]
    print(f"{'target':30}{MOST_GROWTH:26.1f}{MOST_GROWTH:26.1f}")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
