"""What toolpen assumes of Ollama holds on the real one. The model is tiny, so only shapes are checked."""

import http.server
import json
import threading
import urllib.error
import urllib.request

import pytest

MODEL = "smollm2:135m"
LARGEST_WINDOW = 8192


def digits(count):
    """Text of exactly that many tokens, since this model reads each digit as one."""
    return "".join(str(number * number) for number in range(count))[:count]


@pytest.fixture
def chats(toolpen, ollama):
    """Puts a relay in front of Ollama. Gives each chat's request, status and last line."""
    seen = []
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    class Relay(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            try:
                response = direct.open(ollama + self.path, body or None)
            except urllib.error.HTTPError as refusal:
                response = refusal
            reply = response.read()
            if self.path == "/api/chat":
                seen.append((json.loads(body), response.status, json.loads(reply.splitlines()[-1])))
            self.send_response(response.status)
            self.end_headers()
            self.wfile.write(reply)

        do_POST = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever).start()
        toolpen.environment["OLLAMA_HOST"] = f"127.0.0.1:{relay.server_port}"
        yield seen
        relay.shutdown()


def query(toolpen, prompt, **more):
    return toolpen.call("query_ollama", model_name=MODEL, prompt=prompt, **more)


def test_a_prompt_beyond_the_default_window_is_read_whole(toolpen, chats):
    result = query(toolpen, digits(4200), options={"num_predict": 4})
    assert result.returncode == 0, result.stderr
    request, status, end = chats[-1]
    assert (request["options"]["num_ctx"], status) == (LARGEST_WINDOW, 200)
    assert end["prompt_eval_count"] >= 4200


def test_a_prompt_beyond_the_models_window_is_a_clear_error(toolpen, chats):
    result = query(toolpen, digits(LARGEST_WINDOW + 100))
    assert result.returncode == 2
    assert f"largest context window of {MODEL}, {LARGEST_WINDOW} tokens" in result.stderr
    assert chats and all(status == 400 for _, status, _ in chats)


def test_a_reply_is_cut_only_by_the_callers_own_cap(toolpen):
    story = "Write a very long story about a dragon."
    capped = query(toolpen, story, options={"num_predict": 5, "temperature": 0})
    assert "The reply was cut" in capped.stdout, capped.stderr
    cramped = query(toolpen, story, options={"num_ctx": 64, "temperature": 0})
    assert "unfinished" in cramped.stderr and "64 tokens" in cramped.stderr, cramped


def test_a_reply_that_ollama_abandons_is_an_error(toolpen):
    result = query(toolpen, "Count.", format={"const": "1" * 60}, options={"temperature": 0})
    assert "unfinished" in result.stderr, result


def test_a_schema_shapes_the_reply(toolpen):
    schema = {"type": "object", "properties": {"answer": {"enum": ["yes", "no"]}}, "required": ["answer"]}
    result = query(toolpen, "Is ice cold?", format=schema, system="Answer in JSON.", think=False)
    assert json.loads(result.stdout)["answer"] in ("yes", "no")


def test_a_missing_model_and_a_wrong_path_are_told_apart(toolpen, ollama):
    assert MODEL in json.loads(toolpen.call("list_ollama_models").stdout)
    assert (
        f"installed models: {MODEL}" in toolpen.call("query_ollama", model_name="smollm2", prompt="x").stderr
    )
    toolpen.environment["OLLAMA_HOST"] = ollama + "/v1"
    assert "base_url" in query(toolpen, "x").stderr
