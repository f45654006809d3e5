"""What an authority, which is a language's own toolchain, says about source code."""

import json
from typing import NamedTuple


class Site(NamedTuple):
    """A line of a file. Paths are relative to the repository, and lines count from 1."""

    path: str
    line: int


class Definition(NamedTuple):
    """A function, method or class of the repository, at the line of its name."""

    name: str
    path: str
    line: int
    is_method: bool


class Call(NamedTuple):
    """A resolved call, at the line of the callee's name.

    It has no targets if it leads to a variable or out of the repository, and several if its receiver's
    type is a union.
    """

    name: str
    site: Site
    targets: list[Definition]


class Problem(NamedTuple):
    """A type checker's complaint. Its kind is the checker's code for it, or else the message."""

    site: Site
    kind: str
    message: str


def parse_call(text: str) -> Call:
    """Reads a line of the form `[name, path, line, [[name, path, line, is_method], ...]]`."""
    name, path, line, targets = json.loads(text)
    return Call(name, Site(path, line), [Definition(*target) for target in targets])
