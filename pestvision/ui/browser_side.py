"""Hands scripts to the browser."""

from pathlib import Path

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

_DELIVERY = Path(__file__).with_name("delivery.js")


def component(script: Path) -> ComponentRenderer:
    """The widget in `script`, and in the `.html` and `.css` of that name. Users' text reaches it as data only.

    The script can use `Delivery`, from delivery.js.
    """
    files = (script.with_suffix(ending) for ending in (".html", ".css"))
    html, css = (file.read_text("utf-8") if file.exists() else None for file in files)
    js = _DELIVERY.read_text("utf-8") + script.read_text("utf-8")
    return st.components.v2.component(f"pestvision_{script.stem}", html=html, css=css, js=js)
