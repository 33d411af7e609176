"""Plotly figures, as plain dicts: `plotly.io.show(figure)` draws one in a notebook.

Dicts, because building a `graph_objects.Figure` takes longer than matching the photos.
"""
