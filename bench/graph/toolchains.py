"""Where the authorities are. Those from npm and conda-forge are installed on first use."""

import functools
import subprocess
from pathlib import Path

from contenders import CHECKOUT, Command, conda

SCRIPTS = CHECKOUT / "peers/graph"


def offline(command: Command) -> Command:
    """Runs a program without a network, since language servers download things and send telemetry."""
    return ["unshare", "--map-root-user", "--net", *command]


@functools.cache
def install_packages() -> None:
    subprocess.run([CHECKOUT / "scripts/install-graph-peers"], check=True)


def nodejs() -> Path:
    install_packages()
    return conda("node", "nodejs=24") / "node"


def run_on_files(command: Command, tree: Path, paths: list[str]) -> list[str]:
    """Runs a script that reads paths from its input, and returns the lines that it prints."""
    return subprocess.check_output(offline(command), cwd=tree, input="\n".join(paths), text=True).splitlines()
