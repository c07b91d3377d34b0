"""A result as an HL7 v2.5.1 ORU^R01 message, in UTF-8."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal

from station.handoff.result import Figure, Result, Words
from station.handoff.settings import Code, HandoffSettings

APPLICATION = "STATION"
LONGEST_STRING = 199  # of a component of type ST
# The `hl7` package's own escaping turns letters outside ASCII into hexadecimal that is not their UTF-8.
_ESCAPES = str.maketrans(
    {chr(code): f"\\X{code:02X}\\" for code in range(32)}
    | {"|": "\\F\\", "^": "\\S\\", "~": "\\R\\", "\\": "\\E\\", "&": "\\T\\"}
)
_OF_THE_ORDER = {"final": "F", "corrected": "C", "withdrawn": "C"}  # table 0123
_OF_A_FINDING = {"final": "F", "corrected": "C", "withdrawn": "W"}  # table 0085: W is "posted as wrong"


def encode_oru(result: Result, settings: HandoffSettings) -> bytes:
    return "".join(f"{segment}\r" for segment in _segments(result, settings)).encode()


def _segments(result: Result, settings: HandoffSettings) -> Iterator[str]:
    route = APPLICATION, settings.facility, settings.receiving_application, settings.receiving_facility
    header = {7: _time(result.created) or "19700101", 9: "ORU^R01^ORU_R01", 10: result.message_id}
    header |= {2: "^~\\&", 11: "T" if result.simulated else "P", 12: "2.5.1", 18: "UNICODE UTF-8"}
    yield _segment("MSH", header | dict(enumerate(map(_text, route), 3)), first=2)
    if result.patient:
        # The station knows no name, and PID-5 is required: it says only that the kind of name is unspecified.
        identifier = _parts(result.patient, "", "", settings.facility, "MR")
        yield _segment("PID", {1: "1", 3: identifier, 5: "^^^^^^U"})
    order = {1: "1", 3: _text(result.case), 4: _coded(result.code), 7: _time(result.observed)}
    order |= {22: _time(result.signed), 25: _OF_THE_ORDER[result.status]}
    yield _segment("OBR", order | {32: f"&{_text(result.signer)}" if result.signer else ""})
    for number, remark in enumerate(result.remarks, 1):
        yield _segment("NTE", {1: str(number), 3: _text(remark)})
    for number, finding in enumerate([result.diagnosis, *result.findings], 1):
        shared = {1: str(number), 3: _coded(finding.code), 11: _OF_A_FINDING[result.status]}
        shared |= {14: _time(result.observed), 16: _parts("", result.signer or "")}
        yield _segment("OBX", shared | (_words(finding) if isinstance(finding, Words) else _figure(finding)))
        if isinstance(finding, Figure) and finding.remark:
            yield _segment("NTE", {1: "1", 3: _text(finding.remark)})


def _words(words: Words) -> dict[int, str]:
    if (code := words.coded) and len(words.text) <= LONGEST_STRING:
        return {2: "CWE", 5: _parts(code.code, code.text or words.text, code.system, *[""] * 5, words.text)}
    return {2: "TX", 5: _text(words.text)}


def _figure(figure: Figure) -> dict[int, str]:
    unit = _parts(figure.ucum, "", "UCUM") if figure.ucum else _parts("", figure.unit)
    normal = "-".join(map(_number, figure.normal or ()))
    flag = figure.outside[:1].upper() or "N" * bool(normal)
    return {2: "NM", 5: _number(figure.value), 6: unit, 7: normal, 8: flag}


def _segment(name: str, fields: dict[int, str], first: int = 1) -> str:
    return "|".join([name, *(fields.get(number, "") for number in range(first, max(fields) + 1))]).rstrip("|")


def _text(text: str) -> str:
    """Two bare quotes would tell the receiver to delete the value."""
    return "\\X22\\" * 2 if text == '""' else text.translate(_ESCAPES)


def _parts(*components: str) -> str:
    return "^".join(map(_text, components)).rstrip("^")


def _coded(code: Code) -> str:
    return _parts(code.code, code.text[:LONGEST_STRING], code.system)


def _number(value: float) -> str:
    """The type NM has no exponent."""
    return format(Decimal(str(value)).normalize(), "f")


def _time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds).astimezone():%Y%m%d%H%M%S%z}" if seconds else ""
