"""What fitting a tissue library yields."""

from bisect import bisect_left

import msgspec
import numpy as np

from station.workflows.assessment import Ranges
from station.workflows.learning.discriminant import Discriminant, Examples, probabilities
from station.workflows.learning.familiarity import Familiarity
from station.workflows.learning.threshold import NEVER
from station.workflows.protocol import Model
from station.workflows.tissue.paper.bayes import QuadraticBayes

_FURTHEST = 4.0  # standard deviations: one wild figure must not decide a case alone


class Atlas(msgspec.Struct):
    """The reference cases and their fields, as standardised figures."""

    references: np.ndarray  # (cases,) Reference.id
    classes: np.ndarray  # (cases,) codes into Model.classes
    patients: np.ndarray  # (cases,) codes into patient_names
    patient_names: list[str]  # sorted
    points: np.ndarray  # (cases, figures)
    field_ids: np.ndarray  # (fields,) Field.id
    field_cases: np.ndarray  # (fields,) rows of the above
    field_weights: np.ndarray  # (fields,) shares of their case's nuclei
    field_points: np.ndarray  # (fields, figures)

    def patient_code(self, name: str | None) -> int | None:
        code = bisect_left(self.patient_names, name or "")
        return code if self.patient_names[code : code + 1] == [name] else None

    def cases(self) -> Examples:
        return Examples(self.points, self.classes, self.patients, np.ones(len(self.classes)))

    def fields(self) -> Examples:
        return Examples(
            self.field_points,
            self.classes[self.field_cases],
            self.patients[self.field_cases],
            self.field_weights,
        )


class TissueModel(Model, kw_only=True):
    ordered: bool  # whether `classes` is known to run from mildest to most severe
    mpp_range: tuple[float, float] | None  # of the library's pictures; None if their scale is unknown
    centre: np.ndarray  # (figures,)
    spread: np.ndarray
    atlas: Atlas
    classifier: Discriminant | QuadraticBayes
    likeness: np.ndarray  # (figures,) weights in the distance that finds similar cases
    familiarity: Familiarity  # of single fields
    patients: np.ndarray  # (classes,) how many each has
    lymphocyte_area: float | None = None  # the median of its cases', where three or more have one
    # How probable a class must be to be suggested, from the errors on held-out patients.
    case_threshold: float = NEVER
    field_threshold: float = NEVER
    ranges: dict[str, Ranges]  # of each shown feature, over nuclei

    def examples(self) -> Examples:
        """What the classifier learned from."""
        return (
            self.atlas.cases() if isinstance(self.classifier, QuadraticBayes) else tamed(self.atlas.fields())
        )

    def standardised(self, figures: np.ndarray) -> np.ndarray:
        return (figures - self.centre) / self.spread

    def probabilities(self, points: np.ndarray) -> np.ndarray:
        return probabilities(self.classifier.log_scores(self.readable(points)).astype(float))

    def threshold_for(self, fields: int) -> float:
        """A case with far fewer fields than the library's must be as sure as a single field."""
        usual = len(self.atlas.field_ids) / len(self.atlas.references)
        return self.case_threshold if fields > max(usual / 3, 1) else self.field_threshold

    def readable(self, points: np.ndarray) -> np.ndarray:
        """Standardised points as the classifier takes them."""
        return points if isinstance(self.classifier, QuadraticBayes) else points.clip(-_FURTHEST, _FURTHEST)


def tamed(examples: Examples) -> Examples:
    return examples._replace(points=examples.points.clip(-_FURTHEST, _FURTHEST))
