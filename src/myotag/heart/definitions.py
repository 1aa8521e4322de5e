"""What each of the whole heart's measures means."""

from dataclasses import dataclass

from myotag.measures.segments import FOUR_WALLS, SIX_WALLS

AHA_SEGMENTS = (
    *(f"{level} {wall}" for level in ("basal", "mid") for wall in SIX_WALLS),
    *(f"apical {wall}" for wall in FOUR_WALLS),
    "apex",
)
NUMBERED_SEGMENTS = (
    *(
        f"{level} sector {number + 1}"
        for level, count in (("basal", 6), ("mid", 6), ("apical", 4))
        for number in range(count)
    ),
    "apex",
)


@dataclass(frozen=True)
class HeartMeasure:
    """One measure, in words.

    Attributes
    ----------
    digits, limit
        Its decimals on a page, and the end of its scale, which is the same for every study.
    rests_on_prior
        Whether it owes much to the assumption that the wall keeps its volume.
    """

    name: str
    title: str
    definition: str
    unit: str
    sign: str
    digits: int
    limit: float
    rests_on_prior: bool = False


_LONGER, _THICKER = "negative is shortening", "positive is thickening"
_SHEAR = "c is counter-clockwise seen from the apex, l is towards the base and r is outwards"
_TWIST = "positive when the apex turns counter-clockwise against the base, seen from the apex, as is normal"


def _strain(name: str, title: str, what: str, sign: str, *, large: bool = False) -> HeartMeasure:
    definition = f"Green-Lagrange strain in 3D: {what}"
    return HeartMeasure(
        name, title, definition, "fraction", sign, 2 if large else 3, 0.8 if large else 0.3, large
    )


def _global(name: str, title: str, direction: str, sign: str, *, large: bool = False) -> HeartMeasure:
    what = f"the peak of the mid-wall strain {direction} the wall, averaged by area over AHA segments 1 to 16"
    return _strain(name, f"Global {title} strain", what, sign, large=large)


def _by_name(*measures: HeartMeasure) -> dict[str, HeartMeasure]:
    return {measure.name: measure for measure in measures}


TENSOR = _by_name(
    _strain("ecc", "Circumferential strain", "around the wall", _LONGER),
    _strain("ell", "Longitudinal strain", "along the wall", _LONGER),
    _strain("err", "Radial strain", "across the wall", _THICKER, large=True),
    _strain("ecl", "Circumferential-longitudinal shear", "the shear within the wall's surface", _SHEAR),
    _strain("ecr", "Circumferential-radial shear", "the shear between layers, around the wall", _SHEAR),
    _strain("elr", "Longitudinal-radial shear", "the shear between layers, along the wall", _SHEAR),
    _strain("e1", "Largest principal strain", "the largest eigenvalue", _LONGER, large=True),
    _strain("e2", "Middle principal strain", "the middle eigenvalue", _LONGER),
    _strain("e3", "Smallest principal strain", "the smallest eigenvalue", _LONGER),
)

HEART_MEASURES = _by_name(
    _global("gcs", "circumferential", "around", _LONGER),
    _global("gls", "longitudinal", "along", _LONGER),
    _global("grs", "radial", "across", _THICKER, large=True),
    HeartMeasure(
        "edv_ml",
        "End-diastolic volume",
        "The cavity from the valve plane to the apex on the reference frame, with papillary muscles",
        "ml",
        "none",
        0,
        300.0,
    ),
    HeartMeasure(
        "esv_ml",
        "End-systolic volume",
        "The smallest volume within the same endocardium, as the tissue carries it",
        "ml",
        "none",
        0,
        300.0,
        rests_on_prior=True,
    ),
    HeartMeasure(
        "ejection_fraction",
        "Ejection fraction",
        "1 - esv_ml / edv_ml",
        "fraction",
        "none",
        2,
        1.0,
        rests_on_prior=True,
    ),
    HeartMeasure(
        "mass_g", "Mass", "The wall from the valve plane to the apex, at 1.05 g/ml", "g", "none", 0, 300.0
    ),
    HeartMeasure(
        "twist_deg",
        "Twist",
        "The peak of the mid-wall's rotation in the middle of the apical third, less that of the basal third",
        "degrees",
        _TWIST,
        1,
        25.0,
    ),
    HeartMeasure(
        "torsion_deg_per_cm",
        "Torsion",
        "Peak twist over the distance between its two levels on the reference frame",
        "degrees per cm",
        _TWIST,
        2,
        5.0,
    ),
    HeartMeasure(
        "shear_angle_deg",
        "Shear angle",
        "The peak of twist times the mean mid-wall radius of its two levels, over the distance between them",
        "degrees",
        _TWIST,
        1,
        12.0,
    ),
    HeartMeasure(
        "untwist_rate_deg_per_s",
        "Untwist rate",
        "The fastest return of twist between neighbouring frames in early diastole",
        "degrees per second",
        "opposite to twist, so normally negative",
        0,
        200.0,
    ),
    HeartMeasure(
        "cure",
        "CURE",
        "The circumferential uniformity ratio estimate: the root of the share that the mean of mid-wall ecc "
        "around the wall has in the power of the mean and first harmonic, over all levels and trusted frames",
        "0 to 1",
        "1 is uniform",
        3,
        1.0,
    ),
    HeartMeasure(
        "time_to_peak_sd_ms",
        "Spread of time to peak",
        "The standard deviation over AHA segments 1 to 16 of the time at which mid-wall ecc peaks",
        "ms",
        "none",
        0,
        150.0,
    ),
)
