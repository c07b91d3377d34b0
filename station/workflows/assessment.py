"""What a workflow says about a case. Plain data without arrays, so it is also the JSON."""

from typing import Literal

import msgspec

UNIDENTIFIED = "unidentified"
Ranges = dict[str, tuple[float, float, float]]  # class: 10th, 50th and 90th percentile


class Query(msgspec.Struct, frozen=True):
    """What the person is pointing at, shared by voice, keys and mouse."""

    field: int | None = None
    object: int | None = None
    attributes: tuple[str, ...] = ()  # of those declared; empty means the model's own choice


class Neighbour(msgspec.Struct):
    reference: int  # Reference.id
    label: str
    distance: float
    field: int  # Field.id within that reference: the picture to show
    object: int | None = None  # the cell in that picture; None for the whole picture
    votes: bool = True


class Evidence(msgspec.Struct):
    """One feature of the case against the library."""

    feature: str  # as people say it, such as "nuclear area, 90th percentile"
    unit: str
    value: float
    weight: float  # its share of the decision, 0 to 1
    favours: str  # the class it points to
    ranges: Ranges
    meaning: str = ""  # what is measured, in one line


class Quantity(msgspec.Struct, kw_only=True):
    """A result that a pathologist knows, and that needs no library."""

    title: str
    value: float | None  # None where it cannot be measured in this case
    unit: str = ""
    low: float | None = None  # the 95% limits of `value`
    high: float | None = None
    count: int | None = None  # of the objects that it is about
    normal: tuple[float, float] | None = None  # the laboratory's reference interval
    meaning: str = ""  # one line
    group: str = ""  # the heading that it stands under, such as "Differential"
    of_class: str | None = None  # the class that it counts, for its colour and its code


class Flag(msgspec.Struct):
    """What a person must hear first."""

    name: str  # stays the same, for programs: "blasts"
    text: str  # fit to show and to speak, without a full stop: "3 blasts"


class Exhibit(msgspec.Struct, array_like=True):
    field: int
    object: int
    caption: str = ""  # such as "177 µm²"
    type: str | None = None  # the station fills it in from the TYPE column


class Gallery(msgspec.Struct):
    """Objects worth a look, the most telling first."""

    title: str
    exhibits: list[Exhibit]
    mark: str | None = None  # the `Mark.name` that a person says yes or no to, for each


class Layer(msgspec.Struct):
    """A value for each field, to tint the slide's map by."""

    title: str
    unit: str
    values: dict[int, float]  # by field id
    span: tuple[float, float] | None = None  # of its colours; by default, that of the values


class FieldResult(msgspec.Struct):
    field: int
    count: int
    label: str | None = None
    scores: dict[str, float] = {}
    flag: str | None = None  # such as a high-grade field in a low-grade case
    left_out: str | None = None  # why its objects are not in the total, such as a scale unlike the others'
    grounds: list[int] = []  # the objects that the suggestion rests on, where it does not rest on all


class ObjectResult(msgspec.Struct):
    field: int
    object: int
    label: str  # a class, or UNIDENTIFIED
    scores: dict[str, float] = {}
    by_person: bool = False
    review: str | None = None  # why a person must look at it before signing; None once one has


class Assessment(msgspec.Struct, kw_only=True):
    label: str | None = None  # None is "no decision"
    reason: str | None = None  # why there is no decision, as a sentence without its full stop
    scores: dict[str, float] = {}  # filled even at "no decision" wherever the model gave them
    score_kind: Literal["probability", "share of votes"] = "probability"
    scores_shown: bool = True  # False keeps them off every screen and out of speech; JSON still has them
    headline: str | None = None  # leads in place of "no decision" where the result is not a label
    flags: list[Flag] = []  # the most urgent first
    quantities: dict[str, Quantity] = {}  # in the order of display
    galleries: list[Gallery] = []
    layers: list[Layer] = []
    worst_field: int | None = None  # the one that a person should go back to
    warnings: list[str] = []
    count: int = 0  # objects that counted
    enough: int = 0  # the count at which automatic capture stops
    features: dict[str, float] = {}  # the case's summary; names end in their unit, as in area_um2
    evidence: list[Evidence] = []  # heaviest first
    neighbours: list[Neighbour] = []  # nearest first, never of the case's own patient
    fields: list[FieldResult] = []
    objects: list[ObjectResult] = []  # where each has a class to be reviewed; it outranks the TYPE column
    differential: dict[str, int] = {}
    queried: Query | None = None  # the object and attributes that `neighbours` answer
    ranges: dict[str, Ranges] = {}  # of each feature, over the library's objects, for histograms
