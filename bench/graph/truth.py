"""Where each call of a repository leads, according to its toolchain.

TRUTH names a folder in which the answers are kept, one JSON file for each repository.
"""

import itertools
import json
import os
import random
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from client import Json
from contenders import PEERS

from graph import go, java, python, rust, typescript
from graph.facts import Call, Definition, Site
from graph.repositories import clones, head, language_of, scratch_copy, snapshot

Item = TypeVar("Item")

PREPARATIONS: dict[str, Callable[[Path], None]] = {
    "python": python.prepare,
    "go": go.prepare,
    "rust": rust.prepare,
}
AUTHORITIES: dict[str, Callable[[Path], Iterator[Call]]] = {
    "python": python.calls,
    "typescript": typescript.calls,
    "go": go.calls,
    "rust": rust.calls,
    "java": java.calls,
}


@dataclass
class Truth:
    language: str
    # The calls of each definition that has any.
    calls: dict[Definition, set[Site]]
    # Every call that the authority resolved to anything, by the callee's name as it is written.
    resolved: dict[str, set[Site]]

    def draw(self, count: int, seed: str) -> list[Definition]:
        """Up to `count` definitions: methods and others in turn, for as long as there are both."""
        chance = random.Random(f"{os.environ.get('SEED', '0')} {seed}")
        shuffled = chance.sample(sorted(self.calls), len(self.calls))
        methods = [it for it in shuffled if it.is_method]
        others = [it for it in shuffled if not it.is_method]
        return in_turns([methods, others])[:count]


def in_turns(lists: list[list[Item]]) -> list[Item]:
    return [it for turn in itertools.zip_longest(*lists) for it in turn if it is not None]


def truth_of(tree: Path) -> Truth:
    """Reads the truth from the cache, after asking the authority if it is missing or of another commit."""
    file = Path(os.environ.get("TRUTH", PEERS / "truth")) / f"{tree.name}.json"
    stored = json.loads(file.read_text()) if file.exists() else {}
    if stored.get("commit") != head(tree):
        stored = ask_authority(tree)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(stored))
    calls = {
        Definition(it["name"], it["path"], it["line"], it["is_method"]): {Site(*at) for at in it["calls"]}
        for it in stored["definitions"]
    }
    resolved = {name: {Site(*at) for at in sites} for name, sites in stored["resolved"].items()}
    return Truth(stored["language"], calls, resolved)


def prepared_copy(tree: Path, language: str, folder: Path) -> Path:
    copy = scratch_copy(tree, folder)
    if language in PREPARATIONS:
        PREPARATIONS[language](copy)
    snapshot(copy)
    return copy


def ask_authority(tree: Path) -> Json:
    language = language_of(tree)
    assert language
    calls = defaultdict[Definition, set[Site]](set)
    resolved = defaultdict[str, set[Site]](set)
    with tempfile.TemporaryDirectory() as folder:
        for call in AUTHORITIES[language](prepared_copy(tree, language, Path(folder))):
            resolved[call.name].add(call.site)
            for target in call.targets:
                calls[target].add(call.site)
    if not calls:
        raise RuntimeError(f"the authority on {language} resolved no call in {tree.name}")
    return {
        "language": language,
        "commit": head(tree),
        "definitions": [{**it._asdict(), "calls": sorted(sites)} for it, sites in sorted(calls.items())],
        "resolved": {name: sorted(sites) for name, sites in sorted(resolved.items())},
    }


def reference_truth(_: Path) -> None:
    """Fills the cache and prints its size, without scoring anything."""
    if "HISTORIES" not in os.environ:
        print("| the truth about calls | skipped: HISTORIES names no folder of clones | |")
        return
    for tree in clones():
        truth = truth_of(tree)
        calls = sum(map(len, truth.calls.values()))
        resolved = sum(map(len, truth.resolved.values()))
        size = f"{len(truth.calls)} definitions with {calls} calls; {resolved} calls resolved in all"
        print(f"| the truth about {tree.name} | | {size} |", flush=True)
