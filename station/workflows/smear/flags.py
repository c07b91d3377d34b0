"""What a person must hear first about a smear, and which of its cells they must look at."""

from station.support.text import counted
from station.workflows.assessment import UNIDENTIFIED, Flag
from station.workflows.smear import cell_types as types
from station.workflows.smear.differential import Count
from station.workflows.smear.roles import ATYPICAL
from station.workflows.smear.settings import SmearSettings

_LYMPHOID = "abnormal_lymphoid"
_FLAG_OF_ROLE = {
    types.IMMATURE: "immature_granulocytes",
    types.ERYTHROBLAST: "nrbc",
    types.ABNORMAL: _LYMPHOID,
    ATYPICAL: _LYMPHOID,
}


def raised(count: Count, suspect_lymphoid: int, settings: SmearSettings) -> list[Flag]:
    """The most urgent first. `suspect_lymphoid` are the cells that the station doubts as lymphocytes."""
    least, flags = settings.flags, []
    if (blasts := count.of(types.BLAST)) >= least.blasts:
        flags.append(Flag("blasts", counted(blasts, "blast")))
    lymphoid = count.of(types.ABNORMAL, ATYPICAL) + suspect_lymphoid
    for name, noun, number, percent in (
        (_LYMPHOID, "large or abnormal lymphoid cell", lymphoid, least.abnormal_lymphoid_percent),
        ("immature_granulocytes", types.IMMATURE, count.of(types.IMMATURE), least.immature_percent),
        ("nrbc", "nucleated red cell", count.of(types.ERYTHROBLAST), least.nrbc_per_100_wbc),
        ("unidentified", "unidentified cell", count.of(UNIDENTIFIED), least.unidentified_percent),
    ):
        if number and 100 * number >= percent * count.white:
            flags.append(Flag(name, counted(number, noun)))
    if count.white < settings.enough_cells:
        flags.append(
            Flag("short_count", f"only {count.white} of {counted(settings.enough_cells, 'white cell')}")
        )
    return flags


def review_of(role: str, flags: list[Flag]) -> str | None:
    """Why a cell that the station is sure of must still be seen. A blast always must."""
    flagged = role == types.BLAST or any(flag.name == _FLAG_OF_ROLE.get(role) for flag in flags)
    return f"flagged as {'an' if role[0] in 'aei' else 'a'} {role}" if flagged else None
