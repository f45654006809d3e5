"""Many HTTP clients at once, each with a root of its own. Every answer is checked."""

import asyncio
import itertools
import os
import re
import time
from pathlib import Path

from client import Json, memory
from contenders import TOOLPEN
from http_client import TOKEN, HttpClient, http_server
from measure import megabytes, report

CLIENTS, CALLS = 64, 100_000


async def mixed_calls(port: int, pid: int, top: Path) -> None:
    counter, sizes = itertools.count(), []

    async def work(number: int) -> None:
        owner, root = f"owner{number:02}", top / str(number)
        root.mkdir()
        (root / f"{owner}.py").touch()
        (root / "same.py").write_text(f"def {owner}(): pass\n")
        calls: list[tuple[str, Json]] = [("get_file_content", {"file_path": "same.py"})] * 5 + [
            ("list_files", {}),
            ("search_text", {"pattern": "owner"}),
            ("get_file_outline", {"file_path": "same.py", "symbol": owner}),
            ("write_file", {"file_path": f"{owner}.txt", "content": owner}),
        ]
        client = HttpClient(port, root, is_modern=number % 2 == 0)
        await client.connect()
        for call in itertools.cycle(calls):
            if (count := next(counter)) >= CALLS:
                return
            assert set(re.findall(r"owner\d\d", await client.call(*call))) == {owner}
            if count % (CALLS // 10) == CALLS // 10 - 1:
                sizes.append(megabytes(memory(pid, "VmRSS")))

    start = time.perf_counter()
    await asyncio.gather(*map(work, range(CLIENTS)))
    report(f"{CALLS:,} mixed calls by {CLIENTS} HTTP clients", {"toolpen": time.perf_counter() - start})
    print(f"| memory after each tenth of those | {', '.join(sizes)} | |")


async def single_reads(port: int, top: Path) -> None:
    (top / "read.txt").write_text("a line of text, of 32 bytes ...\n" * 128)
    for title, is_modern in [("with a session", False), ("modern, with its round for roots", True)]:
        client, times = HttpClient(port, top, is_modern), []
        await client.connect()
        for _ in range(1000):
            start = time.perf_counter()
            await client.call("get_file_content", {"file_path": "read.txt"})
            times.append(time.perf_counter() - start)
        report(f"4 KiB read over HTTP, {title}", {"toolpen": sorted(times)[len(times) // 2]})


def http_load(root: Path) -> None:
    environment = {**os.environ, **TOKEN}
    with http_server([TOOLPEN, "serve", "--http", "--port", "0", "--root", root], environment) as (port, pid):
        asyncio.run(single_reads(port, root))
        asyncio.run(mixed_calls(port, pid, root))
