"""A case as one self-contained page, to read, to print, or to make the PDF from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import groupby
from typing import IO, NamedTuple

import numpy as np

from station.errors import StationError
from station.imaging.resize import shrink
from station.record.case_record import ObjectRecord
from station.record.pictures import reference_view
from station.reports import plots
from station.reports.context import ExportContext
from station.reports.pages import TEMPLATES
from station.reports.painting import embedded
from station.reports.plates import draw_pictures
from station.workflows.assessment import Neighbour

THUMBNAIL_SIDE = 256
HISTOGRAMS = 6
CROPS_OF_A_CLASS = 80


class Shelf(NamedTuple):
    """A class or a gallery, as far as the page has room."""

    title: str
    mark: str | None
    shown: Sequence[ObjectRecord]
    total: int


def write_page(context: ExportContext, file: IO[bytes]) -> None:
    file.writelines(part.encode() for part in page_parts(context))


def page_parts(context: ExportContext) -> Iterator[str]:
    record, assessment = context.record, context.record.assessment
    groups = [_shelf(context, each.label, None, each.objects) for each in record.groups]
    galleries = [_shelf(context, each.title, each.mark, each.exhibits) for each in record.galleries]
    wanted = {(each.field, each.id) for shelf in (*groups, *galleries) for each in shelf.shown}
    outlined = {(each.field, each.id) for shelf in galleries if not shelf.mark for each in shelf.shown}
    if (queried := assessment.queried) and queried.field and queried.object:
        wanted.add((queried.field, queried.object))
    graded = any(each.grounds for each in assessment.fields)  # the library's ranges are of such objects too
    return TEMPLATES.get_template("case.html").generate(
        context=context,
        record=record,
        case=record.case,
        assessment=assessment,
        quantities=[
            (title, list(lines)) for title, lines in groupby(record.quantities, lambda each: each.group)
        ],
        groups=[each for each in groups if each.shown],
        galleries=[each for each in galleries if each.shown],
        pictures=draw_pictures(context, wanted, outlined),
        field_numbers={each.id: each.number for each in record.fields},
        # Not `record.similar`, which follows the pointer even after signing.
        neighbours=[(each, _reference(context, each)) for each in assessment.neighbours],
        histograms=_histograms(context, graded),
        graded=graded,
        release=version("microscope-station"),
    )


def _shelf(context: ExportContext, title: str, mark: str | None, objects: Sequence[ObjectRecord]) -> Shelf:
    """Where there are too many, the doubtful ones and those that a person changed are kept."""
    fields = {each.id for each in context.fields}
    own = [each for each in objects if each.field in fields]
    own.sort(key=lambda each: not (each.review or each.changed_from or each.marks.get(mark or "")))
    return Shelf(title, mark, own[:CROPS_OF_A_CLASS], len(objects))


def _middle(rgb: np.ndarray) -> np.ndarray:
    """The middle square, which stays close enough to show nuclei however large the picture is."""
    side = min(*rgb.shape[:2], 3 * THUMBNAIL_SIDE)
    top, left = ((extent - side) // 2 for extent in rgb.shape[:2])
    return shrink(rgb[top : top + side, left : left + side], THUMBNAIL_SIDE)


def _reference(context: ExportContext, neighbour: Neighbour) -> str | None:
    try:
        view = reference_view(context.store, context.record.version, neighbour)
    except StationError:
        return None
    return embedded(_middle(view.crop)) if view else None


def _histograms(context: ExportContext, graded: bool) -> list[plots.Histogram]:
    """Of the whole case's counted objects, or with `graded` of those that the suggestion rests on.

    Sizes come first. A key holds its unit, so units never mix.
    """
    parts = defaultdict(list)
    for each in context.measured(whole_case=True):
        counted = np.array([one.grounds if graded else one.status == "counted" for one in each.objects], bool)
        mpp = each.field.mpp
        sizes_first = sorted(enumerate(each.columns), key=lambda pair: not pair[1].length_power)
        for index, column in sizes_first[: HISTOGRAMS if counted.any() else 0]:
            title = ", ".join(filter(None, [column.label, column.unit(mpp)]))
            parts[column.key(mpp), title].append(each.values[counted, index])
    ranges = context.record.assessment.ranges
    return [
        plots.histogram(title, np.concatenate(values), ranges.get(key, {}))
        for (key, title), values in parts.items()
    ]
