"""The definitions of languages whose toolchains are not used: by Universal Ctags, or else by keyword."""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from contenders import Command, conda

from graph.lexing import blank_out
from graph.repositories import is_minified, read, source_line, tracked_files


class Listed(NamedTuple):
    """A function, method or type, at the line of its name."""

    path: str
    line: int
    name: str


# The languages have the names that Ctags gives them.
SUFFIXES = {
    "C": (".c",),
    "C#": (".cs",),
    "C++": (".cc", ".cpp", ".cxx", ".hh", ".hpp"),
    "Dart": (".dart",),
    "Elixir": (".ex", ".exs"),
    "Kotlin": (".kt", ".kts"),
    "Lua": (".lua",),
    "PHP": (".php",),
    "Ruby": (".rb",),
    "Scala": (".scala",),
    "Sh": (".sh", ".bash"),
    "Swift": (".swift",),
}
CTAGS_KINDS = {
    "C": {"function", "struct", "union", "enum", "typedef"},
    "C#": {"method", "class", "interface", "struct", "enum"},
    "C++": {"function", "class", "struct", "union", "enum", "typedef"},
    "Elixir": {"function", "macro", "module", "protocol"},
    "Kotlin": {"method", "class", "interface", "object", "typealias"},
    "Lua": {"function"},
    "PHP": {"function", "class", "interface", "trait"},
    "Ruby": {"method", "singletonMethod", "class", "module"},
    "Sh": {"function"},
}
# Dart's functions have no keyword, so only its types are found.
KEYWORDS = {
    "Dart": "class|mixin|enum",
    "Scala": "def|class|trait|object|enum",
    "Swift": "func|class|struct|enum|protocol|actor",
}
MODIFIER = (
    r"(?:abstract|base|case|class|fileprivate|final|implicit|indirect|inline|interface|internal|mixin"
    r"|mutating|nonisolated|open|override|package|private|protected|public|sealed|static|@\w+)"
    r"(?:\(.*?\)|\[\w+\])?"
)
COMMENT_OR_STRING = re.compile(
    r'''//[^\n]*|/\*.*?\*/|""".*?"""|\'\'\'.*?\'\'\'|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\'''', re.DOTALL
)
ELIXIR_HEREDOC = re.compile(r"(\"\"\"|''').*?\1", re.DOTALL)
# Operators and quoted names are left out, since tools spell them in different ways.
PLAIN_NAME = re.compile(r"[^\W\d][\w-]*[?!=]?")


def definitions_by_language(tree: Path) -> Iterator[tuple[str, list[Listed]]]:
    for language, paths in sorted(files_by_language(tree).items()):
        found = by_keyword(tree, language, paths) if language in KEYWORDS else by_ctags(tree, language, paths)
        definitions = sorted({it for it in found if PLAIN_NAME.fullmatch(it.name)})
        if language == "Elixir":
            definitions = first_clauses(tree, definitions)
        if definitions:
            yield language, definitions


def files_by_language(tree: Path) -> dict[str, list[str]]:
    """Headers count as C or C++, whichever has more of the other files."""
    files = defaultdict[str, list[str]](list)
    paths = [it for it in tracked_files(tree) if not (tree / it).is_symlink() and not is_minified(tree / it)]
    for language, suffixes in SUFFIXES.items():
        files[language] = [it for it in paths if it.endswith(suffixes)]
    files["C" if len(files["C"]) > len(files["C++"]) else "C++"] += [it for it in paths if it.endswith(".h")]
    return {language: paths for language, paths in files.items() if paths}


def by_ctags(tree: Path, language: str, paths: list[str]) -> Iterator[Listed]:
    ctags = conda("ctags", "universal-ctags=6.2") / "ctags"
    options = ["--quiet", "--options=NONE", "--output-format=json", "--fields=NFKn", "--extras=-{anonymous}"]
    command: Command = [ctags, *options, f"--language-force={language}", "-L", "-"]
    tags = subprocess.check_output(command, cwd=tree, input="\n".join(paths), text=True)
    for tag in map(json.loads, tags.splitlines()):
        found = Listed(tag["path"], tag["line"], tag["name"])
        if tag["kind"] in CTAGS_KINDS[language] and not is_mistaken(tree, language, tag["kind"], found):
            yield found


def is_mistaken(tree: Path, language: str, kind: str, found: Listed) -> bool:
    """Ctags takes a Kotlin lambda's parameter for a method, and a macro such as `TEST` for a function."""
    if language == "Kotlin" and kind == "method":
        return not re.search(
            rf"\bfun\b.*\b{re.escape(found.name)}\b", source_line(tree, found.path, found.line)
        )
    return language in {"C", "C++"} and kind == "function" and found.name.isupper()


def by_keyword(tree: Path, language: str, paths: list[str]) -> Iterator[Listed]:
    # Swift's `class var` and `class subscript` define no class.
    name = r"(?!(?:var|let|subscript)\b)([\w$]+)"
    head = re.compile(rf"\s*(?:{MODIFIER} +)*(?:{KEYWORDS[language]}) +{name}")
    for path in paths:
        for number, line in enumerate(blank_out(COMMENT_OR_STRING, read(tree / path)).split("\n"), 1):
            if match := head.match(line):
                yield Listed(path, number, match[1])


def first_clauses(tree: Path, definitions: list[Listed]) -> list[Listed]:
    """Ctags lists each clause of an Elixir function, and the examples in its documentation too."""
    paths = {it.path for it in definitions}
    code = {path: blank_out(ELIXIR_HEREDOC, read(tree / path)).split("\n") for path in paths}
    first: dict[tuple[str, str], Listed] = {}
    for it in definitions:
        if it.name in code[it.path][it.line - 1]:
            first.setdefault((it.path, it.name), it)
    return list(first.values())
