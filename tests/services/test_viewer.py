import io
import json
import os
import signal
import socket
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image

from station.browser.address import HOST, read_address
from station.browser.app import MAX_BODY_BYTES
from station.imaging.decode import read_picture
from tests.browsing import fetch
from tests.running import Station, draw_field, until

PATHS = ("", "state", "table", "live", "tile?field=1", "static/main.js", "favicon.ico", "no/such/path")


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Station(tmp_path_factory.mktemp("home")) as station:
        yield station.start()


def test_nothing_heavy_is_loaded_until_the_page_is_opened(served):
    assert "numpy" not in Path(f"/proc/{served.pid('viewer')}/maps").read_text()


def test_view_prints_an_address_that_opens_the_page(served):
    address = read_address(served.home)
    assert served.json("view")["url"] == f"http://{HOST}:{address.port}/?token={address.token}"
    page = fetch(served, f"/?token={address.token}")
    assert page.status == 200 and b"a person signs" in page.body
    assert "default-src 'none'" in page.getheader("content-security-policy")
    assert page.getheader("referrer-policy") == "no-referrer" and page.getheader("set-cookie") is None
    listening = [
        each for each in psutil.Process(served.pid("viewer")).net_connections() if each.status == "LISTEN"
    ]
    assert [each.laddr.ip for each in listening] == [HOST]


@pytest.mark.parametrize("path", PATHS)
def test_every_path_refuses_a_request_without_the_token(served, path):
    token = read_address(served.home).token
    for prefix in ("/", f"/{token[:-1]}/", f"/{token}x/", "/%C3%A9/"):
        assert fetch(served, prefix + path).status == 403
    assert fetch(served, "/?token=").status == fetch(served, "/command", {"name": "undo"}).status == 403


def test_other_hosts_and_origins_are_refused_even_with_the_token(served):
    port, order = read_address(served.home).port, {"name": "new_case", "value": "from elsewhere"}
    for headers in (
        {"Host": f"example.test:{port}"},
        {"Origin": "null"},
        {"Origin": f"http://{HOST}:{port + 1}"},
    ):
        assert fetch(served, "state", **headers).status == 403
        assert fetch(served, "command", order, **headers).status == 403
    assert served.store.cases.find("from elsewhere") is None
    assert fetch(served, "state", Host=f"localhost:{port}", Origin=f"http://localhost:{port}").status == 200


def test_bad_requests_are_refused_with_a_reason(served):
    for path, body, status in (
        ("command", b"{", 400),
        ("command", b'{"name": "\xff"}', 400),
        ("command", b"[" * 50_000, 400),
        ("command", {"name": "capture", "picture": "0" * 64}, 400),
        ("command", {"name": "undo", "named": True}, 400),
        ("command", {"name": "cell", "object": 2**70}, 400),
        ("command", {"name": "fly"}, 409),
        ("command", {"name": "undo", "user": "someone else"}, 409),
        ("command", {"name": "sign", "case": "any", "value": "low"}, 409),
        ("command", {"name": "undo", "case": "any"}, 409),
        ("crops", {"field": 1, "objects": [1], "side": 0}, 400),
        ("crops", {"field": 1, "objects": [1] * 201, "side": 20}, 400),
        ("measurements?field=999&object=1", None, 409),
        ("neighbour?field=999", None, 409),
        ("waiting?number=1", None, 409),
        ("tile?field=-1", None, 400),
        ("tile?field=999", None, 409),
        ("live?after=soon", None, 400),
    ):
        response = fetch(served, path, body)
        assert response.status == status and json.loads(response.body)["error"], (path, body)
    assert fetch(served, "command", b" " * (MAX_BODY_BYTES + 1)).status == 413
    assert fetch(served, "static/../app.py").status == 404


def test_commands_are_audited_and_refused_for_a_case_that_is_no_longer_current(served):
    for name in ("first", "second"):
        assert fetch(served, "command", {"name": "new_case", "value": name}).status == 200
    late = fetch(served, "command", {"name": "note", "case": "first", "value": "late"})
    assert late.status == 409 and b"no longer the current case" in late.body
    assert [entry.via for entry in served.store.journal.history("first")] == ["browser"]


def test_full_resolution_tiles_are_the_measured_pixels_and_go_with_their_case(served, tmp_path):
    served.send("new_case", "tiled")
    path, mpp = draw_field(tmp_path / "field.png", size=(700, 300))
    tile = f"tile?field={served.capture(path, mpp).field}"
    pieces = [
        np.asarray(Image.open(io.BytesIO(fetch(served, f"{tile}&column={each}").body))) for each in (0, 1)
    ]
    assert np.array_equal(np.hstack(pieces), read_picture(path).rgb)
    assert Image.open(io.BytesIO(fetch(served, f"{tile}&level=1").body)).size == (350, 150)
    assert fetch(served, f"{tile}&column=2").status == fetch(served, f"{tile}&level=99999999").status == 409
    served.send("delete")
    assert fetch(served, tile).status == 409


def test_the_token_ends_with_the_process_and_stays_secret(served):
    address, pid = read_address(served.home), served.pid("viewer")
    os.kill(pid, signal.SIGKILL)
    until(lambda: served.pid("viewer") not in (pid, None) and served.client.status().ready)
    assert read_address(served.home).port == address.port and fetch(served, "state").status == 200
    assert fetch(served, f"/{address.token}/state").status == 403
    assert (served.home.run / "viewer.json").stat().st_mode & 0o777 == 0o600
    said = served.log.read_text() + served.run("status", "--json").stdout
    assert not any(secret in said for secret in (address.token, address.key, read_address(served.home).token))


def test_view_opens_a_browser_without_putting_the_token_on_its_command_line(served, tmp_path, monkeypatch):
    (browser := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/given\n')
    browser.chmod(0o700)
    monkeypatch.setitem(served.environment, "BROWSER", str(browser))
    served.run("view", "--open")
    signpost = served.home.run / "view.html"
    assert (tmp_path / "given").read_text().strip() == signpost.as_uri()
    assert read_address(served.home).url in signpost.read_text() and signpost.stat().st_mode & 0o077 == 0


def test_without_the_daemon_view_says_so(station):
    assert "not running" in station.run("view", check=False).stderr


def test_a_port_in_use_is_a_state_and_a_stalled_page_costs_nothing(tmp_path):
    taken = socket.create_server((HOST, 0))
    port = taken.getsockname()[1]
    with (
        closing(taken),
        Station(tmp_path, f"voice: {{enabled: false}}\nviewer: {{port: {port}}}\n") as station,
    ):
        health = station.start("sim").client.status().of("viewer")
        assert health.trouble and f"port {port} is in use" in health.detail
        assert "in use" in station.run("view", check=False).stderr
        taken.close()
        until(lambda: not station.client.status().of("viewer").trouble)
        assert until(lambda: fetch(station, "live").body)

        viewer, token = psutil.Process(health.pid), read_address(station.home).token
        before = viewer.memory_info().rss
        with socket.create_connection((HOST, port)) as stalled:
            stalled.sendall(f"GET /{token}/live HTTP/1.1\r\nHost: {HOST}:{port}\r\n\r\n".encode() * 500)
            time.sleep(2)
            until(lambda: station.client.status().live_fps == 0)  # the lease has lapsed
            assert viewer.memory_info().rss - before < 20e6
        assert station.client.status().of("viewer").restarts == 0
