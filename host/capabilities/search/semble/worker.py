"""Answers toolpen's requests with Semble: one JSON object a line, in each direction."""

import json
import os
import queue
import sys
import threading
from typing import Any

Json = dict[str, Any]

MOST_INDEXES = 8


class Worker:
    def __init__(self, model: str) -> None:
        from semble.index.dense import load_model

        # A bad pairing of packages imports well, and fails only here.
        load_model(model)
        self.model = model
        self.indexes: dict[str, tuple[int, Any]] = {}

    def index(self, folder: str, version: int, anew: bool) -> Any:
        known, index = self.indexes.pop(folder, (None, None))
        if anew or version != known:
            index = self.build(folder, anew)
        self.indexes[folder] = (version, index)
        if len(self.indexes) > MOST_INDEXES:
            del self.indexes[next(iter(self.indexes))]
        return index

    def build(self, folder: str, anew: bool) -> Any:
        import shutil

        from semble import SembleIndex
        from semble.cache import find_index_from_cache_folder, save_index_to_cache

        if anew:
            shutil.rmtree(find_index_from_cache_folder(folder), ignore_errors=True)
        try:
            index = SembleIndex.from_path(folder, model_path=self.model)
        except Exception as error:
            if "No supported files" in str(error):
                return None
            if anew:
                raise
            # Its cache may be damaged.
            return self.build(folder, anew=True)
        save_index_to_cache(index, folder)
        return index

    def answer(self, request: Json) -> Json:
        from semble import Chunk

        text, most = request["text"], request["most"]
        index = self.index(request["folder"], request["version"], anew=text is None)
        if index is None or text is None:
            results = []
        elif request["is_sample"]:
            results = index.find_related(Chunk(text, "", 1, 1), top_k=most)
        else:
            results = index.search(text, top_k=most)
        hits = [
            [it.chunk.file_path, it.chunk.start_line, it.chunk.end_line, float(it.score)] for it in results
        ]
        return {"chunks": len(index.chunks) if index else 0, "hits": hits}


def read_until_the_host_goes(requests: queue.Queue[Json]) -> None:
    for line in sys.stdin.buffer:
        requests.put(json.loads(line))
    os._exit(0)


def main(model: str) -> None:
    # Whatever a library prints must not pass for a reply.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    requests: queue.Queue[Json] = queue.Queue()
    threading.Thread(target=read_until_the_host_goes, args=(requests,), daemon=True).start()
    worker = None
    while True:
        request = requests.get()
        try:
            worker = worker or Worker(model)
            reply: Json = {"Ok": worker.answer(request) if request else {"chunks": 0, "hits": []}}
        except Exception as error:
            reply = {"Err": {"is_loaded": worker is not None, "cause": f"{type(error).__name__}: {error}"}}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
