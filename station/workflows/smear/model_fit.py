"""From confirmed references to a model. Every choice is made on the references alone."""

from collections.abc import Sequence

import numpy as np

from station.errors import StationError
from station.workflows.assessment import UNIDENTIFIED, Ranges
from station.workflows.learning.ranges import class_ranges
from station.workflows.protocol import Reference
from station.workflows.smear import attributes, columns
from station.workflows.smear.cells import Cells, SizeUnit, gather, size_unit
from station.workflows.smear.gallery import Gallery
from station.workflows.smear.model import Retrieval
from station.workflows.smear.patient_model import fit_pooling
from station.workflows.smear.settings import SmearSettings
from station.workflows.smear.weights import best_weights, mean_recall

_TRIAL_QUERIES, _TRIAL_CELLS = 300, 700  # weights are tried on a sample, so fitting stays linear
_WORTH_MIXING = 0.03  # the gain in mean recall for which other attributes join the learned one
_REACH = 1.25  # times the remoteness that 98% of references have from the other patients


def _labels_cells(references: Sequence[Reference], sizes: np.ndarray, settings: SmearSettings) -> bool:
    """Labels describe cells if most references are one cell, or if patients tend to have several labels."""
    if settings.library != "auto":
        return settings.library == "cells"
    patients = {reference.patient for reference in references}
    pairs = {(reference.patient, reference.label) for reference in references}
    return bool(np.median(sizes) < 2 or len(pairs) > 1.3 * len(patients))


def _voters(labels: np.ndarray, patients: np.ndarray) -> int:
    """Seven vote, unless the library is so small that a typical class could not fill six places."""
    pairs, counts = np.unique(patients * (labels.max() + 1) + labels, return_counts=True)
    for voters in (7, 5):
        if np.median(np.bincount(pairs % (labels.max() + 1), np.minimum(counts, voters // 2))) >= voters - 1:
            return voters
    return 3


def _balanced_sample(labels: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    chances = 1 / np.bincount(labels)[labels]
    return random.choice(len(labels), min(count, len(labels)), replace=False, p=chances / chances.sum())


def _weights(
    gallery: Gallery, names: list[str], queries: np.ndarray, trial: dict[str, np.ndarray], among: np.ndarray
) -> dict[str, float]:
    barred = np.where(gallery.patients[queries, None] == gallery.patients[among], np.float32(np.inf), 0)
    votes = gallery.labels[queries], gallery.labels[among], gallery.voters
    alone = mean_recall(trial["learned"] + barred, *votes) if "learned" in names else -1
    if alone < 1 - _WORTH_MIXING:
        stacked = np.stack([trial[name] / np.float32(gallery.spreads[name]) for name in names])
        weights, recall = best_weights(stacked, barred, *votes)
        if recall > alone + max(_WORTH_MIXING, 2 * np.sqrt(max(alone, 0) * (1 - alone) / len(queries))):
            return {name: float(weight) for name, weight in zip(names, weights, strict=True) if weight > 0}
    return {"learned": 1}


def _reach(gallery: Gallery, weights: dict[str, float], queries: np.ndarray) -> float:
    answers = gallery.search(gallery.points.only(queries), weights, gallery.patients[queries], gallery.voters)
    usual = [gallery.remoteness(distances) for _, distances in answers if len(distances)]
    return _REACH * float(np.quantile(usual, 0.98)) if usual else np.inf


def _ranges(cells: Cells, labels: np.ndarray, classes: list[str], unit: SizeUnit | None) -> dict[str, Ranges]:
    """Areas only where they share a unit."""
    ranges = class_ranges(cells.values[:, columns.MEASURED], labels, classes)
    return {
        feature.key(1 if cells.in_um[0] else None): each
        for feature, each in zip(columns.SHOWN, ranges, strict=True)
        if unit or not feature.length_power
    }


def _judgeable(references: Sequence[Reference]) -> tuple[list[Reference], Cells, np.ndarray]:
    """The references that hold cells, those cells, and the index of each one's reference."""
    owned = [
        (index, field)
        for index, one in enumerate(references)
        for field in one.fields
        if field.measurements.sound
    ]
    if not owned:
        raise StationError("the library holds no leukocyte")
    cells = gather([field for _, field in owned])
    owners = np.repeat([index for index, _ in owned], [len(field.measurements.ids) for _, field in owned])
    kept = np.flatnonzero(cells.whole | (np.bincount(owners, cells.whole) == 0)[owners])
    present, owners = np.unique(owners[kept], return_inverse=True)
    return [references[index] for index in present], cells.only(kept), owners


def fit(references: Sequence[Reference], settings: SmearSettings) -> Retrieval:
    references, cells, owners = _judgeable(references)
    of_cells = _labels_cells(references, np.bincount(owners), settings)
    names = [
        correction if correction and correction != UNIDENTIFIED and of_cells else references[owner].label
        for owner, correction in zip(owners.tolist(), cells.corrections, strict=True)
    ]
    present = set(names)
    classes = [name for name in settings.classes if name in present] + sorted(present - set(settings.classes))
    if len(classes) < 2:
        raise StationError(f"the library needs at least two classes, and has only {classes[0]!r}")
    class_codes = {name: code for code, name in enumerate(classes)}
    patient_codes = {name: code for code, name in enumerate(dict.fromkeys(one.patient for one in references))}
    labels = np.array([class_codes[name] for name in names])
    patients = np.array([patient_codes[one.patient] for one in references])[owners]

    centre, unit = cells.values.mean(axis=0, dtype=np.float64).astype(np.float32), size_unit(cells)
    space = attributes.Space(centre, attributes.texture_axes(centre))
    points = attributes.place(cells.values, space)
    among = _balanced_sample(labels, _TRIAL_CELLS, np.random.default_rng(0))
    queries = among[:_TRIAL_QUERIES]
    trial = {
        name: attributes.distances(points.only(queries), points.only(among), name)
        for name in points.coordinates
    }
    spreads = {name: max(float(table.mean()), 1e-6) for name, table in trial.items()}
    origins = np.column_stack([np.array([one.id for one in references])[owners], cells.fields, cells.ids])
    gallery = Gallery(space, points, labels, patients, origins, spreads, _voters(labels, patients))

    candidates = [name for name in trial if name != "colour" and (unit or name != "area")]
    weights = _weights(gallery, candidates, queries, trial, among)
    pooling = None
    if not of_cells and settings.method == "default":
        pooling = fit_pooling(cells.values, owners, labels, patients, with_sizes=unit is not None)
    mix = ", ".join(f"{name} ({weight:.2f})" for name, weight in weights.items())
    notes = [
        f"The library's labels are taken to describe {'cells' if of_cells else 'patients'}.",
        f"Cells are compared by {mix}.",
    ]
    if pooling:
        notes.append("A case is judged by the mean and scatter of all its cells.")
    elif of_cells and settings.method == "default":
        notes.append("The nearest confirmed cells correct the shipped network's classes, and add their own.")
    else:
        notes.append(f"{gallery.voters} cells vote, at most {gallery.per_patient} from one patient.")
    if not unit:
        notes.append("The library's pictures have no common scale, so areas are left out.")
    return Retrieval(
        classes=classes,
        notes=notes,
        labels_objects=of_cells,
        gallery=gallery,
        chances=cells.values[:, columns.CHANCES].copy(),
        patient_codes=patient_codes,
        size_unit=unit,
        weights=weights,
        reach=_reach(gallery, weights, queries),
        pooling=pooling,
        ranges=_ranges(cells, labels, classes, unit),
    )
