"""Compares the calls that `find_references` lists with those that the toolchains resolve.

HISTORIES names a folder of clones, and SEED chooses another draw of definitions. MISSES names a file to
which each missed or wrong call is written.
"""

import os
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from client import Client
from contenders import TOOLPEN

from graph.answers import Found, find_calls, require_tool
from graph.facts import Definition, Site
from graph.repositories import clones, source_line
from graph.truth import Truth, truth_of

DRAW = 200


class Score(NamedTuple):
    """The tool's answer about one definition. A line that the authority cannot judge is in no set."""

    definition: Definition
    right: set[Site]
    only_possible: set[Site]
    dropped: set[Site]
    wrong: set[Site]
    error: str | None

    @property
    def calls(self) -> int:
        return len(self.right) + len(self.only_possible) + len(self.dropped)


def score(truth: Truth, definition: Definition, found: Found) -> Score:
    calls = truth.calls[definition]
    calls_of_others = truth.resolved.get(definition.name, set()) - calls
    return Score(
        definition,
        right=calls & found.sure,
        only_possible=(calls - found.sure) & found.possible,
        dropped=calls - found.sure - found.possible,
        wrong=calls_of_others & found.sure,
        error=found.error,
    )


def ratio(title: str, fractions: list[tuple[int, int]]) -> str:
    """The ratio of the sums, and the mean of each definition's own ratio."""
    defined = [(part, whole) for part, whole in fractions if whole]
    if not defined:
        return f"{title} -"
    summed = sum(part for part, _ in defined) / sum(whole for _, whole in defined)
    mean = statistics.mean(part / whole for part, whole in defined)
    return f"{title} {summed:.3f} (mean {mean:.3f})"


def print_row(title: str, scores: list[Score]) -> None:
    figures = [
        ratio("recall", [(len(it.right), it.calls) for it in scores]),
        ratio("precision", [(len(it.right), len(it.right) + len(it.wrong)) for it in scores]),
        ratio("recall with possible calls", [(it.calls - len(it.dropped), it.calls) for it in scores]),
    ]
    size = f"{len(scores)} definitions with {sum(it.calls for it in scores)} calls"
    errors = sum(it.error is not None for it in scores)
    print(f"| callers in {title}, {size} | {', '.join(figures)}; {errors} errors | |", flush=True)


def misses(tree: Path, scores: list[Score]) -> Iterator[str]:
    """Lines of tab-separated fields: the verdict, repository, name, definition, call and source line."""
    for it in scores:
        subject = f"{tree.name}\t{it.definition.name}\t{it.definition.path}:{it.definition.line}"
        if it.error is not None:
            yield f"error\t{subject}\t\t{' '.join(it.error.split())}\n"
        for verdict, sites in [("possible", it.only_possible), ("dropped", it.dropped), ("wrong", it.wrong)]:
            for path, line in sorted(sites):
                yield f"{verdict}\t{subject}\t{path}:{line}\t{source_line(tree, path, line)}\n"


def references(_: Path) -> None:
    if "HISTORIES" not in os.environ:
        print("| callers | skipped: HISTORIES names no folder of clones | |")
        return
    by_language = defaultdict[str, list[Score]](list)
    with open(os.environ.get("MISSES", os.devnull), "w") as log:
        for tree in clones():
            truth = truth_of(tree)
            with Client([TOOLPEN, "--root", tree]) as client:
                require_tool(client, "find_references")
                scores = [score(truth, it, find_calls(client, it)) for it in truth.draw(DRAW, tree.name)]
            print_row(tree.name, scores)
            log.writelines(misses(tree, scores))
            by_language[truth.language] += scores
    for language, scores in sorted(by_language.items()):
        print_row(f"all {language}", scores)
    print_row("all languages", [it for scores in by_language.values() for it in scores])
