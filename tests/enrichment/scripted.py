"""A local server that speaks the chat completions API, and answers as it is told to."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

EMPTY_ANSWERS = {
    "facts": {"facts": []},
    "summary": {"summary": "Nothing of note."},
    "lesson": {"lessons": []},
    "traits": {"traits": []},
}
_TASK_BY_KEY = {
    '{"facts"': "facts",
    '{"summary"': "summary",
    '{"lessons"': "lesson",
    '{"traits"': "traits",
}


@dataclass
class Request:
    body: dict
    authorization: str | None
    path: str = ""
    azure_key: str | None = None

    @property
    def instructions(self) -> str:
        return self.body["messages"][0]["content"]

    @property
    def task(self) -> str:
        return next(task for key, task in _TASK_BY_KEY.items() if key in self.instructions)

    @property
    def material(self) -> dict:
        return json.loads(self.body["messages"][1]["content"])


Answer = dict | str | int | Callable[[Request], "Answer"]
"""JSON, raw content, an HTTP status, or a function that gives one of those.

Content that ends in … is marked as cut off.
"""


@dataclass
class ScriptedLlm:
    scripts: dict[str, list[Answer]] = field(default_factory=dict)
    requests: list[Request] = field(default_factory=list)

    def __enter__(self) -> "ScriptedLlm":
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.llm = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def will_answer(self, task: str, *answers: Answer) -> None:
        self.scripts.setdefault(task, []).extend(answers)

    def asked(self, task: str) -> list[Request]:
        return [request for request in self.requests if request.task == task]

    def answer(self, request: Request) -> Answer:
        self.requests.append(request)
        script = self.scripts.get(request.task)
        answer = script.pop(0) if script else EMPTY_ANSWERS[request.task]
        return answer(request) if callable(answer) else answer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Request(body, self.headers["authorization"], self.path, self.headers["api-key"])
        is_known = self.path.partition("?")[0] == "/v1/chat/completions"
        answer = self.server.llm.answer(request) if is_known else 404
        content = answer if isinstance(answer, str) else json.dumps(answer)
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        data = json.dumps(
            {
                "choices": [
                    {
                        "message": {"content": content},
                        "finish_reason": "length" if content.endswith("…") else "stop",
                    }
                ],
                "usage": usage,
            }
        ).encode()
        with suppress(OSError):  # The client may have given up.
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("content-length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_: object) -> None:
        pass
