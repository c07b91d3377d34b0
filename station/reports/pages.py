"""The templates of the HTML reports, and how numbers read in them."""

import re
import time

import jinja2

from station import NOTICE
from station.reports import plots
from station.support.text import capitalised, counted, number, scale_text, score_text, sentence

_UNITS = {"um": "µm", "um2": "µm²", "px": "px", "px2": "px²"}


def name_and_unit(key: str) -> tuple[str, str]:
    """`area_um2` is area, in µm²."""
    found = re.fullmatch(r"(.*)_((?:um|px)2?)", key)
    name, unit = (found[1], _UNITS[found[2]]) if found else (key, "")
    return name.replace("_", " "), unit


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("station.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals |= {
    "NOTICE": NOTICE,
    "counted": counted,
    "score_text": score_text,
    "Axis": plots.Axis,
    "now": time.time,
}
TEMPLATES.filters |= {
    "number": number,
    "name_and_unit": name_and_unit,
    "sentence": sentence,
    "capitalised": capitalised,
    "css_text": lambda text: "".join(each if each.isalnum() else f"\\{ord(each):06x}" for each in text),
    "scale_text": scale_text,
    "fixed": lambda value: f"{value:.2f}".replace("-", "−"),
    "moment": lambda seconds: time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(seconds)),
}
