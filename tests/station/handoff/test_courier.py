"""Delivery to a real receiver on loopback, and to a folder."""

import json
import ssl
import subprocess
import time
from contextlib import closing

import msgspec
import pytest

from station.errors import StationError
from station.handoff.courier import Courier
from station.handoff.settings import HandoffSettings
from station.handoff.standing import check_handoff, standing
from station.home import Home
from station.settings import Settings, load_settings
from station.store.cases import Signing
from station.store.store import Store
from tests.receiver import Receiver, facts
from tests.running import until
from tests.station.reports.written_case import PATIENT, add_signed


class Desk:
    """A store with its courier, which is stepped by hand and never left to pause."""

    def __init__(self, folder, **handoff):
        self.store = Store(Home.at(folder / "home"), Settings(handoff=HandoffSettings(**handoff)))
        self.outbox, self.courier = self.store.outbox, Courier(self.store, lambda: None)

    def sign(self, name, diagnosis="first", patient=PATIENT):
        if case := self.store.cases.find(name):
            ids = (
                case.id,
                self.store.cases.sign(case, Signing(time.time(), "A", diagnosis, "why", patient=patient)),
            )
        else:
            ids = add_signed(self.store, name, patient, diagnosis)
        self.outbox.add(*ids)
        return ids[0]

    def attempt(self):
        self.courier.hurry()
        until(self.courier.step, every_s=0.002)

    def drain(self):
        until(lambda: not self.outbox.next() or self.attempt(), every_s=0)

    def standing(self):
        return standing(self.outbox.backlog(), self.store.settings.handoff, self.courier.fault)

    def close(self):
        self.store.close()


@pytest.fixture
def receiver():
    with Receiver() as made:
        yield made


@pytest.fixture
def desk(tmp_path, receiver):
    with closing(Desk(tmp_path, to=receiver.to)) as made:
        yield made


def told(receiver, *names):
    return [tuple(facts(each)[name] for name in names) for each in receiver.accepted]


@pytest.mark.parametrize("manner", ["silent", "hang up", "killed", "other id", "nonsense"])
def test_it_repeats_the_same_message_until_that_id_is_acknowledged(tmp_path, receiver, manner):
    with closing(Desk(tmp_path, to=receiver.to, answer_within_s=0.5)) as desk:
        receiver.script.append(manner)
        case = desk.sign("A")
        desk.attempt()
        assert desk.outbox.of(case)[0].state == "waiting" and "did not acknowledge" in desk.standing()[0]
        desk.drain()
        assert set(told(receiver, "id")) == {(desk.outbox.of(case)[0].message_id,)}
        assert len({str(each) for each in receiver.messages}) == 1


def test_a_slow_answer_in_pieces_is_waited_for(desk, receiver):
    receiver.manner = "slow"
    desk.sign("A")
    desk.drain()
    assert len(receiver.messages) == 1


def test_a_case_keeps_its_order_and_holds_up_no_other(desk, receiver):
    receiver.script.extend(["hang up", "accept", "killed"])
    for name, diagnosis in (("A", "first"), ("A", "second"), ("B", "only")):
        desk.sign(name, diagnosis)
    desk.drain()
    assert told(receiver, "diagnosis", "status") == [("only", "F"), ("first", "F"), ("second", "C")]


def test_a_long_wait_is_a_fault_and_ends_by_itself(desk, receiver):
    receiver.stop()
    desk.sign("secret")
    desk.attempt()
    assert desk.standing() == (
        f"1 result waiting ({receiver.to} cannot be reached: connection refused)",
        False,
    )
    desk.store.db.run("UPDATE outbox SET created = created - 3600")
    text, trouble = desk.standing()
    assert trouble and "for 60 min" in text and "secret" not in text
    with pytest.raises(StationError, match="refused"):
        check_handoff(desk.store)
    receiver.start()
    desk.drain()
    assert "nothing is waiting" in check_handoff(desk.store) and len(receiver.messages) == 1


