"""Stored pictures as the frames that were measured."""

import msgspec

from station.imaging.flat_field import FlatField, correct
from station.imaging.frame import Frame
from station.imaging.reading import decode_picture
from station.packing import unpack
from station.store.fields import StoredField
from station.store.pictures import PictureFolder
from station.store.references import ReferencePicture


def corrected(frame: Frame, flat_field: bytes | None) -> Frame:
    if flat_field is None:
        return frame
    return msgspec.structs.replace(frame, rgb=correct(frame.rgb, unpack(flat_field, FlatField)))


def load_frame(pictures: PictureFolder, stored: StoredField | ReferencePicture) -> Frame:
    """With the scale and the flat field that were bound to it."""
    frame = Frame(decode_picture(pictures.read(stored.picture), "the stored picture").rgb, stored.mpp)
    return corrected(frame, pictures.read(stored.flat_field) if stored.flat_field else None)
