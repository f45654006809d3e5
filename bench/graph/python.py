"""Pyright as the authority on Python."""

import ast
import json
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from contenders import Command

from graph.facts import Call, Definition, Problem, Site
from graph.lsp import Callee, LanguageServer, Outline, Position, position_after, resolved_calls
from graph.repositories import read, sources
from graph.toolchains import SCRIPTS, install_packages, nodejs, offline

PYRIGHT = SCRIPTS / "node_modules/pyright"

Declaration = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def pyright(program: str) -> Command:
    """With no PATH it finds no interpreter, so what this machine has installed cannot change its answers."""
    return ["env", "PATH=", nodejs(), PYRIGHT / program]


def prepare(tree: Path) -> None:
    """Replaces the project's own settings, which may leave files out."""
    settings = {
        "typeshedPath": str(copy_typeshed(tree.parent)),
        "extraPaths": ["src"],
        "pythonVersion": "3.13",
        "enableTypeIgnoreComments": False,
    }
    (tree / "pyrightconfig.json").write_text(json.dumps(settings))


def copy_typeshed(folder: Path) -> Path:
    """Gives each stub an empty source file. Without one, pyright searches for it at length on every call."""
    install_packages()
    typeshed = folder / "typeshed"
    shutil.copytree(PYRIGHT / "dist/typeshed-fallback", typeshed, dirs_exist_ok=True)
    for stub in typeshed.rglob("*.pyi"):
        stub.with_suffix(".py").touch()
    return typeshed


def calls(tree: Path) -> Iterator[Call]:
    outlines = {path: outline(path, read(tree / path)) for path in sources(tree, "python")}
    with LanguageServer([*pyright("langserver.index.js"), "--stdio"], tree, {}) as server:
        server.send({"method": "workspace/didChangeConfiguration", "params": {"settings": {}}})
        yield from resolved_calls(server, "python", outlines)


def problems(tree: Path, paths: list[str]) -> Iterator[Problem]:
    command = offline([*pyright("index.js"), "--outputjson", *paths])
    report = json.loads(subprocess.run(command, cwd=tree, stdout=subprocess.PIPE).stdout)
    for it in report["generalDiagnostics"]:
        # Warnings count too: a name in `__all__` that no longer exists is one.
        site = Site(str(Path(it["file"]).relative_to(tree)), it["range"]["start"]["line"] + 1)
        yield Problem(site, it.get("rule", "syntax"), it["message"].splitlines()[0])


def outline(path: str, text: str) -> Outline:
    found = Outline([], {})
    try:
        module = ast.parse(text)
    except SyntaxError:
        return found
    lines = text.split("\n")

    def callee(name: str, node: ast.expr) -> Callee:
        assert node.end_lineno and node.end_col_offset
        prefix = lines[node.end_lineno - 1].encode()[: node.end_col_offset].decode().removesuffix(name)
        return Callee(name, position_after(path, node.end_lineno, prefix))

    def name_position(node: Declaration) -> Position:
        line = lines[node.lineno - 1]
        keyword = "class" if isinstance(node, ast.ClassDef) else "def"
        start = line.index(node.name, line.index(keyword) + len(keyword))
        return position_after(path, node.lineno, line[:start])

    for node in ast.walk(module):
        match node:
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
                found.callees.append(callee(name, node.func))
            case ast.Module() | ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                members = list(declarations_in(node))
                for member in members:
                    is_method = isinstance(node, ast.ClassDef) and not isinstance(member, ast.ClassDef)
                    line = implementation(member, members).lineno
                    found.definitions[name_position(member)] = Definition(member.name, path, line, is_method)
    return found


def declarations_in(scope: ast.AST) -> Iterator[Declaration]:
    for child in ast.iter_child_nodes(scope):
        if isinstance(child, Declaration):
            yield child
        else:
            yield from declarations_in(child)


def implementation(member: Declaration, members: list[Declaration]) -> Declaration:
    """The member itself, or for an overload signature, the function that it describes."""
    namesakes = [it for it in members if it.name == member.name and it.lineno >= member.lineno]
    return next((it for it in namesakes if not is_overload(it)), namesakes[-1])


def is_overload(member: Declaration) -> bool:
    return any(ast.unparse(it).split(".")[-1] == "overload" for it in member.decorator_list)
