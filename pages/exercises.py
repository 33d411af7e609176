"""Predict, then check."""

import streamlit as st

from featcore.ui import core, exercises, live, session, sources
from featcore.ui.text import heading

sheet = exercises.worksheet()
heading("Exercises", sheet.introduction)
with st.sidebar:
    sources.photos()
    exercises.sidebar()

number, pair = exercises.choose_task(sheet), session.pair()
question, photos = st.columns([3, 2], gap="medium")
with photos:
    live.show(core.photos_view(), (pair.a, pair.b))
with question:
    exercises.ask(sheet, number)
