"""Finds names in Go and Rust without a parser, so that those inside macros are found too."""

import re

from graph.lsp import Position, position_after


def blank_out(pattern: re.Pattern[str], text: str) -> str:
    """Replaces each match with spaces, keeping the lines and the UTF-16 columns of the rest."""

    def spaces(match: re.Match[str]) -> str:
        return "\n".join(" " * (len(line.encode("utf-16-le")) // 2) for line in match[0].split("\n"))

    return pattern.sub(spaces, text)


def position_at(path: str, code: str, offset: int) -> Position:
    line_start = code.rfind("\n", 0, offset) + 1
    return position_after(path, code.count("\n", 0, offset) + 1, code[line_start:offset])


def after_group(code: str, offset: int, opening: str, closing: str) -> int:
    """The offset after the bracket that closes the one at `offset`. The `>` of `->` is no bracket."""
    depth = 0
    for index in range(offset, len(code)):
        if code[index] == opening:
            depth += 1
        elif code[index] == closing and not code.startswith("->", index - 1):
            depth -= 1
        if depth == 0:
            return index + 1
    return len(code)
