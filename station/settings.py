"""The configuration file, validated. `config/default.yaml` explains each key."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import msgspec
import yaml

from station.cameras.settings import CameraSettings
from station.errors import StationError
from station.handoff.settings import HandoffSettings
from station.speech.settings import VoiceSettings
from station.workflows.declaration import WorkflowSettings
from station.workflows.registry import DECLARATIONS, DEFAULT, NAMES, check_name

MAX_YAML_BYTES = 200_000
MAX_YAML_DEPTH = 20
# One character, or a key's name in Textual's spelling; empty for no pedal.
PEDAL_KEY = r"^(.?|((ctrl|alt|shift)\+)*(f\d\d?|page(up|down)|home|end|insert|delete|up|down|left|right|\w))$"
PedalKey = Annotated[str, msgspec.Meta(pattern=PEDAL_KEY)]


class DashboardSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    capture_pedal: PedalKey = "f13"
    listen_pedal: PedalKey = "f14"
    scanner_gap_ms: Annotated[int, msgspec.Meta(ge=1, le=200)] = 25
    pictures: Literal["auto", "blocks"] = "auto"

    def __post_init__(self) -> None:
        if self.capture_pedal and self.capture_pedal == self.listen_pedal:
            raise ValueError("capture_pedal and listen_pedal must be different keys")


class ViewerSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 0


class _StationSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    source: str = "none"
    workflow: str = DEFAULT
    objectives: tuple[str, ...] = ("4", "10", "20", "40", "60", "100")
    reserve_mb: Annotated[int, msgspec.Meta(ge=0)] = 500
    queue_limit: Annotated[int, msgspec.Meta(ge=1)] = 500
    camera: CameraSettings = CameraSettings()
    voice: VoiceSettings = VoiceSettings()
    handoff: HandoffSettings = HandoffSettings()
    viewer: ViewerSettings = ViewerSettings()
    dashboard: DashboardSettings = DashboardSettings()

    def __post_init__(self) -> None:
        if self.source.lower() in ("none", "sim"):  # `None` is no folder's name
            msgspec.structs.force_setattr(self, "source", self.source.lower())

    def of(self, workflow: str) -> WorkflowSettings:
        return getattr(self, check_name(workflow))


if TYPE_CHECKING:
    Settings = _StationSettings
else:  # with a section for each workflow
    _SECTIONS = [(name, each.settings, each.settings()) for name, each in DECLARATIONS.items()]
    Settings = msgspec.defstruct(
        "Settings",
        [("workflow", Literal[NAMES], DEFAULT), *_SECTIONS],
        bases=(_StationSettings,),
        frozen=True,
    )

_SETTINGS: Any = msgspec.inspect.type_info(Settings)
_TYPE_NAMES = {
    "object": "keys with values",
    "array": "a list",
    "str": "text",
    "int": "a whole number",
    "float": "a number with a decimal point",
    "bool": "true or false",
}


class _Loader(yaml.SafeLoader):
    """Refuses a key given twice, and reads an empty value as one left out.

    Any other value stays text until its key's type is known, so a class may be `1` or `no`.
    """

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [rule for rule in rules if rule[0].endswith((":null", ":merge"))]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return {
            key: value for key, value in super().construct_mapping(node, deep).items() if value is not None
        }


def read_yaml(path: Path) -> Any:
    if path.stat().st_size > MAX_YAML_BYTES:
        raise StationError(f"{path} is larger than {MAX_YAML_BYTES:,} bytes")
    content, depth = path.read_bytes(), 0
    try:
        for event in yaml.parse(content):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_YAML_DEPTH:
                raise StationError(f"{path} is nested more than {MAX_YAML_DEPTH} deep")
        return yaml.load(content, _Loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise StationError(f"{path}, line {line}: {error.problem}") from None
    except yaml.YAMLError:
        raise StationError(f"{path} is not UTF-8 text: save it as UTF-8") from None


def load_settings(path: Path) -> Settings:
    """The defaults where there is no file."""
    if not path.exists():
        return Settings()
    try:
        return msgspec.convert(_as_typed(read_yaml(path) or {}, _SETTINGS), Settings, strict=False)
    except msgspec.ValidationError as error:
        raise StationError(f"{path}: {_explain(str(error))}") from None


def _as_typed(value: Any, kind: Any) -> Any:
    """YAML's other spellings of true and false, where one is expected."""
    if isinstance(kind, msgspec.inspect.StructType) and isinstance(value, dict):
        kinds = {field.name: field.type for field in kind.fields}
        return {key: _as_typed(each, kinds.get(key)) for key, each in value.items()}
    if isinstance(kind, msgspec.inspect.BoolType) and isinstance(value, str):
        return yaml.SafeLoader.bool_values.get(value.lower(), value)
    return value


def _explain(message: str) -> str:
    """msgspec's complaint, with the key's name and what it accepts."""
    complaint, _, place = message.partition(" - at `$.")
    keys, kind = re.findall(r"[a-z_]\w*", place), _SETTINGS
    for key in keys:
        kind = next(field.type for field in kind.fields if field.name == key)
        kind = kind.value_type if isinstance(kind, msgspec.inspect.DictType) else kind
    if unknown := re.search(r"unknown field `(.*)`", complaint):
        known = ", ".join(field.name for field in kind.fields)
        return f"unknown key {'.'.join([*keys, unknown[1]])}: expected one of {known}"
    if isinstance(kind, msgspec.inspect.LiteralType):
        complaint = "expected " + " or ".join(map(str, kind.values))
    complaint = re.sub(
        r"`(\w+)`", lambda name: _TYPE_NAMES.get(name[1], name[1]), complaint.split(", got")[0]
    )
    return f"{'.'.join(keys) or 'top level'}: {complaint[0].lower()}{complaint[1:]}"
