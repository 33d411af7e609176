"""The photos, and where their answer key comes from."""

import streamlit as st

from featcore.lab.live.answer_key import clicking_view, clicks_panel, region_view
from featcore.lab.ui.state import session, stages
from featcore.lab.ui.widgets import controls, live, mismatches, sources
from featcore.lab.ui.widgets.text import heading

heading(
    "Photos",
    "Add two photos of one scene. The lab estimates their answer key (the ground truth): where "
    "each point of A really lies in B. Check it by eye here, or give a better one in the sidebar.",
)
sources.slots("large-slots")
with st.sidebar:
    sources.photos(with_slots=False)
    sources.single_photos()
    sources.answer_key()
    controls.budget()

choices, pair = session.choices(), session.whole_pair()
if choices["key"] == "clicked":
    live.show(
        clicking_view(pair, session.clicks()),
        (pair.a, pair.b),
        lambda _: clicks_panel(pair, session.clicks()),
    )
elif choices["check"] == "region":
    view = region_view(pair, session.record().pair.regions)
    live.show(view, (pair.a, pair.b), is_doubted=mismatches.ask_about_key())
else:
    if choices["key"] == "file":
        mismatches.ask_about_key()
    else:
        sources.offer_key(pair)
    live.show(stages.check_view(pair, choices["check"]), (pair.a, pair.b))
with st.sidebar:
    sources.line_test(pair)
    sources.key_download(pair)
