"""What validation finds. Plain data without arrays, so it is also the JSON."""

import msgspec

MOST_CLASSES = 50
NO_DECISION = "no decision"
NO_PATIENT = "no patient:"  # starts the `Reference.patient` of a reference that came without a patient id
HEADLINES = {  # the figures of a `Validation` that are shown first, with their titles
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "kappa": "kappa",
    "colour_alone": "colour alone",
}


class Interval(msgspec.Struct, frozen=True):
    """95%, from resampling patients."""

    low: float
    high: float


class ClassFigures(msgspec.Struct):
    """One class against the rest, by forced choice."""

    cases: int
    patients: int
    sensitivity: float
    specificity: float
    auc: float
    intervals: dict[str, Interval]  # of sensitivity, specificity and auc


class HeldOut(msgspec.Struct):
    """One reference, assessed by a model that never saw its patient."""

    reference: int
    truth: str
    label: str | None  # None is "no decision"
    forced: str | None  # the highest score; None where there are no scores, which counts as wrong
    scores: dict[str, float]
    reason: str | None = None


class Answers(msgspec.Struct):
    asked: int
    answered: int
    wrong: int


class Validation(msgspec.Struct, kw_only=True):
    classes: list[str]
    cases: int
    patients: int
    folds: int
    balanced_accuracy: float  # by forced choice, like accuracy, kappa and colour_alone
    accuracy: float
    auc: float  # the mean over classes, each against the rest
    kappa: float
    colour_alone: float  # the balanced accuracy of the pictures' overall colour, in the same folds
    intervals: dict[str, Interval]  # of each of the five figures above, by its name
    chance: float  # the balanced accuracy of guessing
    beats_chance: bool
    by_class: dict[str, ClassFigures]
    confusion: dict[str, dict[str, int]]  # true class: suggested class or NO_DECISION: cases
    forced_confusion: dict[str, dict[str, int]]  # the same; NO_DECISION holds only cases without scores
    no_decision: int
    accuracy_when_decided: float | None  # None if nothing was decided
    score_kind: str  # as in Assessment
    calibration_error: float | None  # classes weighing alike; None unless scores are probabilities
    held_out: list[HeldOut]
    # Answering only the surest cases: the share of cases answered, and the share of those answers wrong.
    errors_by_share: list[tuple[float, float]] = []
    single_fields: Answers | None = None  # each held-out field's own label, against its case's class
    warnings: list[str] = []
    notes: list[str] = []  # of the model fitted on everything
