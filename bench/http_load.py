"""Many HTTP clients at once, each with a root of its own. Every answer is checked."""

import asyncio
import itertools
import json
import os
import re
import time
from pathlib import Path

from client import Json, http_server, memory
from contenders import TOOLPEN
from measure import megabytes, report

CLIENTS, CALLS = 64, 100_000
MODERN = "2026-07-28"


class HttpClient:
    """A legacy client with a session, or a modern one, that advertises one root."""

    def __init__(self, port: int, root: Path, is_modern: bool) -> None:
        self.port, self.is_modern, self.ids = port, is_modern, itertools.count(1)
        self.roots = {"roots": [{"uri": root.as_uri()}]}
        self.headers = {"mcp-protocol-version": MODERN if is_modern else "2025-11-25"}
        self.idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []

    async def post(self, message: Json, **more: str) -> Json:
        reader, writer = (
            self.idle.pop() if self.idle else await asyncio.open_connection("127.0.0.1", self.port)
        )
        body = json.dumps({"jsonrpc": "2.0", **message})
        headers = {"host": "localhost", "authorization": "Bearer bench", "content-type": "application/json"}
        headers |= {"content-length": str(len(body)), **self.headers, **more}
        lines = "".join(f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items())
        writer.write(f"POST /mcp HTTP/1.1\r\n{lines}\r\n{body}".encode())
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        assert head.startswith("HTTP/1.1 20"), head
        if session := re.search(r"mcp-session-id: (\S+)", head):
            self.headers["mcp-session-id"] = session[1]
        if length := re.search(r"content-length: (\d+)", head):
            answer: Json = json.loads(await reader.readexactly(int(length[1])) or "{}")
        else:
            answer = await self.read_events(reader)
        self.idle.append((reader, writer))
        return answer

    async def read_events(self, reader: asyncio.StreamReader) -> Json:
        answer: Json = {}
        while size := int(await reader.readline(), 16):
            for data in re.findall(rb"data: (\{.*)", await reader.readexactly(size + 2)):
                if (answer := json.loads(data)).get("method") == "roots/list":
                    await self.post({"id": answer["id"], "result": self.roots})
        await reader.readline()
        return answer

    async def connect(self) -> None:
        if not self.is_modern:
            hello = {"protocolVersion": "2025-11-25", "clientInfo": {"name": "bench", "version": "0"}}
            params = {**hello, "capabilities": {"roots": {"listChanged": True}}}
            await self.post({"id": 0, "method": "initialize", "params": params})
            await self.post({"method": "notifications/initialized"})

    async def call(self, tool: str, arguments: Json) -> str:
        params: Json = {"name": tool, "arguments": arguments}
        if self.is_modern:
            prefix = "io.modelcontextprotocol/"
            params["_meta"] = {
                prefix + "protocolVersion": MODERN,
                prefix + "clientCapabilities": {"roots": {}},
            }
        while True:
            request = {"id": next(self.ids), "method": "tools/call", "params": params}
            result = (await self.post(request, mcp_method="tools/call", mcp_name=tool))["result"]
            if "requestState" not in result:
                assert not result.get("isError"), result
                return str(result["content"][0]["text"])
            params |= {"requestState": result["requestState"], "inputResponses": {"roots": self.roots}}


async def mixed_calls(port: int, pid: int, top: Path) -> None:
    counter, sizes = itertools.count(), []

    async def work(number: int) -> None:
        owner, root = f"owner{number:02}", top / str(number)
        root.mkdir()
        (root / f"{owner}.py").touch()
        (root / "same.py").write_text(f"def {owner}(): pass\n")
        calls: list[tuple[str, Json]] = [("get_file_content", {"file_path": "same.py"})] * 5 + [
            ("list_files", {}),
            ("search_text", {"pattern": "owner"}),
            ("get_file_outline", {"file_path": "same.py", "symbol": owner}),
            ("write_file", {"file_path": f"{owner}.txt", "content": owner}),
        ]
        client = HttpClient(port, root, is_modern=number % 2 == 0)
        await client.connect()
        for call in itertools.cycle(calls):
            if (count := next(counter)) >= CALLS:
                return
            assert set(re.findall(r"owner\d\d", await client.call(*call))) == {owner}
            if count % (CALLS // 10) == CALLS // 10 - 1:
                sizes.append(megabytes(memory(pid, "VmRSS")))

    start = time.perf_counter()
    await asyncio.gather(*map(work, range(CLIENTS)))
    report(f"{CALLS:,} mixed calls by {CLIENTS} HTTP clients", {"toolpen": time.perf_counter() - start})
    print(f"| memory after each tenth of those | {', '.join(sizes)} | |")


async def single_reads(port: int, top: Path) -> None:
    (top / "read.txt").write_text("a line of text, of 32 bytes ...\n" * 128)
    for title, is_modern in [("with a session", False), ("modern, with its round for roots", True)]:
        client, times = HttpClient(port, top, is_modern), []
        await client.connect()
        for _ in range(1000):
            start = time.perf_counter()
            await client.call("get_file_content", {"file_path": "read.txt"})
            times.append(time.perf_counter() - start)
        report(f"4 KiB read over HTTP, {title}", {"toolpen": sorted(times)[len(times) // 2]})


def http_load(root: Path) -> None:
    environment = {**os.environ, "TOOLPEN_TOKEN": "bench"}
    with http_server([TOOLPEN, "serve", "--http", "--port", "0", "--root", root], environment) as (port, pid):
        asyncio.run(single_reads(port, root))
        asyncio.run(mixed_calls(port, pid, root))
