"""The messages, judged by libraries that had no part in making them."""

import json
import re

import hl7
import msgspec
import pytest
from fhir.resources.R4B.bundle import Bundle
from fhirclient.models.bundle import Bundle as BundleOfR4
from hl7apy.consts import VALIDATION_LEVEL
from hl7apy.parser import parse_message
from hypothesis import given, settings
from hypothesis import strategies as st
from ucumvert import parse_ucum

from station.casework.report_template import template_of
from station.errors import StationError
from station.handoff import result as results
from station.handoff.fhir import encode_bundle
from station.handoff.oru import encode_oru
from station.handoff.settings import Code, HandoffSettings
from station.record.reader import read_record
from station.reports.export import export_case
from station.workflows.registry import NAMES
from tests.receiver import facts
from tests.station.reports.written_case import (
    DIAGNOSIS,
    NAME,
    NOTE,
    PATIENT,
    SIGNER,
    released_home,
    rewrite_as_smear,
)

CONFIG = "handoff: {facility: Lab 1, codes: {High-Grade: {code: HG}, reduced: {code: 1250004, system: SCT}}}"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with released_home(tmp_path_factory.mktemp("home"), CONFIG) as station:
        rewrite_as_smear(station.store)
        yield station.store


@pytest.fixture
def export(store, tmp_path):
    def text(form, name=NAME, anonymise=False):
        export_case(store, name, form, tmp_path / "out", anonymise)
        return (tmp_path / "out").read_bytes().decode()

    return text


@pytest.fixture(scope="module")
def result(store):
    template = template_of(store.home, "smear")
    return results.result_of(read_record(store, NAME), template, store.settings.handoff, "m1", 1.8e9)


def validate_hl7(text):
    message = parse_message(text, VALIDATION_LEVEL.STRICT)
    assert message.name == "ORU_R01" and message.validate()
    assert len(message.to_er7().split("\r")) == text.count("\r")  # no segment was dropped as out of place


def validate_fhir(text):
    """Neither library checks required codes or references, so those are checked here."""
    Bundle.model_validate_json(text)
    BundleOfR4(bundle := json.loads(text), strict=True)
    resources = {each["fullUrl"]: each["resource"] for each in bundle["entry"]}
    assert len(resources) == len(bundle["entry"])
    assert set(re.findall(r'"reference": "(.*)"', text)) == set(list(resources)[1:])
    assert {each.get("status") for each in resources.values()} <= {
        "final",
        "corrected",
        "entered-in-error",
        None,
    }
    assert not re.search(r': (null|""|\[\]|\{\})', text)
    return list(resources.values())


@pytest.mark.parametrize(("name", "anonymise"), [(NAME, False), (NAME, True), ("SIM-1", False)])
def test_exports_are_valid(export, name, anonymise):
    validate_hl7(export("hl7", name, anonymise))
    validate_fhir(export("fhir", name, anonymise))


def test_a_withdrawal_is_valid(result):
    withdrawal = msgspec.structs.replace(result, status="withdrawn")
    validate_hl7(encode_oru(withdrawal, HandoffSettings()).decode())
    assert (
        validate_fhir(encode_bundle(withdrawal, HandoffSettings()).decode())[0]["status"]
        == "entered-in-error"
    )


def test_hl7_holds_what_was_signed(export):
    message = hl7.parse(text := export("hl7"))
    assert list(facts(message).values())[1:] == [NAME, PATIENT, "F", DIAGNOSIS]
    assert "mantle" not in text and "malignant" not in text
    assert (message["NTE2.F3"], message["OBR.F32.R1.C1.S2"], message["MSH.F11"]) == (NOTE, SIGNER, "P")
    assert "|NM|26511-6^Neutrophil^LN||80|%^^UCUM|45-79|H|||F|" in text
    assert "|NM|26499-4^Neutrophils^LN||5.76|10*9/L^^UCUM|" in text
    assert "|NM|26464-8^WBC^LN||7.2|" in text and "|1250004^reduced^SCT^" in text
    assert "95% limits 56.3 to 94.3 %" in text
    assert "19048-8" not in text  # it could not be measured, which is not zero


def test_fhir_holds_what_was_signed(export):
    report, *others, patient = validate_fhir(export("fhir"))
    by_code = {each["code"]["coding"][0]["code"]: each for each in others}
    assert (report["conclusion"], report["identifier"][0]["value"]) == (DIAGNOSIS, NAME)
    assert patient["identifier"][0]["value"] == PATIENT
    assert by_code["26511-6"]["valueQuantity"]["value"] == 80
    assert by_code["26511-6"]["interpretation"][0]["coding"][0]["code"] == "H"
    assert (
        by_code["platelet_number"]["valueCodeableConcept"]["coding"][0]["system"] == "http://snomed.info/sct"
    )


def test_an_amendment_is_a_correction_with_the_laboratorys_code_and_a_simulated_case_says_so(export):
    message = hl7.parse(export("hl7", "SIM-1"))
    assert [message[each] for each in ("OBR.F25", "OBX.F11", "OBX.F5", "MSH.F11")] == ["C", "C", "HG", "T"]
    assert "HTEST" in export("fhir", "SIM-1")


@pytest.mark.parametrize("form", ["hl7", "fhir"])
def test_an_open_case_is_no_result(store, export, form):
    store.cases.add(f"open {form}", "tissue", "P")
    with pytest.raises(StationError, match="only a signed case"):
        export(form, f"open {form}")


def test_dictation_that_nobody_read_is_not_sent(store):
    record = read_record(store, NAME)
    record.case.dictated = True
    assert (
        NOTE
        not in results.result_of(record, template_of(store.home, "smear"), HandoffSettings(), "m", 1).remarks
    )


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text('|^~\\&"\r\n\x0b\x1c.brFXé患😀', min_size=1, max_size=12))
def test_any_text_stays_one_value(result, text):
    words = results.Words(Code("x"), text, None)
    changed = msgspec.structs.replace(
        result, case=text, patient=text, diagnosis=words, findings=[], remarks=[]
    )
    encoded = encode_oru(changed, HandoffSettings())
    assert not set(encoded) & set(b"\n\x0b\x1c") and encoded.count(b"\r") == 4
    found = facts(hl7.parse(encoded.decode()))
    assert found["case"] == found["patient"] == found["diagnosis"] == text


def test_units_are_ucum():
    for code in results._UCUM.values():
        assert parse_ucum(code)


@pytest.mark.parametrize("workflow", NAMES)
def test_shipped_loinc_codes_have_the_right_check_digit(store, workflow):
    template = template_of(store.home, workflow)
    codes = [each.code for each in (template.code, *(item.code for item in template.items)) if each]
    for code in (results.FINAL_DIAGNOSIS.code, *codes, *template.loinc.values()):
        digits = map(int, code.replace("-", "")[::-1])
        assert sum(sum(divmod(digit * (1 + place % 2), 10)) for place, digit in enumerate(digits)) % 10 == 0
