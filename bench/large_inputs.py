"""Whether time and memory grow no faster than the job: very large reviews, and a very large log."""

import json
import subprocess
import time
from functools import partial
from pathlib import Path

from client import Client
from contenders import TOOLPEN, conda, git, mock_ollama
from measure import medians, megabytes, report

CACHE_ENTRIES = 20_000


def large_review(root: Path) -> None:
    def review(files: int, is_cache_full: bool, url: str) -> float:
        tree, home = root / f"tree-{files}", root / f"home-{files}-{is_cache_full}"
        if not tree.exists():
            tree.mkdir()
            for number in range(files):
                (tree / f"{number}.py").write_text(f"def get_{number}():\n    return {number}\n")
            git(tree, "init -q", "add -A")
        cache = home / "cache/store/review"
        cache.mkdir(parents=True)
        for number in range(CACHE_ENTRIES if is_cache_full else 0):
            (cache / f"{number:064}").write_text("{}")
        with Client([TOOLPEN, "--root", tree], {"OLLAMA_HOST": url, "TOOLPEN_HOME": str(home)}) as client:
            client.call("list_profiles", {})
            start = time.perf_counter()
            result = json.loads(client.call("review_changes", {"model_name": "m"}))
            assert result["complete"] and len(result["coverage"]) == files
            return time.perf_counter() - start

    with mock_ollama(0, 4) as url:
        for title, is_full in [("empty", False), ("full", True)]:
            figures = {"toolpen": review(500, is_full, url), "5,000 files": review(5000, is_full, url)}
            report(f"review of 500 files, instant mock, {title} cache", figures)


def large_log(root: Path) -> None:
    line = "2026-01-01T00:00:00Z INFO request served in 12 ms for client 0123456789 at /api/orders\n"
    block, blocks = line * 12_000, 1000
    with (root / "app.log").open("w") as log:
        log.writelines([block] * blocks + ["needle\n"])
    with Client([TOOLPEN, "--root", root]) as client:
        last_page = partial(
            client.call, "get_file_content", {"file_path": "app.log", "start_line": 12_000_001}
        )
        search = partial(client.call, "search_text", {"pattern": "needle"})
        assert "needle" in last_page() and search() == "app.log:12000001:needle"
        assert "matches were left out" in client.call("search_text", {"pattern": "INFO"})
        rg = partial(subprocess.check_output, [conda("ripgrep", "ripgrep") / "rg", "-n", "needle", root])
        report("last page of a 1 GB log", medians({"toolpen": last_page}, 3))
        report("search it", medians({"toolpen": search, "rg": rg}, 3))
        report(
            "peak memory in those, and a search that matches every line",
            {"toolpen": client.peak_bytes()},
            megabytes,
        )
