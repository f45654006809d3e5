"""Times the code graph's answers: the first beside CodeGraph's, and later ones beside a search by `rg`."""

import itertools
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from client import Client, Json
from contenders import TOOLPEN, conda, django
from measure import medians, megabytes, report

from graph.answers import arguments_for
from graph.facts import Definition
from graph.python import outline
from graph.repositories import read
from graph.toolchains import SCRIPTS, install_packages, offline

CODEGRAPH = SCRIPTS / "node_modules/@colbymchenry/codegraph-linux-x64/bin/codegraph"
# One name is drawn for each of these ranges of how often it occurs in Django's Python files.
FREQUENCIES = {"rare": range(2, 20), "middling": range(20, 500), "common": range(500, 1_000_000)}
FIRST_ANSWER_TURNS = 3
MOST_MATCHES = 10_000


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def graph_speed(root: Path) -> None:
    copies = root / "copies"
    trees = [django(copies / str(number)) for number in range(10)]
    drawn = draw(trees[0])
    # CodeGraph writes its index into the tree, so it has one of its own.
    first_answers(trees[0], django(root / "codegraph"), drawn["middling"])
    for title, workspace in [("Django", trees[0]), ("ten copies of Django", copies)]:
        with Client([TOOLPEN, "--root", workspace], {"TOOLPEN_LIMITS__PAGE_CHARS": "10000000"}) as client:
            for frequency, definition in drawn.items():
                subject = f"{title}, {frequency} `{definition.name}` of `{definition.path}`"
                later_answers(client, workspace, trees[0] / definition.path, definition, subject)
            report(f"peak memory after those in {title}", {"toolpen": client.peak_bytes()}, megabytes)


def draw(tree: Path) -> dict[str, Definition]:
    """A definition of the `django` package for each frequency. SEED chooses another draw."""
    texts = {str(file.relative_to(tree)): read(file) for file in tree.rglob("*.py")}
    counts = Counter(word for text in texts.values() for word in re.findall(r"\w+", text))
    package = [outline(path, text) for path, text in texts.items() if path.startswith("django/")]
    # Python calls special methods without naming them.
    pool = sorted(it for file in package for it in file.definitions.values() if not it.name.endswith("__"))
    random.Random(os.environ.get("SEED", "0")).shuffle(pool)
    return {title: next(it for it in pool if counts[it.name] in span) for title, span in FREQUENCIES.items()}


def first_answers(tree: Path, codegraph_tree: Path, definition: Definition) -> None:
    callers, maps, codegraph = [], [], []
    for _ in range(FIRST_ANSWER_TURNS):
        callers.append(toolpen_first_answer(tree, "find_references", arguments_for(definition)))
        maps.append(toolpen_first_answer(tree, "get_repo_map", {}))
        codegraph.append(codegraph_first_answer(codegraph_tree, definition.name))
    for title, costs in [(f"the references to `{definition.name}`", callers), ("the map", maps)]:
        contenders = {"toolpen": costs, "CodeGraph": codegraph}
        times = {name: statistics.median(it.seconds for it in runs) for name, runs in contenders.items()}
        peaks = {name: statistics.median(it.peak_bytes for it in runs) for name, runs in contenders.items()}
        report(f"start to {title} in Django, nothing stored", times)
        report("peak memory for that", peaks, megabytes)


def toolpen_first_answer(tree: Path, tool: str, arguments: Json) -> Cost:
    with tempfile.TemporaryDirectory() as home:
        start = time.perf_counter()
        with Client([TOOLPEN, "--root", tree], {"TOOLPEN_HOME": home}) as client:
            answer = client.call(tool, arguments)
            assert ".py" in answer, f"{tool} named no file: {answer}"
            return Cost(time.perf_counter() - start, client.peak_bytes())


def codegraph_first_answer(tree: Path, name: str) -> Cost:
    install_packages()
    shutil.rmtree(tree / ".codegraph", ignore_errors=True)
    with tempfile.TemporaryDirectory() as home:
        start = time.perf_counter()
        _, indexing_peak = run_codegraph(tree, home, "init")
        answer, query_peak = run_codegraph(tree, home, "callers", name, "--json")
        assert "callers" in json.loads(answer), f"CodeGraph gave no callers: {answer}"
        return Cost(time.perf_counter() - start, max(indexing_peak, query_peak))


def run_codegraph(tree: Path, home: str, *arguments: str) -> tuple[str, int]:
    """Returns its output, and the peak memory of the largest of its processes."""
    with subprocess.Popen(
        offline([CODEGRAPH, *arguments]),
        cwd=tree,
        env={**os.environ, "HOME": home, "DO_NOT_TRACK": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"CodeGraph failed: {output}"
    return output, usage.ru_maxrss * 1024


def later_answers(client: Client, workspace: Path, file: Path, definition: Definition, subject: str) -> None:
    """Times questions about a definition and its file, both repeated and right after an edit to the file."""
    command = [conda("ripgrep", "ripgrep") / "rg", "--line-number", "-w", definition.name, workspace]
    rg = partial(subprocess.check_output, command)
    edits = itertools.count()

    def after_an_edit(ask: Callable[[], str]) -> None:
        with file.open("a") as source:
            source.write(f"\n\ndef added_{next(edits)}():\n    pass\n")
        ask()

    questions: dict[str, Json] = {
        "find_references": {**arguments_for(definition), "file_path": str(file)},
        "get_impacted_files": {"file_path": str(file)},
        "find_related_tests": {"file_path": str(file)},
    }
    for tool, arguments in questions.items():
        ask = partial(client.call, tool, arguments)
        ask()
        report(f"`{tool}` again: {subject}", medians({"toolpen": ask, "rg": rg}, turns=7))
        edited = partial(after_an_edit, ask)
        report("the same after an edit", medians({"toolpen": edited, "rg": rg}, turns=7))

    words = {"pattern": definition.name, "word": True, "limit": MOST_MATCHES}
    search = partial(client.call, "search_text", words)
    assert f"{definition.path}:{definition.line}:" in search(), "the search missed the definition"
    report(f"`search_text` again: {subject}", medians({"toolpen": search, "rg": rg}, turns=7))
