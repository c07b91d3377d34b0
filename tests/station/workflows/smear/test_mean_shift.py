import numpy as np

from station.workflows.smear.paper.mean_shift import cluster
from station.workflows.smear.paper.segmenter import without_specks


def clouds(centres, spread, size=2000):
    random = np.random.default_rng(0)
    return np.concatenate([random.normal(centre, spread, (size, 3)) for centre in centres]).astype(np.float32)


def clustered(points, radius=4.0):
    return cluster(points, radius, np.random.default_rng(1))


def test_separate_clouds_are_separate_clusters():
    found = clustered(clouds([(30, 10, -40), (70, 20, 0), (90, 0, 0)], 2.5)).reshape(3, -1)
    assert np.all(found == found[:, :1])
    assert len(set(found[:, 0])) == 3


def test_a_plateau_without_a_valley_is_one_cluster():
    ridge = clouds([(0, 0, 0)], 1, 10_000)
    ridge[:, 0] += np.linspace(20, 70, len(ridge))
    assert not clustered(ridge).any()


def test_the_radius_is_the_colour_resolution():
    points = clouds([(50, 0, 0), (57, 0, 0)], 1)
    assert clustered(points, 2.0).max() == 1
    assert clustered(points, 9.0).max() == 0


def test_scattered_points_are_still_assigned():
    assert len(clustered(np.random.default_rng(0).uniform(0, 900, (5000, 3)).astype(np.float32))) == 5000


def test_small_pieces_are_grown_over_by_their_neighbours():
    halves = np.repeat([[0] * 10 + [1] * 10], 20, axis=0)
    specked = halves.copy()
    specked[2:4, 2:4], specked[10:13, 15:18] = 1, 2
    assert np.array_equal(without_specks(specked, 10), halves)
    assert np.array_equal(without_specks(specked, 4), specked)
