"""Asks a language server where calls lead."""

import contextlib
import json
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import unquote, urlparse

from client import Json
from contenders import Command

from graph.facts import Call, Definition, Site
from graph.repositories import read
from graph.toolchains import offline


class Position(NamedTuple):
    """The start of a name. The column counts UTF-16 units, as the protocol does."""

    site: Site
    column: int


class Callee(NamedTuple):
    name: str
    position: Position


class Outline(NamedTuple):
    """The names in one file that are called, and those that are defined."""

    callees: list[Callee]
    definitions: dict[Position, Definition]


def position_after(path: str, line: int, prefix: str) -> Position:
    return Position(Site(path, line), len(prefix.encode("utf-16-le")) // 2)


class LanguageServer:
    def __init__(
        self, command: Command, tree: Path, options: Json, environment: Mapping[str, str] | None = None
    ) -> None:
        self.process = subprocess.Popen(
            offline(command),
            cwd=tree,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self.process.stdin and self.process.stdout
        self.input, self.output = self.process.stdin, self.process.stdout
        self.tree = tree
        self.last_id = 0
        hello = {
            "processId": None,
            "rootUri": tree.as_uri(),
            "workspaceFolders": [{"uri": tree.as_uri(), "name": tree.name}],
            "capabilities": {"experimental": {"serverStatusNotification": True}},
            "initializationOptions": options,
        }
        self.request("initialize", hello)
        self.send({"method": "initialized", "params": {}})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def send(self, message: Json) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.input.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.input.flush()

    def receive(self) -> Json:
        """The next message. A request from the server is given an empty answer."""
        length = 0
        while header := self.output.readline().strip():
            if header.startswith(b"Content-Length:"):
                length = int(header.split(b":")[1])
        if not length:
            raise RuntimeError("the language server has stopped")
        message: Json = json.loads(self.output.read(length))
        if "method" in message and "id" in message:
            self.send({"id": message["id"], "result": None})
        return message

    def request(self, method: str, params: Json) -> Any:
        """The result, or None if the server answers with an error."""
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        while "method" in (message := self.receive()):
            pass
        return message.get("result")

    @contextlib.contextmanager
    def opened(self, path: str, language: str) -> Iterator[None]:
        """Pyright answers only about open files, and gopls keeps only their packages in memory."""
        file = self.tree / path
        document = {"uri": file.as_uri(), "languageId": language, "version": 1, "text": read(file)}
        self.send({"method": "textDocument/didOpen", "params": {"textDocument": document}})
        yield
        self.send({"method": "textDocument/didClose", "params": {"textDocument": {"uri": file.as_uri()}}})

    def declarations(self, position: Position) -> list[Position]:
        """Where the name is declared. A file outside the repository keeps its absolute path."""
        question = {
            "textDocument": {"uri": (self.tree / position.site.path).as_uri()},
            "position": {"line": position.site.line - 1, "character": position.column},
        }
        found = []
        for location in self.request("textDocument/definition", question) or []:
            path = unquote(urlparse(location["uri"]).path).removeprefix(f"{self.tree}/")
            start = location["range"]["start"]
            found.append(Position(Site(path, start["line"] + 1), start["character"]))
        return found


def resolved_calls(server: LanguageServer, language: str, outlines: Mapping[str, Outline]) -> Iterator[Call]:
    definitions = {at: it for outline in outlines.values() for at, it in outline.definitions.items()}
    for path, outline in outlines.items():
        with server.opened(path, language):
            answers = [(callee, server.declarations(callee.position)) for callee in outline.callees]
        for callee, declarations in answers:
            if not declarations or callee.position in declarations:
                continue
            targets = {definitions[it] for it in declarations if it in definitions}
            yield Call(callee.name, callee.position.site, sorted(it for it in targets if names(callee, it)))


def names(callee: Callee, target: Definition) -> bool:
    """Whether the callee is the target's name, or could be an alias of it.

    Servers also offer what a call leads to indirectly, such as `from` for Rust's `into`.
    """
    return callee.name == target.name or not target.is_method
