"""The last stage: one heart from all views, and from it the slices' levels, the twist and the volumes."""

from dataclasses import replace

import numpy as np

from myotag._runtime.threads import one_blas_thread
from myotag.checks.stack import REVERSED, SHUFFLED
from myotag.core.options import Level
from myotag.core.reasons import Reason
from myotag.heart import Estimate, Heart, HeartStrain, View, fit_heart, measure_heart
from myotag.heart.beat import TWIST_PLACES
from myotag.heart.catalogue import LACKING
from myotag.measures import SegmentLayout, Twist, Volumes
from myotag.measures.course import Phases
from myotag.measures.twist import twist_between
from myotag.pipeline.expressing import express
from myotag.pipeline.frames import given_end_systole
from myotag.pipeline.measuring import with_levels
from myotag.pipeline.weighing import weight_of, with_doubts_of_views
from myotag.result import Result
from myotag.uncertainty.estimates import fault_among
from myotag.uncertainty.study import SEEN_BY_THE_FIT
from myotag.view_result import SliceResult

TWIST_MEASURES = ("twist_deg", "torsion_deg_per_cm", "shear_angle_deg", "untwist_rate_deg_per_s")
SLICES_DOUBTED = Reason(
    "slices-doubted", "It is taken between two slices, and they or the heart need review."
)
ENDS_UNSEEN = Reason(
    "ends-unseen", "It is a sum over slices that do not show the valve and the tip, and may count an atrium."
)
DISCS_DOUBTED = Reason("slices-doubted", "It is a sum over slices, and the contours of some need review.")


@one_blas_thread()
def fit(measured: Result) -> Result:
    """Fit the heart. What it determines takes the place of what single slices gave.

    Strain then has the definition that the options ask for.
    """
    return express(_with_heart(measured))


def _with_heart(measured: Result) -> Result:
    if isinstance(heart := _heart(measured), Reason):
        # With long-axis views it is the heart that would have given volumes, and not a longer stack.
        lacking = isinstance(measured.volumes, Reason) and measured.long_axis
        return replace(
            measured, heart=heart, heart_strain=None, volumes=heart if lacking else measured.volumes
        )
    end_systole = given_end_systole(measured, heart.clock_view, heart.reference_frame)
    strain, result = measure_heart(heart, end_systole), measured
    discs, bounded = measured.volumes, "volume" in heart.shows
    if bounded and measured.slices and measured.options.level is None:
        # A slice beyond either end takes that end's level.
        levels = {
            index: heart.level(index) or (Level.BASAL if place < 0 else Level.APICAL)
            for index, place in enumerate(heart.places[: len(measured.slices)])
            if np.isfinite(place)
        }
        result = with_levels(measured, levels)
    if isinstance(discs, Volumes) and (measured.options.masks or not bounded):
        if bounded and not _drawn_in_systole(measured, discs):
            discs = _emptying_as(strain, discs)
        strain, result = _with_volumes(strain, discs, measured), replace(result, volumes=discs)
    else:
        result = replace(result, volumes=_volumes(strain))
    if bounded:
        result = replace(result, twist=_twist(result, heart, strain))
    else:
        strain = _with_twist(strain, result)
    return replace(result, heart=heart, heart_strain=strain)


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
            weight_of(cine, view),
            view.layout if isinstance(view.layout, SegmentLayout) else None,
            view.segmentation.sides,
            float(positions[index]) if positions is not None and index < len(positions) else None,
            view.correction.level if view.correction else None,
        )
        for index, (cine, view) in enumerate(zip(result.study.views, result.views, strict=True))
    ]
    heart = fit_heart(views, base_first=result.options.base_first, given_walls=result.options.masks)
    return heart if isinstance(heart, Reason) else with_doubts_of_views(heart, result)


def _volumes(strain: HeartStrain) -> Volumes | Reason:
    smallest, mass = strain.measures["esv_ml"], strain.measures["mass_g"]
    if smallest.value is None or mass.value is None:
        assert smallest.reason is not None
        return Reason(smallest.reason.code, f"The views give no ejection fraction. {smallest.reason}")
    end = int(np.argmin(np.abs(strain.cavity_ml - smallest.value)))
    return Volumes(strain.cavity_ml, strain.reference_frame, end, mass.value, smallest.value)


