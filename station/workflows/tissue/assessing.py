"""What a tissue case shows with or without a library. Needs NumPy alone."""

import numpy as np

from station.workflows.assessment import Assessment, FieldResult, Flag
from station.workflows.protocol import Field, Specimen
from station.workflows.tissue.features import EPITHELIAL
from station.workflows.tissue.figures import METHODS, Method, named_figures
from station.workflows.tissue.galleries import galleries
from station.workflows.tissue.grade import Grading, too_few
from station.workflows.tissue.layers import field_of_largest_nuclei, layers
from station.workflows.tissue.model import TissueModel
from station.workflows.tissue.nuclei_table import NucleiTable
from station.workflows.tissue.quantities import quantities
from station.workflows.tissue.scale_check import library_objection, scale_objection
from station.workflows.tissue.settings import TissueSettings
from station.workflows.tissue.summary import Summary, figures_over, summarise, types_of
from station.workflows.tissue.usable_fields import scale_mismatch, usable_fields

NO_MODEL = (
    "There is no trained model: import confirmed cases of at least two classes into the library, then train"
)


def assess(specimen: Specimen, model: TissueModel | None, settings: TissueSettings) -> Assessment:
    method = METHODS[settings.method]
    results = {
        id(field): FieldResult(field.id, len(field.measurements.ids), flag=field.measurements.problem)
        for field in specimen.fields
    }
    fields, fault, warnings = usable_fields(specimen.fields)
    counted = set(map(id, fields))
    for field in specimen.fields:
        if len(field.measurements.ids) and id(field) not in counted:
            results[id(field)].left_out = field.measurements.problem or "it has no scale, and other fields do"
    assessment = Assessment(
        count=sum(len(field.measurements.ids) for field in fields),
        enough=settings.enough_nuclei,
        fields=list(results.values()),
        warnings=warnings,
        flags=[Flag("faulty fields", fault)] if fault else [],
    )
    if not fields:
        assessment.reason = fault or (too_few(0, 0, settings) if model else NO_MODEL)
        return assessment

    summary = specimen.digest if isinstance(specimen.digest, Summary) else summarise(fields, method)
    if wrong_scale := scale_objection(summary.lymphocyte_area):
        assessment.flags.append(Flag("scale", wrong_scale))
    if specimen.detail:
        assessment.features = _features(fields, summary, method)
        if method.typed and not fields[0].measurements.problem:
            nuclei = NucleiTable(fields)
            assessment.quantities = quantities(nuclei, scale_holds=not wrong_scale)
            assessment.galleries, assessment.layers = galleries(nuclei), layers(fields, summary, nuclei)
            assessment.worst_field = field_of_largest_nuclei(fields, summary, settings.minimum_nuclei)
    objection = fault or wrong_scale or (scale_mismatch(fields, model) if model else NO_MODEL)
    if model is None or (fields[0].measurements.mpp is None) != (model.mpp_range is None):
        assessment.reason = objection
    else:
        objection = objection or library_objection(summary.lymphocyte_area, model.lymphocyte_area)
        shown = [results[id(field)] for field in fields]
        Grading(assessment, specimen, fields, shown, summary, settings).run(model, objection)
    return assessment


def _features(fields: list[Field], summary: Summary, method: Method) -> dict[str, float]:
    """Over the epithelial nuclei of all the fields together."""
    pooled = summary.figures[0]
    if len(fields) > 1:
        values = np.concatenate([field.measurements.values for field in fields])
        types = np.concatenate([types_of(field, method) for field in fields])
        pooled = figures_over(values, types == EPITHELIAL, method)
    return named_figures(method.figures, pooled, fields[0].measurements.mpp)
