"""From two photos to a result, in one call."""

from collections.abc import Mapping
from dataclasses import replace

from featcore.base.errors import InputError
from featcore.base.files import FilePath
from featcore.base.forks import fork_safe
from featcore.base.runner import Memo, Runner
from featcore.evaluation.own_methods import own_methods
from featcore.evaluation.pipeline import evaluate
from featcore.evaluation.request import Request, prepare
from featcore.evaluation.results import Result
from featcore.evaluation.settings import Settings
from featcore.evaluation.witnesses import own_code
from featcore.features.precomputed.files import FeatureSource
from featcore.images.masks import MaskSource, check_folder
from featcore.images.photo import PhotoSource
from featcore.keys.sources import KeySource, is_estimated
from featcore.matching.given.files import MatchSource
from featcore.matching.given.frames import SizeSource
from featcore.matching.methods import MethodSource, choose_methods


@fork_safe
def match_pair(
    a: PhotoSource,
    b: PhotoSource,
    *,
    key: KeySource = None,
    invert_key: bool = False,
    mismatch: str = "refuse",
    depth: FilePath | None = None,
    method: MethodSource = "sift",
    parameters: Mapping[str, object] | None = None,
    features: FeatureSource | None = None,
    matches: MatchSource | None = None,
    swap_features: bool = False,
    matched_size: SizeSource = None,
    metric: str = "auto",
    mask_a: MaskSource = None,
    mask_b: MaskSource = None,
    score: str | None = None,
    threshold: float | None = None,
    mutual: bool = Settings.mutual,
    ratio_cut: float = Settings.ratio_cut,
    overlap_only: bool = Settings.overlap_only,
    tolerance: float = Settings.tolerance,
    max_keypoints: int = Settings.max_keypoints,
    max_size: int = Settings.max_size,
    distinct: bool = Settings.distinct,
    line_only: bool = Settings.line_only,
) -> Result:
    """Match two photos, and judge every match against an answer key.

    Parameters
    ----------
    a, b : path, PIL image, Photo, or ndarray of shape (H, W), (H, W, 3) or (H, W, 4)
        The photos. Colours are in RGB order.
    key : path, array_like, AnswerKey or {"flat", "depth", "none"}, optional
        Says which matches are correct, in pixels of the original photos: a key file, the folder or
        files of cameras, a (3, 3) homography or fundamental matrix, (N, 4) point pairs, or A's
        (H, W) disparity or (H, W, 2) flow. By default it is estimated from the photos, where SIFT
        fails with the help of your own matches or an installed network; "flat" and "depth" say what
        kind of scene to expect. "none" judges nothing.
    invert_key : bool
        Whether the key leads from B to A.
    mismatch : {"refuse", "mend", "ignore"}
        What to do if the key or your features contradict the photos: raise `InputError`, apply the
        usual slip that fits (such as a transposed matrix), or go on regardless.
    depth : path, optional
        A's depth map, or a folder of maps named after their photos. With cameras, a dense key.
    method : str, cv2.Feature2D or function
        A name that ``featcore methods`` lists, "detector+descriptor", or your own code. A function
        is given RGB working copies, and answers in their pixels: of one photo, with (keypoints,
        descriptors); of two, with arrays as for `matches`.
    parameters : dict, optional
        Changes to the method, such as ``{"sift.threshold": 0.02}``.
    features : path, two paths, or two (keypoints, descriptors) pairs, optional
        Your own features, which replace the method: one file for both photos, or A's and then B's.
        Keypoints are (N, 2) as (x, y) in original pixels; descriptors are (N, D).
    matches : path, paths, dict or tuple of arrays, optional
        Your own matches, which replace the method: ``.npz``, CSV or hloc's ``.h5`` files; a dict
        of "keypoints0", "keypoints1" and perhaps "matches0" and "confidence"; or (points_a,
        points_b, confidence), whose last part may be left out. Points are in original pixels.
    swap_features : bool
        Whether your features or matches have B's part first.
    matched_size : int, (width, height), or one of those for each photo, optional
        If they were found on resized copies: the copies' longer side, or their size.
    metric : {"auto", "euclidean", "hamming"}
        How to compare your own descriptors.
    mask_a, mask_b : path, ndarray or str, optional
        Where keypoints may lie: a picture of the photo's shape that is 0 elsewhere, or a polygon
        in original pixels, as "x,y,x,y,x,y".
    score : {"ratio", "distance", "relative", "fginn", "consistency", "confidence"}, optional
        What the threshold cuts. By default the ratio, or a matcher's own confidence.
    threshold : float, optional
        Matches that score below it are kept, or by a confidence, above it. Each score has a
        default; the ratio's is 0.75.
    mutual : bool
        The cross-check: keep a match only if each point is the other's nearest neighbour.
    ratio_cut : float
        Also require a ratio below this, whatever the score.
    overlap_only : bool
        Leave out the keypoints of A that the key puts outside B.
    tolerance : float
        A match is correct within this many pixels of the truth, in B's working copy.
    max_keypoints : int
        The most keypoints to keep in each photo.
    max_size : int
        A photo whose longer side exceeds this is matched as a smaller working copy.
    distinct : bool
        Count keypoints that differ only in direction once.
    line_only : bool
        Under an epipolar key, count any match on its line as correct, as published counts do.

    Returns
    -------
    result : Result
        Counts and rates at the threshold, and the kept matches.

    Raises
    ------
    InputError
        For any input that cannot be used, with a message that names the cause.

    Examples
    --------
    >>> import featcore
    >>> pair = featcore.load_sample("turned")
    >>> result = featcore.match_pair(pair.a, pair.b, key=pair.key, mutual=True)
    >>> result.precision > 0.9
    True
    >>> xy_a, xy_b = result.kept_points
    >>> xy_a.shape == (result.kept, 2)
    True
    """
    settings = Settings.among(locals())
    (chosen,) = choose_methods([method], parameters or {}, metric)
    own = own_methods(
        features, matches, matched_size, swap=swap_features, mismatch=mismatch, metric=metric
    )
    if len(own) > 1:
        raise InputError("Give your own features or your own matches, not both.")
    request = Request(a, b, key, mismatch, (mask_a, mask_b), own, settings, depth, invert_key)
    request = replace(request, witnesses=(*own_code([chosen]), *request.witnesses))
    run = Runner(Memo(), parallel=True, pools=is_estimated(key))
    prepared = prepare(run, request, own[0] if own else chosen)
    for mask in (mask_a, mask_b):
        check_folder(mask, (prepared.pair.a.path, prepared.pair.b.path))
    chosen = prepared.ready(own[0] if own else chosen)
    settings = settings if score else replace(settings, score=chosen.scores[0])
    return evaluate(run, prepared.pair, chosen, settings).at(threshold)
