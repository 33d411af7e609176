"""What the photos themselves say of where points go. `scene.py` gives the outline."""
