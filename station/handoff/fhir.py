"""A result as a FHIR R4 bundle: a DiagnosticReport with its Observations."""

import uuid
from datetime import datetime
from typing import Any
from urllib.parse import quote

import msgspec

from station.handoff.result import STATION, Figure, Result, Words
from station.handoff.settings import Code, HandoffSettings

Json = dict[str, Any]
_TERMS = "http://terminology.hl7.org/CodeSystem/"
_SYSTEMS = {
    "LN": "http://loinc.org",
    "SCT": "http://snomed.info/sct",
    "ICDO3": _TERMS + "icd-o-3",
    "I10": "http://hl7.org/fhir/sid/icd-10",
    STATION: "urn:microscope-station:key",
}
_STATUS = {"final": "final", "corrected": "corrected", "withdrawn": "entered-in-error"}


def encode_bundle(result: Result, settings: HandoffSettings) -> bytes:
    def identifier(kind: str, value: str) -> Json:
        return {
            "system": f"urn:microscope-station:{kind}:{quote(settings.facility or 'local')}",
            "value": value,
        }

    def url(part: object) -> str:
        return uuid.uuid5(uuid.NAMESPACE_OID, f"{result.message_id} {part}").urn

    shared: Json = {
        "status": _STATUS[result.status],
        "subject": result.patient and {"reference": url("patient")},
        "effectiveDateTime": _time(result.observed),
        "issued": _time(result.signed),
        "performer": result.signer and [{"display": result.signer}],
    }
    observations = [_observation(each) | shared for each in (result.diagnosis, *result.findings)]
    observations[0]["note"] = [{"text": _plain_markdown(each)} for each in result.remarks]
    report = {
        "resourceType": "DiagnosticReport",
        "identifier": [identifier("case", result.case)],
        "code": _concept(result.code),
        **shared,
        "result": [{"reference": url(number)} for number in range(len(observations))],
        "conclusion": result.diagnosis.text,
        "conclusionCode": result.diagnosis.coded
        and [_concept(result.diagnosis.coded, result.diagnosis.text)],
    }
    resources: dict[object, Json] = {"report": report, **dict(enumerate(observations))}
    if result.patient:
        resources["patient"] = {
            "resourceType": "Patient",
            "identifier": [identifier("patient", result.patient)],
        }
    test_data = {"security": [{"system": _TERMS + "v3-ActReason", "code": "HTEST"}]}
    bundle = {
        "resourceType": "Bundle",
        "meta": test_data if result.simulated else None,
        "identifier": identifier("message", result.message_id),
        "type": "collection",
        "timestamp": _time(result.created),
        "entry": [{"fullUrl": url(part), "resource": resource} for part, resource in resources.items()],
    }
    return msgspec.json.format(msgspec.json.encode(_filled(bundle))) + b"\n"


def _observation(finding: Words | Figure) -> Json:
    observation = {
        "resourceType": "Observation",
        "category": [{"coding": [{"system": _TERMS + "observation-category", "code": "laboratory"}]}],
        "code": _concept(finding.code),
    }
    if isinstance(finding, Words):
        if finding.coded:
            return observation | {"valueCodeableConcept": _concept(finding.coded, finding.text)}
        return observation | {"valueString": finding.text}
    unit: Json = {"unit": finding.unit}
    unit |= {"system": "http://unitsofmeasure.org", "code": finding.ucum} if finding.ucum else {}
    values: Json = {"valueQuantity": {"value": finding.value} | unit}
    if finding.normal:
        low, high = ({"value": each} | unit for each in finding.normal)
        flag = {"system": _TERMS + "v3-ObservationInterpretation", "code": finding.outside[:1].upper() or "N"}
        values |= {"referenceRange": [{"low": low, "high": high}], "interpretation": [{"coding": [flag]}]}
    return observation | values | {"note": finding.remark and [{"text": finding.remark}]}


def _concept(code: Code, text: str = "") -> Json:
    """No `display`, which would have to be the coding system's own words."""
    own = code.system if ":" in code.system else f"urn:microscope-station:system:{quote(code.system)}"
    return {
        "coding": [{"system": _SYSTEMS.get(code.system, own), "code": code.code}],
        "text": text or code.text,
    }


def _plain_markdown(text: str) -> str:
    """A note's type is markdown, and a person's text must not become a link or a tag."""
    return "".join(f"\\{each}" if each in "\\`*_[]<>#&~|" else each for each in text)


def _filled(value: Any) -> Any:
    """FHIR's JSON has no nulls, empty strings or empty lists."""
    if isinstance(value, dict):
        return {key: _filled(each) for key, each in value.items() if each not in (None, "", [])}
    return [_filled(each) for each in value] if isinstance(value, list) else value


def _time(seconds: float) -> str | None:
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds") if seconds else None
