"""Has a real coding agent call each of toolpen's tools, and prints what its model received as JSON.

Usage: scripted_agent.py CLIENT TOOLPEN ROOT [SETUP FLAG...]

The agents call home, so this runs only in a network namespace that has nothing but loopback.
"""

import json
import os
import socket
import subprocess
import sys
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from client import Client
from contenders import PEERS, mock_ollama
from every_tool import Tree

PROGRAMS = PEERS / "agents/node_modules"

# Results that fill a page, by their characters and by their lines.
FULL_PAGES = [("get_file_content", {"file_path": name}) for name in ("src/flask/app.py", "narrow.txt")]


class Script:
    """Calls the tools one by one, and notes each result beside the one that toolpen gives directly."""

    def __init__(self, tree, direct):
        self.cases, self.direct = tree.cases(), direct
        self.listed = {tool["name"]: tool for tool in direct.request("tools/list", {})["tools"]}
        self.calls = [(name, self.cases[name].arguments) for name in self.listed] + FULL_PAGES
        self.results, self.offered, self.job = [], [], None

    def next(self, received):
        if self.results:
            self.results[-1]["received"] = received
        if not self.calls:
            return None
        name, arguments = self.calls.pop(0)
        case = self.cases[name]
        expected = case.expected if arguments is case.arguments else "Continue with"
        if name == "get_job" and self.job is None:
            self.calls.insert(0, (name, arguments))
            name, expected, self.job = "query_ollama_with_files", "job_id", "asked"
            arguments = self.cases[name].arguments | {"background": True}
        elif name == "get_job":
            arguments = {"job_id": received.split('"job_id": "')[1].split('"')[0]}
        case.before()
        repeats = self.listed[name]["annotations"]["readOnlyHint"] and self.job != "asked"
        if name == "get_job":
            self.job = "done"
        whole = self.direct.call(name, arguments) if repeats else ""
        self.results.append({"tool": name, "expected": expected, "whole": whole})
        return name, arguments


def texts(value):
    """All the text in what a client made of a result."""
    if isinstance(value, dict):
        return "\n".join(map(texts, value.values()))
    if isinstance(value, list):
        return "\n".join(map(texts, value))
    return str(value)


def codex_reply(script, request):
    spaces = [tool for tool in request["tools"] if tool.get("name") == "mcp__toolpen"]
    script.offered = [tool["name"] for space in spaces for tool in space["tools"]]
    outputs = [item["output"] for item in request["input"] if item.get("type") == "function_call_output"]
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "done"}]}
    if call := script.next(texts(outputs[-1:])):
        item = {"type": "function_call", "call_id": f"c{len(script.results)}", "namespace": "mcp__toolpen"}
        item |= {"name": call[0], "arguments": json.dumps(call[1])}
    return [
        {"type": "response.created", "response": {"id": "r"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "r"}},
    ]


def gemini_reply(script, request):
    part = {"text": "{}"}
    if request.get("tools"):
        names = [tool["name"] for group in request["tools"] for tool in group["functionDeclarations"]]
        script.offered = [name.removeprefix("mcp_toolpen_") for name in names if "toolpen" in name]
        responses = [
            it["functionResponse"]["response"]
            for turn in request["contents"]
            for it in turn["parts"]
            if "functionResponse" in it
        ]
        if call := script.next(texts(responses[-1:])):
            part = {
                "functionCall": {
                    "name": f"mcp_toolpen_{call[0]}",
                    "args": call[1] | {"wait_for_previous": True},
                }
            }
    return [
        {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
            "totalTokens": 1,
        }
    ]


