"""The browser lab.

`live` builds the views that follow the threshold, `exercises` poses questions, `snippets` writes
code that reproduces a view, and `ui` joins them to Streamlit. The pages may use all of these; the
command uses `live.offline` and `ui.launch`.
"""
