"""What one signing tells a laboratory system, in no format yet. The suggestion is never part of it."""

from typing import Literal

import msgspec
from msgspec.structs import replace

from station.casework.report_template import Template
from station.handoff.settings import Code, HandoffSettings
from station.record.case_record import CaseRecord, QuantityLine
from station.support.text import capitalised, class_key
from station.workflows.assessment import Quantity
from station.workflows.registry import declaration_of

Status = Literal["final", "corrected", "withdrawn"]
STATION = "99STATION"  # the coding system of the station's own keys
FINAL_DIAGNOSIS = Code("34574-4", "LN", "Final diagnosis")
_UCUM = {
    "": "1",
    "%": "%",
    "×": "1",
    "°": "deg",
    "µm": "um",
    "µm²": "um2",
    "mm²": "mm2",
    "px": "{pixels}",
    "px²": "{square_pixels}",
    "/mm²": "/mm2",
    "10⁹/L": "10*9/L",
    "/100 WBC": "/100{WBCs}",
}


class Words(msgspec.Struct):
    """An item that a person wrote or chose."""

    code: Code
    text: str
    coded: Code | None  # the laboratory's code for `text`


class Figure(msgspec.Struct):
    code: Code
    value: float
    unit: str  # as people read it
    ucum: str | None  # None for a unit that has no code here
    normal: tuple[float, float] | None = None
    outside: Literal["low", "high", ""] = ""
    remark: str = ""


class Result(msgspec.Struct, kw_only=True):
    message_id: str
    created: float  # of the message. Like the other times, 0 where it is withheld
    status: Status
    case: str
    patient: str | None
    simulated: bool
    code: Code
    observed: float
    signed: float
    signer: str | None
    diagnosis: Words
    findings: list[Words | Figure]
    remarks: list[str]


def result_of(
    record: CaseRecord,
    template: Template,
    settings: HandoffSettings,
    message_id: str,
    created: float,
    signing: int = -1,
    withdraws: bool = False,
) -> Result:
    """`signing` is an index into `record.signings`. With `withdraws`, that result was not its patient's."""
    case, signed, earlier = record.case, record.signings[signing], record.signings[:signing]
    own = {class_key(name): code for name, code in settings.codes.items()}
    loinc = {class_key(key): Code(code, "LN") for key, code in template.loinc.items()}
    items = {item.name: item for item in template.items}

    def code_of(key: str, title: str, shipped: Code | None) -> Code:
        code = own.get(class_key(key)) or shipped or Code(key, STATION)
        return Code(code.code, code.system, code.text or capitalised(title))

    def words(code: Code, text: str) -> Words:
        return Words(code, text, own.get(class_key(text)))

    def figure(key: str, quantity: Quantity) -> Figure:
        code, unit = code_of(key, quantity.title, loinc.get(class_key(key))), quantity.unit
        ucum = _UCUM.get(unit.replace("per ", "/"))
        return Figure(code, _rounded(quantity.value or 0), unit, ucum, quantity.normal)

    order = {name: index for index, name in enumerate(items)}
    answers = [
        words(
            code_of(each.name, each.title, items[each.name].code if each.name in items else None), each.value
        )
        for each in sorted(case.answers, key=lambda each: order.get(each.name, len(order)))
    ]
    figures = {
        each.name: figure(each.name, Quantity(title=each.title, value=case.inputs[each.name], unit=each.unit))
        for each in record.inputs
        if each.name in case.inputs
    }
    figures |= {
        each.key: replace(figure(each.key, each), outside=each.outside, remark=_remark(each))
        for each in _measured(record)
    }
    corrects = any(each.patient == signed.patient for each in earlier)
    override = record.signings[0].override
    remarks = [
        case.simulated and "SIMULATED: this case shows no patient",
        corrects and signed.reason and f"Corrected: {signed.reason}",
        override and f"Signed with {override}",
        not case.dictated and case.note,  # dictation that nobody has read may be misheard
    ]
    report = template.code or Code(case.workflow, STATION)
    return Result(
        message_id=message_id,
        created=created,
        status="withdrawn" if withdraws else "corrected" if corrects else "final",
        case=case.name,
        patient=signed.patient,
        simulated=case.simulated,
        code=Code(report.code, report.system, report.text or template.title),
        observed=case.created,
        signed=signed.at,
        signer=signed.user if signed.at else None,
        diagnosis=words(FINAL_DIAGNOSIS, signed.diagnosis),
        findings=[*answers, *figures.values()],
        remarks=["Withdrawn: this result is not this patient's"]
        if withdraws
        else [each for each in remarks if each and isinstance(each, str)],
    )


def _measured(record: CaseRecord) -> list[QuantityLine]:
    """Any other quantity is a model's opinion of the diagnosis, such as the share that looks severe."""
    declared = declaration_of(record.case.workflow).quantities
    classes = {*record.object_classes, *(each.label for each in record.groups)}
    return [
        each
        for each in record.quantities
        if each.value is not None and (each.key in declared or each.of_class in classes)
    ]


def _remark(line: QuantityLine) -> str:
    return f"95% limits {line.limits} {line.unit}".strip().replace("−", "-") if line.limits else ""


def _rounded(value: float) -> float:
    """To four significant figures, but a count stays exact."""
    return round(value) if abs(value) >= 1000 else float(f"{value:.4g}")
