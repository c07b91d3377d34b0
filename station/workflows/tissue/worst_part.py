"""A tumour is graded by its worst part, which a mean over fields would hide."""

from typing import NamedTuple

import numpy as np

DECISIVE_SHARE = 0.05  # of the tumour, as WHO 2022 has it for papillary urothelial carcinoma
LOOKS_SO = 0.8  # the probability from which a field counts as more severe, even where it gets no label


class WorstPart(NamedTuple):
    name: str  # "high grade", or "grade 2 or worse"
    fields: np.ndarray  # which of the graded fields look so
    share: float  # of the graded tumour
    doubtful_share: float  # the same with the fields that are unlike the library, and so not graded
    beyond_case: bool  # False where the case as a whole has the most severe class already

    @property
    def percent(self) -> str:
        """Never rounded up to the decisive share, or down to nothing."""
        return f"{self.share:.0%}" if self.share >= DECISIVE_SHARE else f"under {DECISIVE_SHARE:.0%}"


def worst_part(
    classes: list[str],
    of_case: int,
    scores: np.ndarray,
    extents: np.ndarray,
    graded: np.ndarray,
    strange: np.ndarray,
    threshold: float,
) -> WorstPart:
    """`classes` run from mildest to most severe. The arrays have a row a field."""
    last = len(classes) - 1
    mildest = min(of_case + 1, last)
    severe, extents = scores[:, mildest:].sum(1) >= min(LOOKS_SO, threshold), extents + 1e-6
    return WorstPart(
        classes[mildest] + (" or worse" if mildest < last else ""),
        severe & graded,
        float(extents @ (severe & graded) / (extents @ graded)),
        float(extents @ (severe & (graded | strange)) / (extents @ (graded | severe & strange))),
        of_case < last,
    )
