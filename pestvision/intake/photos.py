"""From a file's bytes to what it says about itself, and to upright pixels. The content decides, not the name."""

import hashlib
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any

import numpy as np
import pillow_heif
from PIL import Image, UnidentifiedImageError
from PIL.ExifTags import IFD, Base

from pestvision.intake import exif
from pestvision.intake.colour import to_srgb
from pestvision.intake.limits import MAX_PHOTO_BYTES, MAX_PIXELS, MEGABYTE
from pestvision.records import InputError, Photo

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
# Pillow only warns up to twice its limit, and warns of damaged metadata, which is simply unknown here.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP")
RAW_ENDINGS = {".arw", ".cr2", ".cr3", ".dng", ".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".srw"}
VIDEO_ENDINGS = {".3gp", ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mts", ".webm"}
RAW_ADVICE = "is a RAW file. Export it as a JPEG, or set the camera to RAW + JPEG."
VIDEO_ADVICE = "is a video. Save a sharp frame of it as a photo, or take a photo."
TOO_MANY_PIXELS = f"has more than {MAX_PIXELS // 1_000_000} megapixels. Save it smaller, or cut it into parts."

_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def read_photo(name: str, data: bytes) -> Photo:
    """Size, time and position. The pixels are decoded only if the file looks cut short."""
    with _opened(name, data) as image:
        width, height = _upright_size(image, data)
        xmp = exif.xmp_values(image.info.get("xmp") or b"")
        taken_at = exif.taken_at(_tags(image, data, IFD.Exif), xmp)
        latitude, longitude = exif.position(_tags(image, data, IFD.GPSInfo), xmp) or (None, None)
        if _lacks_end(image, data):
            decode(name, data, 1)  # It refuses the file, unless nothing but the end mark is missing.
    return Photo(name, hashlib.sha256(data).hexdigest(), width, height, taken_at, latitude, longitude)


def upright_size(name: str, data: bytes) -> tuple[int, int]:
    with _opened(name, data) as image:
        return _upright_size(image, data)


def decode(name: str, data: bytes, longest: int | None = None) -> Image.Image:
    """Upright sRGB pixels, with no side over `longest`. A JPEG is decoded at reduced size where that is enough."""
    with _opened(name, data) as image:
        turn = _TURNS.get(_orientation(image, data))
        scale = min(1.0, longest / max(image.size)) if longest else 1.0
        size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        # The box leaves out the part pixel that reduced decoding adds, which would shift every box a little.
        drafted = image.draft(None, size) if scale < 1 and image.format in ("JPEG", "MPO") else None
        image.load()
        pixels = _as_rgb(image)
        if pixels.size != size:
            pixels = pixels.resize(size, Image.Resampling.BICUBIC, drafted[1] if drafted else None, reducing_gap=3)
        pixels = to_srgb(pixels, image.info.get("icc_profile"))
        upright = pixels if turn is None else pixels.transpose(turn)
    # No position, stale orientation or decoder may travel on into a preview or a report.
    upright = upright.copy() if upright is image else upright
    upright.info = {}
    upright.getexif().clear()
    return upright


def check_file(name: str, size: int) -> None:
    """Refuse what the name and size already rule out, before it is read into memory."""
    ending = PurePath(name).suffix.lower()
    if size == 0:
        raise InputError(f"{name} is empty. Copy it from the camera again.")
    if ending in RAW_ENDINGS:
        raise InputError(f"{name} {RAW_ADVICE}")
    if ending in VIDEO_ENDINGS:
        raise InputError(f"{name} {VIDEO_ADVICE}")
    if size > MAX_PHOTO_BYTES:
        raise InputError(f"{name} is larger than {MAX_PHOTO_BYTES // MEGABYTE} MB. Save it as a JPEG.")


@contextmanager
def _opened(name: str, data: bytes) -> Iterator[Image.Image]:
    check_file(name, len(data))
    try:
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise InputError(f"{name} {TOO_MANY_PIXELS}")
        if image.format == "TIFF" and _is_raw(image, data):
            raise InputError(f"{name} {RAW_ADVICE}")
        if image.format in ("HEIF", "AVIF") and _pixels_end(data) > len(data):
            raise EOFError("its end is missing")  # libheif would make up the rest.
        yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(f"{name} {TOO_MANY_PIXELS}") from None
    except UnidentifiedImageError:
        if data[4:8] == b"ftyp" and data[8:11] in (b"qt ", b"mp4", b"iso", b"3gp"):
            raise InputError(f"{name} {VIDEO_ADVICE}") from None
        raise InputError(f"{name} is damaged, or is not a JPEG, HEIC, PNG, WebP, AVIF, TIFF or BMP photo.") from None
    except MemoryError:
        raise InputError(f"{name} needs more memory than this computer has free. Save it smaller.") from None
    # Each of the decoders has its own exceptions for a damaged file.
    except Exception as error:
        raise InputError(f"{name} is damaged or cut short ({str(error).strip()}). Copy it again.") from error


def _lacks_end(image: Image.Image, data: bytes) -> bool:
    if image.format in ("JPEG", "MPO"):
        return data.rfind(_END_OF_IMAGE) < data.rfind(_START_OF_SCAN)
    return image.format == "PNG" and data.rfind(b"IEND") < 0


def _pixels_end(data: bytes) -> int:
    """Where an ISO media file says that its first `mdat` box ends."""
    start = 0
    while start + 8 <= len(data):
        size = int.from_bytes(data[start : start + 4])
        if size == 1:
            size = int.from_bytes(data[start + 8 : start + 16])
        if size < 8 or data[start + 4 : start + 8] == b"mdat":
            return start + size
        start += size
    return start


def _is_raw(tiff: Image.Image, data: bytes) -> bool:
    """Whether a TIFF is a camera's RAW file.

    Most RAW formats are TIFFs whose first picture is a small preview, which Pillow would take for the photo.
    """
    tags = tiff.getexif()
    return Base.DNGVersion in tags or tags.get(Base.NewSubfileType) == 1 or data[8:10] == b"CR"


def _tags(image: Image.Image, data: bytes, directory: IFD | None = None) -> dict[int, Any]:
    # Pillow decodes a whole PNG to look for EXIF after its pixels.
    if image.format == "PNG" and b"eXIf" not in data and b"Raw profile type" not in data:
        return {}
    try:
        tags = image.getexif()
        return dict(tags.get_ifd(directory) if directory else tags)
    except Exception:  # Damaged metadata must not cost the picture.
        return {}


def _orientation(image: Image.Image, data: bytes) -> int:
    # The readers of these two formats turn the picture themselves.
    if image.format in ("TIFF", "HEIF"):
        return 1
    orientation = _tags(image, data).get(Base.Orientation)
    return int(orientation) if orientation in _TURNS else 1


def _upright_size(image: Image.Image, data: bytes) -> tuple[int, int]:
    return image.size[::-1] if _orientation(image, data) >= 5 else image.size


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # A plain conversion clips deep greys to white, and sensors seldom fill all 16 bits.
        levels = np.nan_to_num(np.array(image, np.float32), copy=False, posinf=0).clip(0)
        levels *= 255 / (levels.max() or 1)
        image = Image.fromarray(levels.astype(np.uint8))
    elif image.has_transparency_data:
        image = image.convert("RGBA")
        paper = Image.new("RGB", image.size, "white")
        paper.paste(image, mask=image)
        return paper
    return image if image.mode == "RGB" else image.convert("RGB")
