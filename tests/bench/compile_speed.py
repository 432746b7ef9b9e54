"""Lines a second of a cold `nescd-client build`, in CPU time, process start included.

The programs are kernels as units, each with several renamed copies of its routines. The long
routine is a game's update, written out for one actor after another.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measuring import BUILD, kernels, meets

RUNS = 9
UNITS = ["particles", "inventory", "platform", "music", "gems", "physics", "states", "muldiv"]
ENDING = "nes.set_background_color($0F);\nnes.run;\nend.\n"
ACTOR = """\
    if Timer{n} > 0 then
        dec(Timer{n})
    else
    begin
        Timer{n} := (Frame and 15) + {small};
        Speed[{n}] := -Speed[{n}];
    end;
    inc(X[{n}], Speed[{n}]);
    Gap := byte(abs(integer(hi(X[{n}])) - HeroX));
    if (Gap < {small} + 4) and (Map[(HeroY and $F0) or (Gap shr 4)] <> {kind}) then
    begin
        inc(Score, Gap * {small});
        HeroY := HeroY - Height[{n}] div 4;
    end;
    case Map[hi(X[{n}])] of
        0: Height[{n}] := min(Height[{n}] + 2, {large});
        1, 2: HeroX := HeroX + {kind};
    end;
    for I := 0 to {small} do
        Map[I + {large}] := Map[I + {large} + 1];
"""


def unit_of(name: str, kernel: str, copies: int) -> str:
    first_routine = kernel.index("\nfunction Roll")
    main_block = kernel.rindex("\nbegin\n")
    data = kernel[kernel.index("\n") : first_routine]
    routines = kernel[first_routine:main_block]
    work = kernel[main_block + len("\nbegin\n") : kernel.index("    nes.set_background_color")]
    names = re.compile(
        rf"\b({'|'.join(re.findall(r'(?:procedure|function) ([A-Za-z]+)', routines))})\b"
    )
    return (
        f"unit {name}Part;\ninterface\nprocedure Run{name};\nimplementation{data}"
        + "".join(names.sub(rf"\g<1>{copy}", routines) for copy in range(copies))
        + f"procedure Run{name};\nbegin\n"
        + "".join(names.sub(rf"\g<1>{copy}", work) for copy in range(copies))
        + "end;\nend.\n"
    )


def many_routines(copies: int) -> dict[str, str]:
    paths = kernels("common") | kernels("kernels")
    files = {f"{name}part.nsp": unit_of(name, paths[name].read_text(), copies) for name in UNITS}
    uses = ", ".join(f"{name}Part" for name in UNITS)
    calls = "".join(f"Run{name};\n" for name in UNITS)
    return files | {"main.nsp": f"program Game;\nuses {uses};\nbegin\n{calls}{ENDING}"}


def one_routine(lines: int) -> dict[str, str]:
    count = lines // ACTOR.count("\n")
    actors = (ACTOR.format(n=n, small=5 + n % 23, large=60 + n, kind=n % 7) for n in range(count))
    source = (
        "program Game;\nvar\n"
        "    Frame: byte = 0; HeroX: byte = 9; HeroY: byte = 9; Score: word = 0;\n"
        f"    X: array[0..{count}] of word; Speed: array[0..{count}] of shortint;\n"
        f"    Height: array[0..{count}] of byte; Map: array[0..255] of byte;\n    "
        + " ".join(f"Timer{n}: byte = 0;" for n in range(count))
        + "\nprocedure Update;\nvar Gap, I: byte;\nbegin\n    inc(Frame);\n"
        + "".join(actors)
        + f"end;\nbegin\nnes.on_update(Update);\n{ENDING}"
    )
    return {"main.nsp": source}


def cpu_seconds(files: dict[str, str]) -> float:
    """The least of several builds, each with an empty cache."""
    times = []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as folder:
            for name, text in files.items():
                Path(folder, name).write_text(text)
            settings = {k: v for k, v in os.environ.items() if not k.startswith("NESCD_")}
            build = subprocess.Popen(
                [BUILD.resolve() / "nescd-client", "build", "main.nsp"],
                cwd=folder,
                env=settings | {"HOME": folder, "XDG_CACHE_HOME": folder},
                stdout=subprocess.DEVNULL,
            )
            _, status, usage = os.wait4(build.pid, 0)
            build.returncode = status
            if status:
                raise SystemExit("the program does not build")
            times.append(usage.ru_utime + usage.ru_stime)
    return min(times)


def series(title: str, write: Callable[[int], dict[str, str]], sizes: list[int]) -> bool:
    start_up = cpu_seconds({"main.nsp": f"program Empty;\nbegin\n{ENDING}"})
    print(f"{title:14}{'lines':>8}{'ms':>8}{'lines a second':>16}")
    rates, costs = [], []
    for size in sizes:
        files = write(size)
        lines, seconds = sum(text.count("\n") for text in files.values()), cpu_seconds(files)
        rates.append(lines / seconds)
        costs.append((seconds - start_up) / lines)
        print(f"{'':14}{lines:8,}{seconds * 1000:8.1f}{rates[-1]:16,.0f}")
    results = [
        meets(f"{title}, lines a second of the largest", rates[-1], least=100_000),
        meets(f"{title}, a line's cost, largest over smallest", costs[-1] / costs[0], most=1.3),
    ]
    return all(results)


def main() -> int:
    results = [
        series("many routines", many_routines, [1, 2, 4, 6]),
        series("one routine", one_routine, [500, 1000, 2000]),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
