"""The tutorial in docs/plugins.md, as it is written, with a real client watching."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import BINARY, CHECKOUT, node
from mcp import Client, StdioServerParameters

FILES = {
    "notes.md": "# Bread\n\n## Flour\n",
    "prices.csv": "item,price\nrye,2\nspelt,4\n",
    "app.json": '{"a": [5, 7]}',
}


@pytest.mark.parametrize(
    ("language", "tool", "arguments", "expected"),
    [
        ("Rust", "my_outline", {"file_path": "notes.md"}, "1: # Bread\n3: ## Flour"),
        ("Python", "my_summary", {"file_path": "prices.csv"}, '"mean": 3.0'),
        ("JavaScript", "my_value", {"file_path": "app.json", "pointer": "/a/1"}, "7"),
    ],
)
def test_tutorial(tmp_path, language, tool, arguments, expected):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    section = (CHECKOUT / "docs/plugins.md").read_text().split(f"### {language}\n")[1]
    script = re.search(r"```sh\n(.*?)```", section, re.S)[1]
    path = [str(Path(BINARY).parent), str(node()), str(Path(sys.executable).parent), os.environ["PATH"]]
    environment = {**os.environ, "TOOLPEN_HOME": str(tmp_path / "home"), "PATH": os.pathsep.join(path)}
    if language == "Rust":
        subprocess.run([CHECKOUT / "scripts/add-wasip2-target"], check=True)

    async def follow():
        notices = []

        async def on_message(message):
            notices.append(json.dumps(message.model_dump()))

        server = StdioServerParameters(command=BINARY, args=["--root", str(tmp_path)], env=environment)
        async with Client(server, mode="legacy", message_handler=on_message) as client:
            assert tool not in [it.name for it in (await client.list_tools()).tools]
            run = {"cwd": tmp_path, "env": environment, "input": "y\n", "text": True, "check": True}
            await asyncio.to_thread(subprocess.run, ["bash", "-ec", script], **run)
            result = await client.call_tool(tool, arguments)
            assert not result.is_error and expected in result.content[0].text, result
            assert any("tools/list_changed" in notice for notice in notices)
            refused = await client.call_tool(tool, {"file_path": "../elsewhere"})
            assert refused.is_error and "outside the roots" in refused.content[0].text, refused

    asyncio.run(follow())
