"""Codex, Gemini CLI and opencode, set up by what `toolpen setup` prints, get every result whole."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BINARY, CHECKOUT, node
from contenders import PEERS, source_release

PACKAGES = ["@openai/codex@0.177.4", "@google/gemini-cli@0.72.0", "opencode-ai@1.19.5"]
ISOLATED = ["unshare", "--map-root-user", "--net"]


@pytest.fixture(scope="module")
def path():
    """A PATH with a new enough Node. Installs the agents."""
    if subprocess.run(["sh", "-c", " ".join([*ISOLATED, "ip link set lo up"])]).returncode != 0:
        pytest.skip("no network namespace can be made here, and these clients call home")
    path = f"{node()}:{os.environ['PATH']}"
    if not (PEERS / "agents/node_modules/.bin/opencode").is_symlink():
        command = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", PEERS / "agents", *PACKAGES]
        subprocess.run(command, env={**os.environ, "PATH": path}, check=True)
    return path


def timeless(text):
    """Times and durations differ between two calls."""
    return re.sub(r"\d+(\.\d+)?|null", "0", text).strip()


@pytest.mark.parametrize("tools", ["agent", "all"])
@pytest.mark.parametrize("client", ["codex", "gemini", "opencode"])
def test_every_tool_reaches_the_model_whole(client, tools, path, tmp_path, tmp_path_factory):
    root = source_release("flask", "3.1.3", tmp_path)
    (tmp_path / "user").mkdir()
    home = tmp_path_factory.getbasetemp() / "home-for-agents"
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text('search.model = "none"')
    environment = {
        "PATH": path,
        "HOME": tmp_path / "user",
        "TOOLPEN_HOME": home,
        "PYTHONPATH": CHECKOUT / "bench",
    }
    flags = ([] if client == "opencode" else ["--approve"]) + ([] if tools == "agent" else ["--tools", "all"])
    script = Path(__file__).with_name("scripted_agent.py")
    run = subprocess.run(
        [*ISOLATED, sys.executable, script, client, BINARY, root, *flags],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr[-3000:]

    report = json.loads(run.stdout)
    assert sorted(report["offered"]) == sorted(report["listed"]), run.stderr[-3000:]
    assert {result["tool"] for result in report["results"]} == set(report["listed"]), run.stderr[-3000:]
    faults = [
        f"{result['tool']}: {len(result['whole'])} characters, but got {result.get('received', '')[:300]!r}"
        for result in report["results"]
        if result["expected"] not in result.get("received", "")
        or timeless(result["whole"]) not in timeless(result["received"])
    ]
    assert not faults, "\n".join(faults)
