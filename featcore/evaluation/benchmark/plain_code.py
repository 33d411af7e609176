"""Code that gives a method's matches with OpenCV or kornia alone."""

from featcore.evaluation.settings import Settings
from featcore.features.detectors.orb import OrbDetector
from featcore.features.detectors.sift import SiftDetector
from featcore.features.networks import Aliked, Xfeat
from featcore.matching.lightglue import LightGlue
from featcore.matching.matcher import NearestNeighbourMatcher
from featcore.matching.method import Method


def plain_code(method: Method, settings: Settings, threshold: float) -> str | None:
    """None where only featcore has the method, the score or a filter."""
    from jinja2 import Environment, PackageLoader  # slow to import

    if not method.parts or settings.distinct or settings.ratio_cut < 1:
        return None
    extractor, matcher = method.parts
    finder, family = method.pairing.detector if method.pairing else extractor, method.family
    if not (_finds_alike(finder, family) and _matches_alike(matcher, settings)):
        return None
    folder = Environment(loader=PackageLoader(__name__, "."), trim_blocks=True, lstrip_blocks=True)
    return folder.get_template("plain_code.jinja").render(
        finder=finder, family=family, matcher=matcher, settings=settings, threshold=threshold
    )


def _finds_alike(finder: object, family: str) -> bool:
    if isinstance(finder, OrbDetector):  # OpenCV's has no threshold on the response
        return family == "orb" and finder.threshold == OrbDetector.threshold
    is_sift = isinstance(finder, SiftDetector) and family in ("sift", "rootsift")
    return is_sift or isinstance(finder, Aliked | Xfeat)


def _matches_alike(matcher: object, settings: Settings) -> bool:
    if isinstance(matcher, LightGlue):
        return settings.score == "confidence" and matcher.keypoints >= settings.max_keypoints
    return isinstance(matcher, NearestNeighbourMatcher) and settings.score in ("ratio", "distance")
