"""Whole-slide files: analysed, imported and driven as a microscope."""

import numpy as np
import pytest

from station.errors import StationError
from station.imaging.frame import Frame
from station.imaging.region import Region
from station.library import slide_analysis
from station.library.picture_job import Job, Recipe
from station.library.slide_rows import with_slides_as_fields
from station.library.table import Row, Table
from station.settings import Settings
from station.slides.whole_slide import WholeSlide, is_whole_slide
from station.support.batch import Workers
from station.workflows.registry import build_slide, build_workflow
from tests.running import until
from tests.stage_video import write_slide

TISSUE = Region(1500, 1400, 1700, 1000)
WORKFLOW = build_workflow("tissue", Settings())


@pytest.fixture(scope="module")
def tissue():
    return build_slide("tissue", "high grade", 3).view(0, 0, TISSUE.width, TISSUE.height, 0.5)


@pytest.fixture(scope="module")
def slide(tmp_path_factory, tissue):
    rgb = np.full((6400, 6400, 3), 240, np.uint8)
    rgb[TISSUE.slices] = tissue
    return write_slide(tmp_path_factory.mktemp("slides") / "slide.tif", rgb, 0.5)


def analysed(slide, folder, progress):
    job = Job(recipe=Recipe.of(WORKFLOW, Settings()), name="slide", list_objects=True)
    return slide_analysis.analyse_slide(slide, job, WORKFLOW, Workers(1), folder, progress)


def test_a_slide_skips_glass_resumes_and_counts_each_nucleus_once(slide, tissue, tmp_path):
    def stop(_, done, total):
        assert total == 6  # of 49
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        analysed(slide, tmp_path, stop)
    [notes] = tmp_path.iterdir()
    notes.write_bytes(notes.read_bytes()[:-9])
    steps = []
    result = analysed(slide, tmp_path, lambda _, done, total: steps.append(done))
    assert steps == [2, 3, 4, 5, 6] and not list(tmp_path.iterdir())
    whole = WORKFLOW.segment(Frame(tissue, 0.5)).labels
    assert result.measured == len(result.objects) == pytest.approx(whole.max(), rel=0.03)
    under = [
        whole[min(int(each.y) - TISSUE.y, 999), min(int(each.x) - TISSUE.x, 1699)] for each in result.objects
    ]
    assert len(set(under)) > 0.95 * len(under)


def test_analyze_takes_a_slide_as_it_takes_a_picture(station, slide):
    part = station.json("analyze", slide, "--roi", "1600,1500,600,600")
    assert part["mpp"] == 0.5 and part["count"] > 50 and part["features"]["area_um2"] > 10
    assert "use --objects" in station.run("analyze", slide, "--labels-out", slide.parent, check=False).stderr
    assert "nothing to measure" in station.run("analyze", slide, "--roi", "0,0,99,99", check=False).stderr


def test_a_real_slide_is_read_by_region_and_a_false_one_is_refused(data, tmp_path):
    real = WholeSlide(path := data / "slides" / "cmu-1-small-region.svs")
    assert real.mpp == 0.499 and not is_whole_slide(path)  # it is small enough to be a picture
    assert real.read(real.levels[0], Region(-50, 0, 100, 10))[:, :50].min() == 255
    (tmp_path / "false.ndpi").write_bytes(b"not a slide")
    with pytest.raises(StationError, match="not a whole-slide file"):
        WholeSlide(tmp_path / "false.ndpi")


def test_a_slide_in_a_table_stands_for_the_same_fields_each_time(slide, tmp_path):
    def pictures():
        table = Table([Row("row 2", slide.name, slide, "high grade")], [])
        with with_slides_as_fields(table, "tissue", tmp_path) as expanded:
            assert {(row.case, row.label, row.mpp) for row in expanded.rows} == {
                ("slide.tif", "high grade", 0.5)
            }
            return [row.path.read_bytes() for row in expanded.rows]

    assert len(first := pictures()) >= 2 and pictures() == first
    assert not list(tmp_path.iterdir())


def test_a_slide_is_a_microscope_that_can_be_moved_and_surveyed(station, slide):
    station.start(slide).send("new_case", "V-1")
    station.send("survey_on")
    until(lambda: station.record().fields, 120)
    station.send("move", "0.3,0")
    until(lambda: len(station.record().fields) > 1 and station.record().fields[-1].position_um[0] > 400, 120)
    station.send("survey_off")
    record = station.record()
    assert record.fields[-1].position_um == pytest.approx((256 + 0.3 * 512, 192), abs=12)
    assert len(record.maps) == 1 and record.fields[-1].tally.repeated
    with pytest.raises(StationError, match="scanned at ×20"):
        station.send("objective", "100")
    with pytest.raises(StationError, match="expected left"):
        station.send("move", "sideways")
