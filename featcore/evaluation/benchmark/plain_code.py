"""Code that gives a method's matches with OpenCV or kornia alone."""

from featcore.evaluation.settings import Settings
from featcore.features.detectors.orb import OrbDetector
from featcore.features.detectors.sift import SiftDetector
from featcore.features.networks import Aliked, Xfeat
from featcore.matching.lightglue import LightGlue
from featcore.matching.method import Method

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
    extract = _extraction(method, settings.max_keypoints)
    limits = {"ratio": f"{threshold:g} * second.distance", "distance": f"{threshold:g}"}
    if not extract or settings.distinct or settings.ratio_cut < 1:
        return None
    match method.parts[-1], settings.score:
        case LightGlue() as glue, "confidence" if glue.keypoints >= settings.max_keypoints:
            match, descriptors = _GLUE.format(floor=glue.floor, threshold=threshold), _GLUE_INPUT
        case _, "ratio" | "distance":
            norm, descriptors = (
                "NORM_HAMMING" if method.family == "orb" else "NORM_L2",
                "descriptors",
            )
            cross_check = _CROSS_CHECK * settings.mutual
            match = _NEAREST.format(
                norm=norm, limit=limits[settings.score], cross_check=cross_check
            )
        case _:
            return None
    return _FEATURES.format(
        imports="import kornia\nimport torch\n" * bool(method.needs),
        max_size=settings.max_size,
        extract=extract,
        returned=f"(xy + 0.5) * full_size / size - 0.5, {descriptors}",
        match=match,
    )


def _extraction(method: Method, budget: int) -> str | None:
    finder = method.pairing.detector if method.pairing else next(iter(method.parts), None)
    match finder, method.family:
        case Aliked() as aliked, _:
            call = f"ALIKED.from_pretrained({aliked.model!r}, {budget}, {aliked.threshold})"
            parts = {"xy": "found.keypoints", "descriptors": "found.descriptors"}
            return _KORNIA.format(megapixels=aliked.megapixels, call=call, **parts)
        case Xfeat() as xfeat, _:
            call = f"XFeat.from_pretrained({budget}, {xfeat.threshold}).detectAndCompute"
            parts = {"xy": 'found["keypoints"]', "descriptors": 'found["descriptors"]'}
            return _KORNIA.format(megapixels=xfeat.megapixels, call=call, **parts)
        case SiftDetector() as sift, "sift" | "rootsift":
            create = f"SIFT.create({budget}, 3, {sift.threshold:g}, {sift.edge:g})"
            correct = _CORRECTIONS["sift"] + _ROOT * (method.family == "rootsift")
            ties = ", each.pt, each.angle"
            return _OPENCV.format(create=create, budget=budget, correct=correct, ties=ties)
        case OrbDetector(threshold=OrbDetector.threshold) as orb, "orb":
            create = f"ORB.create({budget}, nlevels={orb.levels}, fastThreshold={orb.contrast})"
            return _OPENCV.format(
                create=create, budget=budget, correct=_CORRECTIONS["orb"], ties=""
            )
    return None
