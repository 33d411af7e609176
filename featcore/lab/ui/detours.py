"""From an answer to the lab, by "See for yourself", and back."""

from collections.abc import Callable

import streamlit as st

from featcore.base.parameters import spell
from featcore.lab.exercises.answers import Answer
from featcore.lab.exercises.questions import Question
from featcore.lab.ui.state import session
from featcore.lab.ui.state.catalogue import warp_choices
from featcore.lab.ui.state.links import as_query, from_link, to_link
from featcore.lab.ui.state.record import Detour, of_the_pair
from featcore.lab.ui.widgets import live

# The starts of the choices' names.
_PHOTOS = "sample", "view", "reference", "member", "swap", "warp"
_JUDGING = "key", "tolerance", "max_", "distinct", "line_only"
"""What a question takes from the visitor's choices. It sets all others itself."""
_OF_THE_VISITOR = "exercise", "projector", "set", "pairs"


def set_out(answer: Answer, pose: Callable[[], Question]) -> None:
    """Open the lab on the question as it was asked."""
    record, before = session.record(), to_link(session.choices())
    asked = _only(before, *_PHOTOS, *_OF_THE_VISITOR) | _only(answer.link or before, *_JUDGING)
    asked["swap"] = spell(record.choices["swap"] != (answer.ids != record.ids()))
    with session.under(then := from_link(asked)[0]):
        question = pose()
    if not answer.is_to(question):
        session.notify(
            "The key, region or settings were others when you answered, so the numbers differ."
        )
    sight = question.sight
    assert sight
    changes = dict(sight.choices)
    if sight.warp:
        changes |= warp_choices(sight.warp) | {"warped": "ab"[then["swap"]], "swap": False}
    record.adopt(from_link(asked | {name: spell(value) for name, value in changes.items()})[0])
    record.detour = Detour(record.origin, before, to_link(record.choices), sight.row)
    if sight.pixel:
        live.point_at(session.photos(), sight.pixel)
    st.switch_page(f"pages/{sight.page}.py")


def come_back() -> None:
    """Its warp or budget would make other questions. What the visitor has changed since stands."""
    record = session.record()
    if not (detour := record.detour):
        return
    before, after, now = map(as_query, (detour.before, detour.after, to_link(record.choices)))
    untouched = {name for name in before | after if now.get(name) == after.get(name)}
    if record.origin != detour.origin:
        theirs = {"key", "swap", *of_the_pair(record.choices)}
        untouched -= theirs | {"sample", "view", "reference", "member"}
        record.pair_choices[detour.origin] = of_the_pair(from_link(before)[0])
    merged = {name: text for name, text in now.items() if name not in untouched}
    record.adopt(from_link(merged | {name: before[name] for name in untouched & before.keys()})[0])
    record.detour = None
    st.rerun()


def _only(link: str, *starts: str) -> dict[str, str]:
    return {name: text for name, text in as_query(link).items() if name.startswith(starts)}
