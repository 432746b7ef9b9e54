"""Finds the suites by name, runs them side by side, and sums up.

tests/unit/NAME_test.c   a cmocka program
tests/AREA/test_*.py     a unittest module, which finds the programs in $NESCD_BUILD
tests/fuzz/NAME_fuzz.c   a libFuzzer target, seeded from the folders that NAME_fuzz.seeds lists
tests/bench/NAME.py      a script that exits non-zero when it misses a target
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path

BUILD = Path(os.environ.get("NESCD_BUILD", "build"))
TESTS = Path("tests")
SLOW_SUITES = TESTS / "deploy"  # run only when asked for by name
SUITE_SECONDS = 900


@dataclass
class Outcome:
    output: str
    passed: int
    failed: int
    skipped: int = 0


Job = Callable[[], Outcome]


def execute(command: list[str], seconds: int = SUITE_SECONDS, **env: str) -> tuple[bool, str]:
    """Output goes through a file, so that a server left behind cannot hold a pipe open."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=os.environ | env,
            process_group=0,
        )
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            log.write(f"stopped after {seconds} s\n".encode())
        log.seek(0)
        return process.returncode == 0, log.read().decode(errors="replace")


def run_unit(source: Path) -> Outcome:
    ok, output = execute([str(BUILD / source.with_suffix(""))])
    passed = output.count("[       OK ]")
    skipped = len(set(re.findall(r"^\[  SKIPPED \] (\w+)$", output, re.M)))
    failed = output.count("[ RUN      ]") - passed - skipped
    return Outcome(output, passed, max(failed, not ok or not passed + skipped), skipped)


def run_module(module: Path) -> Outcome:
    path = os.pathsep.join([str(module.parent.resolve()), str(TESTS.resolve()), os.getcwd()])
    ok, output = execute([sys.executable, "-m", "unittest", module.stem], PYTHONPATH=path)
    summary = re.search(r"^Ran (\d+) tests? in .*\n\n(.*)", output, re.M)
    if not summary:
        return Outcome(output, 0, 1)
    counts = {kind: int(count) for kind, count in re.findall(r"(\w+)=(\d+)", summary[2])}
    ran, skipped = int(summary[1]), counts.get("skipped", 0)
    failed = max(counts.get("failures", 0) + counts.get("errors", 0), not ok or not ran + skipped)
    return Outcome(output, max(ran - failed - skipped, 0), failed, skipped)


def run_fuzzer(source: Path, seconds: int) -> Outcome:
    program = BUILD / source.with_suffix("")
    corpus = program.with_suffix(".corpus")
    corpus.mkdir(exist_ok=True)
    seeds, words = source.with_suffix(".seeds"), source.with_suffix(".dict")
    command = [str(program), str(corpus), f"-max_total_time={seconds}", "-timeout=20"]
    command += [f"-artifact_prefix={program}-"]
    command += seeds.read_text().split() if seeds.exists() else []
    command += [f"-dict={words}"] if words.exists() else []
    ok, output = execute(command, seconds + SUITE_SECONDS)
    return Outcome(output[-6000:], int(ok), int(not ok))


def timed(job: Job) -> tuple[Outcome, float]:
    start = time.monotonic()
    return job(), time.monotonic() - start


def run_all(jobs: dict[Path, Job]) -> list[Outcome]:
    outcomes = []
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        names = {pool.submit(timed, job): name for name, job in jobs.items()}
        for future in as_completed(names):
            outcome, seconds = future.result()
            if outcome.failed:
                print(outcome.output.rstrip())
            verdict = "FAIL" if outcome.failed else "ok"
            skipped = f", {outcome.skipped} skipped" if outcome.skipped else ""
            print(f"{verdict:>4} {names[future]}: {outcome.passed} in {seconds:.1f} s{skipped}")
            outcomes.append(outcome)
    return outcomes


def run_benchmarks(scripts: list[Path]) -> list[Outcome]:
    """One at a time, so that they do not disturb each other."""
    missed = []
    for script in scripts:
        print(f"== {script}")
        if subprocess.run([sys.executable, script]).returncode:
            missed.append(script)
    for script in scripts:
        print("MISS" if script in missed else "  ok", script)
    return [Outcome("", len(scripts) - len(missed), len(missed))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["test", "fuzz", "bench"])
    parser.add_argument("text", nargs="?", default="", help="only files whose path contains this")
    parser.add_argument("--seconds", type=int, default=10, help="for each fuzzer")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[attr-defined]

    def find(pattern: str) -> list[Path]:
        return [path for path in sorted(TESTS.glob(pattern)) if arguments.text in str(path)]

    if arguments.kind == "bench":
        scripts = find("bench/*.py")
        outcomes = run_benchmarks([s for s in scripts if "__main__" in s.read_text()])
    elif arguments.kind == "fuzz":
        targets = find("fuzz/*_fuzz.c")
        outcomes = run_all({t: partial(run_fuzzer, t, arguments.seconds) for t in targets})
    else:
        modules = [m for m in find("*/test_*.py") if arguments.text or m.parent != SLOW_SUITES]
        jobs: dict[Path, Job] = {m: partial(run_module, m) for m in modules}
        outcomes = run_all(jobs | {u: partial(run_unit, u) for u in find("unit/*_test.c")})
    passed, failed = sum(o.passed for o in outcomes), sum(o.failed for o in outcomes)
    print(f"{passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
