"""HTTP and jobs, against the official conformance suite and real clients."""

import asyncio
import contextlib
import json
import os
import shlex
import shutil
import subprocess
import threading

import pytest
from conftest import BINARY, CHECKOUT, node
from contenders import mock_ollama
from http_client import http_server
from mcp import Client, StdioServerParameters

PROGRAMS = CHECKOUT / "peers/node_modules/.bin"
FIXTURES = CHECKOUT / "tests/fixtures"


@pytest.fixture
def environment(tmp_path):
    path = os.pathsep.join([str(node()), str(PROGRAMS), os.environ["PATH"]])
    (tmp_path / "root").mkdir()
    (tmp_path / "root/a.txt").write_text("mine")
    return {"PATH": path, "HOME": str(tmp_path), "TOOLPEN_HOME": str(tmp_path / "home")}


@pytest.fixture
def run(environment, tmp_path):
    return lambda *command: subprocess.check_output(
        command, env=environment, cwd=tmp_path / "root", text=True
    )


@contextlib.contextmanager
def changing_plugins_on_request(tmp_path):
    stop, request = threading.Event(), tmp_path / "root/change"

    def watch():
        while not stop.wait(0.01):
            if request.exists():
                request.unlink()
                shutil.copy(FIXTURES / "probe.wasm", tmp_path / "home/plugins")

    threading.Thread(target=watch).start()
    try:
        yield
    finally:
        stop.set()


@pytest.mark.parametrize("version", ["2025-11-25", "2026-07-28"])
def test_conformance(tmp_path, environment, run, version):
    for name in ["conformance", "probe"]:
        run(BINARY, "plugin", "install", "--yes", FIXTURES / f"{name}.wasm")
    run(BINARY, "plugin", "allow", "conformance", "read", "write=change")
    expected = CHECKOUT / f"tests/real/conformance-{version}.yml"
    command = [BINARY, "serve", "--http", "--port", "0", "--no-auth", "--root", tmp_path / "root"]
    command += ["--plugins", "conformance,probe"]
    with http_server(command, environment) as (port, _), changing_plugins_on_request(tmp_path):
        url = f"http://127.0.0.1:{port}/mcp"
        suite = [
            "conformance",
            "server",
            "--url",
            url,
            "--requirements",
            version,
            "--expected-failures",
            expected,
        ]
        subprocess.run(suite, env=environment, cwd=tmp_path, check=True)


def test_the_inspector_works_with_what_setup_prints(tmp_path, environment, run):
    def check(config):
        (tmp_path / "config.json").write_text(config)
        inspect = [
            "mcp-inspector",
            "--cli",
            "--config",
            tmp_path / "config.json",
            "--server",
            "toolpen",
            "--method",
        ]
        assert "search_code" in run(*inspect, "tools/list")
        assert "mine" in run(
            *inspect, "tools/call", "--tool-name", "get_file_content", "--tool-arg", "file_path=a.txt"
        )

    check(run(BINARY, "setup", "claude-desktop"))
    with http_server(
        [BINARY, "serve", "--http", "--port", "0", "--root", tmp_path / "root"], environment
    ) as (port, _):
        entry = shlex.split(run(BINARY, "setup", "claude-code", "--http", "--port", str(port)))[-1]
        check(json.dumps({"mcpServers": {"toolpen": json.loads(entry)}}))


def test_mcp_remote_works_with_what_setup_prints(tmp_path, environment, run):
    async def call(entry):
        variables = {**environment, **entry["env"]}
        # Here npx finds the pinned mcp-remote.
        server = StdioServerParameters(
            command=entry["command"], args=entry["args"], env=variables, cwd=CHECKOUT / "peers"
        )
        async with Client(server, mode="legacy") as client:
            assert "search_code" in [tool.name for tool in (await client.list_tools()).tools]
            return await client.call_tool("get_file_content", {"file_path": "a.txt"})

    with http_server(
        [BINARY, "serve", "--http", "--port", "0", "--root", tmp_path / "root"], environment
    ) as (port, _):
        entry = json.loads(run(BINARY, "setup", "claude-desktop", "--http", "--port", str(port)))[
            "mcpServers"
        ]["toolpen"]
        assert "mine" in asyncio.run(call(entry)).content[0].text


def test_a_client_that_waits_5_seconds_gets_a_batch_of_20(tmp_path, environment, run):
    for number in range(19):
        (tmp_path / f"root/{number}.txt").write_text("text")

    async def call(url):
        arguments = ["--root", str(tmp_path / "root"), "--detach-after", "3"]
        server = StdioServerParameters(
            command=BINARY, args=arguments, env={**environment, "OLLAMA_HOST": url}
        )
        async with Client(server, read_timeout_seconds=5) as client:
            request = ("query_ollama_with_files", {"model_name": "m", "prompt_template": "Sum up"})
            while "job_id" in (answer := json.loads((await client.call_tool(*request)).content[0].text)):
                request = ("get_job", {"job_id": answer["job_id"]})
            assert request[0] == "get_job"
            return answer

    with mock_ollama(delay=1, slots=1) as url:
        assert [result["status"] for result in asyncio.run(call(url))["results"]] == ["ok"] * 20


def test_mcp_remote_without_a_token_is_told_what_to_do(tmp_path, environment):
    serve = [BINARY, "serve", "--http", "--port", "0", "--root", tmp_path / "root"]
    with http_server(serve, environment) as (port, _), (tmp_path / "said").open("w") as said:
        command = ["node", CHECKOUT / "peers/node_modules/.bin/mcp-remote", f"http://127.0.0.1:{port}/mcp"]
        variables = {**environment, "HOME": str(tmp_path)}
        # It ends early if its input is closed.
        with subprocess.Popen(command, env=variables, stdin=subprocess.PIPE, stderr=said) as bridge:
            bridge.wait(timeout=60)
    assert "toolpen setup CLIENT --http" in (tmp_path / "said").read_text()
