"""Predict, then check."""

import streamlit as st

from featcore.lab.ui import exercises, live, session, sources, stages
from featcore.lab.ui.text import heading

sheet = exercises.worksheet()
heading("Exercises", sheet.introduction)
with st.sidebar:
    sources.photos()
    exercises.sidebar()

number, pair = exercises.choose_task(sheet), session.pair()
sources.offer_key(pair)
question, photos = st.columns([3, 2], gap="medium")
with photos:
    live.show(stages.photos_view(), (pair.a, pair.b))
with question:
    exercises.ask(sheet, number)