def opencode_reply(script, request):
    delta, reason = {"content": "done"}, "stop"
    if request.get("tools"):
        names = [tool["function"]["name"] for tool in request["tools"]]
        script.offered = [name.removeprefix("toolpen_") for name in names if "toolpen" in name]
        outputs = [message["content"] for message in request["messages"] if message["role"] == "tool"]
        if call := script.next(texts(outputs[-1:])):
            function = {"name": f"toolpen_{call[0]}", "arguments": json.dumps(call[1])}
            delta = {
                "tool_calls": [
                    {"index": 0, "id": f"c{len(script.results)}", "type": "function", "function": function}
                ]
            }
            reason = "tool_calls"
    return [{"id": "r", "choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}]


def serve_model(reply):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            events = reply(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            is_stream = not self.path.endswith((":generateContent", ":countTokens"))
            body = (
                "".join(f"data: {json.dumps(it)}\n\n" for it in events)
                if is_stream
                else json.dumps(events[0])
            )
            self.send_response(200)
            self.send_header("content-type", "text/event-stream" if is_stream else "application/json")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def write(path, text):
    path = Path.home() / path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def codex_command(printed, url, root):
    provider = f'[model_providers.script]\nname = "script"\nbase_url = "{url}"\nwire_api = "responses"\n'
    trust = f'[projects."{root}"]\ntrust_level = "trusted"\n'
    write(".codex/config.toml", f'model = "script"\nmodel_provider = "script"\n{provider}{trust}{printed}')
    return [PROGRAMS / ".bin/codex", "exec", "go"]


def gemini_command(printed, url, root):
    own = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    write(".gemini/settings.json", json.dumps(json.loads(printed) | own))
    write(".gemini/trustedFolders.json", json.dumps({str(root): "TRUST_FOLDER"}))
    os.environ.update(GOOGLE_GEMINI_BASE_URL=url, GEMINI_API_KEY="dummy")
    return [
        PROGRAMS / ".bin/gemini",
        "-m",
        "gemini-2.5-pro",
        "--approval-mode",
        "auto_edit",
        "--allowed-mcp-server-names",
        "toolpen",
        "-p",
        "go",
    ]


def opencode_command(printed, url, _root):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": url, "apiKey": "dummy"},
        "models": {"m": {}},
    }
    own = {"provider": {"script": provider}, "model": "script/m"}
    write(".config/opencode/opencode.json", json.dumps(json.loads(printed) | own))
    for feature in ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"]:
        os.environ[f"OPENCODE_DISABLE_{feature}"] = "1"
    return [PROGRAMS / "opencode-linux-x64/bin/opencode", "run", "--pure", "go"]


def direct_client(name, printed):
    """A plain client of the server that the printed config starts."""
    config = tomllib.loads(printed) if name == "codex" else json.loads(printed)
    entry = next(iter(config.values()))["toolpen"]
    command = entry["command"] if name == "opencode" else [entry["command"], *entry["args"]]
    return Client([*command, "--root", "."], entry.get("env") or entry["environment"])


def main(name, toolpen, root, *flags):
    if [interface for _, interface in socket.if_nameindex()] != ["lo"]:
        sys.exit("this network namespace has more than loopback")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    reply, command = {
        "codex": (codex_reply, codex_command),
        "gemini": (gemini_reply, gemini_command),
        "opencode": (opencode_reply, opencode_command),
    }[name]
    os.chdir(root)
    tree = Tree(Path(root), "src/flask/helpers.py", "get_debug_flag")
    Path("narrow.txt").write_text("a\n" * 20_000)
    tree.prepare()
    with mock_ollama(0, 1) as ollama:
        os.environ.update(OLLAMA_HOST=ollama, PWD=root)
        printed = subprocess.check_output([toolpen, "setup", name, *flags], text=True)
        with direct_client(name, printed) as direct:
            script = Script(tree, direct)
            url = serve_model(lambda request: reply(script, request))
            subprocess.run(
                command(printed, url, root), stdin=subprocess.DEVNULL, stdout=sys.stderr, timeout=300
            )
    print(json.dumps({"listed": list(script.listed), "offered": script.offered, "results": script.results}))


if __name__ == "__main__":
    main(*sys.argv[1:])
