"""Plotly figures and pictures of evaluations, keys and detectors, for the lab or a notebook.

Figures are plain dicts, which `plotly.io.show` draws: building a `graph_objects.Figure` takes
longer than matching the photos. Others may use every module.
"""
