"""The report as a PDF, laid out by WeasyPrint from the HTML page."""

import base64
import io
import logging
import re
from contextlib import redirect_stdout
from logging.handlers import BufferingHandler
from typing import IO

from station.errors import StationError
from station.reports.case_page import page_parts
from station.reports.context import ExportContext

PACKAGES = "libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-dejavu-core"


def write_pdf(context: ExportContext, file: IO[bytes]) -> None:
    try:
        with redirect_stdout(io.StringIO()):  # where it prints advice of its own
            import weasyprint
    except OSError:
        raise StationError(f"a PDF needs the Pango library: `apt install {PACKAGES}`") from None
    pictures: list[bytes] = []

    def set_aside(found: re.Match[str]) -> str:
        """The HTML parser takes a second over a report's base64."""
        pictures.append(base64.b64decode(found[1]))
        return f'src="picture:{len(pictures) - 1}"'

    class OwnPictures(weasyprint.URLFetcher):
        """It opens no file and no connection."""

        def fetch(self, url: str, headers: object = None) -> object:
            jpeg = pictures[int(url.removeprefix("picture:"))]
            return weasyprint.urls.URLFetcherResponse(url, jpeg, {"Content-Type": "image/jpeg"})

    page = re.sub(r'src="data:image/jpeg;base64,([^"]*)"', set_aside, "".join(page_parts(context)))
    log, complaints = logging.getLogger("weasyprint"), BufferingHandler(100_000)
    log.addHandler(complaints)
    try:
        weasyprint.HTML(string=page, url_fetcher=OwnPictures()).write_pdf(file)
    finally:
        log.removeHandler(complaints)
    if any("unsupported by fonts" in each.getMessage() for each in complaints.buffer):
        context.remarks.append(
            "No font here has some of the case's letters, so the PDF shows boxes for them: "
            "`apt install fonts-noto-core fonts-noto-cjk`, and export again."
        )
