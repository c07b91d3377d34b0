import numpy as np
import pytest

torch = pytest.importorskip("torch")

from training.nuclei import model, samples  # noqa: E402


def test_offsets_point_at_the_centre_and_cover_counts_part_pixels():
    labels = np.zeros((2 * samples.SIDE,) * 2, np.uint16)
    labels[20:40, 60:71] = 1
    flat = np.ones((samples.SIDE,) * 2, np.float32)
    cover, _, across, down, *_ = samples._targets(labels, flat, flat, np.ones(2, bool))
    y, x = np.nonzero(cover)
    assert cover.sum() == 20 * 11 / 4
    np.testing.assert_allclose(x + across[y, x], 32.25)
    np.testing.assert_allclose(y + down[y, x], 14.5)


@pytest.mark.parametrize("turns", range(4))
def test_turning_maps_back_turns_their_offsets_too(turns):
    def maps_of(picture):
        (row, column), (y, x) = np.argwhere(picture)[0], np.indices(picture.shape)
        return torch.tensor(np.stack([picture, picture, column - x, row - y]))[None]

    picture = np.zeros((5, 5))
    picture[1, 4] = 1
    assert torch.equal(model.turned_back(maps_of(np.rot90(picture, turns)), turns), maps_of(picture))
