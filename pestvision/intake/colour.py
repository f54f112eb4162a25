"""From a photo's own colour space, such as a phone's Display P3, to the sRGB that the models were trained on."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

_SAMPLES = Image.fromarray(np.indices((6, 6, 6), np.uint8).reshape(3, 1, -1).transpose(1, 2, 0) * 51)


def to_srgb(pixels: Image.Image, profile: object) -> Image.Image:
    """The pixels in sRGB. `pixels` are RGB, and `profile` is the file's embedded ICC profile, if any."""
    transform = _transform(profile) if isinstance(profile, bytes) else None
    return transform.apply(pixels) if transform else pixels


@lru_cache(maxsize=16)
def _transform(profile: bytes) -> ImageCms.ImageCmsTransform | None:
    """The conversion from this ICC profile to sRGB.

    None for a profile that is damaged, is not for RGB, or is sRGB under one of its many names.
    """
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), "RGB", "RGB")
    except ImageCms.PyCMSError:
        return None
    shift = np.abs(np.asarray(transform.apply(_SAMPLES), int) - np.asarray(_SAMPLES))
    return transform if shift.max() > 3 else None
