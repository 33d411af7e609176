"""Code that gives a method's matches with OpenCV or kornia alone."""

from featcore.evaluation.settings import Settings
from featcore.features.detectors.orb import OrbDetector
from featcore.features.detectors.sift import SiftDetector
from featcore.features.networks import Aliked, Xfeat
from featcore.features.pairing import Pairing
from featcore.matching.lightglue import LightGlue
from featcore.matching.methods import Method

_FEATURES = """\
import cv2
import numpy as np
{imports}

def features(path):
    image = cv2.imread(path)
    full_size = np.array(image.shape[1::-1])
    size = np.rint(full_size * min({max_size} / full_size.max(), 1)).astype(int)
    image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
{extract}
    return {returned}


{match}
"""
_OPENCV = """\
    extractor = cv2.{create}
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    keypoints, descriptors = extractor.detectAndCompute(grey, None)
    ranks = [(-each.response{ties}) for each in keypoints]
    best = sorted(range(len(ranks)), key=ranks.__getitem__)[:{budget}]
    xy, descriptors = cv2.KeyPoint.convert(keypoints)[best], descriptors[best]
    {correct}"""
_CORRECTIONS = {
    "sift": "xy -= 0.25  # OpenCV's SIFT is a quarter of a pixel off",
    "orb": """level = 1.2 ** np.array([[keypoints[each].octave] for each in best])
    xy = (xy / level + 0.5) * size / np.rint(size / level) - 0.5  # ORB's levels are rounded""",
}
_ROOT = "\n    descriptors = np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1))"
_KORNIA = """\
    side = int(({megapixels}e6 / size.prod()) ** 0.5 * size.max())
    size = np.rint(size * min(side / size.max(), 1)).astype(int)
    image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    tensor = torch.tensor(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)).permute(2, 0, 1)[None] / 255
    with torch.inference_mode():
        (found,) = kornia.feature.{call}(tensor.contiguous())
    xy, descriptors = {xy}.numpy(), {descriptors}.numpy()"""
_NEAREST = """\
(xy_a, a), (xy_b, b) = features("a.jpg"), features("b.jpg")
matcher = cv2.BFMatcher(cv2.{norm})
kept = [first for first, second in matcher.knnMatch(a, b, k=2) if first.distance < {limit}]
{cross_check}points_a = xy_a[[each.queryIdx for each in kept]]
points_b = xy_b[[each.trainIdx for each in kept]]"""
_CROSS_CHECK = """\
back = [each.trainIdx for each in matcher.match(b, a)]
kept = [each for each in kept if back[each.trainIdx] == each.queryIdx]
"""
_GLUE_INPUT = """{"keypoints": found.keypoints[None], "descriptors": found.descriptors[None], \
"image_size": torch.tensor(size[None]).float()}"""
_GLUE = """\
(xy_a, a), (xy_b, b) = features("a.jpg"), features("b.jpg")
matcher = kornia.feature.LightGlue("aliked", filter_threshold={floor})
with torch.inference_mode():
    found = matcher({{"image0": a, "image1": b}})
rows = found["matches"][0][found["scores"][0] > {threshold}].numpy()
points_a, points_b = xy_a[rows[:, 0]], xy_b[rows[:, 1]]"""


def plain_code(method: Method, settings: Settings, threshold: float) -> str | None:
    """None where only featcore has the method, the score or a filter."""
    extract, matcher = _extraction(method, settings.max_keypoints), method.matcher
    limits = {"ratio": f"{threshold:g} * second.distance", "distance": f"{threshold:g}"}
    if not extract or settings.distinct or settings.ratio_cut < 1:
        return None
    if isinstance(matcher, LightGlue):
        if settings.score != "confidence" or matcher.keypoints < settings.max_keypoints:
            return None
        match, descriptors = _GLUE.format(floor=matcher.floor, threshold=threshold), _GLUE_INPUT
    elif settings.score in limits:
        match, descriptors = (
            _NEAREST.format(
                norm="NORM_HAMMING" if method.extractor.name == "orb" else "NORM_L2",
                limit=limits[settings.score],
                cross_check=_CROSS_CHECK * settings.mutual,
            ),
            "descriptors",
        )
    else:
        return None
    return _FEATURES.format(
        imports="import kornia\nimport torch\n" * bool(method.needs),
        max_size=settings.max_size,
        extract=extract,
        returned=f"(xy + 0.5) * full_size / size - 0.5, {descriptors}",
        match=match,
    )


def _extraction(method: Method, budget: int) -> str | None:
    extractor = method.extractor
    if isinstance(extractor, Aliked):
        call = f"ALIKED.from_pretrained({extractor.model!r}, {budget}, {extractor.threshold})"
        parts = {"xy": "found.keypoints", "descriptors": "found.descriptors"}
        return _KORNIA.format(megapixels=extractor.megapixels, call=call, **parts)
    if isinstance(extractor, Xfeat):
        call = f"XFeat.from_pretrained({budget}, {extractor.threshold}).detectAndCompute"
        parts = {"xy": 'found["keypoints"]', "descriptors": 'found["descriptors"]'}
        return _KORNIA.format(megapixels=extractor.megapixels, call=call, **parts)
    if not isinstance(extractor, Pairing):
        return None
    detector = extractor.detector
    if isinstance(detector, SiftDetector) and extractor.name in ("sift", "rootsift"):
        create = f"SIFT.create({budget}, 3, {detector.threshold:g}, {detector.edge:g})"
        correct = _CORRECTIONS["sift"] + _ROOT * (extractor.name == "rootsift")
        return _OPENCV.format(
            create=create, budget=budget, correct=correct, ties=", each.pt, each.angle"
        )
    if (
        isinstance(detector, OrbDetector)
        and extractor.name == "orb"
        and detector.threshold == OrbDetector.threshold
    ):
        create = (
            f"ORB.create({budget}, nlevels={detector.levels}, fastThreshold={detector.contrast})"
        )
        return _OPENCV.format(create=create, budget=budget, correct=_CORRECTIONS["orb"], ties="")
    return None
