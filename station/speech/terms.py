"""The names to listen for, from the workflows' declarations, the library and the configuration."""

from collections.abc import Iterable, Sequence
from contextlib import closing

from station.casework.edits import object_classes
from station.home import Home
from station.settings import Settings, load_settings
from station.speech.vocabulary import Terms
from station.store.store import Store
from station.workflows.registry import NAMES, declaration_of


def terms_of(settings: Settings, store: Store | None = None, workflows: Sequence[str] = NAMES) -> Terms:
    declared = [declaration_of(name) for name in workflows]
    return Terms(
        classes=_once(
            store.classes(name) if store else settings.of(name).known_classes for name in workflows
        ),
        types=_once(object_classes(store, each.name) if store else each.type_names for each in declared),
        attributes=_once(each.attributes for each in declared),
        marks=_once([mark.name for mark in each.marks] for each in declared),
        objectives=tuple(settings.objectives),
    )


def all_terms(home: Home) -> Terms:
    """Of every workflow. An empty home is left empty."""
    settings = load_settings(home.config)
    if not home.database.exists():
        return terms_of(settings)
    with closing(Store(home, settings)) as store:
        return terms_of(settings, store)


def _once(groups: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for group in groups for name in group))
