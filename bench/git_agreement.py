"""Compares the git tools with git on real histories, with refs in files and in a reftable.

HISTORIES names a folder of clones.
"""

import os
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from client import Client
from contenders import TOOLPEN, git

PATHS, STEPS = 15, 10


def comparisons(tree: Path, client: Client) -> Iterator[tuple[str, object, object]]:
    def run(*arguments: str) -> list[str]:
        return subprocess.check_output(["git", "-C", tree, *arguments]).decode().splitlines()

    files = run("ls-files")
    paths = [".", *files[:: len(files) // PATHS], *sorted({it.split("/")[0] for it in files if "/" in it})]
    for revision in ["HEAD", "HEAD~100..HEAD"]:
        for path in paths:
            log = client.call("git_log", {"revision": revision, "path": path, "count": 200})
            ours = [line[:8] for line in log.split("\n\n")[0].splitlines() if not line.startswith("No ")]
            yield "log", ours, [it[:8] for it in run("log", "-200", "--format=%H", revision, "--", path)]

    # Each step leaves the changes of three real commits unstaged.
    for _ in range(STEPS):
        git(tree, "reset -q HEAD~3")
        lines = client.call("git_status", {}).splitlines()[1:]
        ours = sorted(line for line in lines if not line.endswith(":") and line != "No changes.")
        theirs = sorted(it.removeprefix("??").strip() for it in run("status", "--short", "-uall"))
        yield "status", ours, theirs
        (tree.parent / "patch").write_text(client.call("git_diff", {}), newline="")
        client.call("git_stage", {"paths": ["."]})
        staged = run("write-tree")
        git(tree, "reset -q", "add -A")
        added = run("write-tree")
        yield "staging", staged, added
        git(tree, "reset -q")
        subprocess.run(
            ["git", "apply", "--cached", "--allow-empty", "../patch"], cwd=tree, capture_output=True
        )
        yield "diff", run("write-tree"), added
        git(tree, "add -A", "reset -q --hard")


def git_agreement(root: Path) -> None:
    if "HISTORIES" not in os.environ:
        print("| agreement with git | skipped: HISTORIES names no folder of clones | |")
        return
    tried, alike = Counter[str](), Counter[str]()
    for clone in sorted(Path(os.environ["HISTORIES"]).iterdir()):
        for refs in ["files", "reftable"]:
            tree = root / f"{clone.name}-{refs}"
            subprocess.run(["git", "clone", "-q", f"--ref-format={refs}", clone.resolve(), tree], check=True)
            with Client([TOOLPEN, "--root", tree], {"TOOLPEN_LIMITS__PAGE_CHARS": "10000000"}) as client:
                for kind, ours, theirs in comparisons(tree, client):
                    tried[kind] += 1
                    alike[kind] += ours == theirs
    for kind, count in tried.items():
        print(f"| {kind} as git's | {alike[kind]} of {count} | |")
