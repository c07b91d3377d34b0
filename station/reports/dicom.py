"""Each field as a DICOM VL Microscopic image. A case is a study with one series."""

import uuid
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from pydicom import Dataset, FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, VLMicroscopicImageStorage
from pydicom.valuerep import format_number_as_ds

from station.casework.frames import load_frame
from station.errors import StationError
from station.record.case_record import FieldRecord
from station.reports.context import ExportContext
from station.support.files import whole_file

LONG_STRING, SHORT_STRING = 64, 16  # the lengths of the value representations LO and SH
# Type 2 attributes: they must be there, and may be empty.
_UNKNOWN = (
    *("PatientName", "PatientID", "PatientBirthDate", "PatientSex", "PatientOrientation", "Laterality"),
    *("StudyDate", "StudyTime", "AccessionNumber", "ReferringPhysicianName", "Manufacturer"),
    *("AcquisitionContextSequence", "LossyImageCompression"),
)


def write_images(context: ExportContext, folder: Path) -> None:
    case = context.record.case
    if case.patient and not _fits(case.patient, LONG_STRING):
        raise StationError(f"a patient id in DICOM has at most {LONG_STRING} bytes, and no backslash")
    if not _fits(case.name, SHORT_STRING):
        context.remarks.append(
            f"An accession number has at most {SHORT_STRING} bytes and no backslash, "
            "so the case's id is only in the images' comments."
        )
    # A second export has the same UIDs, so an archive keeps one copy. An anonymous one cannot be linked.
    seed = f"{case.created}|{case.name}|{case.patient}"
    study = uuid.uuid4() if context.anonymous else uuid.uuid5(uuid.NAMESPACE_OID, seed)
    for field in context.fields:
        image = _image(context, field, study)
        with whole_file(folder / f"field-{field.number}.dcm") as file:
            image.save_as(file, enforce_file_format=True)


def _fits(text: str, length: int) -> bool:
    """A backslash parts values, and DICOM has no escape for it. An id is never cut short."""
    return len(text.encode()) <= length and "\\" not in text


def _image(context: ExportContext, field: FieldRecord, study: uuid.UUID) -> Dataset:
    case, image = context.record.case, Dataset()
    image.file_meta = FileMetaDataset()
    image.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    for keyword in _UNKNOWN:
        setattr(image, keyword, None)
    image.SpecificCharacterSet = "ISO_IR 192"  # UTF-8
    image.SOPClassUID, image.Modality = VLMicroscopicImageStorage, "GM"
    image.ImageType = ["DERIVED" if field.flat_field else "ORIGINAL", "PRIMARY"]
    image.StudyInstanceUID = f"2.25.{study.int}"
    image.SeriesInstanceUID = f"2.25.{uuid.uuid5(study, 'fields').int}"
    image.SOPInstanceUID = f"2.25.{uuid.uuid5(study, str(field.id)).int}"
    image.StudyID, image.SeriesNumber, image.InstanceNumber = "1", 1, field.number
    image.ManufacturerModelName, image.SoftwareVersions = "Microscope station", version("microscope-station")
    image.StudyDescription = "SIMULATED" if case.simulated else case.workflow
    image.ImageComments = f"Case {case.name}, field {field.number}"
    if context.anonymous:
        image.PatientID = f"anonymous-{study.hex[:12]}"  # an archive would take equal ids for one person
        image.PatientIdentityRemoved, image.DeidentificationMethod = "YES", "Never written; pixels unchanged"
    else:
        image.PatientID = case.patient
        image.AccessionNumber = case.name if _fits(case.name, SHORT_STRING) else None
        opened, captured = (datetime.fromtimestamp(each) for each in (case.created, field.captured))
        image.StudyDate, image.StudyTime = f"{opened:%Y%m%d}", f"{opened:%H%M%S}"
        image.ContentDate, image.ContentTime = f"{captured:%Y%m%d}", f"{captured:%H%M%S}"
    if field.mpp:
        image.PixelSpacing = [format_number_as_ds(field.mpp / 1000)] * 2  # in millimetres
    image.set_pixel_data(load_frame(context.store.pictures, field).rgb, "RGB", 8, generate_instance_uid=False)
    return image
