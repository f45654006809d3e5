"""Finds the type checker's complaints that a rename has caused, in a scratch copy."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from graph import go, python, typescript
from graph.facts import Problem
from graph.repositories import read, restore, source_line, sources

CHECKERS: dict[str, Callable[[Path, list[str]], Iterator[Problem]]] = {
    "python": python.problems,
    "typescript": typescript.problems,
    "go": go.problems,
}


def check_and_restore(copy: Path, language: str, old_name: str, new_name: str) -> list[Problem]:
    """Checks the renamed copy, restores it, checks it again, and returns what only the first check found."""

    def identified_problems() -> list[tuple[tuple[str, ...], Problem]]:
        found = []
        for problem in CHECKERS[language](copy, paths):
            parts = [problem.site.path, problem.kind, source_line(copy, *problem.site)]
            found.append((tuple(it.replace(new_name, old_name) for it in parts), problem))
        return found

    paths = files_to_check(copy, language, old_name, new_name)
    after = identified_problems()
    restore(copy)
    known = Counter(identity for identity, _ in identified_problems())
    new = []
    for identity, problem in after:
        known[identity] -= 1
        if known[identity] < 0:
            new.append(problem)
    return new


def files_to_check(copy: Path, language: str, old_name: str, new_name: str) -> list[str]:
    """The files that hold either name, since checking all of a large repository takes minutes."""
    paths = sources(copy, language)
    if language == "go":
        # A type can stop satisfying an interface in a file that never names the method.
        return paths
    either = re.compile(rf"(?<!\w)({re.escape(old_name)}|{re.escape(new_name)})(?!\w)")
    return [path for path in paths if either.search(read(copy / path))]
