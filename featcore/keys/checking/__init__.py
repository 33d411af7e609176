"""Holding a key, and a user’s points, against the photos."""
