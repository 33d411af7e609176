"""The pairs of the Benchmark page: samples, a sweep, the visitor's pair, or their set."""

from featcore.base.errors import InputError
from featcore.evaluation.benchmark.report import Summary
from featcore.evaluation.benchmark.sets import SWEEPS, Case, Sequence, View, sweep_sequence
from featcore.evaluation.own_methods import OWN_METHODS
from featcore.images.warps import Warp
from featcore.lab.ui.state import session, stages
from featcore.lab.ui.state.catalogue import FROM_SET, KEY_SOURCES, OWN, PAIR_SOURCES, warp_choices
from featcore.lab.ui.state.choices import Choices
from featcore.lab.ui.state.photo_set import YOURS
from featcore.lab.ui.state.record import DOUBTED_KEY, KEY
from featcore.samples.table import SAMPLES

_PLAIN = {"swap": False, "key": "auto"}


def source() -> str:
    """The choice of `set`; or "pair", where the visitor has added nothing but the lab's own."""
    record, chosen = session.record(), session.choices()
    is_chosen = (chosen["set"], chosen["sample"]) == ("uploads", OWN) and all(record.photos)
    return "pair" if is_chosen and not (record.photo_set or record.set_files) else chosen["set"]


def chosen_sequences() -> list[Sequence]:
    chosen = session.choices()
    match source():
        case "sweep":
            return [sweep_sequence(session.first_photo(), chosen["change"])]
        case "samples":
            return sample_sequences(chosen)
        case "pair":
            pair = session.pair()
            return [
                Sequence(YOURS, (Case(View(1, pair.a), View(pair.b.name, pair.b), pair.key, 2),))
            ]
    return [session.own_set().sequence]


def inputs() -> object:
    """All that the pairs and their keys depend on, beside the settings."""
    record, chosen = session.record(), session.choices()
    match source():
        case "sweep":
            return record.chosen_photos[0], chosen["change"]
        case "samples":
            return chosen["samples"]
        case "pair":
            work, key = record.pair, chosen["key"]
            roles = [OWN_METHODS[name].keyword for name in chosen["methods"] if name in OWN_METHODS]
            given = [*map(work.given.get, roles + [KEY, DOUBTED_KEY] * (key == "file"))]
            clicks = work.clicks if key == "clicked" else None
            return record.ids(), key, work.regions, clicks, given, roles and chosen["metric"]
    return record.set_photos, sorted(record.set_files.items()), record.set_mismatch, chosen["pairs"]


def describe() -> str:
    """The photos, keys and regions that a run would use, and any that it would not."""
    chosen = session.choices()
    match source():
        case "sweep":
            return f"{session.first_photo().name} against warps of itself, with exact keys."
        case "samples":
            labels = ", ".join(SAMPLES[name].title for name in chosen["samples"])
            return f"{labels or 'No samples'}, with the keys that they come with."
        case "pair":
            (a, b), key = session.photos(), KEY_SOURCES[chosen["key"]].lower()
            sides = " and ".join(s for s, each in zip("AB", session.regions(), strict=True) if each)
            region = sides and f", inside the region drawn on {sides}"
            return f"{a.name} against {b.name}, with the key of the Photos page ({key}){region}."
    return _describe_set()


def _describe_set() -> str:
    record, choice, own = session.record(), session.choices()["pairs"], session.own_set()
    names, cases = [each.name for each in record.set_photos], own.sequence.cases
    places = dict.fromkeys(place for case in cases for place in own.places(case))
    first, *others = (names[place - 1] for place in places)
    photos = f"{first}, {', '.join(others)}: {PAIR_SOURCES[choice].lower()}"
    photos = f"{first} against {', '.join(others)}" if choice == "first" else photos
    used = [each.name for each in own.used]
    estimated = sum(case.key is None for case in cases)
    keys = {0: [], len(cases): ["estimated keys"]}.get(estimated, [f"{estimated} estimated keys"])
    unused = [name for place, name in enumerate(names, 1) if place not in places]
    unused += (f.name for each in record.set_files.values() for f in each if f.name not in used)
    left_out = f" Not used: {_listed(unused)}." if unused else ""
    return f"{photos}, with {_listed(used + keys)}.{left_out}"


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def opening(row: Summary) -> dict[str, object]:
    """What to change in the choices, for the lab to show this row's pair."""
    chosen = session.choices()
    match source():
        case "sweep":
            warp = Warp.only(SWEEPS[chosen["change"]][0], row["step"])
            return warp_choices(warp) | {"swap": False, "warped": "a"}
        case "samples":
            name = next(n for n in chosen["samples"] if SAMPLES[n].title == row["sequence"])
            return {"sample": name, "view": row["b"], "distinct": chosen["distinct"]} | _PLAIN
        case "pair":
            return {}
    own, labels = session.own_set(), (row["a"], row["b"])
    a, b = own.places(next(c for c in own.sequence.cases if (c.a.label, c.b.label) == labels))
    return {"sample": FROM_SET, "reference": a, "member": b} | _PLAIN


def sample_sequences(chosen: Choices) -> list[Sequence]:
    if not chosen["samples"]:
        raise InputError("Choose at least one sample.")
    return list(map(_sample_sequence, chosen["samples"]))


def _sample_sequence(name: str) -> Sequence:
    pairs = {view: stages.sample(name, view) for view in SAMPLES[name].views or (2,)}
    first = View(1, pairs[2].a)
    cases = (Case(first, View(view, pair.b), pair.key, view) for view, pair in pairs.items())
    return Sequence(SAMPLES[name].title, tuple(cases))
