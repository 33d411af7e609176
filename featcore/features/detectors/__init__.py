"""One file a detector. `features/table.py` lists them."""
