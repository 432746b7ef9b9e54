"""Milliseconds that a user waits, through every interface and for small and large projects.

Each figure is the least of a few runs, on the wall clock. A cold run follows `cache.clear`, or has
no cache. Arguments pick some interfaces by their names.
"""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import inputs
from cold_build import CLIENT, ENVIRONMENT, ROOT
from inputs import Project
from load import TOKENS, running, scratch, start_daemon, verdict

ROUNDS = 5
CACHE_ROUNDS, NOISE = 25, 0.05
STATES = ("cold", "edited", "unchanged")
LUA_TESTS = 4
PAGE = ROOT / "clients/web"

Times = dict[str, float]  # by state
Timer = Callable[[Project, Path], Times]  # the project is also in that folder


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def least_times(
    project: Project, prepare: Callable[[Project, bool], Callable[[], object]]
) -> Times:
    """`prepare` is told whether the run is cold, and gives the action to time."""
    times: dict[str, list[float]] = {state: [] for state in STATES}
    for number in range(ROUNDS):
        for state, edit in zip(STATES, (2 * number, 2 * number + 1, 2 * number + 1), strict=True):
            action = prepare(project.edited(edit), state == "cold")
            time.sleep(0.02)  # for a daemon to store the build before
            times[state].append(milliseconds(action))
    return {state: min(taken) for state, taken in times.items()}


def save(project: Project, folder: Path) -> None:
    if (folder / "main.nsp").read_text() != project.files["main.nsp"]:
        (folder / "main.nsp").write_text(str(project.files["main.nsp"]))


def run_client(folder: Path, *arguments: str, **settings: str) -> None:
    done = subprocess.run(
        [CLIENT, *arguments], cwd=folder, env=ENVIRONMENT | settings, capture_output=True
    )
    assert done.returncode == 0, (done.stdout + done.stderr).decode()


@contextmanager
def uncached(*arguments: str) -> Iterator[Timer]:
    def timer(_: Project, folder: Path) -> Times:
        action = partial(run_client, folder, *arguments)
        return {"cold": min(milliseconds(action) for _ in range(ROUNDS))}

    yield timer


def client_times(project: Project, folder: Path, **settings: str) -> Times:
    def prepare(edited: Project, is_cold: bool) -> Callable[[], None]:
        save(edited, folder)
        if is_cold:
            run_client(folder, "call", "cache.clear", **settings)
            (folder / "main.nes").unlink(missing_ok=True)
        return partial(run_client, folder, "build", **settings)

    return least_times(project, prepare)


@contextmanager
def cache_file() -> Iterator[Timer]:
    with scratch() as home:
        yield partial(client_times, NESCD_CACHE=str(home / "cache.db"))


@contextmanager
def remote() -> Iterator[Timer]:
    with scratch() as home, start_daemon(home) as daemon:
        yield partial(client_times, NESCD_SERVER=daemon.url, NESCD_TOKEN=TOKENS[0])


def await_build(notes: IO[str]) -> None:
    for line in notes:
        if "watching for changes" in line:
            return
    raise AssertionError("the client ended")


def watch_times(project: Project, folder: Path) -> Times:
    """From the start, and from a save. A save that changes nothing builds nothing."""
    start = time.perf_counter()
    command = [str(CLIENT), "build", "--watch", "--quiet"]
    with subprocess.Popen(
        command, cwd=folder, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True
    ) as client:
        try:
            assert client.stderr
            await_build(client.stderr)
            cold, edits = (time.perf_counter() - start) * 1000, []
            for number in range(ROUNDS):
                time.sleep(0.05)
                save(project.edited(20 + number), folder)
                edits.append(milliseconds(partial(await_build, client.stderr)))
        finally:
            client.terminate()
    return {"cold": cold, "edited": min(edits)}


@contextmanager
def watching() -> Iterator[Timer]:
    yield watch_times


def rpc_times(exchange: Callable[[bytes], bytes], project: Project, _: Path) -> Times:
    """A file is sent whole once, and then named by its digest."""
    sent: inputs.Files = {}

    def build(body: bytes) -> None:
        reply = exchange(body)
        assert b'"rom":' in reply, reply[:1000]

    def prepare(edited: Project, is_cold: bool) -> Callable[[], None]:
        if is_cold:
            exchange(json.dumps(running.message("cache.clear")).encode())
            sent.clear()
        request = running.by_digest(edited.files, **edited.options)
        new = {name: data for name, data in edited.files.items() if sent.get(name) != data}
        request["files"] |= running.params(new)["files"]
        sent.update(new)
        return partial(build, json.dumps(running.message("build", request)).encode())

    return least_times(project, prepare)


@contextmanager
def rpc() -> Iterator[Timer]:
    with scratch() as home, start_daemon(home) as daemon:
        yield partial(rpc_times, lambda body: daemon.post(body).body)


@contextmanager
def standard_input() -> Iterator[Timer]:
    def exchange(body: bytes) -> bytes:
        assert daemon.stdin and daemon.stdout
        daemon.stdin.write(body + b"\n")
        daemon.stdin.flush()
        return daemon.stdout.readline()

    pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
    command = [str(running.NESCD), "--stdio"]
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=quiet, env=ENVIRONMENT
    ) as daemon:
        yield partial(rpc_times, exchange)


