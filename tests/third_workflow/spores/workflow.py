import cv2
import numpy as np

from station.workflows.assessment import Assessment, Exhibit, FieldResult, Flag, Gallery, Neighbour, Quantity
from station.workflows.protocol import TYPE, Column, Measurements, Model, Objects


class SporeModel(Model, kw_only=True):
    examples: list[tuple[int, int, str, str, float]]  # reference, field, label, patient, share of giants


def share_of_giants(fields):
    types = [
        field.corrections.get(number, name)
        for field in fields
        for number, name in zip(
            field.measurements.ids.tolist(), field.measurements.categories(TYPE), strict=True
        )
    ]
    return types.count("giant") / max(len(types), 1), len(types)


class Spores:
    name, method, version = "spores", "default", "spores-1"
    columns = (
        Column("girth", 1, title="spore girth", meaning="The width of its box."),
        Column(TYPE, categories=("dwarf", "giant")),
        Column("bud", title="likeness to a bud"),
    )
    features = ()
    objects_type, model_type = Objects, SporeModel

    def __init__(self, settings):
        self.settings = settings

    def segment(self, frame, region=None, added=()):
        dark = frame.rgb[..., 1] < self.settings.darker_than
        inside = np.zeros(dark.shape, np.uint8)
        inside[region.slices if region else ...] = 1
        return Objects(cv2.connectedComponents(dark & inside)[1], working_mpp=frame.mpp)

    def measure(self, frame, objects):
        ids = np.arange(1, objects.labels.max() + 1, dtype=np.int32)
        boxes = [cv2.boundingRect((objects.labels == each).view(np.uint8)) for each in ids]
        boxes = np.array(boxes, np.int32).reshape(-1, 4)
        girth = boxes[:, 2] * (frame.mpp or 1)
        values = np.stack([girth, girth > 10, girth / (girth + 10)], 1).astype(np.float32)
        return Measurements(
            ids, boxes, values, frame.mpp, frame.rgb.mean((0, 1)).tolist(), columns=self.columns
        )

    def sketch(self, measurements, row):
        return None

    def condense(self, reference, library_size):
        return reference

    def fit(self, references):
        examples = [
            (each.id, each.fields[0].id, each.label, each.patient, share_of_giants(each.fields)[0])
            for each in references
        ]
        return SporeModel(classes=sorted({each.label for each in references}), examples=examples)

    def assess(self, specimen, model):
        share, count = share_of_giants(specimen.fields)
        buds = sum(sum(field.marks.get("bud", {}).values()) for field in specimen.fields)
        first = [
            Exhibit(each.id, int(number)) for each in specimen.fields for number in each.measurements.ids[:3]
        ]
        result = Assessment(
            count=count,
            enough=20,
            score_kind="share of votes",
            fields=[FieldResult(each.id, len(each.measurements.ids)) for each in specimen.fields],
            quantities={
                "giants": Quantity(title="giant spores", value=100 * share, unit="%", group="Spore count")
            },
            flags=[Flag("budding", "the spores are budding")] * bool(buds),
            galleries=[Gallery("Possible buds", first, "bud")],
        )
        if model is None or not count:
            result.reason = "there is nothing to compare"
            return result
        others = [each for each in model.examples if each[3] != specimen.patient]
        nearest = sorted(others, key=lambda each: abs(each[4] - share))[:3]
        result.neighbours = [Neighbour(each[0], each[2], abs(each[4] - share), each[1]) for each in nearest]
        result.scores = {name: sum(each[2] == name for each in nearest) / 3 for name in model.classes}
        result.label = max(result.scores, key=result.scores.get)
        return result


def build(settings):
    return Spores(settings)