def _drawn_in_systole(result: Result, discs: Volumes) -> bool:
    drawn = [discs.end_systolic_frame in view.segmentation.drawn for view in result.slices if view.contours]
    return 2 * sum(drawn) > len(drawn)


def _emptying_as(strain: HeartStrain, discs: Volumes) -> Volumes:
    """Masks that are carried within their planes miss the descent of the base, which the heart has."""
    if isinstance(own := _volumes(strain), Reason):
        return discs
    size = discs.end_diastolic_ml / own.end_diastolic_ml
    return replace(
        own, cavity_ml=size * own.cavity_ml, mass_g=discs.mass_g, smallest_ml=size * own.end_systolic_ml
    )


def _with_twist(strain: HeartStrain, result: Result) -> HeartStrain:
    """Without the ventricle's ends there are no fixed levels, so twist is between two slices, or none."""
    twist, estimates = (
        result.twist,
        dict.fromkeys(TWIST_MEASURES, Estimate(None, None, False, LACKING["volume"])),
    )
    if twist and np.isfinite(twist.distance_mm):
        trusted = not (
            fault_among(strain.reasons) or result.to_review([twist.basal_slice, twist.apical_slice])
        )
        values = {
            "twist_deg": twist.peak_deg,
            "torsion_deg_per_cm": twist.peak_torsion_deg_per_cm,
        }
        for name, value in values.items():
            fitted = strain.measures[name]
            # Tissue from further apart moves into fixed planes. The interval holds its value too.
            error = fitted.error and fitted.value and fitted.error + abs(value - fitted.value)
            estimates[name] = Estimate(value, error, trusted, None if trusted else SLICES_DOUBTED)
    unknown = np.full_like(strain.twist_deg, np.nan)
    return replace(
        strain,
        twist_deg=unknown,
        torsion_deg_per_cm=unknown,
        shear_angle_deg=unknown,
        twist_distance_mm=np.nan,
        measures=strain.measures | estimates,
    )


def _with_volumes(strain: HeartStrain, discs: Volumes, result: Result) -> HeartStrain:
    """Sums of discs stand where they are the user's own, or the only ones."""
    values = {
        "edv_ml": discs.end_diastolic_ml,
        "esv_ml": discs.end_systolic_ml,
        "ejection_fraction": discs.ejection_fraction,
        "mass_g": discs.mass_g,
    }
    doubts = [fault] if (fault := fault_among(strain.reasons)) else []
    if any(map(_has_doubted_wall, result.slices)):
        doubts.append(DISCS_DOUBTED)
    if not result.options.masks:
        doubts.append(ENDS_UNSEEN)
    doubt = next(iter(doubts), None)
    estimates = {
        name: Estimate(value, strain.measures[name].error, not doubt, doubt) for name, value in values.items()
    }
    own = np.interp(
        np.linspace(0, 1, len(strain.cavity_ml)), np.linspace(0, 1, len(discs.cavity_ml)), discs.cavity_ml
    )
    return replace(strain, cavity_ml=own, measures=strain.measures | estimates)


def _has_doubted_wall(view: SliceResult) -> bool:
    doubts = {reason.code for reason in view.segmentation.reasons if reason in view.reasons}
    return bool(view.contours and doubts - SEEN_BY_THE_FIT)


def _twist(result: Result, heart: Heart, strain: HeartStrain) -> Twist | None:
    """It names the slices with strain that lie nearest to its two levels."""
    slices = np.array([index for index, view in enumerate(result.slices) if view.strain], int)
    if strain.measures["twist_deg"].value is None or not len(slices):
        return None
    basal, apical = (
        int(slices[np.nanargmin(np.abs(heart.places[slices] - place))]) for place in TWIST_PLACES
    )
    trusted = strain.trusted.at(segment="global").values
    trusted = trusted & (np.arange(len(trusted)) >= strain.reference_frame)
    shortening = strain.curves.at(measure="ecc", segment="global", layer="mid").values
    phases = Phases.of(shortening, trusted, strain.times_ms, strain.end_systolic_frame)
    return twist_between(basal, apical, strain.twist_distance_mm, strain.twist_deg, trusted, phases)
