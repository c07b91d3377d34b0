"""What a workflow says about a case. Plain data without arrays, so it is also the JSON."""

from typing import Literal

import msgspec

ATTRIBUTES = ("shape", "texture", "area", "colour", "learned")
UNIDENTIFIED = "unidentified"
Ranges = dict[str, tuple[float, float, float]]  # class: 10th, 50th and 90th percentile


class Query(msgspec.Struct, frozen=True):
    """What the person is pointing at, shared by voice, keys and mouse."""

    field: int | None = None
    object: int | None = None
    attributes: tuple[str, ...] = ()  # of ATTRIBUTES; empty means the model's own choice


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


class FieldResult(msgspec.Struct):
    field: int
    count: int
    label: str | None = None
    scores: dict[str, float] = {}
    flag: str | None = None  # such as a high-grade field in a low-grade case


class ObjectResult(msgspec.Struct):
    field: int
    object: int
    label: str  # a class, or UNIDENTIFIED
    scores: dict[str, float] = {}
    by_person: bool = False


class Assessment(msgspec.Struct, kw_only=True):
    label: str | None = None  # None is "no decision"
    reason: str | None = None  # why there is no decision, as a sentence without its full stop
    scores: dict[str, float] = {}  # filled even at "no decision" wherever the model gave them
    score_kind: Literal["probability", "share of votes"] = "probability"
    warnings: list[str] = []
    count: int = 0  # objects that counted
    enough: int = 0  # the count at which automatic capture stops
    features: dict[str, float] = {}  # the case's summary; names end in their unit, as in area_um2
    evidence: list[Evidence] = []  # heaviest first
    neighbours: list[Neighbour] = []  # nearest first, never of the case's own patient
    fields: list[FieldResult] = []
    objects: list[ObjectResult] = []  # where objects have classes of their own
    differential: dict[str, int] = {}
    queried: Query | None = None  # the object and attributes that `neighbours` answer
    ranges: dict[str, Ranges] = {}  # of each feature, over the library's objects, for histograms
