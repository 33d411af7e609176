"""scikit-learn takes longer to import than small photos take to match, so both happen at once."""

import gc
import importlib
import sys
import threading
from typing import Any


def import_ahead() -> None:
    sys.setswitchinterval(0.0002)  # or each NumPy call would wait 5 ms for the importing thread
    threading.Thread(target=_import_metrics).start()


def _import_metrics() -> None:
    # A quarter of the import is pandas, which scikit-learn does without if it seems to be missing.
    modules: dict[str, Any] = sys.modules
    hides_pandas = modules.setdefault("pandas", None) is None
    gc.disable()  # another quarter is collections that find nothing
    try:
        # SciPy's tree first, as the main thread needs it: imports in two orders can deadlock.
        for name in ("scipy.spatial", "scipy.optimize", "sklearn.metrics"):
            importlib.import_module(name)
    finally:
        if hides_pandas:
            del modules["pandas"]
        gc.freeze()
        gc.enable()
