"""Redoes real fixes through MCP, and counts the calls and the bytes that come back.

HISTORIES names a folder of clones. Each gives its two newest small fixes. Every contender is told
the same: which files to change, where, and how.
"""

import difflib
import os
import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from client import Client, Json
from contenders import TOOLPEN, file_servers, git, python_program
from measure import report

FIXES_A_REPOSITORY = 2
MAX_FILES, MAX_LINES = 3, 40
SOURCE = (".py", ".js", ".ts", ".go", ".rs", ".c", ".h", ".java", ".cs", ".rb")

# How many lines on either side of a change are read before it is made.
LINES_AROUND = 15


@dataclass
class FileFix:
    path: str
    old: list[str]
    edits: list[tuple[str, str]]
    # The lines to read, counted from 1 and inclusive.
    ranges: list[tuple[int, int]]

    def clue(self) -> str:
        """The text by which the place is found: the longest line of the first edit."""
        return max((line.strip() for line in self.edits[0][0].splitlines()), key=len)


@dataclass
class Tally:
    calls: int = 0
    bytes: int = 0
    finished: int = 0
    by_tool: dict[str, int] = field(default_factory=dict)

    def call(self, client: Client, tool: str, arguments: Json) -> str:
        text = client.call(tool, arguments)
        self.calls += 1
        self.bytes += len(text.encode())
        self.by_tool[tool] = self.by_tool.get(tool, 0) + len(text.encode())
        return text


def output(clone: Path, *arguments: str) -> str:
    return subprocess.check_output(["git", "-C", clone, *arguments]).decode()


def small_fixes(clone: Path) -> Iterator[str]:
    """Commits that say "fix", and only change a few lines in a few files, of which one is source."""
    for line in output(clone, "log", "--no-merges", "--format=%H %s").splitlines():
        commit, subject = line.split(" ", 1)
        if not re.search(r"\bfix", subject, re.IGNORECASE) or re.search(
            r"typo|docs?\b|lint", subject, re.IGNORECASE
        ):
            continue
        rows = [
            row.split("\t") for row in output(clone, "show", "--format=", "--numstat", commit).splitlines()
        ]
        is_small = len(rows) <= MAX_FILES and all(added.isdigit() for added, *_ in rows)
        if (
            is_small
            and sum(int(added) + int(removed) for added, removed, _ in rows) <= MAX_LINES
            and any(path.endswith(SOURCE) and "test" not in path for *_, path in rows)
            and not output(clone, "show", "--format=", "--summary", commit)
        ):
            yield commit


def file_fix(clone: Path, commit: str, path: str) -> FileFix:
    old, new = (output(clone, "show", f"{it}:{path}").splitlines(True) for it in (f"{commit}^", commit))

    def groups(context: int) -> list[tuple[int, int, int, int]]:
        # A matcher trims its own record as it groups, so each use needs a new one.
        found = difflib.SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(context)
        return [(group[0][1], group[-1][2], group[0][3], group[-1][4]) for group in found]

    # Takes as little context as makes each old text unique, before and after the other edits.
    for context in range(1, 100):
        edits = [("".join(old[a:b]), "".join(new[c:d])) for a, b, c, d in groups(context)]
        if all("".join(old).count(it) == 1 and "".join(new).count(it) <= 1 and it.strip() for it, _ in edits):
            break
    ranges = [(start + 1, end) for start, end, _, _ in groups(LINES_AROUND)]
    return FileFix(path, old, edits, ranges)


def find_read_edit(tally: Tally, client: Client, files: list[FileFix]) -> None:
    for file in files:
        assert file.path in tally.call(
            client, "search_text", {"pattern": file.clue(), "glob": Path(file.path).name}
        )
        for start, end in file.ranges:
            tally.call(
                client, "get_file_content", {"file_path": file.path, "start_line": start, "end_line": end}
            )
        edits = [{"old_text": old, "new_text": new} for old, new in file.edits]
        tally.call(client, "edit_file", {"file_path": file.path, "edits": edits})


def with_toolpen(tally: Tally, tree: Path, files: list[FileFix]) -> bool:
    with Client([TOOLPEN, "--root", tree, "--tools", "agent"]) as client:
        find_read_edit(tally, client, files)
        tally.call(client, "git_diff", {})
        tally.call(client, "git_stage", {"paths": [file.path for file in files]})
        tally.call(client, "create_commit", {"commit_message": "fix"})
    return True


