from urllib.parse import parse_qsl

from hypothesis import given
from hypothesis import strategies as st

from featcore.lab.ui.state.catalogue import CONTROLS
from featcore.lab.ui.state.choices import Choices
from featcore.lab.ui.state.links import from_link, to_link
from featcore.lab.ui.state.record import Record


def test_a_link_restores_the_choices():
    sent = Choices()
    chosen = {"method": "orb+sift", "mutual": True, "sift.threshold": 0.015, "scores": []}
    for name, value in chosen.items():
        sent[name] = value
    sent.move_threshold("distance.sift", 123.456)
    received, notices = from_link(dict(parse_qsl(to_link(sent), keep_blank_values=True)))
    assert notices == []
    assert (received.values, received.thresholds) == (sent.values, sent.thresholds)


def test_a_bad_value_falls_back_and_the_rest_is_used():
    choices, notices = from_link({"max_keypoints": "99999999", "method": "orb", "colour": "red"})
    assert len(notices) == 2
    assert choices.values == {"method": "orb"}


@given(
    st.dictionaries(
        st.sampled_from([*CONTROLS, "threshold.ratio"]) | st.text(),
        st.text() | st.floats().map(str),
    )
)
def test_any_link_leaves_usable_choices(query):
    choices, _ = from_link(query)
    assert choices.paired_method.label
    assert choices.settings.max_keypoints <= 10_000


def test_a_typed_link():
    choices, notices = from_link(dict(parse_qsl("threshold=40&score=distance&method=sift+orb")))
    assert (notices, choices["method"], choices.thresholds) == (
        [],
        "sift+orb",
        {"distance.orb": 40},
    )


def test_only_a_real_change_makes_the_browser_give_up_its_thresholds():
    choices = Choices()
    revision = choices.revision
    choices["sift.threshold"] = 0.04  # a widget repeating its value after a page change
    assert choices.revision == revision
    choices["sift.threshold"] = 0.02
    assert choices.revision != revision


def test_a_plain_threshold_belongs_to_the_first_score_that_a_link_compares():
    chosen, _ = from_link({"scores": "consistency", "threshold": "0.5"})
    assert chosen.thresholds == {"consistency": 0.5}


def test_choosing_a_sample_changes_only_the_key_s_source():
    chosen = Choices({"sample": "turned", "key": "clicked", "method": "orb", "mutual": True})
    chosen.move_threshold("ratio", 0.6)
    (record := Record(chosen)).choose({"sample": "barcelona"})
    assert (chosen["key"], chosen["method"], chosen["mutual"]) == ("auto", "orb", True)
    assert chosen.thresholds == {"ratio": 0.6}
    record.choose({"sample": "turned"})
    assert chosen["key"] == "clicked"
