"""Kills toolpen at random moments, also on a full disk, and checks that nothing is half done."""

import contextlib
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from client import Client, Json
from contenders import CHECKOUT, TOOLPEN

ROUNDS = 500


class Trial:
    """Each method starts a change, ends it by force, and says whether it took effect."""

    def __init__(self, top: Path, cache: Path, fills_disk: bool) -> None:
        self.top, self.root, self.home, self.fills_disk = top, top / "root", top / "home", fills_disk
        self.random, self.round = random.Random(8), 0
        self.environment = {**os.environ, "HOME": str(top), "TOOLPEN_HOME": str(self.home)}
        self.environment |= {"TOOLPEN_SEARCH__MODEL": "none"}
        (self.home / "cache").mkdir(parents=True)
        (self.home / "cache/code").symlink_to(cache)
        self.root.mkdir()
        (top / ".gitconfig").write_text("[user]\nname = faults\nemail = faults@example.com\n")
        (self.root / "big.txt").write_text("0\n")
        for number in range(40):
            (self.root / f"{number}.py").write_text(f"name{number}x = 1\n" * 50)
        for command in ["init -q", "add -A", "commit -qm first"]:
            self.run("git", *command.split())
        self.run(TOOLPEN, "plugin", "install", "--yes", CHECKOUT / "tests/fixtures/probe.wasm")
        self.run(TOOLPEN, "index")

    def run(self, *command: str | Path) -> str:
        done = subprocess.run(command, cwd=self.root, env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done
        return done.stdout

    def interrupt(self, process: subprocess.Popen[bytes], within: float) -> None:
        time.sleep(self.random.uniform(0, within))
        process.kill()
        process.wait()
        (self.top / "ballast").unlink(missing_ok=True)

    def fill_disk(self) -> None:
        if self.fills_disk:
            room = self.random.choice([0, 0, 4096, 16384, 65536])
            (self.top / "ballast").write_bytes(bytes(shutil.disk_usage(self.top).free - room))

    def interrupt_call(self, tool: str, arguments: Json, within: float) -> None:
        with Client([TOOLPEN, "--root", self.root], self.environment) as client:
            self.fill_disk()
            client.send({"id": 0, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
            self.interrupt(client.process, within)

    def write(self) -> bool:
        old, new = (self.root / "big.txt").read_text(), f"{self.round}\n" * 10_000
        self.interrupt_call("write_file", {"file_path": "big.txt", "content": new}, 0.015)
        assert (now := (self.root / "big.txt").read_text()) in (old, new)
        return now == new

    def commit(self) -> bool:
        (self.root / "round.txt").write_text(str(self.round))
        self.run("git", "add", "round.txt")
        old = self.run("git", "rev-parse", "HEAD")
        self.interrupt_call("create_commit", {"commit_message": "chore: one more"}, 0.025)
        self.run("git", "fsck", "--no-dangling")
        is_new = self.run("git", "rev-parse", "HEAD") != old
        assert not is_new or self.run("git", "show", "HEAD:round.txt") == str(self.round)
        # The next commit clears any lock that this one left. With nothing staged, it then stops.
        again: list[str | Path] = [TOOLPEN, "call", "create_commit", "commit_message=again"]
        done = subprocess.run(again, cwd=self.root, env=self.environment, capture_output=True, text=True)
        assert "nothing is staged" in done.stderr if is_new else done.returncode == 0, done
        assert not list((self.root / ".git").glob("**/*.lock"))
        return is_new

    def grant(self) -> bool:
        self.run(TOOLPEN, "plugin", "allow", "probe", "git")
        record, new = self.home / "state/grants/probe.json", f"read=r{self.round}"
        old = set(json.loads(record.read_text())["rights"])
        self.fill_disk()
        command: list[str | Path] = [TOOLPEN, "plugin", "allow", "probe", new]
        self.interrupt(subprocess.Popen(command, env=self.environment, stderr=subprocess.DEVNULL), 0.012)
        assert (now := set(json.loads(record.read_text())["rights"])) in (old, old | {new})
        return new in now

    def index(self) -> bool:
        registry = self.home / "state/store/code-search/code-search-indexes.json"
        old = registry.read_text()
        (self.root / "0.py").write_text(f"round{self.round}x = 1\n")
        self.interrupt_call("index_codebase", {}, 0.08)
        assert len(json.loads(now := registry.read_text())) == 1
        assert self.run(TOOLPEN, "search", f"round{self.round}x").startswith("0.py")
        assert self.run(TOOLPEN, "search", "name39x").startswith("39.py")
        return now != old

    def all(self) -> str:
        kinds: list[Callable[[], bool]] = [self.write, self.commit, self.grant, self.index]
        counts: Counter[tuple[str, bool]] = Counter()
        for self.round in range(1, ROUNDS + 1):  # noqa: B020
            kind = kinds[self.round % len(kinds)]
            counts[kind.__name__, kind()] += 1
        names = [kind.__name__ for kind in kinds]
        return "; ".join(f"{name} {counts[name, False]} old, {counts[name, True]} new" for name in names)


def faults(root: Path) -> None:
    cache = Path(os.environ["TOOLPEN_HOME"], "cache/code")
    print(f"| {ROUNDS} kills | {Trial(root, cache, fills_disk=False).all()} | |", flush=True)
    with tempfile.TemporaryDirectory() as disk, contextlib.ExitStack() as mounted:
        if sys.platform != "linux" or subprocess.call(
            ["mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", disk]
        ):
            print("| the same on a full disk | skipped: a small disk cannot be mounted | |")
            return
        mounted.callback(subprocess.call, ["umount", disk])
        print(f"| the same on a full disk | {Trial(Path(disk), cache, fills_disk=True).all()} | |")
