"""Whether the cache pays, in the daemon. Like the client, it sends whole only the new files."""

import json
import re
import socket
import statistics
import sys
import time
from pathlib import Path

import inputs
from load import compiler_alone, cpu_seconds, projects, running, scratch, start_daemon, verdict

ROUNDS, UNITS, ROUTINES = 9, 30, 14
LARGEST_GAME, MOST_OF_COLD = "ridge", 0.25
# The last digit of a number that a statement adds, subtracts or compares.
NUMBER = re.compile(r"^ +[^/{\n]*(?::=|\bif\b)[^/{\n]*[-+<>] \d*(\d)\b", re.M)
HEAD = re.compile(rb"Content-Length: (\d+).*?\r\n\r\n", re.S)


def receive_body(stream: socket.socket, room: memoryview) -> memoryview:
    """Python's own reader, and the memory that it takes, would add a tenth to a rebuild."""
    size = stream.recv_into(room)
    head = HEAD.search(room[:size])
    assert head, "the reply has no length"
    while size < head.end() + int(head[1]):
        count = stream.recv_into(room[size:])
        assert count, "the reply was cut"
        size += count
    return room[head.end() : size]


def timed(daemon: running.Daemon, files: inputs.Files, sent: inputs.Files) -> tuple[float, float]:
    """Milliseconds until the reply's last byte, and of CPU in all of nescd until all is stored."""
    request = running.by_digest(files)
    new = {name: content for name, content in files.items() if sent.get(name) != content}
    request["files"] |= running.params(new)["files"]
    sent |= files
    body = json.dumps(running.message("build", request)).encode()
    message, room = daemon.head("/rpc", len(body)) + body, memoryview(bytearray(b" " * (1 << 20)))
    with daemon.connect() as stream:
        time.sleep(0.05)
        before, start = cpu_seconds(daemon.processes()), time.perf_counter()
        stream.sendall(message)
        reply = receive_body(stream, room)
        waited = time.perf_counter() - start
        time.sleep(0.1)
    result = json.loads(bytes(reply))["result"]
    assert result["ok"] and result["cache"]["result"] == "miss", result["diagnostics"]
    return waited * 1000, (cpu_seconds(daemon.processes()) - before) * 1000


def edits(files: inputs.Files) -> list[inputs.Files]:
    """Each changes one more line, in every part of the program."""
    versions = [files]
    for name, source in files.items():
        for match in NUMBER.finditer(str(source)) if name.endswith(".nsp") else []:
            text, at = str(versions[-1][name]), match.start(1)
            edited = text[:at] + str(int(text[at]) % 9 + 1) + text[at + 1 :]
            versions.append(versions[-1] | {name: edited})
    return versions[1:]


def game_meets_target() -> bool:
    files = inputs.TABLE[LARGEST_GAME]().files
    versions = edits(files)
    cold, warm = [], []
    for _ in range(ROUNDS):
        with scratch() as folder, start_daemon(folder) as daemon:
            sent: inputs.Files = {}
            cold.append(timed(daemon, files, sent)[0])
            warm.append([timed(daemon, version, sent)[0] for version in versions])
    each_edit = [statistics.median(times) for times in zip(*warm, strict=True)]
    first, again = statistics.median(cold), statistics.median(each_edit)
    print(f"{LARGEST_GAME}: cold {first:.1f} ms; after each of {len(each_edit)} edits of one line")
    print(f"  {again:.1f} ms, from {min(each_edit):.1f} to {max(each_edit):.1f}")
    ratio = again / first
    return verdict("a rebuild", f"{ratio:.3f} of cold", f"{MOST_OF_COLD}", ratio <= MOST_OF_COLD)


def one_round(folder: Path) -> list[float]:
    project = projects.Project(UNITS, ROUTINES)
    sent: inputs.Files = {}
    times = [compiler_alone(project.files(), 0.3, 1)[1] / 1000]
    with start_daemon(folder) as daemon:
        times.append(timed(daemon, {**project.files()}, sent)[1])
        project.units[7].routines[0].seed += 1000
        times.append(timed(daemon, {**project.files()}, sent)[1])
    with start_daemon(folder) as daemon:
        project.units[8].routines[0].seed += 1000
        times.append(timed(daemon, {**project.files()}, sent)[1])
    return times


def each_layer_pays() -> bool:
    rounds = []
    for _ in range(ROUNDS):
        with scratch() as folder:
            rounds.append(one_round(folder))
    alone, cold, warm, restarted = (statistics.median(row) for row in zip(*rounds, strict=True))
    print(f"{UNITS * (ROUTINES + 1)} routines, in CPU time: the compiler alone {alone:.1f} ms")
    print(f"  a new daemon with an empty cache, storing included: {cold:.1f} ms")
    return all(
        [
            verdict(f"one routine edited, {where}", f"{time:.1f} ms", "below alone", time < alone)
            for where, time in [("from memory", warm), ("from the file", restarted)]
        ]
    )


if __name__ == "__main__":
    sys.exit(not all([game_meets_target(), each_layer_pays()]))
