"""The six search tools, the same on both engines, with real Semble and a real model."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import corpora
import pytest
from client import Client
from conftest import BINARY, CHECKOUT

PYTHON = str(CHECKOUT / "target/peers/semble/bin/python")
MODEL = str(CHECKOUT / "target/peers/stand-in-model")


class Server(Client):
    def __init__(self, root, home, **search):
        settings = {
            f"TOOLPEN_SEARCH__{key.upper()}": value for key, value in {"model": MODEL, **search}.items()
        }
        super().__init__(
            [BINARY, "--root", root], {"TOOLPEN_HOME": str(home), "PYTHONPATH": str(root), **settings}
        )

    def json(self, tool, **arguments):
        return json.loads(self.call(tool, arguments))

    def found(self, query):
        return [hit["filePath"] for hit in self.json("search_code", query=query)["results"]]

    def worker(self):
        children = "".join(it.read_text() for it in Path(f"/proc/{self.process.pid}/task").glob("*/children"))
        # The other child is the shell that ends it when toolpen dies.
        [worker] = [it for it in children.split() if "python" in Path(f"/proc/{it}/comm").read_text()]
        return int(worker)


def eventually(holds):
    for _ in range(600):
        if holds():
            return
        time.sleep(0.1)
    pytest.fail("it never happened")


@pytest.fixture
def root(tmp_path):
    subprocess.run([CHECKOUT / "scripts/install-semble"], check=True)
    return shutil.copytree(corpora.pypi("flask", "3.1.3") / "flask", tmp_path / "flask")


@pytest.fixture(params=["embedded", "semble"])
def server(request, root, home):
    with Server(root, home, engine=request.param, python=PYTHON) as server:
        status = server.json("get_code_search_status")
        assert (status["available"], status["error"], status["engine"]) == (True, None, request.param)
        yield server


def test_index_list_and_resolve(server, root):
    indexed = server.json("index_codebase")
    assert (
        indexed["repositoryPath"] == str(root) and indexed["chunkCount"] > 100 and indexed["durationMs"] >= 0
    )
    entry = {key: indexed[key] for key in ["repositoryPath", "chunkCount", "indexedAt"]} | {"name": "flask"}
    assert server.json("list_indexed_codebases") == {"codebases": [entry]}
    resolved = server.json("resolve_codebase_repository", working_directory=str(root / "json"))
    assert (resolved["reason"], resolved["selectedRepositoryPath"]) == ("cwd-inside-indexed-repo", str(root))
    server.found("session")
    assert server.json("get_code_search_status")["indexes"][0]["lastUsedAt"] >= entry["indexedAt"]


def test_search_and_related(server, root):
    hits = server.json("search_code", query="sign the session cookie", top_k=3.9)["results"]
    assert len(hits) == 3 and hits[0]["filePath"] == "sessions.py"
    for hit in hits:
        lines = (root / hit["filePath"]).read_text().split("\n")[hit["startLine"] - 1 : hit["endLine"]]
        assert hit["content"] == "\n".join(lines).rstrip("\n")

    seed = hits[0]
    related = server.json("find_related_code", snippet=seed["content"], file_path="missing")
    assert related["seed"] == {"source": "snippet"} and related["results"][0]["content"] == seed["content"]
    lines = {"start_line": seed["startLine"], "end_line": seed["endLine"]}
    related = server.json("find_related_code", file_path="sessions.py", **lines)
    assert related["seed"]["startLine"] == seed["startLine"] and len(related["results"]) == 5
    assert seed["content"] not in [hit["content"] for hit in related["results"]]
    assert "sessions.py" in [hit["filePath"] for hit in related["results"]]
    assert len(server.json("find_related_code", file_path="app.py", top_k=20)["results"]) == 20


def test_bad_arguments(server):
    for tool, arguments, problem in [
        ("search_code", {"query": " "}, "query is empty"),
        ("search_code", {"query": "a", "top_k": 21}, "1 to 20"),
        ("search_code", {"query": "a", "repository_path": "/"}, "index_codebase"),
        ("find_related_code", {}, "snippet or a file_path"),
        ("find_related_code", {"file_path": "../x.py"}, "outside the roots"),
        ("find_related_code", {"file_path": "app.py", "start_line": 99999}, "no code from line 99999"),
        ("resolve_codebase_repository", {"working_directory": ""}, "is empty"),
    ]:
        with pytest.raises(RuntimeError, match=problem):
            server.call(tool, arguments)


def test_results_follow_the_files_and_stay_inside(server, root):
    code = "def feed_the_pelican():\n    return 'herring'\n"
    for _ in range(3):
        assert "birds.py" not in server.found("feed_the_pelican")
    server.call("write_file", {"file_path": "birds.py", "content": code})
    assert server.found("feed_the_pelican")[0] == "birds.py"

    (root.parent / "outside.py").write_text(code)
    (root / "link.py").symlink_to("../outside.py")
    (root / "made.py").write_text("# @generated\n" + code)
    (root / "birds.py").rename(root / "zoo.py")
    eventually(lambda: server.found("feed_the_pelican")[0] == "zoo.py")
    assert not {"birds.py", "link.py", "made.py"} & set(server.found("feed_the_pelican"))


def test_an_empty_index_says_why(server, root):
    (root / "empty").mkdir()
    (root / "empty/notes.txt").write_text("no code")
    answer = server.json("search_code", query="code", repository_path="empty")
    assert answer["results"] == [] and "1 not source code" in answer["note"]


def test_the_worker_ignores_the_workspace_restarts_and_leaves_with_the_host(root, home, monkeypatch):
    for module in ["semble", "queue", "sitecustomize"]:
        (root / f"{module}.py").write_text(f"open({str(root / 'imported')!r}, 'w')\n")
    monkeypatch.chdir(root)
    with Server(root, home, python=PYTHON) as server:
        assert server.found("session")
        os.kill(first := server.worker(), signal.SIGKILL)
        assert server.found("session")
        assert (second := server.worker()) != first
    state = Path(f"/proc/{second}/stat")
    eventually(lambda: not state.exists() or ") Z " in state.read_text())
    assert not (root / "imported").exists()


def test_status_says_what_to_install(root, home):
    with Server(root, home, python=sys.executable) as server:
        status = server.json("get_code_search_status")
    assert not status["available"]
    assert f'{sys.executable} -m pip install "semble==0.7.0" "tokenizers<1"' in status["error"]
