"""File-to-file import edges on real packages, against each language's own tools."""

import json
import os
import re
import shutil
import subprocess
import sys

import corpora
import pytest
from conftest import CHECKOUT

sys.path.insert(0, str(CHECKOUT / "bench"))
from client import Client  # noqa: E402

LEAST = 0.95


@pytest.fixture
def ours(home):
    """Gives toolpen's edges from `files`, to any of `targets`."""

    def edges(root, files, targets=None, same_package=False):
        found = set()
        with Client(
            [CHECKOUT / "target/debug/toolpen", "--root", root], {"TOOLPEN_HOME": str(home)}
        ) as client:
            for file in files:
                result = json.loads(client.call("resolve_imports", {"file_path": file}))
                paths = [path for entry in result["imports"] for path in entry["paths"]]
                paths += result.get("samePackage", []) if same_package else []
                found |= {(file, path) for path in paths if path in (targets or files)}
        return found

    return edges


def files_in(root, *patterns):
    return {str(path.relative_to(root)) for pattern in patterns for path in root.glob(pattern)}


def check(name, found, truth):
    truth = {(importer, imported) for importer, imported in truth if importer != imported}
    precision, recall = len(found & truth) / len(found), len(found & truth) / len(truth)
    print(f"{name}: {len(truth)} edges, precision {precision:.3f}, recall {recall:.3f}")
    assert len(truth) >= 40
    assert precision >= LEAST, sorted(found - truth)[:20]
    assert recall >= LEAST, sorted(truth - found)[:20]


@pytest.mark.parametrize(("name", "version"), [("flask", "3.1.3"), ("fastapi", "0.135.3")])
def test_python_against_grimp(ours, name, version):
    root = corpora.pypi(name, version)
    script = (
        f"import grimp, json; graph = grimp.build_graph({name!r}, cache_dir=None);"
        "print(json.dumps({it: list(graph.find_modules_directly_imported_by(it)) for it in graph.modules}))"
    )
    graph = json.loads(subprocess.check_output([sys.executable, "-B", "-c", script], cwd=root))

    def file(module):
        path = module.replace(".", "/")
        return f"{path}/__init__.py" if (root / path).is_dir() else f"{path}.py"

    truth = {(file(module), file(imported)) for module, imports in graph.items() for imported in imports}
    check(name, ours(root, set(map(file, graph))), truth)


@pytest.mark.parametrize(
    ("name", "version", "pattern"), [("zod", "4.3.6", "src/**/*.ts"), ("axios", "1.15.0", "lib/**/*.js")]
)
def test_scripts_against_the_typescript_compiler(ours, name, version, pattern):
    root = corpora.npm(name, version)
    files = files_in(root, pattern)
    edges = json.loads(
        subprocess.check_output(["node", CHECKOUT / "peers/typescript-imports.js", root, *files])
    )
    check(
        name, ours(root, files), {(importer, imported) for importer, imported in edges if imported in files}
    )


def test_go_against_go_list(ours, tmp_path):
    """`go list` gives a package's imports, so the edges run from a package to each file that it imports."""
    toolchain, root = corpora.go(), tmp_path / "pprof"
    shutil.copytree(toolchain / "src/cmd/vendor/github.com/google/pprof", root)
    (root / "go.mod").write_text("module github.com/google/pprof\ngo 1.22\n")
    environment = {
        **os.environ,
        "GOROOT": str(toolchain),
        "GOPROXY": "off",
        "GOCACHE": str(tmp_path / "cache"),
    }
    command = [toolchain / "bin/go", "list", "-e", "-json=ImportPath,Dir,GoFiles,Imports", "./..."]
    listing = subprocess.check_output(command, cwd=root, env=environment, text=True)
    packages = {it["ImportPath"]: it for it in json.loads("[" + listing.replace("}\n{", "},{") + "]")}

    def files(package):
        return {os.path.relpath(f"{package['Dir']}/{name}", root) for name in package["GoFiles"]}

    truth = {
        (os.path.relpath(package["Dir"], root), file)
        for package in packages.values()
        for imported in set(package.get("Imports", [])) & set(packages)
        for file in files(packages[imported])
    }
    found = ours(root, set().union(*map(files, packages.values())))
    check("pprof", {(os.path.dirname(importer), imported) for importer, imported in found}, truth)


