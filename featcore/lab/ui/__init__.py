"""The only package that imports Streamlit: shell, controls, caches and the live view's mount."""
