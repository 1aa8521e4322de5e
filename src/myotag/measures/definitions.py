"""What each output means."""

from dataclasses import dataclass

from myotag.measures.catalogue import LONGER, MEASURES
from myotag.measures.course import EARLY_DIASTOLE
from myotag.measures.strain import MIN_CONFIDENCE


@dataclass(frozen=True)
class Definition:
    """One column or summary value, in words."""

    definition: str
    unit: str
    sign: str = "none"
    reference: str = "none"


_FRESH = "the reference frame: the first with fresh tags"
TWIST_SIGN = (
    "positive when the apex turns counter-clockwise against the base, seen from the apex, as is normal"
)
_OWN_UNIT = "that of the measure"
_OWN_RATE = "that of the measure, per second"

DEFINITIONS = {
    **{
        name: Definition(measure.definition, measure.unit, measure.sign, _FRESH)
        for name, measure in MEASURES.items()
    },
    "strain_definition": Definition(
        "How a length's change from L0 to L is given: green-lagrange is (L² - L0²) / 2 L0², and engineering "
        "is (L - L0) / L0. An engineering shear is the angle in radians by which a right angle closes",
        "name",
    ),
    "dx_mm": Definition("Displacement along the image's rows", "mm", "positive is to higher columns", _FRESH),
    "dy_mm": Definition("Displacement along the image's columns", "mm", "positive is to higher rows", _FRESH),
    "rate": Definition(
        "A measure's slope, without ripples much quicker than the beat's waves",
        _OWN_RATE,
        "positive is rising",
        _FRESH,
    ),
    "confidence": Definition(
        "How well the tags fit the tracked wall, and how plausible its change in area is", "0 to 1"
    ),
    "trusted": Definition(
        f"Whether confidence is at least {MIN_CONFIDENCE} and, for the global value, at most a third of the "
        "segments are lost. Other values are left out of every summary",
        "true or false",
    ),
    "segment": Definition(
        "An AHA segment, a numbered sector where the input does not settle names, or global: the mean "
        "over the segments that are trusted in that frame",
        "name",
    ),
    "layer": Definition(
        "endo, mid and epi lie 1/6, 1/2 and 5/6 of the way through the wall; wall is their mean by area",
        "name",
        reference=_FRESH,
    ),
    "end_systolic": Definition(
        "A measure at the time of the most negative global mid-wall ecc, or ell",
        _OWN_UNIT,
        reference=_FRESH,
    ),
    "peak": Definition(
        "A measure's extreme, between the trusted frames too; empty if end-systole is not among them",
        _OWN_UNIT,
        "the lowest ecc, ell and e2, the highest err, ett and e1; of the others, whichever is "
        "further from nothing",
        _FRESH,
    ),
    "peak_ecc": Definition("The peak of global mid-wall ecc", "fraction", LONGER, _FRESH),
    "peak_ell": Definition("The peak of a long-axis view's global mid-wall ell", "fraction", LONGER, _FRESH),
    "valve_descent_mm": Definition(
        "How far the middle of the two ends of a long-axis view's wall has moved along the long axis",
        "mm",
        "positive is towards the apex",
        _FRESH,
    ),
    "time_to_peak_ms": Definition("Trigger time of the peak", "ms", reference="the trigger"),
    "systolic_rate": Definition(
        "The fastest change up to end-systole",
        _OWN_RATE,
        "that of the peak",
        _FRESH,
    ),
    "early_diastolic_rate": Definition(
        f"The fastest return after end-systole, within {EARLY_DIASTOLE:.0%} "
        "of the time from the trigger to end-systole; or longer, if the wall holds its peak",
        _OWN_RATE,
        "opposite to the peak",
        _FRESH,
    ),
    "late_diastolic_rate": Definition(
        "The fastest return after early diastole; empty unless the frames show the atrium's beat",
        _OWN_RATE,
        "opposite to the peak",
        _FRESH,
    ),
    "post_systolic_index": Definition(
        "The share of the peak that is reached after end-systole", "0 to 1", reference=_FRESH
    ),
    "twist_deg": Definition(
        "The heart's twist; without one, the global mid-wall rotation of the most apical well-tracked slice "
        "minus that of the most basal",
        "degrees",
        TWIST_SIGN,
        _FRESH,
    ),
    "torsion_deg_per_cm": Definition(
        "Twist over the distance between its two levels", "degrees per cm", TWIST_SIGN, _FRESH
    ),
}
