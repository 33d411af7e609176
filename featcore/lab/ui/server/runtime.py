"""The only module that reaches past Streamlit's documented interface.

`requirements.txt` therefore allows only the release of Streamlit that its tests have run against.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile as UploadedFile


def run_server(script: Path, options: Iterable[str]) -> None:
    from streamlit.web.cli import main

    main(["run", str(script), *options], prog_name="streamlit")


def session_id() -> str:
    """Of the visitor whose page is running."""
    context = get_script_run_ctx()
    assert context
    return context.session_id


def is_connected(session: str) -> bool:
    return runtime.get_instance().is_active_session(session)


def close(session: str) -> None:
    """End a session that Streamlit keeps for a reconnection. Call on the server's event loop."""
    runtime.get_instance().close_session(session)


def uploaded_bytes() -> int:
    """In all the files that visitors have sent and that are not yet released."""
    stats = runtime.get_instance().uploaded_file_mgr.get_stats().values()
    return sum(getattr(each, "byte_length", 0) for family in stats for each in family)


def release(file: UploadedFile) -> None:
    """Streamlit would hold the raw bytes until the session ends, without any total cap."""
    manager: Any = runtime.get_instance().uploaded_file_mgr
    manager.remove_file(session_id(), file.file_id)
    file.close()
