"""How `lab`, on a VM, asks the supervisor for something.

A request is a JSON list of words, and carries the caller's standard input, output and error. The
reply is {"status": N} or {"error": TEXT}.
"""

import json
import os
import socket
import threading
from collections.abc import Callable

from . import paths
from .errors import LabError

Handler = Callable[[list[str], list[int]], int]

_LONGEST_MESSAGE = 1 << 18
_STREAMS = [0, 1, 2]


def request(*words: str) -> int:
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as connection:
        try:
            connection.connect(str(paths.CONTROL_SOCKET))
        except PermissionError:
            raise LabError(f"only the lab's root may use `lab {words[0]}`") from None
        socket.send_fds(connection, [json.dumps(words).encode()], _STREAMS)
        reply = json.loads(connection.recv(_LONGEST_MESSAGE) or '{"error": "the lab has ended"}')
    if "error" in reply:
        raise LabError(reply["error"])
    return int(reply["status"])


def serve(handler: Handler) -> None:
    """Answers in the background, each request in a thread of its own."""
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind(str(paths.CONTROL_SOCKET))
    listener.listen()

    def accept() -> None:
        while True:
            connection, _ = listener.accept()
            threading.Thread(target=_answer, args=[connection, handler], daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()


def _answer(connection: socket.socket, handler: Handler) -> None:
    with connection:
        message, streams, _, _ = socket.recv_fds(connection, _LONGEST_MESSAGE, len(_STREAMS))
        reply: dict[str, object]
        try:
            reply = {"status": handler(json.loads(message), streams)}
        except (LabError, OSError) as error:
            reply = {"error": str(error)}
        finally:
            for stream in streams:
                os.close(stream)
        connection.send(json.dumps(reply).encode())
