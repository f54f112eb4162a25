"""Every private call into Streamlit. None has a public stand-in, and they are why its version is bounded."""

from collections.abc import Sequence

from streamlit.delta_generator_singletons import context_dg_stack, get_default_dg_stack_value
from streamlit.runtime.scriptrunner import get_script_run_ctx  # noqa: TID251
from streamlit.typing import UploadedFile


def query_string() -> str:
    """That of the page which this thread is drawing, or "" in any other thread.

    `st.query_params` would end the run wherever it is read, if another click is waiting: also inside a transaction.
    """
    context = get_script_run_ctx(suppress_warning=True)
    return context.query_string if context else ""


def leave_fragment() -> None:
    """Draws in the page's own container from here on.

    Streamlit stays in a fragment's container after running it. A click that waited for a poll or a dialog would draw
    the whole page in there, and the browser would then show nothing.
    """
    context_dg_stack.set(get_default_dg_stack_value())


def drop_polls() -> None:
    """Makes Streamlit forget this page's fragments, and so drop their polls.

    One that is under way would run after the next page, and leave it blank.
    """
    if context := get_script_run_ctx():
        context.fragment_storage.clear()


def release_uploads(files: Sequence[UploadedFile]) -> None:
    """Frees the memory of stored uploads.

    Streamlit keeps every upload in memory until the visitor leaves, even once its widget is gone.
    """
    if context := get_script_run_ctx():
        for file in files:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)  # type: ignore[attr-defined]
