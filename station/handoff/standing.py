"""How delivery stands, for `status`, the dashboard and `doctor`. These words never name a case."""

import time

from station.casework.report_template import template_of
from station.errors import StationError
from station.handoff.settings import HandoffSettings
from station.store.outbox import Backlog
from station.store.store import Store
from station.support.text import counted
from station.workflows.registry import NAMES


def standing(backlog: Backlog, settings: HandoffSettings, fault: str = "") -> tuple[str, bool]:
    """The words, and whether a person must act."""
    waited_s = time.time() - backlog.since if backlog.since else 0
    long = backlog.waiting > 0 and (waited_s > settings.long_wait_s or not settings.to)
    parts = [f"{counted(backlog.rejected, 'result')} rejected"] * bool(backlog.rejected)
    if backlog.waiting:
        cause = fault if settings.to else "handoff.to is empty"
        parts += [f"{counted(backlog.waiting, 'result')} waiting" + f" for {waited_s / 60:,.0f} min" * long]
        parts[-1] += f" ({cause})" * bool(cause)
    if backlog.rejected or long:
        return f"{'; '.join(parts)}: see `station handoff list`", True
    calm = f"nothing is waiting for {settings.to}" if settings.to else "off: nothing leaves this machine"
    return "; ".join(parts) or calm, False


def check_handoff(store: Store) -> str:
    """For `doctor`: a sentence, or the fault as a StationError."""
    settings = store.settings.handoff
    if settings.to:
        from station.handoff.destinations import check_destination

        check_destination(settings)
    text, trouble = standing(store.outbox.backlog(), settings)
    if trouble:
        raise StationError(text)
    return text


def check_templates(store: Store) -> str:
    """Likewise."""
    return ", ".join(
        f"{counted(len(template_of(store.home, name).items), 'item')} for {name}" for name in NAMES
    )
