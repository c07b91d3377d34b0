"""What the station says about a case."""

import collections

from station.speech.phrases import Phrases
from station.store.cases import Case, Verdict
from station.store.fields import StoredField


def field_report(phrases: Phrases, case: Case, verdict: Verdict, field: StoredField) -> str:
    if field.error:
        return phrases.reply("failed", number=field.number, reason=field.error)
    tally = verdict.tallies.get(field.id)
    if tally and tally.left_out:
        return phrases.reply("left_out", number=field.number, reason=tally.left_out)
    count = tally.counted if tally else 0
    measured = phrases.reply("measured", number=field.number, count=count, noun=_noun(phrases, case, count))
    assessment = verdict.assessment
    sentences = [
        measured,
        phrases.reply("suggests" if assessment.label else "no_decision", label=assessment.label),
    ]
    if assessment.count - count < assessment.enough <= assessment.count:
        sentences.append(phrases.reply("enough"))
    return " ".join(sentences)


def suggestion(phrases: Phrases, case: Case, verdict: Verdict) -> str:
    assessment = verdict.assessment
    if assessment.label is None:
        return phrases.reply(
            "no_decision_because" if assessment.reason else "no_decision", reason=assessment.reason
        )
    warnings = [phrases.reply("warning", reason=warning.rstrip(".")) for warning in assessment.warnings[:1]]
    return " ".join([phrases.reply("suggests", label=assessment.label), *warnings])


def count(phrases: Phrases, case: Case, verdict: Verdict) -> str:
    objects, fields = verdict.assessment.count, sum(not tally.left_out for tally in verdict.tallies.values())
    name = "count" if fields > 1 else "count_in_one_field"
    return phrases.reply(name, count=objects, noun=_noun(phrases, case, objects), fields=fields)


def neighbours(phrases: Phrases, case: Case, verdict: Verdict) -> str:
    labels = collections.Counter(neighbour.label for neighbour in verdict.assessment.neighbours)
    listed = ", ".join(f"{number} {label}" for label, number in labels.most_common(3))
    return phrases.reply("neighbours", labels=listed) if labels else phrases.reply("no_neighbours")


def _noun(phrases: Phrases, case: Case, number: int) -> str:
    return phrases.nouns.get(case.workflow, ("object", "objects"))[number != 1]
