"""Renames random definitions with `rename_symbol`, and asks the type checker whether anything broke.

HISTORIES names a folder of clones, SEED chooses another draw, and RENAMES is the count for each language.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import Enum
from pathlib import Path

from client import Client
from contenders import TOOLPEN

from graph.answers import arguments_for, has_uncertain_uses, require_tool
from graph.facts import Definition
from graph.repositories import clones, language_of, read, restore
from graph.truth import in_turns, prepared_copy, truth_of
from graph.type_check import CHECKERS, check_and_restore

PROBLEMS_SHOWN = 3


class Outcome(Enum):
    REFUSED = "refused"
    UNCERTAIN = "with uncertain uses"
    CLEAN = "clean"
    BROKEN = "clean but with new errors"
    UNDONE = "clean but with the definition unchanged"


def new_name_for(definition: Definition, language: str) -> str:
    is_snake_case = language == "python" and definition.name.islower()
    return definition.name + ("_renamed" if is_snake_case else "Renamed")


def draws(trees: list[Path], count: int) -> dict[Path, list[Definition]]:
    """Takes definitions from the repositories in turn, so that a large one does not crowd out the rest."""
    pools = [[(tree, it) for it in truth_of(tree).draw(count, f"{tree.name} renames")] for tree in trees]
    drawn = defaultdict[Path, list[Definition]](list)
    for tree, definition in in_turns(pools)[:count]:
        drawn[tree].append(definition)
    return drawn


def rename(client: Client, copy: Path, language: str, definition: Definition) -> Outcome:
    new_name = new_name_for(definition, language)
    try:
        answer = client.call("rename_symbol", {**arguments_for(definition), "new_name": new_name})
    except RuntimeError:
        return Outcome.REFUSED
    if has_uncertain_uses(answer):
        return Outcome.UNCERTAIN
    title = f"renaming `{definition.name}` at {copy.name}/{definition.path}:{definition.line}"
    if new_name not in read(copy / definition.path):
        print(f"| {title} | the definition is unchanged | |", flush=True)
        return Outcome.UNDONE
    problems = check_and_restore(copy, language, definition.name, new_name)
    if not problems:
        return Outcome.CLEAN
    shown = "; ".join(f"{it.site.path}:{it.site.line}: {it.message}" for it in problems[:PROBLEMS_SHOWN])
    print(f"| {title} | {len(problems)} new errors: {shown.replace('|', '&#124;')} | |", flush=True)
    return Outcome.BROKEN


def is_incomplete_rename_noticed(copy: Path, language: str, definition: Definition) -> bool:
    """The control: renames the definition and none of its calls."""
    new_name = new_name_for(definition, language)
    lines = read(copy / definition.path).split("\n")
    name = rf"(?<!\w){re.escape(definition.name)}(?!\w)"
    lines[definition.line - 1] = re.sub(name, new_name, lines[definition.line - 1])
    (copy / definition.path).write_text("\n".join(lines))
    return bool(check_and_restore(copy, language, definition.name, new_name))


def trials(root: Path, language: str) -> Iterator[tuple[Path, list[Definition]]]:
    """A scratch copy of each repository in the language, with the definitions to rename in it."""
    trees = [tree for tree in clones() if language_of(tree) == language]
    for tree, definitions in draws(trees, int(os.environ.get("RENAMES", "50"))).items():
        yield prepared_copy(tree, language, root), definitions


def renames(root: Path) -> None:
    if "HISTORIES" not in os.environ:
        print("| renames | skipped: HISTORIES names no folder of clones | |")
        return
    for language in CHECKERS:
        outcomes = Counter[Outcome]()
        for copy, definitions in trials(root, language):
            with Client([TOOLPEN, "--root", copy]) as client:
                require_tool(client, "rename_symbol")
                for definition in definitions:
                    outcomes[rename(client, copy, language, definition)] += 1
                    restore(copy)
        if outcomes:
            counts = ", ".join(f"{outcomes[it]} {it.value}" for it in Outcome)
            print(f"| {outcomes.total()} renames in {language} | {counts} | |", flush=True)


def incomplete_renames(root: Path) -> None:
    """Shows how often the check of `renames` fails when it should, on the same draw."""
    if "HISTORIES" not in os.environ:
        print("| incomplete renames | skipped: HISTORIES names no folder of clones | |")
        return
    for language in CHECKERS:
        for copy, definitions in trials(root, language):
            missed = [it.name for it in definitions if not is_incomplete_rename_noticed(copy, language, it)]
            noticed = f"{len(definitions) - len(missed)} of {len(definitions)} noticed"
            print(f"| incomplete renames in {copy.name} | | {noticed}; missed: {missed} |", flush=True)
