"""Predict, then check."""

import streamlit as st

from featcore.lab.ui import exercises
from featcore.lab.ui.state import session, stages
from featcore.lab.ui.widgets import live, sources
from featcore.lab.ui.widgets.text import heading, shown_as_warning

exercises.come_back()
sheet = exercises.worksheet()
heading("Exercises", sheet.introduction, is_read=True)
with st.sidebar:
    sources.photos()
    exercises.name_field()

with shown_as_warning():
    pair = session.pair()
    sources.offer_key(pair)
    number = exercises.choose_task(sheet)
    question, photos = st.columns([3, 2], gap="medium")
    with photos:
        live.show(stages.photos_view(), (pair.a, pair.b))
    with question, st.container(key="question"), shown_as_warning():
        exercises.ask(sheet, number)
with st.sidebar:
    exercises.files()
