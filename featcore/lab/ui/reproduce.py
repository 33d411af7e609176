"""A visitor's choices as code that gives the same result."""

from typing import Any

from featcore.keys.answer_key import AnswerKey
from featcore.keys.estimation.estimate import SHAPES
from featcore.lab.snippets import Snippet, write_snippet
from featcore.lab.ui.catalogue import CONTROLS, OWN, SETTINGS
from featcore.lab.ui.choices import Choices
from featcore.lab.ui.uploads import Uploads
from featcore.matching.methods import Method


def snippet(chosen: Choices, uploads: Uploads, method: Method, answer_key: AnswerKey) -> Snippet:
    """A given key is named as the Photos page downloads it."""
    arguments: dict[str, Any] = {**method.arguments, **{name: chosen[name] for name in SETTINGS}}
    arguments["score"] = method.offered(chosen["score"])
    if chosen["key"] == "file" and uploads.key_is_overruled:
        arguments["mismatch"] = "ignore"
    parameters = arguments.pop("parameters", {})
    options = {
        name: value
        for name, value in arguments.items()
        if name not in CONTROLS or value != CONTROLS[name].default
    }

    a, b = (photo.name if photo else "" for photo in uploads.photos)
    photos = (a, b) if chosen["sample"] == OWN else None
    sample = repr(chosen["sample"]) + (f", {chosen['view']}" if chosen["view"] != 2 else "")
    keys = {"auto": "" if photos else None, "estimated": "", "warp": None} | {
        each: each for each in SHAPES
    }
    key = keys.get(chosen["key"], answer_key.file_name if answer_key.exists else "none")
    warp = chosen.warp if chosen["key"] == "warp" else None
    return write_snippet(photos, sample, warp, chosen["swap"], key, options, parameters)
