"""Predict, then check."""

import streamlit as st

from featcore.lab.ui import detours, exercises
from featcore.lab.ui.state import session, stages
from featcore.lab.ui.widgets import live, sources
from featcore.lab.ui.widgets.text import heading, shown_as_warning

detours.come_back()
sheet = exercises.worksheet()
heading("Exercises", sheet.introduction, is_read=True)
with st.sidebar:
    sources.photos()
    exercises.name_field()

with shown_as_warning():
    pair = session.pair()
    sources.offer_key(pair)
    answers = exercises.answers_here(sheet)
    number = exercises.choose_task(sheet, answers)
    question, photos = st.columns([3, 2], gap="medium")
    with photos:
        live.show(stages.photos_view(), (pair.a, pair.b))
    with question, st.container(key="question"), shown_as_warning():
        exercises.ask(sheet, number, answers.get(number))
with st.sidebar:
    exercises.files(sheet)
