"""The settings that apply to every method."""

from dataclasses import dataclass

from featcore.base.parameters import Parameters, parameter
from featcore.base.runner import Runner
from featcore.features.extractor import Budget
from featcore.matching.scores import SCORES


@dataclass(frozen=True)
class Settings(Parameters):
    score: str = parameter(
        "ratio",
        "Score",
        "What the threshold cuts. Lower is better, except for a confidence.",
        choices=tuple(SCORES),
    )
    mutual: bool = parameter(
        False, "Cross-check", "Keep a match only if each point is the other's nearest neighbour."
    )
    ratio_cut: float = parameter(
        1.0,
        "Fixed ratio cut",
        "Also require a ratio below this, whatever the score. 1 requires nothing.",
        between=(0, 1),
        step=0.05,
    )
    overlap_only: bool = parameter(
        False, "Overlap only", "Leave out the keypoints of A that the answer key puts outside B."
    )
    tolerance: float = parameter(
        3.0,
        "Tolerance (px)",
        "A match is correct within this many pixels of the true position, in the working copy.",
        between=(0.1, 100),
        step=0.5,
    )
    max_keypoints: int = parameter(
        4000,
        "Keypoint budget",
        "The most keypoints to keep in each photo.",
        between=(1, 50_000),
        step=100,
    )
    max_size: int = parameter(
        1280,
        "Working size (px)",
        "A photo whose longer side exceeds this is matched as a smaller working copy.",
        between=(16, 10_000),
        step=160,
    )
    distinct: bool = parameter(
        False,
        "Distinct positions",
        "Count SIFT keypoints that differ only in direction once, in both photos.",
    )
    line_only: bool = parameter(
        False,
        "Line test only",
        "Under an epipolar key, count any match on its line as correct, as published counts do.",
    )

    def budget(self, run: Runner) -> Budget:
        return Budget(self.max_keypoints, self.distinct, run.max_numbers)

    @property
    def filters(self) -> str:
        """Those that are on besides the threshold, in words."""
        names = {
            "cross-check": self.mutual,
            f"ratio below {self.ratio_cut:g}": self.ratio_cut < 1,
            "overlap only": self.overlap_only,
            "distinct positions": self.distinct,
            "line test only": self.line_only,
        }
        return ", ".join(name for name, is_on in names.items() if is_on) or "none"
