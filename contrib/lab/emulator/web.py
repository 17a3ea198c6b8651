"""HTTP/1.1 with keep-alive, a thread for each connection."""

import json
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from errno import EHOSTUNREACH
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl

from .errors import ApiError


@dataclass(frozen=True)
class Request:
    verb: str
    path: str
    query: dict[str, str]
    headers: Message
    body: bytes
    source: str

    def json(self) -> Any:
        """The decoded body, or None if there is none."""
        if not self.body:
            return None
        if self.headers.get_content_type() != "application/json":
            raise ApiError(400, "parseError", "A body needs Content-Type: application/json.")
        try:
            return json.loads(self.body.decode())
        except ValueError as error:
            raise ApiError(400, "parseError", f"Invalid JSON payload received. {error}") from None


@dataclass(frozen=True)
class Response:
    status: int
    body: str
    content_type: str = "application/text"
    headers: dict[str, str] = field(default_factory=dict)


def json_response(value: object, status: int = 200) -> Response:
    return Response(status, json.dumps(value), "application/json; charset=UTF-8")


def error_response(error: ApiError) -> Response:
    return json_response(error.render(), error.status)


# None drops the connection without a reply.
Application = Callable[[Request], Response | None]


class WebServer(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, address: tuple[str, int], application: Application) -> None:
        self.application = application
        self.connections: set[socket.socket] = set()
        super().__init__(address, _Handler)

    def server_close(self) -> None:
        super().server_close()
        for connection in self.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: WebServer

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            super().handle()
        except OSError as error:
            # Clients are killed on purpose here, and their VMs deleted.
            if (
                not isinstance(error, (ConnectionError, TimeoutError))
                and error.errno != EHOSTUNREACH
            ):
                raise
        finally:
            self.server.connections.discard(self.connection)

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps the lab's output free of a line for each request."""

    def _serve(self) -> None:
        # Like Google's front end, wants a length even for a POST with no body.
        length = self.headers.get("Content-Length", "" if self.command == "POST" else "0")
        if not length.isdecimal():
            self.send_error(411)
            return
        path, _, query = self.path.partition("?")
        request = Request(
            self.command,
            path,
            dict(parse_qsl(query, keep_blank_values=True)),
            self.headers,
            self.rfile.read(int(length)),
            self.client_address[0],
        )
        is_whole = len(request.body) == int(length)
        if is_whole and (response := self.server.application(request)):
            self._send(response)
        else:
            self.close_connection = True

    def _send(self, response: Response) -> None:
        body = response.body.encode(errors="replace")
        self.send_response(response.status)
        self.send_header("Content-Type", response.content_type)
        self.send_header("Content-Length", str(len(body)))
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_DELETE = do_PUT = do_PATCH = _serve
