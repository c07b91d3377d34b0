"""What the synthetic voices say."""

import random

# Spoken after the wake word: the command and its value.
SPOKEN = {
    "capture": ("capture", ""),
    "undo": ("undo", ""),
    "grade": ("grade", ""),
    "how many": ("how_many", ""),
    "find similar": ("similar", ""),
    "find similar by shape": ("similar", "shape"),
    "find similar by texture": ("similar", "texture"),
    "find similar by area": ("similar", "area"),
    "find similar by colour": ("similar", "colour"),
    "next": ("next", ""),
    "previous": ("previous", ""),
    "cell seven": ("cell", "7"),
    "cell twenty three": ("cell", "23"),
    "exclude": ("exclude", ""),
    "objective ten": ("objective", "10"),
    "objective twenty": ("objective", "20"),
    "objective forty": ("objective", "40"),
    "objective hundred": ("objective", "100"),
    "automatic on": ("automatic_on", ""),
    "automatic off": ("automatic_off", ""),
    "diagnosis high grade": ("diagnosis", "high grade"),
    "diagnosis low grade": ("diagnosis", "low grade"),
    "diagnosis C L L": ("diagnosis", "CLL"),
    "sign": ("sign", ""),
    "repeat": ("repeat", ""),
    "help": ("help", ""),
    "sleep": ("sleep", ""),
    "wake up": ("wake_up", ""),
    "redo": ("redo", ""),
    "measurements": ("measurements", ""),
    "differential": ("measurements", ""),
    "next doubtful": ("next_doubtful", ""),
    "next mitosis": ("next_marked", "mitosis"),
    "accept": ("accept", ""),
    "monocyte": ("reclassify", "monocyte"),
    "lymphocyte": ("reclassify", "lymphocyte"),
    "reclassify as eosinophil": ("reclassify", "eosinophil"),
    "blank glass": ("blank", ""),
    "new case four one seven": ("new_case", "417"),
    "new case bravo two nine five": ("new_case", "B295"),
}

# Said without the wake word, during a review.
REVIEWING = {
    **{
        name: ("reclassify", name)
        for name in ("neutrophil", "lymphocyte", "monocyte", "eosinophil", "basophil", "blast", "platelet")
    },
    "immature granulocyte": ("reclassify", "immature granulocyte"),
    "erythroblast": ("reclassify", "erythroblast"),
    "accept": ("accept", ""),
    "next doubtful": ("next_doubtful", ""),
    "next mitosis": ("next_marked", "mitosis"),
    "differential": ("measurements", ""),
    "yes": ("yes", ""),
    "no": ("no", ""),
}

# Short, and as near to a command as ordinary speech comes. Tuning did not use them.
NEAR_MISSES = (
    "Station, turn on the light.",
    "Station, focus.",
    "Station, call the surgeon.",
    "Station, measure this.",
    "Station, good morning.",
    "Station, erase everything.",
    "Station capture works well.",
    "Station help is on the way.",
    "Station four needs paper.",
    "Each station can grade.",
    "Is the station asleep?",
    "Move to my station next.",
    "Mutation present.",
    "Information helps.",
    "Stay and capture it.",
    "Station, objective fifty.",
    "Station, objective thirty.",
)
NEAR_MISSES_FOR_TUNING = (
    "Station, open the door.",
    "Station, thank you.",
    "Station, zoom in.",
    "Station, never mind.",
    "Station, print.",
    "Station, save.",
    "Station, nothing here.",
    "Station, objective five.",
    "Station notes are missing.",
    "Station two is free.",
    "Patient asleep.",
    "Nation captured.",
    "Inflammation, grade two.",
    "The station helps.",
)

_OPENINGS = ("", "", "", "Well, ", "By the way, ", "I think ", "She said that ", "On Monday, ", "Yes, ")
_SUBJECTS = (
    "the station",
    "station three",
    "the staining station",
    "station capture",
    "the grade",
    "a second capture",
    "the cutting station by the window",
    "this patient",
    "station time",
    "the next case",
    "our image capture",
    "the frozen section",
)
_ENDINGS = (
    "needs cleaning before lunch.",
    "will capture the whole slide.",
    "looks like high grade to me.",
    "is hard to grade.",
    "was slow again, so I had to undo it.",
    "can wait until I sign the report.",
    "should go to the other station.",
    "is at the station, capture it when you can.",
    "did not help.",
    "came from the lymph node station, grade two.",
    "is next.",
    "shows how many cells we lost.",
    "has to be repeated.",
)


def laboratory_talk() -> list[str]:
    """Ordinary sentences full of the station's own words, in a fixed shuffled order."""
    choose = random.Random(0)
    sentences = [
        (choose.choice(_OPENINGS) + f"{subject} {ending}").capitalize()
        for subject in _SUBJECTS
        for ending in _ENDINGS
    ]
    choose.shuffle(sentences)
    return sentences
