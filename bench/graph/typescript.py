"""The TypeScript compiler as the authority on TypeScript and JavaScript."""

import json
from collections.abc import Iterator
from pathlib import Path

from graph.facts import Call, Problem, Site, parse_call
from graph.repositories import sources, tracked_files
from graph.toolchains import SCRIPTS, nodejs, run_on_files


def calls(tree: Path) -> Iterator[Call]:
    return map(parse_call, run("typescript-calls.js", tree, sources(tree, "typescript")))


def problems(tree: Path, paths: list[str]) -> Iterator[Problem]:
    for path, line, code, message in map(json.loads, run("typescript-problems.js", tree, paths)):
        yield Problem(Site(path, line), f"TS{code}", message)


def run(script: str, tree: Path, paths: list[str]) -> list[str]:
    manifests = [path for path in tracked_files(tree) if Path(path).name == "package.json"]
    return run_on_files([nodejs(), "--max-old-space-size=8192", SCRIPTS / script, *manifests], tree, paths)
