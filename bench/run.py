"""Times toolpen beside its peers and prints a Markdown table. Arguments choose benchmarks by name."""

import contextlib
import itertools
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from client import Client, Json
from code_search import search_quality, search_speed
from contenders import (
    CHECKOUT,
    NODE_MODULES,
    TOOLPEN,
    Command,
    conda,
    django,
    file_servers,
    git,
    mock_ollama,
    python_program,
)
from credentials import credential_findings, credential_masking
from every_tool import every_tool
from faults import faults
from git_agreement import git_agreement
from git_tools import git_tools
from graph.outlines import outlines
from graph.references import references
from graph.renames import incomplete_renames, renames
from graph.speed import graph_speed
from graph.truth import reference_truth
from http_load import http_load
from jobs import jobs
from large_inputs import large_log, large_review
from measure import medians, megabytes, report

# One for each built-in plugin.
FIRST_CALLS: list[tuple[str, Json]] = [
    ("list_ollama_connections", {}),
    ("list_files", {"pattern": "nothing"}),
    ("get_workspace_repos", {}),
    ("list_profiles", {}),
    ("git_status", {}),
    ("get_commit_prompt", {}),
    ("list_indexed_codebases", {}),
]


@contextlib.contextmanager
def connected(servers: dict[str, Command], **environment: str) -> Iterator[dict[str, Client]]:
    with contextlib.ExitStack() as stack:
        yield {name: stack.enter_context(Client(command, environment)) for name, command in servers.items()}


def race(
    clients: dict[str, Client], calls: dict[str, tuple[str, Json]], expected: str, turns: int, runs: int
) -> dict[str, float]:
    """Checks each contender's answer, which also warms it up, and then times the same call."""
    contenders = {name: partial(clients[name].call, *call) for name, call in calls.items()}
    for name, run in contenders.items():
        assert expected in run(), f"{name} gave the wrong answer"
    return medians(contenders, turns, runs)


