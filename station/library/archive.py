"""A library as one ZIP file: `library.json` and the pictures. Measurements are made again from those."""

import zipfile
import zlib
from pathlib import Path

import msgspec

from station.errors import StationError
from station.imaging.decode import decode_picture
from station.imaging.flat_field import FlatField
from station.imaging.limits import MAX_FILE_BYTES
from station.library.labels import class_for, patient_key
from station.library.table_import import Imported
from station.store.pictures import digest
from station.store.references import ReferenceCase, ReferencePicture
from station.store.store import Store
from station.support.files import whole_file
from station.support.packing import unpack
from station.support.text import checked

FORMAT = 1
MANIFEST = "library.json"


class _Format(msgspec.Struct):
    format: int


class _Manifest(_Format):
    workflow: str
    scheme: str
    simulated: bool
    cases: list[tuple[ReferenceCase, list[ReferencePicture]]]


def export_archive(store: Store, workflow: str, path: Path) -> int:
    """How many cases it holds."""
    if path.suffix.lower() != ".zip":
        raise StationError(f"the library's file must end in .zip, which {path.name} does not")
    references = store.references
    with store.db.snapshot():
        cases = [(case, references.pictures(case.id)) for case in references.cases(workflow)]
    if not cases:
        raise StationError(f"the {workflow} library is empty")
    manifest = _Manifest(FORMAT, workflow, references.scheme(workflow), references.simulated, cases)
    with whole_file(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(MANIFEST, msgspec.json.encode(manifest), zipfile.ZIP_DEFLATED)
        for name in sorted({name for _, pictures in cases for each in pictures for name in _files(each)}):
            archive.writestr(f"pictures/{name}", store.pictures.read(name))
    return len(cases)


def import_archive(store: Store, workflow: str, path: Path) -> Imported:
    outcome = Imported()
    try:
        with zipfile.ZipFile(path) as archive:
            for case, pictures in _manifest(store, workflow, _member(archive, MANIFEST)).cases:
                new = [each for each in pictures if not _is_held(store, workflow, each)]
                outcome.already_there += len(pictures) - len(new)
                outcome.added += len(new)
                if new:
                    _add_case(store, workflow, archive, case, new)
    except (zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, msgspec.DecodeError) as error:
        raise StationError(f"{path} is not a whole library file: {error}") from None
    return outcome


def _manifest(store: Store, workflow: str, content: bytes) -> _Manifest:
    if msgspec.json.decode(content, type=_Format).format > FORMAT:
        raise StationError("a newer station wrote this library: upgrade to import it")
    manifest, scheme = msgspec.json.decode(content, type=_Manifest), store.settings.of(workflow).scheme
    if manifest.workflow != workflow:
        raise StationError(f"this is a {manifest.workflow} library: give --workflow {manifest.workflow}")
    if manifest.simulated != store.references.simulated:
        raise StationError("simulated and real cases cannot share a library")
    if manifest.scheme not in ("", scheme):
        raise StationError(f"this library's scheme is {manifest.scheme!r}: set {workflow}.scheme to that")
    return manifest


def _is_held(store: Store, workflow: str, picture: ReferencePicture) -> bool:
    return any(
        each.selection == picture.selection
        for each in store.references.holding_all(workflow, picture.picture)
    )


def _add_case(
    store: Store,
    workflow: str,
    archive: zipfile.ZipFile,
    case: ReferenceCase,
    pictures: list[ReferencePicture],
) -> None:
    flat_fields = {each.flat_field for each in pictures} - {each.picture for each in pictures}
    for name in {name for each in pictures for name in _files(each)}:
        if digest(data := _member(archive, f"pictures/{name}")) != name:
            raise StationError(f"the picture {name[:12]} in the library file is damaged")
        if name in flat_fields:
            unpack(data, FlatField)
        else:
            decode_picture(data, f"the member {name[:12]} of the library file")
        store.pictures.put(data)
    with store.db.transaction():
        case.label = class_for(store, workflow, case.label)
        case.name = checked(case.name, "a case's name", 4096)
        case.patient = patient_key(checked(case.patient, "a patient's id", 4096), case.key)
        if case.case_id is not None:  # its key holds row numbers, which mean something else here
            case.key, case.case_id = f"{case.key} with {pictures[0].picture}", None
        known = store.references.with_key(workflow, case.key)
        reference_id = known.id if known else store.references.add(workflow, case)
        for picture in pictures:
            store.references.add_picture(workflow, reference_id, picture)


def _files(picture: ReferencePicture) -> list[str]:
    return [picture.picture, *filter(None, [picture.flat_field])]


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > MAX_FILE_BYTES:
        raise StationError(f"{name} in the library file is larger than {MAX_FILE_BYTES >> 20:,} MB")
    return archive.read(name)
