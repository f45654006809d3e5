"""An Ollama that answers at once, or after a delay in a few slots. Prints its port.

Usage: mock_ollama.py DELAY_SECONDS SLOTS
"""

import asyncio
import contextlib
import json
import re
import sys
from collections.abc import Mapping

REPLY = {
    "model": "m",
    "models": [{"name": "m:latest"}],
    "model_info": {"general.architecture": "llama", "llama.context_length": 8192},
    "message": {"role": "assistant", "content": "mock reply"},
    "response": "mock reply",
    "done": True,
    "done_reason": "stop",
}


# Fits the schema of a review, and that of a commit message.
IN_JSON = {"findings": [], "subject": "mock reply", "type": "chore"}


def response(reply: Mapping[str, object]) -> bytes:
    body = json.dumps(reply).encode() + b"\n"
    head = f"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
    return head.encode() + body


async def main(delay: float, slots: asyncio.Semaphore) -> None:
    in_prose = response(REPLY)
    in_json = response(REPLY | {"message": {"role": "assistant", "content": json.dumps(IN_JSON)}})

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                length = re.search(rb"(?i)content-length: (\d+)", head)
                body = await reader.readexactly(int(length[1]) if length else 0)
                if delay and head.startswith(b"POST /api/chat"):
                    async with slots:
                        await asyncio.sleep(delay)
                writer.write(in_json if b'"format":{' in body else in_prose)

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main(float(sys.argv[1]), asyncio.Semaphore(int(sys.argv[2]))))
