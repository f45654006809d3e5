"""Where toolpen, its peers and the test trees are. Each is fetched on first use."""

import contextlib
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
PEERS = CHECKOUT / "target/peers"
# Another build to use, such as an installed or an earlier one. toolpen would take it for a setting.
CHOSEN_BINARY = os.environ.pop("TOOLPEN_BINARY", None)
TOOLPEN = Path(CHOSEN_BINARY or CHECKOUT / "target/release/toolpen")
NODE_MODULES = CHECKOUT / "peers/node_modules"

Command = list[str | Path]


def file_servers(root: Path) -> dict[str, Command]:
    return {
        "toolpen": [TOOLPEN, "--root", root],
        "server-filesystem": ["node", NODE_MODULES / ".bin/mcp-server-filesystem", root],
        "rust-mcp-filesystem": [crate("rust-mcp-filesystem", "0.4.5"), "--allow-write", root],
    }


@contextlib.contextmanager
def mock_ollama(delay: float, slots: int) -> Iterator[str]:
    command = [sys.executable, str(Path(__file__).with_name("mock_ollama.py")), str(delay), str(slots)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as mock:
        assert mock.stdout
        try:
            yield f"http://127.0.0.1:{int(mock.stdout.readline())}"
        finally:
            mock.kill()


def crate(name: str, version: str) -> Path:
    binary = PEERS / "bin" / name
    if not binary.exists():
        subprocess.run(
            ["cargo", "install", "-q", "--locked", "--root", PEERS, f"{name}@{version}"], check=True
        )
    return binary


def conda(name: str, package: str) -> Path:
    """The folder of that package's programs."""
    prefix = PEERS / name
    if not (prefix / "bin").exists():
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", package], check=True
        )
    return prefix / "bin"


def python_program(name: str, version: str) -> Path:
    """In an environment of its own, since peers pin different versions of the MCP library."""
    folder = PEERS / name
    if not (folder / "bin" / name).exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", f"{name}=={version}"], check=True)
    return folder / "bin" / name


def source_release(name: str, version: str, folder: Path) -> Path:
    """Unpacks a Python package's source release into `folder`."""
    archive = PEERS / f"{name}-{version}.tar.gz"
    if not archive.exists():
        download = ["download", "-q", "--no-deps", "--no-binary", name, "-d", str(PEERS)]
        subprocess.run([sys.executable, "-m", "pip", *download, f"{name}=={version}"], check=True)
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
    return folder / f"{name}-{version}"


def django(folder: Path) -> Path:
    return source_release("django", "5.2.7", folder)


def git(tree: Path, *commands: str) -> None:
    settings = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    for command in commands:
        subprocess.run(["git", *settings, *command.split()], cwd=tree, check=True)
