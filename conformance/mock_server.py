"""An OpenAI-style streaming server on loopback whose delays are known, and the tokenizer of its model."""

import json
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

MODEL = "acme/Mock-1"
# Long, so that a busy machine adds little to them.
TTFT_MS, TPOT_MS = 500, 100
WORDS = [f"w{number}" for number in range(1000)]

Json = dict[str, Any]


def write_tokenizer(folder: Path) -> None:
    """Any word is one token, so that a harness and the server count alike."""
    vocabulary = {word: number for number, word in enumerate([*WORDS, "</s>"])}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "WhitespaceSplit"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": WORDS[0]},
    }
    settings = {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "eos_token": "</s>",
        "model_max_length": 1_000_000,
        "chat_template": "{% for message in messages %}{{ message.content }} {% endfor %}",
    }
    folder.mkdir(parents=True)
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))


def count_tokens(prompt: str | list[Any] | Json) -> int:
    """Counts in a text, a message, a part of a message, or a list of these."""
    if isinstance(prompt, str):
        return len(prompt.split())
    if isinstance(prompt, list):
        return sum(map(count_tokens, prompt))
    return count_tokens(prompt.get("content") or prompt.get("text") or "")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # A harness hangs up at its time limit.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        if self.path in ("/health", "/v1/models"):
            self.reply(200, {"object": "list", "data": [{"id": MODEL, "root": MODEL, "object": "model"}]})
        else:
            self.reply(404, {"error": "no such path"})

    def do_POST(self) -> None:
        arrival = time.monotonic()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path in ("/v1/completions", "/v1/chat/completions"):
            self.stream(json.loads(body), arrival)
        else:
            self.reply(404, {"error": "no such path"})

    def stream(self, request: Json, arrival: float) -> None:
        chat = "messages" in request
        isl = count_tokens(request["messages" if chat else "prompt"])
        osl = request.get("max_completion_tokens") or request.get("max_tokens") or 1
        chunk = {"id": "mock", "object": "chat.completion.chunk" if chat else "text_completion", "model": MODEL}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for token in range(osl):
            text = f" {WORDS[token % len(WORDS)]}"
            content: Json = {"delta": {"content": text}} if chat else {"text": text}
            choice = {"index": 0, **content, "finish_reason": "length" if token == osl - 1 else None}
            # Counted from the arrival, so that one late token does not delay the rest.
            time.sleep(max(0, arrival + (TTFT_MS + token * TPOT_MS) / 1000 - time.monotonic()))
            self.send_event(json.dumps({**chunk, "choices": [choice]}))
        if (request.get("stream_options") or {}).get("include_usage"):
            usage = {"prompt_tokens": isl, "completion_tokens": osl, "total_tokens": isl + osl}
            self.send_event(json.dumps({**chunk, "choices": [], "usage": usage}))
        self.send_event("[DONE]")
        self.wfile.write(b"0\r\n\r\n")

    def send_event(self, data: str) -> None:
        event = f"data: {data}\n\n".encode()
        self.wfile.write(b"%x\r\n%b\r\n" % (len(event), event))

    def reply(self, status: int, answer: Json) -> None:
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serving() -> Iterator[str]:
    """Gives the server's URL."""
    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
