"""Repeated builds with files named by digest, beside one nginx worker serving the same reply."""

import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
from pathlib import Path

from load import Wrk, cpu_seconds, numbered_program, running, scratch, start_daemon, verdict

ROUNDS, SECONDS, CONNECTIONS, MIN_RATIO = 5, 2, 16, 0.5

# nescd logs each request, and nginx here does not.
NGINX = """daemon off; worker_processes 1; pid nginx.pid; events {}
http {
  access_log off; sendfile on; tcp_nopush on; keepalive_requests 100000000; open_file_cache max=1;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
  scgi_temp_path .;
  server { listen 127.0.0.1:PORT; root .; }
}
"""


def start_nginx(folder: Path) -> tuple[subprocess.Popen[bytes], str]:
    """It inherits a socket that is already ours, so no other program can hold the port."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        (folder / "nginx.conf").write_text(NGINX.replace("PORT", str(port)))
        nginx = shutil.which("nginx") or "/usr/sbin/nginx"
        process = subprocess.Popen(
            [nginx, "-p", folder, "-c", "nginx.conf", "-e", "nginx.log"],
            env=os.environ | {"NGINX": f"{listener.fileno()};"},
            pass_fds=[listener.fileno()],
        )
    return process, f"http://127.0.0.1:{port}/reply"


def measure(process: int, url: str, *body: str) -> tuple[float, float]:
    """Requests a second, and the server's microseconds of CPU for each."""
    processes = [process, *running.children_of(process)]
    before = cpu_seconds(processes)
    totals = Wrk(url, CONNECTIONS, SECONDS, *body).totals()
    assert not totals.refused and not totals.broken, totals
    return totals.rate, (cpu_seconds(processes) - before) / totals.requests * 1e6


def meets_target(name: str, number: str) -> bool:
    files = {"main.nsp": numbered_program(6).replace("@", "1")}
    body = json.dumps(running.message("build", running.by_digest(files), 1))
    with scratch() as folder, start_daemon(folder) as daemon:
        assert daemon.call("build", running.params(files))["ok"]
        size = (folder / "reply").write_bytes(daemon.post(body.encode()).body)
        body = body.replace('"id": 1', f'"id": {number}')
        folder.chmod(0o755)
        nginx, url = start_nginx(folder)
        try:
            rounds = [
                (*measure(daemon.process.pid, daemon.url + "/rpc", body), *measure(nginx.pid, url))
                for _ in range(ROUNDS)
            ]
        finally:
            nginx.terminate()
            nginx.wait()
        builds = daemon.builds()
        assert (builds["compiled"], builds["faulted"]) == (1, 0) and builds["cached"] > 100
    ours, our_cpu, peers, peer_cpu = map(statistics.median, zip(*rounds, strict=True))
    print(f"a reply of {size} bytes, {CONNECTIONS} connections, medians of {ROUNDS} rounds")
    print(f"nescd {ours:8.0f} requests/s, {our_cpu:5.1f} us of CPU each")
    print(f"nginx {peers:8.0f} requests/s, {peer_cpu:5.1f} us of CPU each")
    ratio = statistics.median(row[0] / row[2] for row in rounds)
    what = f"repeated builds, {name}"
    return verdict(what, f"{ratio:.2f} of nginx", f"{MIN_RATIO}", ratio >= MIN_RATIO)


if __name__ == "__main__":
    sys.exit(not all([meets_target("one id", "1"), meets_target("each with its own id", "#")]))
