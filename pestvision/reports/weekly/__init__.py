"""The weekly report of a field or a grower, as one self-contained HTML file or as a PDF."""

import base64
import json
import logging
import re
import unicodedata
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import jinja2
import typst

from pestvision.figures import printed, style
from pestvision.records import InputError
from pestvision.reports.weekly.content import Report, gather
from pestvision.reports.weekly.fonts import FALLBACK_FONTS, unprintable
from pestvision.store.database import Store
from pestvision.store.fields import find_grower
from pestvision.wording import counted

_HERE = Path(__file__).parent
_COLOURS = {"ink": style.INK, "muted": style.MUTED, "grid": style.GRID, "enemy": style.ENEMY}


def weekly_report(store: Store, field_id: int, week: str | None, ending: str, by: str | None = None) -> bytes:
    """The report on `week`, or on the field's latest. `ending` is "html" or "pdf", and `by` the adviser's name."""
    return _writer(ending)(gather(store, field_id, week, by=by))


def grower_report(store: Store, grower: str | None, week: str | None, ending: str, by: str | None = None) -> bytes:
    """One report on all of a grower's fields. None is for a record that names no growers."""
    return _writer(ending)(gather(store, None, week, grower and find_grower(store, grower), by))


def report_file_name(field: str, week: str, ending: str) -> str:
    """A name that is safe in a download header and on any disk."""
    words = re.findall(r"\w+", field[:60]) or ["field"]
    return f"{'-'.join(words)}-{week}.{ending}"


def _html(report: Report) -> bytes:
    def embedded(name: str) -> str:
        # Not from `mimetypes`, which on Windows says whatever other programs have put in the registry.
        kind = "image/svg+xml" if name.endswith(".svg") else "image/jpeg"
        return f"data:{kind};base64,{base64.b64encode(report.images[name]).decode()}"

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("report.html").render(report=report, colours=_COLOURS, embedded=embedded).encode()


def _pdf(report: Report) -> bytes:
    """The text reaches Typst as JSON, whose strings it never reads as markup."""
    if missing := unprintable(json.dumps(asdict(report) | {"images": None}, ensure_ascii=False)):
        caution = (
            f"The computer that made this PDF has no font for {counted(len(missing), 'letter')} in it, such as "
            f"{unicodedata.name(missing[0], 'this one').lower()}, so boxes stand in their place. "
            "Install a font for that script there, or use the report as a web page."
        )
        logging.getLogger(__name__).warning(caution)
        report = replace(report, cautions=[caution, *report.cautions])
    data = asdict(report) | {"images": None, "colours": _COLOURS, "fonts": printed.FONTS}
    files = {"main.typ": (_HERE / "report.typ").read_bytes(), "report.json": json.dumps(data).encode(), **report.images}
    with TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        return typst.compile(Path(folder, "main.typ"), font_paths=[FALLBACK_FONTS], format="pdf")


def _writer(ending: str) -> Callable[[Report], bytes]:
    if ending not in ("html", "pdf"):
        raise InputError(f"A report is written as .html or .pdf, not as '.{ending}'.")
    return _html if ending == "html" else _pdf
