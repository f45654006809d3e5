"""The OpenAI-compatible API on two real servers, evaluate_prompt, and a real external MCP server."""

import http.server
import json
import subprocess
import threading
import time
import urllib.error
import urllib.request

import pytest
from conftest import CHECKOUT, free_port
from contenders import conda

MODEL = "smollm2:135m"
NARROW = "narrow:1k"
EVERYTHING = CHECKOUT / "peers/node_modules/.bin/mcp-server-everything"


@pytest.fixture(scope="module")
def llama_cpp(ollama):
    weights = max((CHECKOUT / "target/peers/ollama").glob("**/blobs/*"), key=lambda path: path.stat().st_size)
    port = free_port()
    flags = [
        "--model",
        weights,
        "--alias",
        NARROW,
        "--ctx-size",
        "1024",
        "--threads",
        "1",
        "--port",
        str(port),
    ]
    command = [conda("llama", "llama.cpp=*=cpu*") / "llama-server", *flags]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not answers(f"http://127.0.0.1:{port}/health"):
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def narrow_ollama(ollama):
    model = {"model": NARROW, "from": MODEL, "parameters": {"num_ctx": 1024}, "stream": False}
    urllib.request.urlopen(f"{ollama}/api/create", json.dumps(model).encode())
    yield ollama
    removal = json.dumps({"model": NARROW}).encode()
    urllib.request.urlopen(urllib.request.Request(f"{ollama}/api/delete", removal, method="DELETE"))


def answers(url):
    try:
        return urllib.request.urlopen(url).status == 200
    except urllib.error.URLError:
        return False


@pytest.mark.parametrize("server", ["narrow_ollama", "llama_cpp"])
def test_openai_api(toolpen, request, server):
    toolpen.environment |= {
        "TOOLPEN_CONNECTIONS__0__BASE_URL": request.getfixturevalue(server) + "/v1",
        "TOOLPEN_CONNECTIONS__0__API": "openai",
    }
    assert NARROW in json.loads(toolpen.call("list_ollama_models").stdout)

    def query(prompt, **more):
        return toolpen.call(
            "query_ollama",
            model_name=NARROW,
            prompt=prompt,
            options={"temperature": 0, "num_predict": 24},
            **more,
        )

    schema = {
        "type": "object",
        "properties": {"ok": {"type": "boolean"}},
        "required": ["ok"],
        "additionalProperties": False,
    }
    assert json.loads(query("Is water wet? Answer in JSON.", format=schema).stdout).keys() == {"ok"}
    assert query("The sky is blue. " * 60 + "What colour is the sky?").returncode == 0
    too_long = query("The sky is blue. " * 300 + "What colour is the sky?")
    assert too_long.returncode == 2 and "too long" in too_long.stderr, too_long


def test_evaluate_prompt(toolpen):
    cases = [{"data": "France", "expect": "paris"}, {"data": "France", "expect": "no such answer"}]
    options = {"temperature": 0, "num_predict": 16}
    template = "What is the capital of {{data}}?"
    result = toolpen.call(
        "evaluate_prompt", prompt_template=template, model_names=[MODEL], cases=cases, options=options
    )
    [report] = json.loads(result.stdout)["models"]
    assert report["pass_rate"] == 0.5 and report["tokens_per_second"] > 0


class ToolCaller(http.server.BaseHTTPRequestHandler):
    """The real model is too small to call a tool, so this one does, in the OpenAI API's pieces."""

    chats = []

    def do_GET(self):
        self.reply(json.dumps({"data": [{"id": "m", "owned_by": "vllm"}]}))

    def do_POST(self):
        self.chats.append(chat := json.loads(self.rfile.read(int(self.headers["content-length"]))))
        deltas = [{"content": '{"findings": []}'}]
        if "tools" in chat and len(chat["messages"]) == 2:
            pieces = [
                {"index": 0, "id": "a", "function": {"name": "get-sum", "arguments": '{"a": 1200,'}},
                {"index": 0, "function": {"arguments": '"b": 34}'}},
                {"index": 1, "id": "b", "function": {"name": "get-env"}},
            ]
            deltas = [{"tool_calls": [piece]} for piece in pieces]
        events = [{"choices": [{"delta": delta}]} for delta in deltas] + [
            {"choices": [{"finish_reason": "stop"}]}
        ]
        self.reply("".join(f"data: {json.dumps(event)}\n\n" for event in events))

    def reply(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body.encode())


def test_a_review_calls_a_real_external_server(toolpen, tmp_path):
    model = http.server.HTTPServer(("127.0.0.1", 0), ToolCaller)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    (tmp_path / "config.toml").write_text(f"""
        connections = [{{ base_url = "http://127.0.0.1:{model.server_port}", api = "openai" }}]
        external.everything = {{ command = "{EVERYTHING}", tools = ["get-sum", "get-env"] }}
        external.hangs = {{ command = "sleep", args = ["600"], tools = ["x"], timeout_seconds = 1 }}
        external.crashes = {{ command = "false", tools = ["x"] }}
    """)
    (toolpen.root / "a.py").write_text("total = 1200 + 34\n")
    result = toolpen.run("review", "a.py", "--format", "json", "--config", tmp_path / "config.toml")
    model.shutdown()
    report = json.loads(result.stdout)
    assert report["complete"] and len(report["warnings"]) == 2
    assert [(call["tool"], call["error"]) for call in report["tool_calls"]] == [
        ("get-sum", None),
        ("get-env", None),
    ]
    assert "1234" in ToolCaller.chats[-1]["messages"][0]["content"]
    variables = ToolCaller.chats[1]["messages"][-1]
    assert variables["tool_call_id"] == "b" and "TOOLPEN_HOME" not in variables["content"]