def source_text(size: int) -> str:
    return "".join(f'let value_{line:06} = call("text");\n' for line in range(size // 32))[:size]


def start(root: Path) -> None:
    homes = (str(root / f"home-{number}") for number in itertools.count())
    with contextlib.ExitStack() as running:

        def until_tool_list(command: Command) -> None:
            # A new home each time, so that every start is toolpen's first.
            client = running.enter_context(Client(command, {"TOOLPEN_HOME": next(homes)}))
            assert client.request("tools/list", {})["tools"]
            client.process.kill()

        servers = file_servers(root)
        starts = {name: partial(until_tool_list, command) for name, command in servers.items()}
        report("start to tool list, first start ever", medians(starts, turns=5, runs_a_turn=5))

    def first_call(tool: str, arguments: Json) -> None:
        with Client(servers["toolpen"], {"TOOLPEN_HOME": next(homes)}) as client:
            client.request("tools/call", {"name": tool, "arguments": arguments})

    for tool, arguments in FIRST_CALLS:
        report(
            f"start to the result of `{tool}`, nothing compiled yet",
            medians({"toolpen": partial(first_call, tool, arguments)}, turns=3),
        )
    with Client(servers["toolpen"]) as client:
        tools = json.dumps(client.request("tools/list", {})["tools"], separators=(",", ":"))
        report("tool list", {"toolpen": len(tools) / 1000}, "{:.1f} KB".format)


def read(root: Path) -> None:
    with connected(file_servers(root), TOOLPEN_LIMITS__PAGE_CHARS="2000000") as clients:
        for title, size, runs in [("4 KiB", 4 << 10, 200), ("1 MiB", 1 << 20, 3)]:
            path = root / f"{size}.rs"
            path.write_text(source_text(size))
            calls = {name: ("read_text_file", {"path": str(path)}) for name in clients}
            calls["toolpen"] = ("get_file_content", {"file_path": str(path)})
            report(f"{title} read", race(clients, calls, source_text(size), turns=10, runs=runs))
            if size == 4 << 10:
                peaks = {name: float(client.peak_bytes()) for name, client in clients.items()}
                report("peak memory after 2,000 reads", peaks, megabytes)
    command: Command = [TOOLPEN, "call", "get_file_content", "--root", root, "file_path=4096.rs"]
    report("4 KiB read, `toolpen call`", medians({"toolpen": partial(subprocess.check_output, command)}, 50))


def edit(root: Path) -> None:
    def toggle(name: str, client: Client, path: Path, words: Iterator[tuple[str, str]]) -> None:
        old, new = next(words)
        if name == "toolpen":
            client.call("edit_file", {"file_path": str(path), "edits": [{"old_text": old, "new_text": new}]})
        else:
            client.call("edit_file", {"path": str(path), "edits": [{"oldText": old, "newText": new}]})

    with connected(file_servers(root)) as clients:
        for title, size, runs in [("4 KiB", 4 << 10, 40), ("1 MiB", 1 << 20, 2)]:
            edits = {}
            for name, client in clients.items():
                path = root / f"{name}.rs"
                path.write_text(source_text(size))
                words = itertools.cycle([("value_000050", "changed"), ("changed", "value_000050")])
                edits[name] = partial(toggle, name, client, path, words)
            report(f"{title} edit", medians(edits, turns=5, runs_a_turn=runs))


def listing(root: Path) -> None:
    for title, copies in [("Django", 1), ("ten copies of Django", 10)]:
        for copy in range(copies):
            if not (root / str(copy)).exists():
                django(root / str(copy))
        servers = file_servers(root)
        del servers["server-filesystem"]
        calls = {
            "toolpen": ("list_files", {"pattern": "*.py"}),
            "rust-mcp-filesystem": ("search_files", {"path": str(root), "pattern": "*.py"}),
        }
        if copies > 1:
            # It needs a descriptor for each folder, and fails here.
            del calls["rust-mcp-filesystem"]
        with connected(servers, TOOLPEN_LIMITS__PAGE_CHARS="10000000") as clients:
            report(f"list `*.py` in {title}", race(clients, calls, "tests/runtests.py", turns=5, runs=2))


def models(root: Path) -> None:
    servers: dict[str, Command] = {
        "toolpen": [TOOLPEN, "--root", root],
        "ollama-mcp": ["node", NODE_MODULES / ".bin/ollama-mcp"],
    }
    calls = {
        "toolpen": ("query_ollama", {"model_name": "m", "prompt": "hi"}),
        "ollama-mcp": ("ollama_generate", {"model": "m", "prompt": "hi"}),
    }
    with mock_ollama(0, 1) as url, connected(servers, OLLAMA_HOST=url) as clients:
        report("query, instant mock", race(clients, calls, "mock reply", turns=10, runs=50))

    files, slots, delay = 200, 4, 0.05
    for number in range(files):
        (root / f"{number}.rs").write_text(source_text(4096))
    with mock_ollama(delay, slots) as url, Client(servers["toolpen"], {"OLLAMA_HOST": url}) as client:

        def batch() -> None:
            reply = client.call("query_ollama_with_files", {"model_name": "m", "prompt_template": "Sum up"})
            assert [result["status"] for result in json.loads(reply)["results"]] == ["ok"] * files

        figures = medians({"toolpen": batch}, turns=3) | {"the mock's limit": files / slots * delay}
        report(f"{files}-file batch, mock with {slots} slots", figures)


def diffs(root: Path) -> None:
    tree = django(root)

    def change(files: int, lines: int) -> None:
        git(tree, "reset -q --hard")
        sources = sorted(path for path in tree.glob("django/**/*.py") if path.stat().st_size > 4000)
        for path in sources[:: len(sources) // files][:files]:
            path.write_text(path.read_text() + "".join(f"added_{line} = {line}\n" for line in range(lines)))
        git(tree, "add -A")

    git(tree, "init -q", "add -A", "commit -q -m first", "gc -q")
    servers: dict[str, Command] = {
        "toolpen": [TOOLPEN, "--root", tree],
        "mcp-server-git": [python_program("mcp-server-git", "2026.10.19")],
    }
    staged = {
        "toolpen": ("get_staged_diff", {}),
        "mcp-server-git": ("git_diff_staged", {"repo_path": str(tree)}),
    }
    for title, files, lines, runs in [
        ("20 files", 20, 5, 20),
        ("5,000 lines", 20, 250, 5),
        ("50,000 lines", 200, 250, 2),
    ]:
        change(files, lines)
        with connected(servers, TOOLPEN_LIMITS__PAGE_CHARS="10000000") as clients:
            report(
                f"staged diff in Django, {title}", race(clients, staged, "+added_4 = 4", turns=10, runs=runs)
            )
            report(
                "peak memory after those", {name: it.peak_bytes() for name, it in clients.items()}, megabytes
            )


def context(root: Path) -> None:
    tree = django(root)
    command: Command = [TOOLPEN, "--root", tree]

    def rg(*arguments: str) -> Callable[[], object]:
        return partial(
            subprocess.check_output, [conda("ripgrep", "ripgrep") / "rg", "--line-number", *arguments, tree]
        )

    with Client(command, {"TOOLPEN_LIMITS__PAGE_CHARS": "10000000"}) as client:
        for title, pattern, is_regex in [
            ("a word", "get_queryset", False),
            ("a regex", r"def \w+_view\(", True),
        ]:
            search = partial(
                client.call, "search_text", {"pattern": pattern, "regex": is_regex, "limit": 10_000}
            )
            assert "django/contrib/admin/options.py" in search()
            report(f"search Django for {title}", medians({"toolpen": search, "rg": rg(pattern)}, 10, 2))

    for path in ["django/utils/timezone.py", "django/db/models/query.py", "django/db/models/__init__.py"]:

        def first(arguments: Json) -> None:
            with Client(command) as fresh:
                fresh.call("get_impacted_files", arguments)

        arguments = {"filePath": path}
        report(
            f"start to the importers of `{path}`",
            medians({"toolpen": partial(first, arguments), "rg": rg("get_queryset")}, 3),
        )
        with Client(command) as client:
            again = partial(client.call, "get_impacted_files", arguments)
            assert "are impacted" in again()
            report("the same again", medians({"toolpen": again, "rg": rg("get_queryset")}, 10, 2))


def plugins(root: Path) -> None:
    homes = {"toolpen": root / "fifty", "no plugins": root / "none"}
    (root / "fifty/plugins").mkdir(parents=True)
    probe = (CHECKOUT / "tests/fixtures/probe.wasm").read_bytes()
    for number in range(50):
        # Each gets names of its own, of the same length.
        (root / f"fifty/plugins/p{number}.wasm").write_bytes(probe.replace(b"probe", b"pro%02d" % number))
    subprocess.check_output([TOOLPEN, "tools"], env={**os.environ, "TOOLPEN_HOME": str(root / "fifty")})
    counts = {}

    def until_tool_list(name: str) -> None:
        with Client([TOOLPEN], {"TOOLPEN_HOME": str(homes[name])}) as client:
            counts[name] = len(client.request("tools/list", {})["tools"])

    report(
        "start to tool list with 50 plugins",
        medians({it: partial(until_tool_list, it) for it in homes}, 20, 5),
    )
    assert counts["toolpen"] - counts["no plugins"] == 50 * 5


BENCHMARKS: list[Callable[[Path], None]] = [
    start,
    read,
    edit,
    listing,
    models,
    diffs,
    git_tools,
    git_agreement,
    jobs,
    context,
    reference_truth,
    references,
    renames,
    incomplete_renames,
    outlines,
    graph_speed,
    plugins,
    large_review,
    large_log,
    credential_findings,
    credential_masking,
    http_load,
    search_quality,
    search_speed,
    every_tool,
    faults,
]
# These only ask the toolchains, so they run without a build.
WITHOUT_TOOLPEN = {"reference_truth", "incomplete_renames"}


def compile_plugins() -> None:
    with Client([TOOLPEN, "--root", Path(__file__).parent]) as client:
        for tool, arguments in FIRST_CALLS:
            client.request("tools/call", {"name": tool, "arguments": arguments})


def main(names: list[str]) -> None:
    by_name = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
    if unknown := set(names) - set(by_name):
        sys.exit(f"no benchmark named {', '.join(unknown)}; there are {', '.join(by_name)}")
    # rust-mcp-filesystem runs out of descriptors on a large tree.
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    print("| | toolpen | peers (ratio to toolpen) |\n|-|-|-|")
    with tempfile.TemporaryDirectory() as home:
        os.environ["TOOLPEN_HOME"] = home
        if set(names or by_name) - WITHOUT_TOOLPEN:
            compile_plugins()
        for name in names or by_name:
            with tempfile.TemporaryDirectory() as root:
                by_name[name](Path(root))


if __name__ == "__main__":
    main(sys.argv[1:])
