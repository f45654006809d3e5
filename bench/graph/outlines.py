"""Counts how many of the definitions that an authority lists are found by `find_symbol`.

HISTORIES names a folder of clones, and SEED chooses another draw of definitions. MISSES names a file to
which each missed definition is written.
"""

import os
import random
from collections import Counter
from pathlib import Path

from client import Client
from contenders import TOOLPEN

from graph.answers import find_definitions, require_tool
from graph.listed import Listed, definitions_by_language
from graph.repositories import all_clones, source_line

DRAW = 300
# A definition's head may start on an earlier line than its name.
LINES_APART = 3


def draw(definitions: list[Listed], seed: str) -> list[Listed]:
    chance = random.Random(f"{os.environ.get('SEED', '0')} {seed}")
    return sorted(chance.sample(definitions, min(DRAW, len(definitions))))


def why_missed(client: Client, definition: Listed) -> str | None:
    try:
        sites = find_definitions(client, definition.name, definition.path)
    except RuntimeError as error:
        return " ".join(str(error).split())
    lines = sorted(it.line for it in sites if it.path == definition.path)
    if any(abs(line - definition.line) <= LINES_APART for line in lines):
        return None
    return f"only at lines {lines}" if lines else "not listed"


def print_row(title: str, found: int, drawn: int) -> None:
    print(f"| definitions listed, {title} | {found / drawn:.3f} ({found} of {drawn}) | |", flush=True)


def outlines(_: Path) -> None:
    """A line of MISSES has, between tabs: the language, repository, name, place, source line and reason."""
    if "HISTORIES" not in os.environ:
        print("| definitions listed | skipped: HISTORIES names no folder of clones | |")
        return
    all_found, all_drawn = Counter[str](), Counter[str]()
    with open(os.environ.get("MISSES", os.devnull), "w") as log:
        for tree in all_clones():
            with Client([TOOLPEN, "--root", tree]) as client:
                require_tool(client, "find_symbol")
                for language, definitions in definitions_by_language(tree):
                    drawn = draw(definitions, f"{tree.name} {language}")
                    missed = {it: reason for it in drawn if (reason := why_missed(client, it))}
                    for (path, line, name), reason in missed.items():
                        source = source_line(tree, path, line)
                        print(language, tree.name, name, f"{path}:{line}", source, reason, sep="\t", file=log)
                    found = len(drawn) - len(missed)
                    print_row(f"{language} in {tree.name}", found, len(drawn))
                    all_found[language] += found
                    all_drawn[language] += len(drawn)
    for language in sorted(all_drawn):
        print_row(f"all {language}", all_found[language], all_drawn[language])
