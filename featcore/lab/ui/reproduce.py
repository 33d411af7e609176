"""A visitor's choices as code that gives the same result."""

from featcore.keys.answer_key import AnswerKey
from featcore.lab.snippets import Snippet, write_snippet
from featcore.lab.ui.catalogue import CONTROLS, OWN, SETTINGS
from featcore.lab.ui.choices import Choices
from featcore.lab.ui.uploads import Uploads


def snippet(chosen: Choices, uploads: Uploads, answer_key: AnswerKey) -> Snippet:
    """A given key is named as the Photos page downloads it."""
    options = {
        name: chosen[name]
        for name in ("method", *SETTINGS)
        if chosen[name] != CONTROLS[name].default
    }
    parts: tuple[str, ...] = (chosen["detector"], chosen["descriptor"])
    if chosen["method"] == OWN:
        del options["method"]
        options, parts = (
            options | {"features": list(uploads.feature_files), "metric": chosen["metric"]},
            (),
        )
    parameters = {
        name: value for name, value in chosen.parameters.items() if name.partition(".")[0] in parts
    }

    a, b = (photo.name if photo else "" for photo in uploads.photos)
    photos = (a, b) if chosen["sample"] == OWN else None
    sample = repr(chosen["sample"]) + (f", {chosen['view']}" if chosen["view"] != 2 else "")
    keys = {"auto": "" if photos else None, "estimated": "", "warp": None}
    key = keys.get(chosen["key"], answer_key.file_name if answer_key.exists else "none")
    warp = chosen.warp if chosen["key"] == "warp" else None
    return write_snippet(photos, sample, warp, chosen["swap"], key, options, parameters)
