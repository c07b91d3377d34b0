"""One process a file, each a thin loop round the library. The supervisor starts them in this order."""

PROCESSES = {
    "segmentation": "outlines captured fields, and live frames when it has none",
    "features": "measures outlined fields",
    "capture": "owns the camera, and stores fields",
    "cases": "opens, edits and signs cases",
    "grading": "assesses cases, and has models trained",
    "handoff": "delivers signed cases to the laboratory system",
    "voice": "listens and speaks",
    "viewer": "serves the browser view",
}
