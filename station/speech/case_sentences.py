"""What the station says of a case's record. Flags lead whatever is said of its result."""

import collections

from station.record.case_record import CaseRecord
from station.speech.phrases import Phrases
from station.support.text import sentence


def field_report(field_id: int, phrases: Phrases, record: CaseRecord) -> str:
    field = next((each for each in record.fields if each.id == field_id), None)
    if field is None:
        return ""
    if field.left_out:
        name = "failed" if field.error else "left_out"
        return _joined(*_flags(record), phrases.reply(name, number=field.number, reason=field.left_out))
    count, total, enough = field.tally.counted, record.assessment.count, record.assessment.enough
    return _joined(
        *_flags(record),
        phrases.reply("measured", number=field.number, count=count, noun=_noun(phrases, record, count)),
        *_notes(phrases, [field.flag] if field.flag else []),
        _result(phrases, record, with_reason=False),
        phrases.reply("enough") * (total - count < enough <= total),
    )


def suggestion(phrases: Phrases, record: CaseRecord) -> str:
    return _joined(*_flags(record), _result(phrases, record, with_reason=True))


def measurements(phrases: Phrases, record: CaseRecord) -> str:
    """A class of which there is none goes unsaid, and one is named again only where it is abnormal."""
    lines, named = [], set()
    for each in record.quantities:
        if each.value is not None and (
            each.outside or not each.of_class or (each.value and each.of_class not in named)
        ):
            lines.append(each)
            named.add(each.of_class)
    said = [
        phrases.reply(f"quantity_{each.outside or 'usual'}", title=each.title, value=each.text)
        for each in lines
    ]
    notes = _notes(phrases, record.suggestion.warnings)
    return _joined(*_flags(record), *(said or [phrases.reply("no_measurements")]), *notes)


def count(phrases: Phrases, record: CaseRecord) -> str:
    objects, fields = record.assessment.count, sum(not field.left_out for field in record.fields)
    name, noun = "count" if fields > 1 else "count_in_one_field", _noun(phrases, record, objects)
    return _joined(*_flags(record), phrases.reply(name, count=objects, noun=noun, fields=fields))


def neighbours(phrases: Phrases, record: CaseRecord) -> str:
    labels = collections.Counter(neighbour.label for neighbour in record.similar.neighbours)
    listed = ", ".join(f"{number} {label}" for label, number in labels.most_common(3))
    return phrases.reply("neighbours", labels=listed) if labels else phrases.reply("no_neighbours")


def before_signing(phrases: Phrases, record: CaseRecord) -> str:
    """What the signer must hear before the question."""
    patient, cautions = record.case.patient, record.before_signing.cautions if record.before_signing else []
    return _joined(
        *_flags(record),
        phrases.reply("patient_is", patient=phrases.spell(patient)) if patient else "",
        sentence(record.count_text),
        *_notes(phrases, record.suggestion.warnings),
        *map(sentence, cautions),
    )


def _result(phrases: Phrases, record: CaseRecord, with_reason: bool) -> str:
    said = record.suggestion
    if said.label:
        result = phrases.reply("suggests", label=said.label)
    elif said.reason:
        result = phrases.reply("no_decision_because" if with_reason else "no_decision", reason=said.reason)
    else:
        result = sentence(said.headline)
    return _joined(result, *_notes(phrases, said.warnings))


def _flags(record: CaseRecord) -> list[str]:
    return [sentence(flag.text) for flag in record.flags]


def _notes(phrases: Phrases, texts: list[str]) -> list[str]:
    return [phrases.reply("warning", reason=text.rstrip(".")) for text in texts]


def _noun(phrases: Phrases, record: CaseRecord, number: int) -> str:
    return phrases.nouns.get(record.case.workflow, record.noun)[number != 1]


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))
