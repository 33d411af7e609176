"""scikit-learn takes longer to import than small photos take to match, so both happen at once."""

import gc
import importlib
import sys
import threading


def import_ahead() -> None:
    sys.setswitchinterval(0.0002)  # or each NumPy call would wait 5 ms for the importing thread
    threading.Thread(target=_import_metrics).start()


class _WithoutPandas:
    """A quarter of the import is pandas, which scikit-learn does without if it is missing."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _import_metrics() -> None:
    sys.meta_path.insert(0, _WithoutPandas())
    gc.disable()  # another quarter is collections that find nothing
    try:
        # SciPy's tree first, as the main thread needs it: imports in two orders can deadlock.
        for name in ("scipy.spatial", "scipy.optimize", "sklearn.metrics"):
            importlib.import_module(name)
    finally:
        gc.freeze()
        gc.enable()
