"""A real Ollama and the real binary. `just test-real` installs what these need."""

import json
import os
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from contenders import CHOSEN_BINARY, conda

CHECKOUT = Path(__file__).resolve().parents[2]
BINARY = CHOSEN_BINARY or str(CHECKOUT / "target/debug/toolpen")


def free_port():
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        return spare.getsockname()[1]


def node():
    """The folder of a Node that is new enough for the conformance suite."""
    return conda("node", "nodejs=24")


class Toolpen:
    def __init__(self, binary, environment, root):
        self.binary, self.environment, self.root = binary, environment, root

    def run(self, *arguments):
        return subprocess.run(
            [self.binary, *arguments], env=self.environment, cwd=self.root, capture_output=True, text=True
        )

    def call(self, tool, **arguments):
        return self.run("call", tool, "--args", json.dumps(arguments))


@pytest.fixture(scope="session")
def ollama():
    """The address of a private Ollama that has smollm2:135m."""
    port = free_port()
    folder = CHECKOUT / "target/peers/ollama"
    (folder / "pid").unlink(missing_ok=True)
    try:
        environment = {**os.environ, "PORT": str(port), "DIR": str(folder)}
        subprocess.run([CHECKOUT / "scripts/ollama-up"], env=environment, check=True)
        yield f"http://127.0.0.1:{port}"
    finally:
        os.kill(int((folder / "pid").read_text()), signal.SIGTERM)


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture
def toolpen(ollama, home, tmp_path):
    environment = {"PATH": os.environ["PATH"], "TOOLPEN_HOME": str(home), "OLLAMA_HOST": ollama}
    root = tmp_path / "my project"
    root.mkdir()
    return Toolpen(BINARY, environment, root)
