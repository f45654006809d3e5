"""Times the git tools beside mcp-server-git and git itself."""

import os
import subprocess
from functools import partial
from pathlib import Path

from client import Client, Json
from contenders import TOOLPEN, django, git, python_program
from measure import medians, report

BLAMED_FILES = 3


def git_tools(root: Path) -> None:
    tree = django(root)
    git(tree, "init -q", "add -A", "commit -q -m first")
    sources = sorted(path for path in tree.glob("django/**/*.py") if path.stat().st_size > 4000)
    for number, path in enumerate(sources[:50]):
        path.write_text(f"{path.read_text()}\nadded = {number}\n")
        if number < 30:
            git(tree, f"commit -q -m change-{number} {path}")
    git(tree, "gc -q", "status -s --porcelain -- nothing")
    where = {"repo_path": str(tree)}
    cases: list[tuple[str, Json, str, Json, str]] = [
        ("git_status", {}, "git_status", where, sources[49].name),
        ("git_diff", {}, "git_diff", where | {"target": "HEAD"}, "+added = 49"),
        ("git_log", {}, "git_log", where | {"max_count": 20}, "change-10"),
    ]
    with (
        Client([TOOLPEN, "--root", tree]) as ours,
        Client([python_program("mcp-server-git", "2026.10.19")]) as theirs,
    ):
        for tool, arguments, peer_tool, peer_arguments, expected in cases:
            calls = {
                "toolpen": partial(ours.call, tool, arguments),
                "mcp-server-git": partial(theirs.call, peer_tool, peer_arguments),
            }
            assert all(expected in call() for call in calls.values())
            report(f"`{tool}` in Django, with 20 files changed", medians(calls, 10, 3))
    if "HISTORIES" not in os.environ:
        print("| `git_blame` | skipped: HISTORIES names no folder of clones | |")
        return
    for clone in sorted(Path(os.environ["HISTORIES"]).iterdir()):
        subprocess.run(["git", "clone", "-q", clone.resolve(), root / clone.name], check=True)
        blame(root / clone.name)


def blame(tree: Path) -> None:
    """Blames the source files that changed most often of late, and counts the lines that git blames alike."""

    def run(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", tree, *arguments]).decode(errors="replace")

    changed = run("log", "-500", "--format=", "--name-only").split()
    sources = {
        it
        for it in changed
        if it.endswith((".py", ".js", ".ts", ".go", ".c", ".rs")) and (tree / it).exists()
    }
    paths = sorted(sources, key=lambda it: (-changed.count(it), it))[:BLAMED_FILES]
    with Client([TOOLPEN, "--root", tree], {"TOOLPEN_LIMITS__PAGE_CHARS": "10000000"}) as client:
        calls = {
            "toolpen": lambda: "\n".join(client.call("git_blame", {"file_path": it}) for it in paths),
            "git blame": lambda: "".join(run("blame", "-ls", "--root", it) for it in paths),
        }
        ours, commit = [], ""
        for line in calls["toolpen"]().split("\n"):
            if line.startswith("  "):
                ours.append(commit)
            else:
                commit = line[:8]
        theirs = [line[:8] for line in calls["git blame"]().split("\n")[:-1]]
        alike = sum(a == b for a, b in zip(ours, theirs, strict=True)) / len(theirs)
        report(
            f"`git_blame` of {BLAMED_FILES} files in {tree.name} ({alike:.1%} of lines as git)",
            medians(calls, 3),
        )
