import socket

from station.browser.address import HOST, listen
from station.home import Home


def test_a_token_ends_with_its_daemon_or_when_its_port_was_taken(tmp_path):
    home = Home.at(tmp_path)
    home.create()

    def address_after_start(daemon_started):
        listener, address = listen(home, 0, daemon_started)
        listener.close()
        return address

    first = address_after_start(1.0)
    assert address_after_start(1.0) == first
    with socket.create_server((HOST, first.port)):
        moved = address_after_start(1.0)
    assert moved.port != first.port and moved.token != first.token
    assert address_after_start(2.0).token != moved.token