def test_a_rejection_waits_for_a_person_and_goes_again_under_a_new_id(desk, receiver):
    receiver.script.append("reject")
    case = desk.sign("A", patient="P7")
    desk.drain()
    assert desk.standing() == ("1 result rejected: see `station handoff list`", True)
    assert desk.outbox.unsettled()[0].error == "AE unknown patient P7"
    for _ in range(2):
        desk.outbox.again(case)
    desk.drain()
    assert len({facts(each)["id"] for each in receiver.messages}) == len(receiver.messages) == 2
    assert not desk.outbox.unsettled()


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        ("accept", [("wrong", "F"), ("wrong", "W"), ("right", "F")]),
        ("hang up", [("wrong", "F"), ("wrong", "W"), ("right", "F")]),
        ("reject", [("right", "F")]),
        ("down", [("right", "F")]),
    ],
)
def test_a_result_is_withdrawn_from_the_wrong_patient_or_never_reaches_them(desk, receiver, first, expected):
    receiver.stop() if first == "down" else receiver.script.append(first)
    desk.sign("A", patient="wrong")
    desk.attempt()
    desk.sign("A", patient="right")
    receiver.start()
    desk.drain()
    assert told(receiver, "patient", "status") == expected and not desk.outbox.unsettled()
    assert "wrong" not in str(receiver.accepted[-1])


def test_a_rejected_withdrawal_stays_in_sight(desk, receiver):
    case = desk.sign("A", patient="wrong")
    desk.drain()
    receiver.script.append("reject")
    desk.sign("A", patient="right")
    desk.drain()
    assert [each.withdraws for each in desk.outbox.unsettled()] == [True]
    desk.outbox.again(case)
    desk.drain()
    assert told(receiver, "patient", "status")[-2:] == [("wrong", "W"), ("right", "F")]
    assert not desk.outbox.unsettled()


def test_a_broken_template_delays_a_result_and_names_the_file(desk, receiver):
    (template := desk.store.home.config_folder / "reports" / "blood-film.yaml").parent.mkdir()
    template.write_text("items: 3")
    desk.sign("A")
    desk.attempt()
    assert "blood-film.yaml" in desk.standing()[0] and not receiver.messages
    template.unlink()
    desk.drain()
    assert told(receiver, "case") == [("A",)]


def test_a_folder_is_never_made_and_gets_whole_files_in_order(tmp_path):
    share = tmp_path / "share"
    with closing(Desk(tmp_path, to=str(share), format="fhir")) as desk:
        for diagnosis in ("first", "second"):
            desk.sign("A", diagnosis)
        desk.attempt()
        assert "create or mount it" in desk.standing()[0] and not share.exists()
        share.mkdir()
        share.chmod(0o777)
        desk.drain()
    reports = [json.loads(each.read_text())["entry"][0]["resource"] for each in sorted(share.iterdir())]
    assert [(each["conclusion"], each["status"]) for each in reports] == [
        ("first", "final"),
        ("second", "corrected"),
    ]
    assert {each.stat().st_mode & 0o777 for each in share.iterdir()} == {0o660}


def test_tls_sends_only_to_a_trusted_receiver_and_shows_its_own_certificate(tmp_path, program):
    pem = str(tmp_path / "both.pem")
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout - -addext"
    made = subprocess.run(
        [program("openssl"), "req", *options.split(), "subjectAltName=IP:127.0.0.1"],
        capture_output=True,
        check=True,
    )
    (tmp_path / "both.pem").write_bytes(made.stdout)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pem)
    context.load_cert_chain(pem)
    context.verify_mode = ssl.CERT_REQUIRED
    with Receiver(tls=context) as receiver:
        for files, fault in (
            ({}, "not trusted"),
            ({"ca_file": pem + "x"}, "ca_file"),
            ({"ca_file": pem}, receiver.to),
            ({"ca_file": pem, "certificate_file": pem}, ""),
        ):
            with closing(Desk(tmp_path, to=receiver.to, tls=True, **files)) as desk:
                desk.outbox.next() or desk.sign("A")
                desk.attempt()
                assert fault in desk.courier.fault and len(receiver.messages) == (not fault)


@pytest.mark.parametrize(
    ("section", "complaint"),
    [
        ({"to": "127.0.0.1:2575"}, "mllp://HOST:PORT"),
        ({"to": "mllp://127.0.0.1"}, "mllp://HOST:PORT"),
        ({"to": "mllp://127.0.0.1:99999"}, "ort out of range"),
        ({"to": "results"}, "whole path"),
        ({"to": "mllp://127.0.0.1:2575", "ca_file": "ca.pem"}, "nothing would be encrypted"),
        ({"to": "mllp://127.0.0.1:2575", "format": "fhir"}, "only hl7"),
        ({"codes": {"high grade": "HG"}}, "handoff.codes"),
        ({"codes": {"high grade": {"kode": "HG"}}}, "kode"),
        ({"codes": {"high grade": {"code": "HG", "system": ""}}}, "handoff.codes"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, section, complaint):
    (tmp_path / "config.yaml").write_bytes(msgspec.json.encode({"handoff": section}))
    with pytest.raises(StationError, match=complaint):
        load_settings(tmp_path / "config.yaml")
