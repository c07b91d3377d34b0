import socket

import msgspec

from station.browser.address import HOST, Address, listen
from station.home import Home


def test_a_token_ends_with_its_process_and_the_key_when_the_port_was_taken(tmp_path):
    home = Home.at(tmp_path)
    home.create()

    def address_after_start():
        listener, address = listen(home, 0)
        listener.close()
        return address

    first, second = address_after_start(), address_after_start()
    assert (second.port, second.key) == (first.port, first.key) and second.token != first.token
    with socket.create_server((HOST, first.port)):
        moved = address_after_start()
    assert moved.port != first.port and moved.key != first.key


def test_no_proof_is_a_token_or_holds_at_another_port():
    address = Address(8400, "key", "run")
    assert address.token not in {address.proof(challenge) for challenge in ("", "token", " token")}
    elsewhere = msgspec.structs.replace(address, port=8401)
    assert elsewhere.token != address.token and elsewhere.proof("asked") != address.proof("asked")
