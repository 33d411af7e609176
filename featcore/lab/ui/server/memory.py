"""How the server's memory is shared out."""

import os

from featcore.base.threads import CORES

SHARES = {"cache": 1 / 8, "kept": 1 / 4, "departed": 1 / 20, "raw": 1 / 4, "work": 0.35}
SHARES["roomy"] = 0.75  # of all together, below which speed matters more than memory
TURN_BYTES = 330 * 10**6
"""SIFT's pyramid at the usual working size, and what goes with it."""
LIGHT_SIZE = 1280


def share(name: str) -> int:
    """In bytes. Read on each call, since Streamlit loads its secrets after the app's modules."""
    return int(float(os.environ.get("FEATCORE_MEMORY_MB", 2000)) * 1e6 * SHARES[name])


def turns() -> int:
    """How many visitors' work may run at once."""
    return max(min(CORES, share("work") // TURN_BYTES), 1)


def heavy_bytes() -> int:
    """What work that takes two turns may use. With more memory than cores, that is more."""
    return share("work") // max(turns() // 2, 1)
