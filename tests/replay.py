"""A loopback server that replays OpenML's recorded replies."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from xml.sax.saxutils import escape

_ADDRESSES = re.compile(r"(<oml:(\w*url)>)[^<]*")


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    upto: int | None = None
    """Where the body stops coming, or with -1 the headers."""
    then: str = "hang up"
    """Or "stall", until the server is released, or "drip"."""


class Replay:
    """`replies` maps a path to a body or a `Reply`, or to a list of them, whose last is repeated."""

    def __init__(self, recorded):
        self.recorded, self.replies, self.requests = recorded, {}, []
        self.stalled, self.released = threading.Event(), threading.Event()
        replay = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                replay.requests.append(self.path)
                reply = replay.replies.get(self.path.partition("?")[0], replay.error(111))
                if isinstance(reply, list):
                    reply = reply.pop(0) if len(reply) > 1 else reply[0]
                with suppress(ConnectionError):
                    replay._send(reply if isinstance(reply, Reply) else Reply(reply), self.wfile)

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        self.server = f"{self.address}/api"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.released.set()
        self._server.shutdown()
        self._server.server_close()

    def error(self, code):
        return Reply(self._text("xml/error/352.xml").replace("352", str(code)).encode(), 412)

    def add_dataset(self, number):
        folder = f"xml/data/{number}"
        self._add_dataset(number, self._text(f"{folder}/description.xml"), folder)

    def add_json_dataset(self, number):
        """The client speaks XML only, so the recorded JSON's fields are put into that form."""
        fields = json.loads(self._text(f"json/{number}/description.json"))["data_set_description"]
        elements = [
            f"<oml:{key}>{escape(str(item))}</oml:{key}>"
            for key, value in fields.items()
            for item in (value if isinstance(value, list) else [value])
            if key != "tag"
        ]
        root = "oml:data_set_description"
        text = f'<{root} xmlns:oml="http://openml.org/openml">{"".join(elements)}</{root}>'
        self._add_dataset(number, text, f"json/{number}")

    def add_task(self, number, splits=None, procedure="crossvalidation", repeats=None, folds=None):
        text = self._text(f"xml/task/{number}/task.xml").replace("crossvalidation", procedure)
        for name, count in {"repeats": repeats, "folds": folds}.items():
            text = re.sub(rf'(?<="number_{name}">)\d+', str(count), text) if count else text
        self.replies[f"/api/task/{number}"] = self._on_loopback(text, number)
        self.replies[f"/data_splits_url/{number}"] = (splits or self.splits(number)).encode()

    def splits(self, number):
        return self._text(f"xml/task/{number}/datasplits.arff")

    def add_suite(self, number, tasks):
        listed = "".join(f"<oml:task_id>{task}</oml:task_id>" for task in tasks)
        text = re.sub(r"(?s)(?<=<oml:tasks>).*(?=</oml:tasks>)", listed, self._text("xml/study/146.xml"))
        self.replies[f"/api/study/{number}"] = text.replace("146", str(number)).encode()

    def _send(self, reply, stream):
        headers = {"Content-Type": "text/plain", "Content-Length": len(reply.body)} | reply.headers
        head = f"HTTP/1.0 {reply.status} -\r\n" + "".join(f"{k}: {v}\r\n" for k, v in headers.items() if v)
        whole = f"{head}\r\n".encode() + reply.body
        stop = {None: len(whole), -1: 0}.get(reply.upto, len(head) + 2 + (reply.upto or 0))
        stream.write(whole[:stop])
        if reply.then == "stall":
            self.stalled.set()
            self.released.wait(120)
            stream.write(whole[stop:])
        for position in range(stop, len(whole)) if reply.then == "drip" else ():
            if self.released.wait(0.1):
                return
            stream.write(whole[position : position + 1])

    def _add_dataset(self, number, description, folder):
        self.replies[f"/api/data/{number}"] = self._on_loopback(description, number)
        self.replies[f"/url/{number}"] = (self.recorded / folder / "dataset.arff").read_bytes()

    def _on_loopback(self, text, number):
        return _ADDRESSES.sub(rf"\g<1>{self.address}/\g<2>/{number}", text).encode()

    def _text(self, name):
        return (self.recorded / name).read_text(encoding="utf-8")
