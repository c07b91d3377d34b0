"""Each network's command trains for a few steps and exports what the station can run."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from station.support.inference import open_network  # noqa: E402
from station.workflows.smear import networks  # noqa: E402
from station.workflows.smear.cell_types import OUTPUTS  # noqa: E402
from training.smear.__main__ import main  # noqa: E402
from training.smear.descriptor import Descriptor  # noqa: E402
from training.smear.loop import read_back  # noqa: E402
from training.smear.outliner import Outliner  # noqa: E402

PICTURES = np.random.default_rng(0).random((4, 3, 96, 96), np.float32)


def trained(name, work, *options):
    main([name, str(work), "--steps", "2", "--pictures", "3", "--out", str(work / "out.onnx"), *options])
    return open_network(work / "out.onnx")


def test_shipped_weights_are_read_back_unchanged():
    read_back(network := Outliner(), networks.path("outliner"), pictures := torch.from_numpy(PICTURES))
    assert network(pictures).detach().numpy() == pytest.approx(
        networks.run("outliner", PICTURES)[0], abs=0.01
    )


@pytest.mark.parametrize("name", ["finder", "outliner"])
def test_tuning_moves_the_shipped_network(data, tmp_path, name):
    outputs = trained(name, tmp_path).run(None, {"absorbed": PICTURES})
    for new, old in zip(outputs, networks.run(name, PICTURES), strict=True):
        assert new.shape == old.shape
        assert np.isfinite(new).all() and not np.allclose(new, old)


def test_the_descriptor_trains_from_a_checkpoint_and_never_reads_a_laboratory_left_out(data, tmp_path):
    torch.save(Descriptor().state_dict(), start := tmp_path / "random.pt")
    network = trained("descriptor", tmp_path, "--start", str(start), "--without", "bcisc")
    logits, learned = network.run(None, {"absorbed": PICTURES[..., :80, :80].copy()})
    assert (logits.shape, learned.shape) == ((4, len(OUTPUTS)), (4, 64))
    assert np.isfinite(learned).all()
    assert [path.name for path in tmp_path.glob("bcisc*")] == ["bcisc-0.pickle"]
