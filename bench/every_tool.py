"""Times each tool through stdio, HTTP and the command line, on three sizes of repository."""

import asyncio
import contextlib
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from client import Client, Json
from contenders import CHECKOUT, PEERS, TOOLPEN, Command, django, git, mock_ollama, source_release
from http_client import TOKEN, HttpClient, http_server

Interface = Callable[[str, Json], str]

# A call is repeated for this long, and at least once.
SECONDS_A_FIGURE = 0.4
REVIEW = "### 1. **High**: a bug in `app.py:3`\nThe loop runs one too far.\n" * 10


@dataclass
class Case:
    arguments: Json
    expected: str
    # Undoes the last run. It is not timed.
    before: Callable[[], object] = lambda: None


@dataclass
class Tree:
    """A repository whose last commit and whose index each change five files."""

    root: Path
    # A file that others import, and one of its definitions.
    source: str
    symbol: str

    def prepare(self) -> None:
        git(self.root, "init -q", "config user.name bench", "config user.email bench@example.com")
        git(self.root, "add -A", "commit -q -m first", "tag first", "gc -q")
        source = self.root / self.source
        neighbours = sorted(path for path in source.parent.glob("[a-z]*.py") if path != source)
        for step in ["committed", "staged"]:
            for path in [source, *neighbours[:4]]:
                path.write_text(f"{path.read_text()}\n\ndef {step}():\n    return {self.symbol}\n")
            git(self.root, "add -A")
            if step == "committed":
                git(self.root, "commit -q -m second", "tag second")

    def cases(self) -> dict[str, Case]:
        source, name, model = {"file_path": self.source}, Path(self.source).name, {"model_name": "m"}
        scratch, content = {"file_path": "scratch.txt"}, {"content": "old\n" + "a line\n" * 500}
        commit, branch = {"commit_sha": "second"}, {"base_ref": "first", "target_ref": "second"}
        mask = {"file_path": f"{Path(self.source).parent}/t*.py", "prompt_template": "Sum up"}
        trial = {"prompt_template": "Sum up", "model_names": ["m"], "cases": [source]}
        message = {"commit_message": "chore: more"}
        definition = source | {"name": self.symbol}

        def reset() -> None:
            (self.root / "scratch.txt").write_text(content["content"])

        return {
            "query_ollama": Case(model | {"prompt": "hi"}, "mock reply"),
            "query_ollama_with_files": Case(model | mask, "mock reply"),
            "evaluate_prompt": Case(trial, "mock reply"),
            "list_ollama_connections": Case({}, "127.0.0.1"),
            "list_ollama_models": Case({}, "m:latest"),
            "get_file_content": Case(source, self.symbol),
            "list_files": Case({"pattern": name}, self.source),
            "write_file": Case(scratch | content, "Updated", reset),
            "update_file": Case(scratch | content, "Updated", reset),
            "edit_file": Case(scratch | {"edits": [{"old_text": "old", "new_text": "new"}]}, "+new", reset),
            "move_file": Case(scratch | {"destination": "moved.txt", "overwrite": True}, "Moved", reset),
            "delete_file": Case(scratch, "Deleted", reset),
            "search_text": Case({"pattern": f"def {self.symbol}"}, self.source),
            "find_symbol": Case({"name": self.symbol}, self.source),
            "find_references": Case(definition, "uses of"),
            "get_repo_map": Case({}, ".py"),
            "rename_symbol": Case(definition | {"new_name": "renamed_it", "dry_run": True}, "Would rename"),
            "get_file_outline": Case(source, self.symbol),
            "resolve_imports": Case(source, "specifier"),
            "get_impacted_files": Case({"filePath": self.source}, "are impacted"),
            "find_related_tests": Case(source, "tests/"),
            "get_workspace_repos": Case({}, self.root.name),
            "review_changes": Case(model, '"complete": true'),
            "explain_changes": Case(model, "mock reply"),
            "summarize_changes": Case(model, "mock reply"),
            "get_staged_diff": Case({}, "+def staged"),
            "get_commit_diff": Case(commit, "+def committed"),
            "get_branch_diff": Case(branch, "+def committed"),
            "get_review_prompt": Case({}, "+def staged"),
            "get_review_context": Case({}, self.symbol),
            "get_staged_review_bundle": Case({}, "+def staged"),
            "get_branch_review_bundle": Case(branch, "+def committed"),
            "get_commit_review_bundle": Case(commit, "+def committed"),
            "score_review": Case({"review_text": REVIEW}, "100"),
            "parse_findings": Case({"review_text": REVIEW}, "high"),
            "list_profiles": Case({}, "security"),
            "get_config": Case({}, "diffFilter"),
            "get_repo_config": Case({"repository_path": str(self.root)}, "defaultBaseBranch"),
            "git_status": Case({}, f"M {self.source}"),
            "git_diff": Case({}, "+def staged"),
            "git_log": Case({}, "second"),
            "git_blame": Case(source | {"end_line": 40}, "first"),
            "git_stage": Case({"paths": [self.source]}, f"M {self.source}"),
            "get_commit_prompt": Case({}, "+def staged"),
            "get_commit_prompt_bundle": Case({}, "+def staged"),
            "generate_commit_message": Case(model, "chore: mock reply"),
            "set_commit_message": Case(message, "draft"),
            "create_commit": Case(message, "commitSha", lambda: git(self.root, "reset -q --soft second")),
            "index_codebase": Case({}, "chunkCount"),
            "search_code": Case({"query": self.symbol, "top_k": 20}, self.source),
            "find_related_code": Case(source | {"start_line": 20, "end_line": 60}, "filePath"),
            "list_indexed_codebases": Case({}, self.root.name),
            "resolve_codebase_repository": Case({"working_directory": str(self.root)}, self.root.name),
            "get_code_search_status": Case({}, "embedded"),
            "get_job": Case({}, "mock reply"),
        }


