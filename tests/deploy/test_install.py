"""The Debian package, and `make install` from a clone, give programs that work elsewhere."""

import os
import subprocess

from cli.client_case import BUILD, ENVIRONMENT, ROOT, ClientCase

MAKE_SETTINGS = ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "NESCD_BUILD")
CLEAN = {name: value for name, value in ENVIRONMENT.items() if name not in MAKE_SETTINGS}


class Installing(ClientCase):
    def run_in(self, folder, *command, prefix="/nonexistent"):
        environment = CLEAN | {"PATH": f"{prefix}/bin:{CLEAN['PATH']}:/usr/sbin:/sbin"}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def assert_works(self, prefix):
        listen = ["--listen", "127.0.0.1:0", "--cache", self.outside / "cache.db"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        server = self.start(prefix / "bin/nescd", *listen, **pipes).stdout.readline().split()[-1]
        for arguments in (
            ["new"],
            ["build"],
            ["build", "--server", server, "-o", "b.nes"],
            ["test"],
        ):
            self.run_in(self.project, prefix / "bin/nescd-client", *arguments)
        self.client("build", "-o", "c.nes")
        self.assertEqual(len({rom.read_bytes() for rom in self.project.glob("*.nes")}), 1)

    def assert_completes(self, prefix):
        bash = f"""source {prefix}/share/bash-completion/completions/nescd
            COMP_WORDS=($0) COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _nescd $COMP_WORDS ${{COMP_WORDS[-1]}} ${{COMP_WORDS[-2]}}; echo $COMPREPLY"""
        fish = f"source {prefix}/share/fish/vendor_completions.d/nescd.fish; complete -C $argv"
        for typed, wanted in [
            ("nescd-client bu", "build"),
            ("nescd-client build --wat", "--watch"),
            ("nescd-client replay --scr", "--screenshot"),
            ("nescd-client explain E7005", "E7005"),
            ("nescd --anon", "--anonymous"),
        ]:
            for shell in (["bash", "-c", bash], ["fish", "--no-config", "-c", fish]):
                offered = self.run_in(self.project, *shell, typed, prefix=prefix)
                self.assertEqual(offered.split()[:1], [wanted], shell[0])
        self.run_in(self.project, "zsh", "-n", prefix / "share/zsh/vendor-completions/_nescd")

    def test_package(self):
        package = self.run_in(ROOT, "make", "-s", "deb", f"BUILD={BUILD}").split()[-1]
        self.run_in(ROOT, "lintian", "--fail-on", "error,warning", package)
        root = self.outside / "root"
        (root / "var/lib/dpkg/updates").mkdir(parents=True)
        (root / "etc").mkdir()
        dpkg = ["dpkg", f"--root={root}", "--force-depends,script-chrootless,not-root"]
        self.run_in(ROOT, *dpkg, "--install", package)
        self.assertEqual(list(root.glob("etc/systemd/**/nescd*")), [], "nothing is enabled")
        self.assert_works(root / "usr")
        self.assert_completes(root / "usr")
        self.run_in(ROOT, *dpkg, "--purge", "nescd")
        self.assertFalse((root / "usr/bin/nescd").exists())

    def test_clone(self):
        clone, prefix = self.outside / "clone", self.outside / "prefix"
        self.run_in(ROOT, "git", "clone", "-q", ".", clone)
        self.run_in(
            clone, "make", f"-j{os.cpu_count()}", "install", "CFLAGS=-O0", f"PREFIX={prefix}"
        )
        self.assertEqual(self.run_in(clone, "git", "status", "--porcelain"), "")
        clone.rename(self.outside / "moved")
        self.assert_works(prefix)

        for page in ("nescd.1", "nescd-client.1"):
            self.run_in(prefix / "share/man/man1", "mandoc", "-Tlint", "-Wwarning", page)
        self.assertIn("\\-\\-races", (prefix / "share/man/man1/nescd-client.1").read_text())
        units = sorted(prefix.glob("lib/systemd/system/*"))
        self.run_in(ROOT, "systemd-analyze", "verify", "--man=no", "--recursive-errors=no", *units)
        self.run_in(
            ROOT, "systemd-analyze", "security", "--offline=yes", "--threshold=20", units[0]
        )

        self.run_in(self.outside / "moved", "make", "uninstall", f"PREFIX={prefix}")
        self.assertEqual([path for path in prefix.rglob("*") if path.is_file()], [])
