"""javac as the authority on Java. CLASSPATH may name the jars that the repository depends on."""

from collections.abc import Iterator
from pathlib import Path

from graph.facts import Call, parse_call
from graph.repositories import sources
from graph.toolchains import SCRIPTS, run_on_files


def calls(tree: Path) -> Iterator[Call]:
    # Without module declarations, all the sources can be compiled together.
    paths = [path for path in sources(tree, "java") if Path(path).name != "module-info.java"]
    return map(parse_call, run_on_files(["java", SCRIPTS / "JavaCalls.java"], tree, paths))
