"""The rival for `benchmarks.drag`: a histogram and a count under Streamlit's own slider."""

import numpy as np
import streamlit as st

scores = np.random.default_rng(0).beta(5, 1.5, 4000)
threshold = st.slider("Threshold", 0.0, 1.0, 0.75, 0.005)
st.html(f"<p data-testid='kept'>{(scores < threshold).sum()}</p>")
line = {"type": "line", "x0": threshold, "x1": threshold, "y0": 0, "y1": 1, "yref": "paper"}
st.plotly_chart({"data": [{"type": "histogram", "x": scores}], "layout": {"shapes": [line]}})
