from collections import Counter

import numpy as np
import pytest

from station.workflows.learning.neighbours import euclidean, nearest, squared_lengths


def by_sorting(distances, count, patients, own, per_patient):
    chosen, supplied = [], Counter()
    for index in np.argsort(distances, kind="stable"):
        patient = patients[index]
        if patient != own and np.isfinite(distances[index]) and supplied[patient] != per_patient:
            chosen.append(index)
            supplied[patient] += 1
    return chosen[:count]


def test_distances_are_euclidean():
    random = np.random.default_rng(0)
    queries, points = random.normal(size=(3, 5)), random.normal(size=(9, 5))
    expected = np.linalg.norm(queries[:, None] - points, axis=2)
    assert np.allclose(euclidean(queries, points), expected)
    assert np.allclose(euclidean(queries, points, squared_lengths(points)), expected)


@pytest.mark.parametrize("per_patient", [None, 1, 3])
def test_nearest_agrees_with_a_full_sort(per_patient):
    random = np.random.default_rng(1)
    for _ in range(300):
        size = random.integers(0, 40)
        distances = random.choice([*range(12), np.inf, np.nan], size)
        patients = random.integers(0, 5, size)
        count, own = int(random.integers(1, 12)), random.choice([None, 0, 9])
        before = distances.copy()
        found = nearest(distances, count, patients, own, per_patient)
        assert found.tolist() == by_sorting(distances, count, patients, own, per_patient)
        assert np.array_equal(distances, before, equal_nan=True)


def test_patients_may_be_names():
    patients = np.array(["a", "b", "b", "c"])
    assert nearest(np.arange(4.0), 3, patients, own="a", per_patient=1).tolist() == [1, 3]
