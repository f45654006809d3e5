"""The clones that the benchmarks run on, and scratch copies of them."""

import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

from contenders import git

SUFFIXES = {
    "python": (".py", ".pyi"),
    "typescript": (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"),
    "go": (".go",),
    "rust": (".rs",),
    "java": (".java",),
}
# A file whose lines are longer than this on average was not written by a person.
MINIFIED_LINE_BYTES = 500


def all_clones() -> list[Path]:
    return sorted(Path(os.environ["HISTORIES"]).resolve().iterdir())


def clones() -> list[Path]:
    """The clones in a language whose toolchain can be asked."""
    return [tree for tree in all_clones() if language_of(tree)]


def language_of(tree: Path) -> str | None:
    """The language of the most files, unless it has fewer than a twentieth of all."""
    paths = tracked_files(tree)
    counts = Counter({name: sum(it.endswith(ends) for it in paths) for name, ends in SUFFIXES.items()})
    [(language, count)] = counts.most_common(1)
    return language if count * 20 > len(paths) else None


def head(tree: Path) -> str:
    return subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=tree, text=True).strip()


def tracked_files(tree: Path) -> list[str]:
    listing = subprocess.check_output(["git", "ls-files", "-z"], cwd=tree, text=True)
    return [path for path in listing.split("\0") if (tree / path).is_file()]


def sources(tree: Path, language: str) -> list[str]:
    """The paths of the source files, without links and minified bundles."""
    paths = [path for path in tracked_files(tree) if path.endswith(SUFFIXES[language])]
    return [path for path in paths if not (tree / path).is_symlink() and not is_minified(tree / path)]


def is_minified(file: Path) -> bool:
    content = file.read_bytes()
    return len(content) > MINIFIED_LINE_BYTES * (content.count(b"\n") + 1)


def read(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace")


def source_line(tree: Path, path: str, line: int) -> str:
    lines = read(tree / path).split("\n")
    return lines[line - 1].strip() if line <= len(lines) else ""


def scratch_copy(tree: Path, folder: Path) -> Path:
    """Copies the tracked files into `folder`, where toolchains and renames may write."""
    copy = folder.resolve() / tree.name
    for path in tracked_files(tree):
        (copy / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(tree / path, copy / path, follow_symlinks=False)
    return copy


def snapshot(copy: Path) -> None:
    """Makes the copy a repository, whose index holds the state that `restore` returns to."""
    git(copy, "init -q", "add --all --force")


def restore(copy: Path) -> None:
    git(copy, "checkout -q -- .", "clean -qfdx")
