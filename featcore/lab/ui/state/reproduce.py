"""A visitor's choices as code that gives the same result."""

from collections.abc import Sequence
from typing import Any

from featcore.keys.estimation.estimate import SHAPES
from featcore.keys.kinds.answer_key import AnswerKey
from featcore.lab.snippets import Snippet, write_snippet
from featcore.lab.ui.state.catalogue import CONTROLS, SETTINGS
from featcore.lab.ui.state.choices import Choices
from featcore.lab.ui.state.uploads import File
from featcore.matching.method import Method


def snippet(
    chosen: Choices,
    method: Method,
    key: AnswerKey,
    own: Sequence[File | None],
    is_overruled: bool,
    regions: Sequence[str | None] = (None, None),
) -> Snippet:
    """`own` holds the visitor's two photos before any swap, or nothing for a sample."""
    arguments: dict[str, Any] = {**method.arguments, **{name: chosen[name] for name in SETTINGS}}
    arguments["score"] = method.offered(chosen["score"])
    arguments |= {f"mask_{side}": each for side, each in zip("ab", regions, strict=True) if each}
    parameters, notes = arguments.pop("parameters", {}), []
    options = {
        name: value
        for name, value in arguments.items()
        if name not in CONTROLS or value != CONTROLS[name].default
    }
    is_of_set = own and chosen["key"] == "auto" and key.source == "given"
    source = "file" if is_of_set else chosen["key"]
    # The code could not find again a key that rests on other files, or on this server's network.
    is_borrowed = bool(own and key.rests_on and (key.rests_on != method.name or method.needs))
    if (source in SHAPES and not is_borrowed) or not key.exists:
        options = {"key": source if key.exists else "none"} | options
    elif source in ("file", "clicked") or is_borrowed:
        options = {"key": key.file_name} | options
        notes.append(
            f"Download {key.file_name} from the Photos page, with the photos in this order."
        )
        if is_overruled or source == "clicked":
            options.setdefault("mismatch", "ignore")

    names = [file.name if file else "" for file in own]
    if own and names[0] == names[1] and own[0] != own[1]:
        names = [
            f"{folder}/{name}" for folder, name in zip(("first", "second"), names, strict=True)
        ]
        notes.append("Your photos have one name: put them in folders called first and second.")
    photos = [_sample(file) or repr(name) for file, name in zip(own, names, strict=True)]
    setup = []
    if not own:
        view = f", {chosen['view']}" if chosen["view"] != 2 else ""
        setup = [f"pair = featcore.load_sample({chosen['sample']!r}{view})"]
        photos = ["pair.a", "pair.b"]
    if source == "warp":
        photo = f"featcore.load_photo({photos[chosen['warped'] == 'b']}, {chosen['max_size']})"
        setup.append(f"pair = featcore.warped_pair({photo}, featcore.{chosen.warp!r})")
    order = slice(None, None, -1 if chosen["swap"] else 1)
    if not setup:
        files = [] if any(map(_sample, own)) else names[order]
        return write_snippet([], photos[order], files, options, parameters, notes)
    setup += ["pair = pair.swapped()"] * chosen["swap"]
    photos = ["pair.a", "pair.b", *["key=pair.key"] * (source in ("auto", "warp"))]
    return write_snippet(setup, photos, [], options, parameters, notes)


def _sample(file: File | None) -> str:
    """The code for a sample's photo that stands beside one of the visitor's own."""
    return "featcore.load_sample({!r}, {}).{}".format(*file.sample) if file and file.sample else ""