def form_of(project: Project, boundary: str) -> bytes:
    parts = [('name="entry"', b"main.nsp")]
    parts += [
        (f'name="file"; filename="{name}"', running.as_bytes(data))
        for name, data in project.files.items()
    ]
    heading = f"--{boundary}\r\nContent-Disposition: form-data; "
    body = b"".join(f"{heading}{names}\r\n\r\n".encode() + data + b"\r\n" for names, data in parts)
    return body + f"--{boundary}--\r\n".encode()


@contextmanager
def form() -> Iterator[Timer]:
    boundary = "7d2f9c41b8e6a035"

    def build(body: bytes) -> None:
        kind = f"multipart/form-data; boundary={boundary}"
        reply = daemon.request("/build", body, Content_Type=kind)
        assert reply.status == 200, reply.body

    def prepare(edited: Project, is_cold: bool) -> Callable[[], None]:
        if is_cold:
            daemon.call("cache.clear")
        return partial(build, form_of(edited, boundary))

    with scratch() as home, start_daemon(home) as daemon:
        yield lambda project, _: least_times(project, prepare)


@contextmanager
def page() -> Iterator[Timer]:
    def timer(_: Project, folder: Path) -> Times:
        assert browser.stdin and browser.stdout
        print(folder, file=browser.stdin, flush=True)
        times: Times = json.loads(browser.stdout.readline())
        return times

    if not (PAGE / "node_modules").is_dir():
        sys.exit("the page needs `make setup`")
    with scratch() as home, running.Daemon(home) as daemon:
        command = ["node", str(PAGE / "tests/timing.js"), daemon.url]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as browser:
            yield timer


@dataclass(frozen=True)
class Interface:
    start: Callable[[], AbstractContextManager[Timer]]
    most: float = 100  # a wait that is shorter than this is not felt


INTERFACES = {
    "build": Interface(partial(uncached, "build")),
    "check": Interface(partial(uncached, "check")),
    "build, $NESCD_CACHE": Interface(cache_file),
    "build --server": Interface(remote),
    "build --watch": Interface(watching),
    "/rpc": Interface(rpc),
    "--stdio": Interface(standard_input),
    "POST /build": Interface(form),
    "the page": Interface(page, most=1000),
    "replay, 600 frames": Interface(partial(uncached, "replay"), most=500),
    f"test, {LUA_TESTS} of 60 frames": Interface(partial(uncached, "test"), most=500),
}


def cache_ratios(project: Project, folder: Path, cache: Path) -> Times:
    """An edited and an unchanged build with the cache file, over one without, taken in turns."""
    plain = partial(run_client, folder, "build")
    cached = partial(plain, NESCD_CACHE=str(cache))
    cached()
    rounds = []
    for number in range(CACHE_ROUNDS):
        save(project.edited(30 + number), folder)
        without = milliseconds(plain)
        rounds.append([milliseconds(cached) / without for _ in STATES[1:]])
    return dict(zip(STATES[1:], map(statistics.median, zip(*rounds, strict=True)), strict=True))


def cache_file_pays(projects: list[tuple[Project, Path]]) -> bool:
    with scratch() as home:
        columns = [cache_ratios(*project, home / "cache.db") for project in projects]
    for state in columns[0]:
        print_row(f"$NESCD_CACHE over none, {state}", [f"{c[state]:.2f}" for c in columns])
    worst = max(ratio for ratios in columns for ratio in ratios.values())
    most = 1 + NOISE
    return verdict("$NESCD_CACHE over none", f"{worst:.2f} at worst", f"{most:g}", worst <= most)


def print_row(title: str, cells: list[str]) -> None:
    widths = [len(name) + 2 for name in inputs.TABLE]
    print(f"{title:34}" + "".join(c.rjust(w) for c, w in zip(cells, widths, strict=True)))


def measure(name: str, projects: list[tuple[Project, Path]]) -> float:
    """Prints the interface's rows, and gives their longest time."""
    with INTERFACES[name].start() as timer:
        columns = [timer(project, folder) for project, folder in projects]
    for state in columns[0]:
        title = f"{name}, {state}" if len(columns[0]) > 1 else name
        print_row(title, [f"{times[state]:.1f}" for times in columns])
    return max(taken for times in columns for taken in times.values())


def main() -> int:
    chosen = [name for name in INTERFACES if any(t in name for t in sys.argv[1:] or [""])]
    with scratch() as home:
        projects = []
        for name, make in inputs.TABLE.items():
            project = make()
            projects.append((project, project.with_tests(LUA_TESTS).write(home / name)))
        print_row("", list(inputs.TABLE))
        longest = {name: measure(name, projects) for name in chosen}
        results = [cache_file_pays(projects)] if "build, $NESCD_CACHE" in chosen else []
    for name, taken in longest.items():
        most = INTERFACES[name].most
        results.append(verdict(name, f"{taken:.1f} ms at worst", f"{most:g}", taken <= most))
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
