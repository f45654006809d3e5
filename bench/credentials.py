"""How often the credential scanner reports something in real commits, and how much it masks.

`HISTORIES` names a folder of clones. `PLANTED` names a table in the form of
tests/fixtures/credentials/unseen.txt, which is the default.
"""

import json
import os
import random
import re
import string
import subprocess
import sys
from pathlib import Path

from client import Client
from contenders import CHECKOUT, TOOLPEN, git

COMMITS = 300

ALPHABETS = {
    "hex": "0123456789abcdef",
    "digits": string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "alnum": string.ascii_letters + string.digits,
    "base64": string.ascii_letters + string.digits + "+/",
}


def credential_findings(root: Path) -> None:
    if "HISTORIES" not in os.environ:
        print("| credentials in real commits | skipped: HISTORIES is not set | |")
        return
    # Credentials count in filtered files too, so this needs no model.
    (root / "config.toml").write_text("plugins.review.diff_filter.ignore_paths = ['**']")
    commits, flagged = 0, 0
    for clone in sorted(Path(os.environ["HISTORIES"]).iterdir()):
        log = subprocess.check_output(
            ["git", "rev-list", "--no-merges", f"-{COMMITS}", "HEAD"], cwd=clone, text=True
        )
        with Client([TOOLPEN, "--root", clone, "--config", root / "config.toml"]) as client:
            for commit in log.split():
                findings = json.loads(client.call("review_changes", {"commit_sha": commit}))["findings"]
                commits += 1
                flagged += bool(findings)
                for finding in findings:
                    print(clone.name, commit[:8], finding["file"], finding.get("quote"), file=sys.stderr)
    print(f"| commits with a credential finding | {flagged} of {commits} | |")


def credential_masking(root: Path) -> None:
    table = Path(os.environ.get("PLANTED", CHECKOUT / "tests/fixtures/credentials/unseen.txt"))
    rows = [row for row in table.read_text().splitlines() if row and not row.startswith("#")]
    generator = random.Random(1)
    planted = {}
    for number, row in enumerate(rows):
        name, line = expand(row, generator).split("\t", 1)
        file = root / str(number) / name
        file.parent.mkdir(parents=True)
        file.write_text(re.sub("[«»]", "", line) + "\n")
        planted[f"{number}/{name}"] = re.split("[«»]", line)[1]
    git(root, "init -q", "add -A")
    with Client([TOOLPEN, "--root", root]) as client:
        patch = json.loads(client.call("get_staged_review_bundle", {}))["filteredDiff"]
    shown = dict(re.findall(r"(?m)^\+\+\+ b/(.*)\n@@.*\n(.*)", patch))
    # Either end of a credential is too much.
    missed = [
        path for path, it in planted.items() if any(end in shown.get(path, "") for end in (it[:8], it[-8:]))
    ]
    for path in missed:
        print(path, shown[path], file=sys.stderr)
    print(f"| planted credentials that are masked | {len(planted) - len(missed)} of {len(planted)} | |")


def expand(row: str, generator: random.Random) -> str:
    """Replaces `{hex:8}` and the like with generated text."""
    row = row.replace("{uuid}", "{hex:8}-{hex:4}-{hex:4}-{hex:4}-{hex:12}")
    pattern = rf"\{{({'|'.join(ALPHABETS)}):(\d+)\}}"
    return re.sub(
        pattern, lambda found: "".join(generator.choices(ALPHABETS[found[1]], k=int(found[2]))), row
    )
