"""One file a descriptor. `features/table.py` lists them."""
