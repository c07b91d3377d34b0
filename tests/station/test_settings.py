import subprocess
import sys

import pytest
import yaml
from msgspec import to_builtins

from station import shipped
from station.errors import StationError
from station.settings import Settings, load_settings


def load(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "config.yaml").write_text(text, encoding)
    return load_settings(path)


def test_the_shipped_file_states_every_default():
    path = shipped.CONFIG / "default.yaml"
    assert load_settings(path) == Settings()
    assert yaml.safe_load(path.read_text()) == yaml.safe_load(yaml.safe_dump(to_builtins(Settings())))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_editors_save_it(tmp_path, encoding):
    found = load(
        tmp_path,
        "source: 0\r\nsmear:\r\ntissue:\r\n  minimum_nuclei: '50'\r\n  classes: [1, 2, no]\r\n",
        encoding,
    )
    assert (found.source, found.tissue.minimum_nuclei, found.tissue.classes) == ("0", 50, ("1", "2", "no"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sorce: sim", "unknown key sorce: expected one of source,"),
        ("tissue: {metod: paper}", "unknown key tissue.metod: expected one of method,"),
        ("tissue: {method: best}", "tissue.method: expected default or paper"),
        ("reserve_mb: lots", "reserve_mb: expected a whole number"),
        ("viewer: {port: 70000}", "viewer.port: expected a whole number <= 65535"),
        ("tissue: {classes: low}", "tissue.classes: expected a list"),
        ("source: a\nsource: b", "line 2: source is given twice"),
        ("tissue:\n\tmethod: paper", "line 2"),
        ("- a", "top level"),
        ("[" * 500, "nested more than"),
        ("#" * 300_000, "larger than"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(StationError, match=message):
        load(tmp_path, text)


def test_libraries_are_tamed_before_they_load():
    check = (
        "import os, pathlib\nfrom station.support import inference\n"
        "import numba\nfrom station.workflows import tissue\n"
        "network = inference.open_network(pathlib.Path(tissue.__file__).with_name('nuclei.onnx'))\n"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], numba.config.CACHE_DIR,\n"
        "      network.get_session_options().get_session_config_entry('session.intra_op.allow_spinning'))"
    )
    said = subprocess.check_output(
        [sys.executable, "-c", check], env={"XDG_CACHE_HOME": "/writable"}, text=True
    )
    assert said.split() == ["1", "/writable/microscope-station/numba", "0"]
