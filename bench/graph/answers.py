"""Reads the text that `find_references`, `find_symbol` and `rename_symbol` answer with."""

import re
from typing import NamedTuple

from client import Client, Json

from graph.facts import Definition, Site

PAGE_SIZE = 1000
REFERENCE = re.compile(r"(.+?):(\d+):")
NEXT_PAGE = re.compile(r"\boffset=(\d+)")
POSSIBLE = "Possible"


class Found(NamedTuple):
    sure: set[Site]
    possible: set[Site]
    error: str | None = None


def arguments_for(definition: Definition) -> Json:
    return {"name": definition.name, "file_path": definition.path, "line": definition.line}


def find_calls(client: Client, definition: Definition) -> Found:
    """The calls on all pages, or none if the tool fails on any page."""
    found = Found(set(), set())
    arguments = {**arguments_for(definition), "kind": "call", "limit": PAGE_SIZE, "offset": 0}
    while True:
        try:
            answer = client.call("find_references", arguments)
        except RuntimeError as error:
            return Found(set(), set(), str(error))
        listing, _, notes = answer.partition("\n\n")
        section = found.sure
        for line in listing.split("\n")[1:]:
            if reference := REFERENCE.match(line):
                section.add(Site(reference[1], int(reference[2])))
            elif line.startswith(POSSIBLE):
                section = found.possible
        next_page = NEXT_PAGE.search(notes)
        if not next_page:
            return found
        assert int(next_page[1]) > arguments["offset"], f"the pages do not advance: {notes}"
        arguments["offset"] = int(next_page[1])


def find_definitions(client: Client, name: str, path: str) -> set[Site]:
    """The definitions on all pages."""
    sites = set[Site]()
    arguments: Json = {"name": name, "path": path}
    while True:
        listing, _, notes = client.call("find_symbol", arguments).partition("\n\n")
        sites |= {Site(it[1], int(it[2])) for it in map(REFERENCE.match, listing.split("\n")) if it}
        next_page = NEXT_PAGE.search(notes)
        if not next_page:
            return sites
        assert int(next_page[1]) > arguments.get("offset", 0), f"the pages do not advance: {notes}"
        arguments["offset"] = int(next_page[1])


def has_uncertain_uses(answer: str) -> bool:
    return any(line.startswith(POSSIBLE) for line in answer.split("\n"))


def require_tool(client: Client, name: str) -> None:
    """Keeps a build without the tool from being scored as one that finds nothing."""
    tools = client.request("tools/list", {})["tools"]
    assert any(tool["name"] == name for tool in tools), f"this build has no tool named {name}"
