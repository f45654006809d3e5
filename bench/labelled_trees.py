"""Unpacks the source trees that a corpora.json names, from the package registries."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from client import Json


def run(*argv: str, cwd: Path) -> None:
    subprocess.run(argv, cwd=cwd, check=True, stdout=subprocess.DEVNULL)


def debian_source(package: str, work: Path) -> None:
    apt = work / "apt"
    options = [
        "-qq",
        "-oAPT::Sandbox::User=root",
        "-oDir::Etc::sourceparts=/nonexistent",
        f"-oDir::Etc::sourcelist={apt}/sources.list",
        f"-oDir::State::Lists={apt}/lists",
        f"-oDir::Cache={apt}",
    ]
    if not apt.exists():
        (apt / "lists/partial").mkdir(parents=True)
        mirror = re.findall(
            r"^URIs: (\S+)", Path("/etc/apt/sources.list.d/debian.sources").read_text(), re.M
        )[0]
        keyring = "/usr/share/keyrings/debian-archive-keyring.gpg"
        (apt / "sources.list").write_text(f"deb-src [signed-by={keyring}] {mirror} trixie main\n")
        run("apt-get", *options, "update", cwd=work)
    run("apt-get", *options, "source", "--download-only", package, cwd=work)


def download(corpus: Json, work: Path) -> Path:
    kind, package, version = corpus["kind"], corpus["package"], corpus["version"]
    if kind == "crate":
        run("cargo", "info", "-q", f"{package}@{version}", cwd=work)
        home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        return next(home.glob(f"registry/cache/*/{corpus['archive']}"))
    if kind == "npm":
        run("npm", "pack", "--silent", f"{package}@{version}", cwd=work)
    elif kind == "debian-13-source":
        debian_source(package, work)
    else:
        form = "--only-binary" if kind == "pypi-wheel" else "--no-binary"
        run(
            sys.executable,
            "-m",
            "pip",
            "download",
            "-q",
            "--no-deps",
            form,
            package,
            f"{package}=={version}",
            cwd=work,
        )
    return work / str(corpus["archive"])


def unpack(corpora: list[Json], out: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for corpus in corpora:
            tree: Path = out / corpus["name"]
            if tree.exists():
                continue
            archive = download(corpus, Path(scratch))
            if hashlib.sha256(archive.read_bytes()).hexdigest() != corpus["sha256"]:
                sys.exit(f"{archive.name}: not the archive that the manifest names")
            partial = tree.with_name(tree.name + ".partial")
            partial.mkdir(parents=True, exist_ok=True)
            if archive.suffix == ".whl":
                shutil.unpack_archive(archive, partial, "zip")
            else:
                run(
                    "tar",
                    "xf",
                    str(archive),
                    "--no-same-owner",
                    f"--strip-components={corpus['strip_components']}",
                    cwd=partial,
                )
            partial.rename(tree)
