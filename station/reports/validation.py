"""A library's validation as one self-contained page."""

from collections import Counter

from station.reports import plots
from station.reports.pages import TEMPLATES
from station.workflows.learning.threshold import MOST_WRONG
from station.workflows.learning.validation_result import Validation
from station.workflows.protocol import Workflow

REASONS_SHOWN = 8


def validation_page(validation: Validation, workflow: Workflow, scheme: str, simulated: bool = False) -> str:
    """It names no case and no patient."""
    held_out, calibrated = validation.held_out, validation.calibration_error is not None
    reasons = Counter(
        each.reason.partition(":")[0] for each in held_out if each.label is None and each.reason
    )
    standing = 0 if validation.accuracy_when_decided is None else 1 - validation.accuracy_when_decided
    return TEMPLATES.get_template("validation.html").render(
        found=validation,
        workflow=workflow,
        scheme=scheme,
        simulated=simulated,
        curves={name: plots.roc_curve(held_out, name) for name in validation.classes},
        calibration=plots.calibration_points(held_out, validation.classes) if calibrated else [],
        most_wrong=MOST_WRONG,
        highest_error=105
        * max(2 * MOST_WRONG, standing, *(wrong for _, wrong in validation.errors_by_share)),
        reasons=reasons.most_common(REASONS_SHOWN),
    )
