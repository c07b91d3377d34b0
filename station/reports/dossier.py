"""Leaving: only the browser still uses these."""

import numpy as np

from station.store.store import Store
from station.workflows.protocol import Measurements, Workflow
from station.workflows.registry import build_workflow, declaration_of


def workflow_behind(store: Store, name: str, measurements: Measurements) -> Workflow:
    candidates = (build_workflow(name, store.settings, method) for method in declaration_of(name).methods)
    return next(each for each in candidates if len(each.columns) == measurements.values.shape[1])


def shown_values(workflow: Workflow, measurements: Measurements) -> tuple[list[str], np.ndarray]:
    columns = [column for column, feature in enumerate(workflow.columns) if feature.shown]
    keys = [workflow.columns[column].key(measurements.mpp) for column in columns]
    return keys, measurements.values[:, columns]
