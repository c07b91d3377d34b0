"""Stored pictures as the frames that were measured."""

from station.imaging.decode import decode_picture
from station.imaging.flat_field import corrected
from station.imaging.frame import Frame
from station.store.fields import StoredField
from station.store.pictures import PictureFolder
from station.store.references import ReferencePicture


def load_frame(pictures: PictureFolder, stored: StoredField | ReferencePicture) -> Frame:
    """With the scale and the flat field that were bound to it."""
    frame = Frame(decode_picture(pictures.read(stored.picture), "the stored picture").rgb, stored.mpp)
    return corrected(frame, pictures.read(stored.flat_field) if stored.flat_field else None)
