"""From signing to the laboratory system, through the daemon and the command line."""

import os
import signal
import subprocess

import pytest

from station.errors import StationError
from tests.receiver import Receiver, facts
from tests.running import Station, until


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as made:
        yield made


@pytest.fixture(scope="module")
def sender(receiver, tmp_path_factory):
    config = f"voice: {{enabled: false}}\nhandoff: {{to: '{receiver.to}', answer_within_s: 600}}"
    with Station(tmp_path_factory.mktemp("home"), config) as station:
        yield station.start()


def sign(sender, name, patient="P-1", diagnosis="benign", simulated=False):
    sender.send("new_case", name, patient=patient)
    sender.store.cases.update(sender.record().case.id, simulated=simulated)
    sender.send("sign", diagnosis)


def about(receiver, name):
    return [each for each in map(facts, receiver.messages) if each["case"] == name]


def test_items_are_filled_frozen_and_sent_and_an_amendment_corrects(sender, receiver):
    sender.send("new_case", "T-1", patient="P-1")
    assert (
        "is one of" in sender.run("report", "fill", "T-1", "site=dome", "invasion=deep", check=False).stderr
    )
    assert not sender.record().case.answers
    sender.run("report", "fill", "T-1", "Muscularis propria=Not present", "comment=a=b")
    sender.record()
    sender.send("sign", "benign")
    with pytest.raises(StationError, match="signed"):
        sender.send("item", "site=dome")
    sender.send("amend", "inflamed", reason="second look")
    until(lambda: len(about(receiver, "T-1")) == 2)
    assert [(each["diagnosis"], each["status"]) for each in about(receiver, "T-1")] == [
        ("benign", "F"),
        ("inflamed", "C"),
    ]
    assert "^Muscularis propria^99STATION||not present|" in str(receiver.messages[-1])
    assert sender.json("report", "items", "T-1")["items"][-1]["value"] == "a=b"


def test_simulated_cases_and_those_without_a_patient_stay_here(sender, receiver):
    for name, patient, simulated in (("drawn", "P-1", True), ("nobody", None, False)):
        sign(sender, name, patient, simulated=simulated)
        with pytest.raises(StationError, match=r"never sent|no patient id"):
            sender.send("send_again")
        assert not sender.store.outbox.of(sender.record().case.id)
    sender.send("patient", "P-2", reason="was missing")
    (sent,) = until(lambda: about(receiver, "nobody"))
    assert (sent["patient"], sent["status"]) == ("P-2", "F") and not about(receiver, "drawn")


def test_a_service_killed_before_the_answer_repeats_the_id(sender, receiver):
    receiver.script.append("silent")
    sign(sender, "K-1")
    until(lambda: about(receiver, "K-1"))
    sender.send("send_again")  # it answers while it waits, and queues nothing twice
    os.kill(sender.pid("handoff"), signal.SIGKILL)
    until(lambda: not sender.store.outbox.backlog().waiting)
    first, second = about(receiver, "K-1")
    assert first == second


def test_a_rejection_shows_and_is_sent_again_or_dismissed_and_deleting_leaves_nothing(sender, receiver):
    def trouble():
        return sender.client.status().of("handoff").trouble

    receiver.script.extend(["reject", "reject"])
    sign(sender, "R-1", "Zwicky-9", "Quetzal tumour")
    until(trouble)
    assert "Zwicky" not in sender.client.status().of("handoff").detail
    sender.run("handoff", "send", "R-1")
    until(lambda: len(about(receiver, "R-1")) == 2 and sender.store.outbox.backlog().rejected)
    (row,) = sender.json("handoff", "list")["messages"]
    assert row["error"] == "AE unknown patient Zwicky-9"
    sender.run("handoff", "dismiss", "R-1")
    until(lambda: not trouble())
    sender.send("delete", reason="a test")
    until(lambda: not sender.store.db.get("erasure due"))
    # In another process: closing the database's file here would drop this one's locks on it.
    found = subprocess.run(
        ["grep", "-rlaE", "-D", "skip", "Zwicky|Quetzal", sender.home.data], capture_output=True
    )
    assert (found.returncode, found.stdout) == (1, b"")
