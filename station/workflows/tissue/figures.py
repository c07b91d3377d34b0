"""The figures that sum up a field or a case, and the two methods that make them."""

import functools
from typing import Literal, NamedTuple

import numpy as np

from station.workflows.protocol import Column
from station.workflows.tissue.features import (
    COLUMNS,
    DEFAULT_COLUMNS,
    GRADED_COLUMNS,
    NUCLEAR_COLUMNS,
    PAPER_COLUMNS,
)

_STATISTICS = {  # the endings of a figure's title and of its meaning
    "median": (", median", "; half the nuclei lie below this"),
    "p90": (", 90th percentile", "; a tenth of the nuclei lie above this"),
    "cv": (", variation", "; its standard deviation between nuclei, over its mean"),
}


class Figure(NamedTuple):
    """One statistic of one column, over the nuclei of a field or a case."""

    source: int  # the index of the column that it is a statistic of
    statistic: Literal["mean", "median", "p90", "cv"]
    column: Column  # with the figure's own name, unit, title and meaning

    @property
    def family(self) -> Literal["nuclei", "pattern", "learned"]:
        return (
            "nuclei" if self.source < len(NUCLEAR_COLUMNS) else "pattern" if self.column.shown else "learned"
        )


class Method(NamedTuple):
    columns: tuple[Column, ...]
    figures: tuple[Figure, ...]  # the means of the first columns, then the other statistics
    typed: bool  # whether it names the nuclei's types; without them every nucleus counts as epithelial


def _means(columns: tuple[Column, ...]) -> tuple[Figure, ...]:
    return tuple(Figure(index, "mean", column) for index, column in enumerate(columns))


def _figure(name: str, statistic: Literal["median", "p90", "cv"]) -> Figure:
    of, (title, meaning) = DEFAULT_COLUMNS[COLUMNS[name]], _STATISTICS[statistic]
    power = 0 if statistic == "cv" else of.length_power
    column = Column(f"{name}_{statistic}", power, title=of.title + title, meaning=of.meaning + meaning)
    return Figure(COLUMNS[name], statistic, column)


PAPER = Method(PAPER_COLUMNS, _means(PAPER_COLUMNS), typed=False)
DEFAULT = Method(
    DEFAULT_COLUMNS,
    (
        *_means(GRADED_COLUMNS),
        _figure("area", "median"),
        *(_figure(name, "p90") for name in ("area", "optical_density")),
        *(_figure(name, "cv") for name in ("area", "roundness", "elongation", "optical_density")),
    ),
    typed=True,
)
METHODS = {"default": DEFAULT, "paper": PAPER}
# What a pathologist reads first, and so the start of `Assessment.features`.
LEADING = (
    "area",
    "area_cv",
    "area_p90",
    "roundness",
    "concavity",
    "elongation",
    "optical_density",
    "grey_variance",
    "crowding",
    "neighbour_distance",
    "polarity_loss",
    "tumour_like",
)


@functools.cache
def shown_order(figures: tuple[Figure, ...]) -> list[int]:
    """The indices of those that mean something to a person, the most telling first."""
    places = {name: place for place, name in enumerate(LEADING)}
    shown = [index for index, figure in enumerate(figures) if figure.column.shown]
    return sorted(shown, key=lambda index: places.get(figures[index].column.name, len(places)))


def shown_columns(figures: tuple[Figure, ...]) -> tuple[Column, ...]:
    return tuple(figures[index].column for index in shown_order(figures))


def named_figures(figures: tuple[Figure, ...], values: np.ndarray, mpp: float | None) -> dict[str, float]:
    numbers = values.tolist()
    return {figures[index].column.key(mpp): numbers[index] for index in shown_order(figures)}
