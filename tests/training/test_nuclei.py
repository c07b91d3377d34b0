import numpy as np
import pytest

torch = pytest.importorskip("torch")

from training.nuclei import model, samples, turning  # noqa: E402


def test_offsets_point_at_the_centre_and_cover_counts_part_pixels():
    labels = np.zeros((2 * samples.SIDE,) * 2, np.uint16)
    labels[20:40, 60:71] = 1
    flat = np.ones((samples.SIDE,) * 2, np.float32)
    cover, _, across, down, *_ = samples._targets(labels, flat, flat, np.ones(2, bool))
    y, x = np.nonzero(cover)
    assert cover.sum() == 20 * 11 / 4
    np.testing.assert_allclose(x + across[y, x], 32.25)
    np.testing.assert_allclose(y + down[y, x], 14.5)


def test_the_outliner_turns_its_maps_with_the_picture():
    torch.manual_seed(0)
    network, picture, source = model.Outliner().eval(), torch.randn(1, 3, 32, 32), torch.zeros(1, dtype=int)
    quarter_turn = torch.tensor([[[0.0, 1, 0], [-1, 0, 31]]])
    turned_back, _ = model.moved_back(network(picture.rot90(1, (2, 3)), source), quarter_turn)
    torch.testing.assert_close(turned_back, network(picture, source))


def test_untying_the_weights_changes_nothing():
    torch.manual_seed(0)
    layer, planes = turning.TurningLayer(8, 12), torch.randn(2, 8, 9, 9)
    layer(3 * planes + 1)  # moves its running statistics
    torch.testing.assert_close(turning.untied(layer.eval())(planes), layer(planes))
