"""Code search beside Semble's own server, both on the stand-in model."""

import itertools
import json
import math
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import labelled_trees
from client import Client, Json
from contenders import CHECKOUT, PEERS, TOOLPEN, Command, django
from measure import medians, megabytes, report

MODEL = PEERS / "stand-in-model"

# The ranking's weights were chosen on these trees alone.
TUNED_ON = {"flask", "zod", "gin", "monolog", "libuv"}

QUERIES = [
    "how is the password checked at login",
    "cache key for a response",
    "parse the command line arguments",
    "where are cookies signed",
    "convert an exception into an error page",
    "load settings from environment variables",
    "serve a static file",
    "Response",
    "url_for",
    "test client request with headers",
]

Span = tuple[str, int, int]


class Searcher(Client):
    """toolpen or Semble, on one tree."""

    def __init__(self, name: str, tree: Path, cache: Path) -> None:
        self.tree, self.is_semble = tree, name == "Semble"
        command: Command = [PEERS / "semble/bin/semble"] if self.is_semble else [TOOLPEN, "--root", tree]
        environment = {
            "SEMBLE_MODEL_NAME": str(MODEL),
            "SEMBLE_CACHE_LOCATION": str(cache),
            "TOOLPEN_SEARCH__MODEL": "none" if name == "no model" else str(MODEL),
        }
        super().__init__(command, environment)

    def search(self, query: str, top_k: int = 5) -> list[Span]:
        if self.is_semble:
            answer = self.call("search", {"query": query, "repo": str(self.tree), "top_k": top_k})
            keys = ["file_path", "start_line", "end_line"]
        else:
            answer = self.call("search_code", {"query": query, "top_k": top_k})
            keys = ["filePath", "startLine", "endLine"]
        return [(hit[keys[0]], hit[keys[1]], hit[keys[2]]) for hit in json.loads(answer)["results"]]


def ndcg(hits: list[Span], labels: list[str | Json], prefix: str) -> float:
    """Each label counts once, at the first hit in its file and, if it names lines, on them."""

    def rank(label: str | Json) -> float:
        wanted: Json = {"path": label} if isinstance(label, str) else label
        for position, (path, first, last) in enumerate(hits, 1):
            is_on_lines = first <= wanted.get("end_line", last) and last >= wanted.get("start_line", first)
            if path == wanted["path"].removeprefix(prefix) and is_on_lines:
                return position
        return math.inf

    def gain(ranks: Iterator[float] | range) -> float:
        return sum(1 / math.log2(rank + 1) for rank in set(ranks))

    return gain(map(rank, labels)) / gain(range(1, min(len(labels), 10) + 1))


def search_quality(root: Path) -> None:
    if not (labelled := os.environ.get("SEARCH_BENCH")):
        print("| search quality | skipped: SEARCH_BENCH names no folder of labels | |")
        return
    subprocess.run([CHECKOUT / "scripts/install-semble"], check=True)
    listed = json.loads(Path(labelled, "corpora.json").read_text())["corpora"]
    labelled_trees.unpack(listed, PEERS / "search-corpora")
    scores: dict[str, list[tuple[bool, float]]] = {"toolpen": [], "no model": [], "Semble": []}
    for corpus, name in itertools.product(listed, scores):
        cases = json.loads(Path(labelled, "annotations", corpus["name"] + ".json").read_text())
        tree = PEERS / "search-corpora" / corpus["name"] / corpus["subfolder"]
        with Searcher(name, tree, root) as searcher:
            for case in cases:
                labels = case["relevant"] + case.get("secondary", [])
                score = ndcg(searcher.search(case["query"], 10), labels, corpus["label_prefix"])
                scores[name].append((corpus["name"] in TUNED_ON, score))
    for title, halves in [("all ten trees", {True, False}), ("the five held out", {False})]:
        means = {
            name: statistics.mean(it for half, it in all if half in halves) for name, all in scores.items()
        }
        report(f"NDCG@10, {title}", means, "{:.3f}".format)


def search_speed(root: Path) -> None:
    subprocess.run([CHECKOUT / "scripts/install-semble"], check=True)
    names = ["toolpen", "Semble"]
    install = ["install", "-q", "--no-deps", "--no-compile", "--target", str(root / "wheel"), "flask==3.1.3"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    trees = {"Flask": root / "wheel/flask", "Django": django(root / "one")}
    fresh = iter([django(root / "ten" / str(copy)) for copy in range(10)])
    # Files younger than this are read again at each start, since their stamps prove nothing yet.
    time.sleep(3)
    peaks: dict[str, float] = {}

    def launch(name: str, tree: Callable[[], Path]) -> None:
        with Searcher(name, tree(), root / "cache") as searcher:
            assert searcher.search(QUERIES[0])
            peaks[name] = searcher.peak_bytes()

    def launches(title: str, names: list[str], tree: Callable[[], Path], turns: int) -> None:
        report(title, medians({name: partial(launch, name, tree) for name in names}, turns))
        report("peak memory in that", {name: peaks[name] for name in names}, megabytes)

    def queries(title: str, names: list[str], tree: Path) -> None:
        searchers = {name: Searcher(name, tree, root / "cache") for name in names}
        asks = {name: partial(ask_next, it, itertools.cycle(QUERIES)) for name, it in searchers.items()}
        # Semble begins to check for changes some time after it has indexed, so each starts in turn.
        figures = {name: (ask(), ask(), medians({name: ask}, 100)[name])[2] for name, ask in asks.items()}
        report(f"query, {title}", figures)

        source = next(tree.glob("**/cli.py"), None) or next(tree.glob("**/signals.py"))

        def after_edit(searcher: Searcher) -> None:
            word = f"marker{time.monotonic_ns()}"
            searcher.call(
                "write_file", {"file_path": str(source), "content": f"{source.read_text()}{word} = 1\n"}
            )
            assert (tree / searcher.search(word)[0][0]) == source

        report(
            "write a file, then find the change",
            medians({"toolpen": partial(after_edit, searchers["toolpen"])}, 10),
        )
        for searcher in searchers.values():
            searcher.__exit__()

    launches("Django: launch to first hit, no index yet", names, lambda: next(fresh), 3)
    for name in names:
        launch(name, lambda: trees["Django"])
    launches("the same with a stored index", names, lambda: trees["Django"], 5)
    command: Command = [TOOLPEN, "search", "--root", trees["Django"], QUERIES[0]]
    run = partial(subprocess.check_output, command, env={**os.environ, "TOOLPEN_SEARCH__MODEL": str(MODEL)})
    report("the same, `toolpen search`", medians({"toolpen": run}, 5))
    for title, tree in trees.items():
        queries(title, names, tree)
    launches("ten copies of Django: launch to first hit, no index yet", ["toolpen"], lambda: root / "ten", 1)
    launches("the same with a stored index", ["toolpen"], lambda: root / "ten", 3)
    queries("ten copies of Django", ["toolpen"], root / "ten")


def ask_next(searcher: Searcher, queries: Iterator[str]) -> object:
    return searcher.search(next(queries))
