"""An original as a browser can show it: an upright JPEG with no position in it, whatever its format."""

import io
import subprocess
import sys
import threading
from pathlib import Path

from PIL import Image

from pestvision.intake.photos import decode
from pestvision.records import Failure, InputError
from pestvision.worker import children
from pestvision.worker.tasks import Original

# Whole for a 50 MP photo. Phones' browsers fail on pictures much larger.
LONGEST_SIDE = 8192
# Only JPEGs can be decoded at reduced size. A HEIC takes 7 bytes a pixel, which the dashboard must not risk.
MOST_PIXELS_IN_PROCESS = 25_000_000
LONGEST_WAIT_SECONDS = 180
_REFUSED = 3

_one_at_a_time = threading.Lock()


def viewing_copy(name: str, original: Path, pixels: int) -> bytes:
    """The original as a JPEG for the browser.

    A large photo is decoded in a process of its own, which may run out of memory without harm.
    """
    if pixels <= MOST_PIXELS_IN_PROCESS:
        return _convert(name, original)
    # Not multiprocessing, whose child would run `__main__`, and under Streamlit that is the page.
    command = [*children.RUN_MODULE, __name__, name, str(original)]
    cannot = InputError(f"{name} is too large to show in full on this computer, so this is its preview.")
    try:
        with _one_at_a_time:
            done = subprocess.run(
                command, capture_output=True, env=children.environment(), timeout=LONGEST_WAIT_SECONDS
            )
    except subprocess.TimeoutExpired:
        raise cannot from None
    if done.returncode:
        raise InputError(done.stdout.decode()) if done.returncode == _REFUSED else cannot
    return done.stdout


def as_jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=90)
    return file.getvalue()


def _convert(name: str, original: Path) -> bytes:
    request = Original(name, original, None).read()
    if isinstance(request, Failure):
        raise InputError(request.reason)
    return as_jpeg(decode(name, request.data, LONGEST_SIDE))


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(_convert(sys.argv[1], Path(sys.argv[2])))
    except InputError as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(_REFUSED)
