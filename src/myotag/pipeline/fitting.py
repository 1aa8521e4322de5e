"""The last stage: one heart from all views, and from it the slices' levels, the twist and the volumes."""

from dataclasses import replace

import numpy as np

from myotag._runtime.threads import one_blas_thread
from myotag.checks import NOT_ONE_CINE
from myotag.checks.stack import REVERSED, SHUFFLED
from myotag.core.options import Level
from myotag.core.reasons import Reason
from myotag.heart import Estimate, Heart, HeartStrain, View, fit_heart, measure_heart
from myotag.measures import SegmentLayout, Twist, Volumes
from myotag.measures.summaries import LOST_TAGS
from myotag.pipeline.measuring import with_levels
from myotag.result import Result, SliceResult

# The fit sees these faults for itself, and weighs them point by point.
SEEN_BY_THE_FIT = LOST_TAGS | {"part-open", "open-ring", "foreshortened", "one-direction"}
# A view with any other doubt has this much of a say.
DOUBTED_WEIGHT = 0.3
MOSTLY_DOUBTED = Reason(
    "views-doubted", "Most views need review, so the others cannot outweigh their faults. Review those first."
)
# Twist is between the middles of the basal and the apical third.
TWIST_PLACES = (1 / 6, 5 / 6)


@one_blas_thread()
def fit(measured: Result) -> Result:
    """Fit the heart. What it determines takes the place of what single slices gave."""
    if isinstance(heart := _heart(measured), Reason):
        return replace(measured, heart=heart, heart_strain=None)
    strain, result = measure_heart(heart), measured
    if "volume" in heart.shows and measured.slices and measured.options.level is None:
        thirds = np.clip(3 * np.nan_to_num(heart.places), 0, 2).astype(int)
        placed = [index for index in range(len(measured.slices)) if np.isfinite(heart.places[index])]
        result = with_levels(measured, {index: list(Level)[thirds[index]] for index in placed})
    discs = measured.volumes
    if isinstance(discs, Volumes) and (measured.options.masks or "volume" not in heart.shows):
        strain = _with_volumes(strain, discs)
    else:
        result = replace(result, volumes=_volumes(strain))
    return replace(
        result, heart=heart, heart_strain=strain, twist=_twist(result, heart, strain) or result.twist
    )


def _heart(result: Result) -> Heart | Reason:
    doubts = {reason for view in result.slices for reason in view.strain_reasons}
    if disorder := doubts & {REVERSED, SHUFFLED}:
        return disorder.pop()
    positions = result.study.positions_mm
    views = [
        View(
            cine,
            view.contours,
            view.motion,
            view.segmentation.closed_shares,
            _weight(view),
            view.layout if isinstance(view.layout, SegmentLayout) else None,
            view.segmentation.sides,
            float(positions[index]) if positions is not None and index < len(positions) else None,
        )
        for index, (cine, view) in enumerate(zip(result.study.views, result.views, strict=True))
    ]
    heart = fit_heart(views, base_first=result.options.base_first)
    if isinstance(heart, Reason):
        return heart
    weights = [own.weight for own, view in zip(views, result.views, strict=True) if view.strain]
    if 2 * weights.count(1) <= len(weights):
        return replace(heart, reasons=(*heart.reasons, MOSTLY_DOUBTED))
    return heart


def _weight(view: SliceResult) -> float:
    if {reason.code for reason in view.segmentation.reasons} & (NOT_ONE_CINE | {"excluded"}):
        return 0.0
    doubted = view.contours and {reason.code for reason in view.reasons} - SEEN_BY_THE_FIT
    return DOUBTED_WEIGHT if doubted else 1.0


def _volumes(strain: HeartStrain) -> Volumes | Reason:
    smallest, mass = strain.measures["esv_ml"], strain.measures["mass_g"]
    if smallest.value is None or mass.value is None:
        assert smallest.reason is not None
        return Reason(smallest.reason.code, f"The views give no ejection fraction. {smallest.reason}")
    end = int(np.argmin(np.abs(strain.cavity_ml - smallest.value)))
    return Volumes(strain.cavity_ml, strain.reference_frame, end, mass.value)


def _with_volumes(strain: HeartStrain, discs: Volumes) -> HeartStrain:
    """Sums of discs stand where they are the user's own, or the only ones."""
    values = {
        "edv_ml": discs.end_diastolic_ml,
        "esv_ml": discs.end_systolic_ml,
        "ejection_fraction": discs.ejection_fraction,
        "mass_g": discs.mass_g,
    }
    doubt = strain.reasons[0] if strain.reasons else None
    estimates = {
        name: Estimate(value, strain.measures[name].error, not doubt, doubt) for name, value in values.items()
    }
    own = np.interp(
        np.linspace(0, 1, len(strain.cavity_ml)), np.linspace(0, 1, len(discs.cavity_ml)), discs.cavity_ml
    )
    return replace(strain, cavity_ml=own, measures=strain.measures | estimates)


def _twist(result: Result, heart: Heart, strain: HeartStrain) -> Twist | None:
    """It names the slices with strain that lie nearest to its two levels."""
    slices = np.array([index for index, view in enumerate(result.slices) if view.strain], int)
    if strain.measures["twist_deg"].value is None or not len(slices):
        return None
    basal, apical = (
        int(slices[np.nanargmin(np.abs(heart.places[slices] - place))]) for place in TWIST_PLACES
    )
    trusted = strain.trusted.at(segment="global").values
    return Twist(
        basal,
        apical,
        strain.twist_distance_mm,
        strain.times_ms,
        strain.twist_deg,
        trusted,
        strain.end_systolic_frame,
    )
