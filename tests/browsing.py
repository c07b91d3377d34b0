"""The viewer as a browser and as a script reach it, for tests and benchmarks."""

import http.client
import json
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

from station.browser.address import HOST, read_address

WINDOW = {"width": 1366, "height": 768}
OFFLINE = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


@contextmanager
def chromium(executable):
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=executable, args=OFFLINE)) as browser,
    ):
        yield browser


def fetch(station, path, body=None, **headers):
    """The response, with its content as `body`. A path that starts with a slash gets no token."""
    address = read_address(station.home)
    with closing(http.client.HTTPConnection(HOST, address.port, timeout=60)) as connection:
        connection.request(
            "GET" if body is None else "POST",
            path if path.startswith("/") else f"/{address.token}/{path}",
            json.dumps(body) if isinstance(body, dict) else body,
            headers,
        )
        response = connection.getresponse()
        response.body = response.read()
    return response


def on_screen(page, field, x, y):
    """Where a point of the fitted picture is in the window."""
    room = page.locator("#stage").bounding_box()
    zoom = min(room["width"] / field.width, room["height"] / field.height)
    return (
        room["x"] + room["width"] / 2 + (x - field.width / 2) * zoom,
        room["y"] + room["height"] / 2 + (y - field.height / 2) * zoom,
    )


def largest(station, field):
    """The number, centre and first measurement of the largest object."""
    found = station.store.fields.measurements(field.id)
    row = found.values[:, 0].argmax()
    return int(found.ids[row]), found.centres[row].tolist(), float(found.values[row, 0])


def wait_until_drawn(page, stage="#stage", layers=("picture", "outlines")):
    """Until the picture is there, with outlines on it."""
    page.wait_for_function(
        """([stage, layers]) => layers.every((name) => {
            const canvas = document.querySelector(`${stage} canvas.${name}`);
            const pixels = canvas?.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            return pixels && new Uint32Array(pixels.data.buffer).some(Boolean);
        })""",
        arg=[stage, list(layers)],
        polling=100,
    )