def with_earlier_toolpen(tally: Tally, tree: Path, files: list[FileFix]) -> bool:
    """A release without the git tools needs a shell to stage, and only then shows a diff."""
    with Client([os.environ["EARLIER_TOOLPEN"], "--root", tree], {"TOOLPEN_HOME": f"{tree}-home"}) as client:
        find_read_edit(tally, client, files)
        git(tree, "add -u")
        tally.call(client, "get_staged_diff", {})
        tally.call(client, "create_commit", {"commit_message": "fix"})
    return False


def cheapest_reads(file: FileFix) -> list[Json]:
    """server-filesystem reads a head or a tail. These are the smallest that cover the ranges."""

    def size(read: Json) -> int:
        return len("".join(file.old[: read["head"]] if "head" in read else file.old[-read["tail"] :]))

    def reads(split: int) -> list[Json]:
        head = [{"head": end} for _, end in file.ranges[:split][-1:]]
        return head + [{"tail": len(file.old) - start + 1} for start, _ in file.ranges[split:][:1]]

    return min(map(reads, range(len(file.ranges) + 1)), key=lambda it: sum(map(size, it)))


def with_peers(tally: Tally, tree: Path, files: list[FileFix]) -> bool:
    with (
        Client(file_servers(tree)["server-filesystem"]) as disk,
        Client([python_program("mcp-server-git", "2026.10.19")]) as repository,
    ):
        for file in files:
            path = str(tree / file.path)
            # It cannot search text, so it is spared finding the line.
            assert path in tally.call(
                disk, "search_files", {"path": str(tree), "pattern": f"**/{Path(path).name}"}
            )
            for read in cheapest_reads(file):
                tally.call(disk, "read_text_file", {"path": path, **read})
            edits = [{"oldText": old, "newText": new} for old, new in file.edits]
            tally.call(disk, "edit_file", {"path": path, "edits": edits})
        where = {"repo_path": str(tree)}
        tally.call(repository, "git_diff_unstaged", where)
        tally.call(repository, "git_add", where | {"files": [file.path for file in files]})
        tally.call(repository, "git_commit", where | {"message": "fix"})
    return True


def jobs(root: Path) -> None:
    if "HISTORIES" not in os.environ:
        print("| jobs | skipped: HISTORIES names no folder of clones | |")
        return
    contenders: dict[str, Callable[[Tally, Path, list[FileFix]], bool]] = {"toolpen": with_toolpen}
    if "EARLIER_TOOLPEN" in os.environ:
        contenders["the earlier release"] = with_earlier_toolpen
    contenders["server-filesystem and mcp-server-git"] = with_peers
    tallies = {name: Tally() for name in contenders}
    count = 0
    for clone in sorted(Path(os.environ["HISTORIES"]).iterdir()):
        tree = root / clone.name
        subprocess.run(["git", "clone", "-q", "--no-checkout", clone.resolve(), tree], check=True)
        git(tree, "config user.name bench", "config user.email bench@example.com")
        for _, commit in zip(range(FIXES_A_REPOSITORY), small_fixes(tree), strict=False):
            count += 1
            paths = output(tree, "show", "--format=", "--name-only", commit).splitlines()
            files = [file_fix(tree, commit, path) for path in paths]
            for name, redo in contenders.items():
                git(tree, f"checkout -q -f -B job {commit}^")
                was_alone = redo(tallies[name], tree, files)
                is_right = not output(tree, "diff", "--name-only", "HEAD", commit)
                tallies[name].finished += was_alone and is_right
    finished = ", ".join(f"{name} {it.finished}" for name, it in tallies.items() if name != "toolpen")
    print(f"| of {count} fixes, finished with no shell | {tallies['toolpen'].finished} | {finished} |")
    report("calls", {name: it.calls for name, it in tallies.items()}, "{:.0f}".format)
    report("returned", {name: it.bytes / 1000 for name, it in tallies.items()}, "{:.1f} KB".format)
    shares = ", ".join(f"`{tool}` {size / 1000:.1f}" for tool, size in tallies["toolpen"].by_tool.items())
    print(f"| toolpen's KB by tool | {shares} | |")
