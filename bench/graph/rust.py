"""rust-analyzer as the authority on Rust. It needs Debian's rust-web-analyzer and rust-web-src."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from graph.facts import Call, Definition
from graph.lexing import after_group, blank_out, position_at
from graph.lsp import Callee, LanguageServer, Outline, resolved_calls
from graph.repositories import read, sources

LIBRARY = "rust-library"

NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\b[bc]?r(\#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^']*|[^'\\])'""", re.DOTALL
)
NAME_BEFORE_ARGUMENTS = re.compile(r"(?<![\w$])[^\W\d]\w*(?=\(|::<)")
KEYWORDS = {"fn", "pub", "Self"}
DECLARATION_OR_BRACE = re.compile(r"\b(?P<keyword>fn|struct)\s+(?:r\#)?(?P<name>\w+)|[{}]")
IMPL_OR_TRAIT = re.compile(r"^\s*(pub(\(.*?\))?\s+)?(unsafe\s+)?(impl|trait)\b", re.MULTILINE)
MACRO = re.compile(r"\w!\s*$")
AFTER_A_PATTERN = re.compile(r"[\s)]*(=(?!=)|\|(?!\|)|:|if\b|in\b)")


def prepare(tree: Path) -> None:
    """Fetches the dependencies of the repository and of the standard library, since the server is offline."""
    libraries = sorted(Path("/usr/src").glob("rustc-*/library"))
    if not libraries:
        raise RuntimeError("install Debian's rust-web-src")
    library = shutil.copytree(libraries[-1], tree.parent / LIBRARY, dirs_exist_ok=True)
    # The library's manifests use unstable features of Cargo.
    environment = {**os.environ, "RUSTC_BOOTSTRAP": "1"}
    for folder in [tree, library]:
        subprocess.run(["cargo", "fetch", "--quiet"], cwd=folder, env=environment, check=True)


def calls(tree: Path) -> Iterator[Call]:
    # PATH is passed over, because rustup puts a stub of the same name on it.
    program = shutil.which("rust-analyzer", path=os.defpath)
    if not program:
        raise RuntimeError("install Debian's rust-web-analyzer")
    options = {
        # The default `cfgs` include `miri`, under which many tests are compiled out.
        "cargo": {"features": "all", "cfgs": ["debug_assertions"], "sysrootSrc": str(tree.parent / LIBRARY)},
        "checkOnSave": False,
        "cachePriming": {"enable": False},
    }
    outlines = {path: outline(path, read(tree / path)) for path in sources(tree, "rust")}
    with LanguageServer([program], tree, options, {**os.environ, "CARGO_NET_OFFLINE": "true"}) as server:
        while not server.receive().get("params", {}).get("quiescent"):
            pass
        yield from resolved_calls(server, "rust", outlines)


def outline(path: str, text: str) -> Outline:
    code = blank_out(NOT_CODE, text)
    found = Outline([], {})
    for name, offset, is_method in declarations(code):
        position = position_at(path, code, offset)
        found.definitions[position] = Definition(name, path, position.site.line, is_method)
    for match in NAME_BEFORE_ARGUMENTS.finditer(code):
        position = position_at(path, code, match.start())
        if is_call(code, match) and position not in found.definitions:
            found.callees.append(Callee(match[0], position))
    return found


def declarations(code: str) -> Iterator[tuple[str, int, bool]]:
    """The name and offset of each function and struct, and whether it is a function of an impl or trait."""
    holds_methods = [False]
    header_start = 0
    for match in DECLARATION_OR_BRACE.finditer(code):
        if match["name"]:
            yield match["name"], match.start("name"), match["keyword"] == "fn" and holds_methods[-1]
        elif match[0] == "{":
            header = code[header_start : match.start()]
            inherits = holds_methods[-1] and MACRO.search(header)
            holds_methods.append(bool(inherits or IMPL_OR_TRAIT.search(header)))
        elif len(holds_methods) > 1:
            holds_methods.pop()
        header_start = match.end()


def is_call(code: str, name: re.Match[str]) -> bool:
    offset = name.end()
    if code.startswith("::<", offset):
        offset = after_group(code, offset + len("::"), "<", ">")
    if name[0] in KEYWORDS or not code.startswith("(", offset):
        return False
    # A tuple struct's pattern looks like a call of its constructor.
    return not (name[0][0].isupper() and AFTER_A_PATTERN.match(code, after_group(code, offset, "(", ")")))
