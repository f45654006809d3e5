"""Where toolpen, its peers and the test trees are. Each is fetched on first use."""

import subprocess
import sys
import tarfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]
PEERS = CHECKOUT / "target/peers"
TOOLPEN = CHECKOUT / "target/release/toolpen"
NODE_MODULES = CHECKOUT / "peers/node_modules"

Command = list[str | Path]


def file_servers(root: Path) -> dict[str, Command]:
    return {
        "toolpen": [TOOLPEN, "--root", root],
        "server-filesystem": ["node", NODE_MODULES / ".bin/mcp-server-filesystem", root],
        "rust-mcp-filesystem": [crate("rust-mcp-filesystem", "0.4.5"), "--allow-write", root],
    }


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


def django(folder: Path) -> Path:
    """Unpacks Django's source release into `folder`."""
    archive = PEERS / "django-5.2.7.tar.gz"
    if not archive.exists():
        download = ["download", "-q", "--no-deps", "--no-binary", "django", "-d", str(PEERS), "django==5.2.7"]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
    return folder / "django-5.2.7"
