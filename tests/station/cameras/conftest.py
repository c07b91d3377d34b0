"""Real sources on loopback. Each has `source`, `plug()` and `unplug()`."""

import socket
import subprocess
import threading
import time
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import cv2
import numpy as np
import pytest

from station.cameras.protocol import CameraLost
from station.cameras.sources import open_camera
from station.imaging.encode import encode_jpeg, encode_png

PASSWORD = "s3cretword"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def orange(blue=40):
    noise = np.random.default_rng().integers(-6, 7, (120, 160, 1))
    return (np.array([200, 110, blue]) + noise).clip(0, 255).astype(np.uint8)


class Simulator:
    source = "sim"

    def plug(self):
        pass

    unplug = plug


class Folder:
    def __init__(self, tmp_path):
        self.path = tmp_path / "share"
        self.source = str(self.path)

    def plug(self):
        self.path.mkdir()
        (self.path / "field.png").write_bytes(encode_png(orange()))

    def unplug(self):
        if self.path.exists():
            self.path.rename(self.path.with_name(f"away-{time.time_ns()}"))


class VideoFile:
    """Ten frames at 20 a second, whose blue counts them."""

    def __init__(self, tmp_path):
        self.source = str(tmp_path / "vidéo 1.avi")

    def plug(self):
        writer = cv2.VideoWriter(self.source, cv2.VideoWriter.fourcc(*"MJPG"), 20, (160, 120))
        for number in range(10):
            writer.write(orange(10 * number)[..., ::-1].copy())
        writer.release()

    def unplug(self):
        Path(self.source).unlink(missing_ok=True)


class Mjpeg:
    """A camera behind a password. `state` is running, stalled, frozen or off."""

    def __init__(self, _):
        self.state, self.blue, self.port = "off", 40, free_port()
        self.source = f"http://admin:{PASSWORD}@127.0.0.1:{self.port}/video?pwd={PASSWORD}"
        self._picture = encode_jpeg(orange())

    def plug(self):
        rig = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                allowed = (
                    self.headers["Authorization"]
                    == "Basic " + b64encode(f"admin:{PASSWORD}".encode()).decode()
                )
                self.send_response(200 if allowed else 401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                if allowed:
                    rig._stream(self.wfile)

            def log_message(self, *_):
                pass

        self.state, self._server = "running", ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self._server.handle_error = lambda *_: None
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def _stream(self, out):
        while self.state != "off":
            if self.state == "running":
                self._picture = encode_jpeg(orange(self.blue))
            if self.state != "stalled":
                picture = self._picture
                header = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(picture)
                out.write(header + picture + b"\r\n")
            time.sleep(1 / 30)

    def unplug(self):
        if self.state != "off":
            self.state = "off"
            self._server.shutdown()
            self._server.server_close()


class Rtsp:
    """H.264 from FFmpeg, served by MediaMTX."""

    def __init__(self, tmp_path, program):
        self._folder, self._port, self._running = tmp_path, free_port(), []
        self._mediamtx, self._ffmpeg = program("mediamtx"), program("ffmpeg")
        self.source = f"rtsp://admin:{PASSWORD}@127.0.0.1:{self._port}/scope"

    def plug(self):
        (self._folder / "mediamtx.yml").write_text(
            f"rtspAddress: 127.0.0.1:{self._port}\nrtspTransports: [tcp]\n"
            "rtmp: no\nhls: no\nwebrtc: no\nsrt: no\npaths: {scope: {}}\n"
            f"authInternalUsers: [{{user: admin, pass: {PASSWORD}, "
            "permissions: [{action: publish}, {action: read}]}]\n"
        )
        server = subprocess.Popen([self._mediamtx], cwd=self._folder, stdout=subprocess.PIPE)
        self._running.append(server)
        assert any(b"[RTSP]" in line for line in server.stdout)
        scene = "-re -f lavfi -i color=0xc86e28:160x120:25,noise=alls=12:allf=t"
        coding = "-c:v libx264 -preset ultrafast -tune zerolatency -g 10 -f rtsp -rtsp_transport tcp"
        command = [self._ffmpeg, *f"-nostdin -v quiet {scene} {coding}".split(), self.source]
        self._running.append(subprocess.Popen(command))

    def unplug(self):
        while self._running:
            with self._running.pop() as process:
                process.kill()


class MicroManager:
    def __init__(self, tmp_path):
        adapters = Path(pytest.importorskip("mm_test_adapters").device_adapter_path())
        self.text = (adapters / "MMConfig_demo.cfg").read_text() + "\nProperty,Camera,Mode,Noise\n"
        self.source = str(tmp_path / "scope.cfg")

    def plug(self):
        Path(self.source).write_text(self.text)

    def unplug(self):
        Path(self.source).unlink(missing_ok=True)


@pytest.fixture
def rig(request, tmp_path, program):
    """The source that the test names, not yet plugged in."""
    others = {"folder": Folder, "file": VideoFile, "mjpeg": Mjpeg, "micro-manager": MicroManager}
    makers = others | {"sim": lambda _: Simulator(), "rtsp": lambda path: Rtsp(path, program)}
    made = makers[request.param](tmp_path)
    made.password = PASSWORD
    yield made
    made.unplug()


@pytest.fixture
def connect():
    """Opens cameras, and closes them after the test."""
    cameras = []
    yield lambda source: cameras.append(open_camera(str(source))) or cameras[-1]
    for camera in cameras:
        camera.close()


@pytest.fixture
def next_frame():
    """Reads until the camera is back."""

    def read(camera):
        for _ in range(8):
            try:
                return camera.read()
            except CameraLost as error:
                lost = error
        raise lost

    return read
