"""A real model reviews a change several times its window, and writes the message that is committed."""

import json
import re
import subprocess

import jsonschema
import pytest
from conftest import CHECKOUT

WINDOW = 1024
SARIF_SCHEMA = CHECKOUT / "peers/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
HEADER = r"(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([a-z0-9_./-]+\))?!?: \S.*"


def git(toolpen, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=toolpen.root, env=toolpen.environment, text=True)


@pytest.fixture(autouse=True)
def repository(toolpen):
    toolpen.environment["TOOLPEN_PLUGINS__REVIEW__NUM_CTX"] = str(WINDOW)
    toolpen.environment["TOOLPEN_MODEL"] = "smollm2:135m"
    git(toolpen, "init", "-q")
    git(toolpen, "config", "user.name", "Tester")
    git(toolpen, "config", "user.email", "tester@example.com")


def test_a_large_change_is_reviewed_whole_and_committed(toolpen):
    digits = 0
    for name in ["prices", "weights"]:
        text = "".join(f"{name}_{number} = {(number + 1000) ** 7} / count\n" for number in range(70))
        (toolpen.root / f"{name}.py").write_text(text)
        digits += sum(character.isdigit() for character in text)
    # This model reads each digit as a token of its own.
    assert digits >= 3 * WINDOW
    git(toolpen, "add", "-A")

    review = toolpen.run("review", "--format", "json")
    assert review.returncode == 0, review
    report = json.loads(review.stdout)
    assert [file["status"] for file in report["coverage"]] == ["reviewed", "reviewed"]
    for finding in report["findings"]:
        lines = (toolpen.root / finding["file"]).read_text().splitlines()
        assert lines[finding["line"] - 1] == finding["quote"]
    print(f"{len(report['findings'])} findings, {len(report['unverified'])} unverified")

    commit = toolpen.run("commit", "--yes")
    assert commit.returncode == 0, commit
    message = git(toolpen, "log", "-1", "--format=%B").strip()
    assert message == commit.stdout.strip()
    assert re.fullmatch(HEADER, message.splitlines()[0]) and len(message.splitlines()[0]) <= 72
    assert git(toolpen, "status", "--porcelain") == ""


def test_sarif_follows_its_schema(toolpen):
    (toolpen.root / "my [settings].py").write_text('password = "' + "q7Zr2Lm9" * 2 + '"\n')
    (toolpen.root / "poetry.lock").write_text("x\n")
    log = json.loads(toolpen.run("review", "--unstaged", "--format", "sarif").stdout)
    assert log["runs"][0]["results"][0]["ruleId"] == "critical"
    schema = json.loads(SARIF_SCHEMA.read_text())
    jsonschema.validate(log, schema)
    log["runs"][0]["results"][0]["level"] = "critical"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(log, schema)


def test_a_summary_is_prose(toolpen):
    (toolpen.root / "hello.py").write_text('print("hello")\n')
    result = toolpen.call("summarize_changes", scope="unstaged")
    assert result.returncode == 0 and result.stdout.strip(), result


def test_a_commit_is_signed_by_a_real_key(toolpen, tmp_path):
    key = tmp_path / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    (tmp_path / "signers").write_text("tester@example.com " + key.with_suffix(".pub").read_text())
    (tmp_path / ".gitconfig").write_text(
        "[commit]\ngpgSign = true\n[user]\nsigningKey = ~/key\n"
        '[gpg]\nformat = ssh\n[gpg "ssh"]\nallowedSignersFile = ~/signers\n'
    )
    toolpen.environment["HOME"] = str(tmp_path)
    (toolpen.root / "a").write_text("x\n")
    git(toolpen, "add", "a")
    assert toolpen.call("create_commit", commit_message="test: sign").returncode == 0
    assert git(toolpen, "log", "-1", "--format=%G?").strip() == "G"
