"""A toolpen that serves HTTP, and a plain client for it."""

import asyncio
import contextlib
import itertools
import json
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from client import Json

MODERN = "2026-07-28"
TOKEN = {"TOOLPEN_TOKEN": "bench"}


@contextlib.contextmanager
def http_server(command: Sequence[str | Path], environment: Mapping[str, str]) -> Iterator[tuple[int, int]]:
    """Runs a `toolpen serve --http`, and gives its port and its process id."""
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr
        try:
            line = next(line for line in server.stderr if line.endswith("/mcp\n"))
            yield int(line.rsplit(":")[-1].removesuffix("/mcp\n")), server.pid
        finally:
            server.terminate()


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
