"""gopls as the authority on Go."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from contenders import conda

from graph.facts import Call, Definition, Problem, Site
from graph.lexing import after_group, blank_out, position_at
from graph.lsp import Callee, LanguageServer, Outline, resolved_calls
from graph.repositories import read, sources
from graph.toolchains import offline

# gopls understands no newer Go than the one that built it.
GO_VERSION, GOPLS_VERSION = "1.25", "0.20.0"

NOT_CODE = re.compile(r"""//[^\n]*|/\*.*?\*/|`[^`]*`|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.DOTALL)
NAME_BEFORE_BRACKET = re.compile(r"\b(?!func\b)[^\W\d]\w*(?=[(\[])")
FUNCTION = re.compile(r"^func (?P<receiver>\([^()]*\) )?(?P<name>\w+)[(\[]", re.MULTILINE)
INTERFACE = re.compile(r"\binterface ?\{")
INTERFACE_METHOD = re.compile(r"[{;\n]\s*(\w+)\(")
DIAGNOSTIC = re.compile(r"^(/.+?\.go):(\d+):[\d:-]+ (.*)", re.MULTILINE)


def gopls() -> Path:
    return conda("gopls", f"gopls={GOPLS_VERSION}") / "gopls"


def environment() -> dict[str, str]:
    programs = conda("go-for-gopls", f"go-nocgo={GO_VERSION}")
    settings = {"GOPROXY": "off", "GOTOOLCHAIN": "local", "CGO_ENABLED": "0"}
    return {**os.environ, **settings, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}


def prepare(tree: Path) -> None:
    """Makes one workspace of the repository's modules, without their third-party requirements."""
    folders: dict[str, Path] = {}
    for manifest in sorted(tree.rglob("go.mod")):
        module = re.findall(r"^module\s+(\S+)", read(manifest), re.MULTILINE)[0]
        manifest.write_text(f"module {module}\n\ngo {GO_VERSION}\n")
        folders.setdefault(module, manifest.parent.relative_to(tree))
    uses = "".join(f"use ./{folder}\n" for folder in folders.values())
    (tree / "go.work").write_text(f"go {GO_VERSION}\n\n{uses}")


def calls(tree: Path) -> Iterator[Call]:
    outlines = {path: outline(path, read(tree / path)) for path in sources(tree, "go")}
    with LanguageServer([gopls()], tree, {}, environment()) as server:
        yield from resolved_calls(server, "go", outlines)


def problems(tree: Path, paths: list[str]) -> Iterator[Problem]:
    command = offline([gopls(), "check", *paths])
    report = subprocess.check_output(command, cwd=tree, env=environment(), text=True)
    for file, line, message in DIAGNOSTIC.findall(report):
        yield Problem(Site(str(Path(file).relative_to(tree)), int(line)), message, message)


def outline(path: str, text: str) -> Outline:
    code = blank_out(NOT_CODE, text)
    found = Outline([], {})
    for name, offset, is_method in declarations(code):
        position = position_at(path, code, offset)
        found.definitions[position] = Definition(name, path, position.site.line, is_method)
    for match in NAME_BEFORE_BRACKET.finditer(code):
        position = position_at(path, code, match.start())
        if has_arguments(code, match.end()) and position not in found.definitions:
            found.callees.append(Callee(match[0], position))
    return found


def declarations(code: str) -> Iterator[tuple[str, int, bool]]:
    """The name and offset of each function, and whether it is a method."""
    for function in FUNCTION.finditer(code):
        yield function["name"], function.start("name"), function["receiver"] is not None
    for interface in INTERFACE.finditer(code):
        start = interface.end() - 1
        for method in INTERFACE_METHOD.finditer(code, start, after_group(code, start, "{", "}")):
            yield method[1], method.start(1), True


def has_arguments(code: str, offset: int) -> bool:
    if code[offset] == "[":
        offset = after_group(code, offset, "[", "]")
    return code.startswith("(", offset)