@contextlib.contextmanager
def interfaces(root: Path, settings: dict[str, str]) -> Iterator[list[Interface]]:
    environment = {**os.environ, **TOKEN, **settings}
    serve: Command = [TOOLPEN, "serve", "--root", root]

    def command_line(tool: str, arguments: Json) -> str:
        command: Command = [TOOLPEN, "call", tool, "--root", root, "--args", json.dumps(arguments)]
        return subprocess.check_output(command, env=environment, text=True)

    with (
        Client(serve, environment) as stdio,
        http_server([*serve, "--http", "--port", "0"], environment) as (port, _),
        contextlib.closing(asyncio.new_event_loop()) as loop,
    ):
        http = HttpClient(port, root, is_modern=False)
        loop.run_until_complete(http.connect())
        yield [stdio.call, lambda *call: loop.run_until_complete(http.call(*call)), command_line]


def milliseconds(call: Interface, tool: str, case: Case) -> str:
    arguments, times = case.arguments, list[float]()
    if tool == "get_job":
        started = call("query_ollama", {"model_name": "m", "prompt": "hi", "background": True})
        if "job_id" not in started:
            return "-"
        arguments = {"job_id": json.loads(started)["job_id"]}
    while len(times) < 2 or sum(times[1:]) < SECONDS_A_FIGURE and len(times) < 50:
        case.before()
        start = time.perf_counter()
        answer = call(tool, arguments)
        times.append(time.perf_counter() - start)
        assert case.expected in answer, f"{tool} gave the wrong answer: {answer}"
    median = statistics.median(times[1:]) * 1000
    return f"{median:.1f}" if median < 10 else f"{median:.0f}"


def every_tool(top: Path) -> None:
    subprocess.run([CHECKOUT / "scripts/install-semble"], check=True)
    copies = [django(top / "ten" / str(copy)) for copy in range(10)]
    timezone = "django/utils/timezone.py"
    trees = {
        "Flask": Tree(source_release("flask", "3.1.3", top), "src/flask/helpers.py", "send_file"),
        "Django": Tree(django(top), timezone, "make_aware"),
        "ten copies": Tree(top / "ten", f"0/{copies[0].name}/{timezone}", "make_aware"),
    }
    rows: dict[str, list[str]] = {}
    with mock_ollama(0, 1) as url:
        for tree in trees.values():
            tree.prepare()
            settings = {"OLLAMA_HOST": url, "TOOLPEN_SEARCH__MODEL": str(PEERS / "stand-in-model")}
            with interfaces(tree.root, settings) as calls:
                for tool, case in tree.cases().items():
                    figures = " / ".join(milliseconds(call, tool, case) for call in calls)
                    rows.setdefault(tool, []).append(figures)
    listed = json.loads(subprocess.check_output([TOOLPEN, "tools", "--json"]))
    assert set(rows) == {tool["name"] for tool in listed}, "every tool needs a case"
    print(f"\n| ms: stdio / HTTP / command | {' | '.join(trees)} |\n|-|-|-|-|")
    for tool, figures_by_tree in rows.items():
        print(f"| `{tool}` | {' | '.join(figures_by_tree)} |")
    print()
