import numpy as np
import pytest

torch = pytest.importorskip("torch")

from station.support.inference import open_network  # noqa: E402
from station.workflows.tissue import mitosis, nucleus_types, scale_search, tiles  # noqa: E402
from training.nuclei import fields, model, samples, turning  # noqa: E402
from training.nuclei.__main__ import main  # noqa: E402
from training.nuclei.export import ShippedOutliner  # noqa: E402
from training.nuclei.shipped import restore  # noqa: E402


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


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("outliner", [tiles.WEIGHTS]),
        ("gauge", [scale_search.WEIGHTS]),
        ("types", [nucleus_types.WEIGHTS]),
        ("mitoses", [mitosis.GLANCE_WEIGHTS, mitosis.CLOSE_WEIGHTS]),
    ],
)
def test_one_command_trains_and_exports_what_the_station_loads(data, tmp_path, name, files):
    main([name, str(tmp_path), "--steps", "2", "--limit", "2"])
    random = np.random.default_rng(0)
    for shipped in files:
        new, old = open_network(tmp_path / shipped.name), open_network(shipped)
        inputs = {
            each.name: random.uniform(0, 16, [n if isinstance(n, int) else 16 for n in each.shape]).astype(
                np.int64 if "int" in each.type else np.float32
            )
            for each in old.get_inputs()
        }
        for found, expected in zip(new.run(None, inputs), old.run(None, inputs), strict=True):
            assert found.shape == expected.shape and np.isfinite(found).all()


def test_training_can_carry_on_from_the_shipped_outliner(data):
    sets, rng = [fields.training_fields(name, 2) for name in fields.SETS], np.random.default_rng(0)
    restore(network := model.Outliner(), tiles.WEIGHTS, sets, rng)
    picture = samples.batch(sets, 1, rng)[0][0, :1]
    restored = ShippedOutliner(network.eval())(torch.from_numpy(picture))[0].detach().numpy()
    shipped = open_network(tiles.WEIGHTS).run(None, {"picture": picture})[0]
    assert np.abs(restored - shipped).mean() < 0.1 * shipped.std()