def test_c_against_gcc(ours):
    """`gcc -MM` gives all that a source includes in the end, so ours are followed to their end too."""
    root = corpora.crate("lua-src", "547.0.0") / "lua-5.4.7"
    sources, direct = files_in(root, "*.c"), ours(root, files_in(root, "*.c", "*.h"))
    found = {edge for edge in direct if edge[0] in sources}
    while more := {(source, far) for source, near in found for it, far in direct if it == near} - found:
        found |= more
    rules = {
        source: subprocess.check_output(["gcc", "-MM", source], cwd=root, text=True) for source in sources
    }
    truth = {(source, header) for source, rule in rules.items() for header in re.findall(r"\S+\.h\b", rule)}
    check("lua", found, truth)


def test_rust_modules_reach_every_file_of_tokio(ours):
    """Ground truth: every source file of a published crate is one of its modules."""
    root = corpora.crate("tokio", "1.51.1")
    files = files_in(root, "src/**/*.rs")
    edges, reached = ours(root, files), {"src/lib.rs"}
    while more := {imported for importer, imported in edges if importer in reached} - reached:
        reached |= more
    print(f"tokio: {len(reached)} of {len(files)} files reached")
    assert len(reached) >= LEAST * len(files), sorted(files - reached)
    assert ("src/sync/mutex.rs", "src/sync/batch_semaphore.rs") in edges


def test_java_against_its_import_lines(ours):
    """Ground truth: a line `import a.b.C;` names the file that declares the package a.b and is called C."""
    root = corpora.npm("cordova-android", "13.0.0")
    files = files_in(root, "framework/**/*.java")
    texts = {file: (root / file).read_text() for file in files}
    classes = {
        re.search(r"^package (\S+);", text, re.M)[1] + "." + os.path.basename(file)[:-5]: file
        for file, text in texts.items()
    }
    imports = {
        (file, name) for file, text in texts.items() for name in re.findall(r"^import (\S+);", text, re.M)
    }
    owner = {name: classes.get(name) or classes.get(name.rpartition(".")[0]) for _, name in imports}
    check(
        "cordova-android", ours(root, files), {(file, owner[name]) for file, name in imports if owner[name]}
    )


def test_csharp_against_its_base_classes(ours):
    """Ground truth: `class A : B` depends on the file B.cs. Only recall can be checked this way."""
    root = corpora.pypi("pythonnet", "3.0.5", "--no-binary=pythonnet")
    files = files_in(root, "src/runtime/**/*.cs")
    by_class = {os.path.basename(file)[:-3]: file for file in files}
    truth = {
        (file, by_class[base])
        for file in files
        for base in re.findall(r"class \w+ *: *(\w+)", (root / file).read_text())
        if base in by_class and by_class[base] != file
    }
    print(f"pythonnet: {len(truth)} base classes")
    assert len(truth) >= 10
    assert truth <= ours(root, files, same_package=True)


def test_a_change_to_flask_brings_what_it_uses(toolpen):
    shutil.copytree(corpora.pypi("flask", "3.1.3") / "flask", toolpen.root / "src/flask")
    path = toolpen.root / "src/flask/app.py"
    identity = "-c user.name=Tester -c user.email=tester@example.com"
    for command in ["init -q", "add -A", f"{identity} commit -qm flask"]:
        subprocess.run(["git", *command.split()], cwd=toolpen.root, check=True)
    path.write_text(
        path.read_text().replace("self.debug = get_debug_flag()", "self.debug = not get_debug_flag()")
    )
    subprocess.run(["git", "add", "-A"], cwd=toolpen.root, check=True)

    related = json.loads(toolpen.call("get_review_context").stdout)["relatedFiles"]
    content = {file["path"]: file["content"] for file in related["files"]}
    prompt = toolpen.call("get_review_prompt").stdout
    for file, definition in [
        ("app.py", "def run("),
        ("helpers.py", "def get_debug_flag("),
        ("helpers.py", "def get_load_dotenv("),
        ("cli.py", "def load_dotenv("),
        ("cli.py", "def show_server_banner("),
    ]:
        assert definition in content[f"src/flask/{file}"] and definition in prompt
    assert "def flash(" not in prompt
    assert related["stats"]["totalChars"] <= 32_000
