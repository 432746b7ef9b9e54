"""What the service's benchmarks share: a daemon, wrk, programs to build, and the verdict."""

import itertools
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "service"))
import projects  # noqa: E402
import running  # noqa: E402

__all__ = ["projects", "running"]

CORES = len(os.sched_getaffinity(0))
TOKENS = [f"token{number}" for number in range(8)]
FIRST_NUMBERS = itertools.count(0, 1_000_003)


def numbered_program(routine_count: int) -> str:
    """Every routine holds the build's number, so that no build can reuse another's."""
    names = [f"Step{number}" for number in range(routine_count)]
    routines = [projects.Routine(n, "Mark := Mark xor @;").source(s) for n, s in enumerate(names)]
    calls = "".join(f"  {name}(Cells[0]); {name}(Cells[1]);\n" for name in names)
    return (
        "program Game; { # }\nvar Cells: array[0..3] of byte; Total: byte = 0; Mark: word = 0;\n"
        f"{''.join(routines)}begin\n  Mark := @; Cells[0] := Total;\n{calls}"
        "  nes.set_background_color($21);\n  nes.run\nend.\n"
    )


def build_body(source: str) -> str:
    return json.dumps(running.message("build", running.params({"main.nsp": source})))


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        lines = [f"tenant{number} {token} admin\n" for number, token in enumerate(TOKENS)]
        Path(folder, "tokens").write_text("".join(lines))
        yield Path(folder)


def start_daemon(folder: Path) -> running.Daemon:
    return running.Daemon(
        folder, "--tokens", folder / "tokens", "--workers", CORES, token=TOKENS[0]
    )


def cpu_seconds(processes: list[int]) -> float:
    tasks = [task for process in processes for task in Path(f"/proc/{process}/task").iterdir()]
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def compiler_alone(files: dict[str, str], seconds: float, copies: int) -> tuple[float, float]:
    """Builds a second, and microseconds of CPU for each."""
    command = [str(running.BUILD / "tests/bench/compiler_alone"), str(seconds)]
    command += itertools.chain(*files.items())
    before = children_cpu()
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(copies)]
    builds = sum(int(process.communicate()[0]) for process in processes)
    return builds / seconds, (children_cpu() - before) / builds * 1e6


@dataclass
class Totals:
    requests: int
    seconds: float
    refused: int
    broken: int

    @property
    def rate(self) -> float:
        return (self.requests - self.refused) / self.seconds


class Wrk:
    def __init__(
        self, url: str, connections: int, seconds: int, *bodies: str, tokens: list[str] = TOKENS[:1]
    ) -> None:
        script = Path(__file__).with_suffix(".lua")
        command = [
            "wrk",
            "-t1",
            f"-c{connections}",
            f"-d{seconds}s",
            "--timeout=60s",
            f"-s{script}",
        ]
        command += [url, "--", str(next(FIRST_NUMBERS)), " ".join(tokens), *bodies]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    def totals(self) -> Totals:
        requests, duration, refused, broken = map(int, self.process.communicate()[0].split()[-4:])
        return Totals(requests, duration / 1e6, refused, broken)

    def stop(self) -> Totals:
        self.process.send_signal(signal.SIGINT)
        return self.totals()


def verdict(what: str, figure: str, target: str, is_met: bool) -> bool:
    print(f"{what}: {figure} (target: {target}){'' if is_met else '  MISS'}")
    return is_met
