"""A real MLLP server on loopback, which stands for a laboratory system and can behave badly."""

import socket
import socketserver
import struct
import threading
from collections import deque
from contextlib import suppress

import hl7

START, END = b"\x0b", b"\x1c\r"
MANNERS = (
    "accept",
    "slow",  # accepts after `delay_s`, in pieces
    "reject",
    "silent",  # keeps the message and never answers
    "hang up",  # keeps the message and closes
    "killed",  # resets the connection in mid-message
    "other id",  # acknowledges a message that was never sent
    "nonsense",
)


class Receiver:
    """Use it in a `with`. It keeps its port while it is stopped, so `to` holds throughout.

    Each connection is met in the next manner of `script`, and after those in `manner`.
    """

    def __init__(self, manner="accept", tls=None, listening=True):
        self.manner, self.script, self.delay_s = manner, deque(), 0.3
        self.messages = []  # every whole one, repeats included, as hl7.Message
        self.accepted = []  # those that were acknowledged with AA
        self._tls, self._server = tls, None
        self._port = socket.socket()
        self._port.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._port.bind(("127.0.0.1", 0))
        self.to = f"mllp://127.0.0.1:{self._port.getsockname()[1]}"
        if listening:
            self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self._port.close()

    def start(self):
        if not self._server:
            self._server = _Server(self._port.getsockname(), lambda line, *_: self._serve(line))
            threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        """Connections are then refused."""
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def _serve(self, line):
        manner = self.script.popleft() if self.script else self.manner
        assert manner in MANNERS
        with suppress(OSError), self._tls.wrap_socket(line, server_side=True) if self._tls else line as line:
            if manner == "killed":
                line.recv(20)
                line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                return
            block = b""
            while part := line.recv(65536):
                if (block := block + part).endswith(END):
                    assert block.startswith(START)
                    self.messages.append(hl7.parse(block[1:-2].decode()))
                    if manner == "hang up":
                        return
                    self._answer(line, self.messages[-1], manner)
                    block = b""

    def _answer(self, line, message, manner):
        code, about = (
            "AE" if manner == "reject" else "AA",
            "0" if manner == "other id" else facts(message)["id"],
        )
        reason = f"|unknown patient {message.segment('PID')[3][0][0]}" * (manner == "reject")
        answer = f"MSH|^~\\&|LIS||STATION||20270101||ACK^R01^ACK|1|P|2.5.1\rMSA|{code}|{about}{reason}\r"
        block = START + (b"<html>" if manner == "nonsense" else answer.encode()) + END
        if manner in ("accept", "slow"):
            self.accepted.append(message)
        if manner == "slow":
            line.sendall(block[:30])
            threading.Event().wait(self.delay_s)
            block = block[30:]
        if manner != "silent":
            line.sendall(block)


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True


def facts(message):
    """Its id, case, patient, status (F, C, or W for a withdrawal) and diagnosis, unescaped."""
    places = {
        "id": "MSH.F10",
        "case": "OBR.F3",
        "patient": "PID.F3",
        "status": "OBX.F11",
        "diagnosis": "OBX.F5",
    }
    return {name: message[place] for name, place in places.items()}
