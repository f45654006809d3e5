"""Real packages to check imports on. Each is fetched from its registry once."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from conftest import CHECKOUT
from contenders import conda

STORE = CHECKOUT / "target/peers/corpora"


def unpacked(name, fetch):
    """`fetch` leaves one archive in the folder that it is given."""
    folder = STORE / name
    if not folder.exists():
        STORE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=STORE) as work:
            fetch(work)
            [archive] = Path(work).iterdir()
            content = Path(work) / "content"
            shutil.unpack_archive(archive, content, "zip" if archive.suffix == ".whl" else "gztar")
            entries = list(content.iterdir())
            (entries[0] if len(entries) == 1 else content).rename(folder)
    return folder


def pypi(name, version, *flags):
    command = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", *flags, f"{name}=={version}", "-d"]
    return unpacked(name, lambda work: subprocess.run([*command, work], check=True))


def npm(name, version):
    command = ["npm", "pack", "--silent", f"{name}@{version}"]
    return unpacked(name.replace("/", "-"), lambda work: subprocess.run(command, cwd=work, check=True))


def crate(name, version):
    def fetch(work):
        with tempfile.TemporaryDirectory() as project:
            manifest = f'[package]\nname = "x"\n[lib]\npath = "x.rs"\n[dependencies]\n{name} = "={version}"\n'
            Path(project, "Cargo.toml").write_text(manifest)
            listing = subprocess.check_output(["cargo", "metadata", "-q", "--format-version=1"], cwd=project)
        [package] = [package for package in json.loads(listing)["packages"] if package["name"] == name]
        source = Path(package["manifest_path"]).parent
        shutil.make_archive(f"{work}/{name}", "gztar", source.parent, source.name)

    return unpacked(name, fetch)


def go():
    """The Go toolchain's root."""
    return conda("go", "go-nocgo").parent / "go"
