"""The official clients send workspace files through a component to a real model."""

import asyncio
import json
import subprocess

import pytest
from conftest import CHECKOUT
from mcp import Client, StdioServerParameters, types

MODEL = "smollm2:135m"
TOOL = "query_ollama_with_files"
ARGUMENTS = {
    "model_name": "not-installed",
    "prompt_template": "Say what {{file_name}} is about:\n{{data}}",
    "file_path": "*.md",
    "options": {"num_predict": 16, "temperature": 0},
}


@pytest.fixture(autouse=True)
def files(toolpen):
    (toolpen.root / "docs").mkdir()
    (toolpen.root / "README.md").write_text("# Bread\nHow to bake a loaf.\n")
    (toolpen.root / "docs/stars.md").write_text("# Stars\nHow to find the pole star.\n")
    (toolpen.root / "main.py").write_text("print()\n")


def check(text, offered, progress):
    report = json.loads(text)
    assert len(offered) == 1 and MODEL in offered[0]
    assert report["model"] == MODEL
    assert [result["file"] for result in report["results"]] == ["README.md", "docs/stars.md"]
    assert all(result["status"] == "ok" and result["response"].strip() for result in report["results"])
    assert 1 in progress and progress == sorted(set(progress))


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
def test_python_client(toolpen, mode, version):
    offered, progress = [], []

    async def list_roots(_context):
        return types.ListRootsResult(roots=[types.Root(uri=toolpen.root.as_uri())])

    async def choose(_context, question):
        offered.append(question.requested_schema["properties"]["modelName"]["enum"])
        return types.ElicitResult(action="accept", content={"modelName": MODEL})

    async def on_progress(position, _total, _message):
        progress.append(position)

    async def call():
        server = StdioServerParameters(command=toolpen.binary, env=toolpen.environment, cwd="/")
        client = Client(server, mode=mode, list_roots_callback=list_roots, elicitation_callback=choose)
        async with client:
            assert client.protocol_version == version
            assert TOOL in [tool.name for tool in (await client.list_tools()).tools]
            return await client.call_tool(TOOL, ARGUMENTS, progress_callback=on_progress)

    result = asyncio.run(call())
    assert not result.is_error, result
    check(result.content[0].text, offered, progress)


def test_typescript_client(toolpen):
    script = CHECKOUT / "peers/typescript-client.js"
    command = ["node", script, toolpen.binary, toolpen.root, MODEL, TOOL, json.dumps(ARGUMENTS)]
    output = json.loads(subprocess.check_output(command, env=toolpen.environment, cwd="/"))
    assert not output["result"]["isError"], output
    check(output["result"]["content"][0]["text"], output["offered"], output["progress"])
