"""Every number of a study's row. One that is added here reaches all tables and pages."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

import numpy as np

from myotag.core.labelled import Labelled
from myotag.core.options import Level
from myotag.core.reasons import Reason
from myotag.heart.definitions import TENSOR, Quantity
from myotag.heart.readings import LATERAL_WALL, SEPTUM, Readings, uniformity
from myotag.measures.catalogue import THICKER
from myotag.measures.definitions import TWIST_SIGN
from myotag.measures.strain import GLOBAL
from myotag.measures.volumes import MUSCLE_G_PER_ML

LACKING: dict[str, Reason] = {
    "circumference": Reason(
        "no-tags-across", "It needs tags that show motion towards the axis through systole."
    ),
    "length": Reason("no-long-axis", "It needs a long-axis view whose tags last through systole."),
    "volume": Reason("no-ends", "It needs a long-axis view, or a stack from the valve to beyond the tip."),
    "twist": Reason("no-levels", "It needs tags in short-axis slices of both the basal and the apical half."),
    "sectors": Reason("no-short-axis", "It needs tags in short-axis slices."),
    "wall": Reason("no-short-axis", "It needs short-axis slices."),
    "handedness": Reason(
        "no-side",
        "It needs the side that the slices are seen from. Give `seen_from_apex=True` or "
        "`seen_from_apex=False`.",
    ),
    "times": Reason("no-times", "It needs the frames' times. Give them with `frame_time`."),
    "atrial": Reason("no-atrial-beat", "It needs frames and tags that last through the atrium's beat."),
    "walls": Reason(
        "no-named-walls",
        "It needs named basal or mid segments. Give `insertion`, and a lone slice's `level`.",
    ),
    **{
        level: Reason(
            "no-level", f"It needs a slice at the {level} level. Give a lone slice's level with `level`."
        )
        for level in Level
    },
}


@dataclass(frozen=True, kw_only=True)
class HeartMeasure(Quantity):
    """One number for a study.

    Attributes
    ----------
    group, headline
        Its heading in a table, and whether it is among the few that are shown first.
    needs
        What the views must show; see `LACKING`.
    summary
        If it is a summary of a mean strain curve: the names of that, of the strain, and of the region.
    """

    group: str
    needs: tuple[str, ...]
    function: Callable[[Readings], float]
    headline: bool = False
    summary: tuple[str, str, str] | None = None

    @property
    def of_strain(self) -> bool:
        """Whether it is taken from curves of strain, and so depends on their definition."""
        return self.summary is not None or self.group == "Dyssynchrony"

    def among(self, table: Labelled, otherwise: float) -> float:
        """The whole mid-wall's entry for its `summary`, in a table by summary, measure, segment and layer."""
        if self.summary is None:
            return otherwise
        return float(table.at(summary=self.summary[0], measure=self.summary[1], segment=GLOBAL, layer="mid"))

    def lacking(self, shown: Collection[str]) -> Reason | None:
        """Why views that show only these things do not give it."""
        return next((LACKING[need] for need in self.needs if need not in shown), None)


# For each direction: the component of the tensor, its name in words, and what it needs.
_DIRECTIONS = {
    "gcs": ("ecc", "circumferential", "around", "circumference"),
    "gls": ("ell", "longitudinal", "along", "length"),
    "grs": ("err", "radial", "across", "circumference"),
}
_RATES = {
    "systolic_rate": ("systolic", "change up to end-systole", "that of the strain", ()),
    "early_diastolic_rate": ("early diastolic", "return in early diastole", "opposite to the strain", ()),
    "late_diastolic_rate": (
        "late diastolic",
        "return in late diastole",
        "opposite to the strain",
        ("atrial",),
    ),
}


def _strains(name: str) -> list[HeartMeasure]:
    """The peaks, rates and time to peak of one direction."""
    component, word, direction, need = _DIRECTIONS[name]
    tensor, curve = TENSOR[component], f"the mean mid-wall strain {direction} the wall"

    def summary_of(summary: str, region: str, *needs: str) -> partial[HeartMeasure]:
        return partial(
            HeartMeasure,
            needs=(need, *needs),
            function=lambda wall: wall.summary(summary, component, region),
            summary=(summary, component, region),
            rests_on_prior=tensor.rests_on_prior,
        )

    scale = ("fraction", tensor.sign, tensor.digits, tensor.limit)
    measures = [
        summary_of("peak", GLOBAL)(
            name,
            f"Global {word} strain",
            f"The peak of the mid-wall Green-Lagrange strain {direction} the wall, averaged by area over AHA "
            "segments 1 to 16",
            *scale,
            group="Strain",
            headline=True,
        )
    ]
    for level in Level:
        what = (f"{level.capitalize()} {word} strain", f"As {name}, over the {level} segments")
        measures.append(summary_of("peak", level, level)(f"{name}_{level}", *what, *scale, group="By level"))
    for summary, (phase, change, sign, needs) in _RATES.items():
        what = (f"{word.capitalize()} {phase} rate", f"Of {curve}, the fastest {change}")
        rate = summary_of(summary, GLOBAL, "times", *needs)
        measures.append(
            rate(f"{name}_{summary}_per_s", *what, "per second", sign, 2, 8 * tensor.limit, group="Rates")
        )
    what = (f"Time to peak {word} strain", f"From the trigger to the peak of {curve}")
    time = summary_of("time_to_peak_ms", GLOBAL, "times")
    return [*measures, time(f"{name}_time_to_peak_ms", *what, "ms", "none", 0, 600.0, group="Timing")]


def _delay_ms(wall: Readings) -> float:
    lateral, septal = (wall.summary("time_to_peak_ms", "ecc", region) for region in (LATERAL_WALL, SEPTUM))
    return lateral - septal


def _post_systolic_index(wall: Readings) -> float:
    """Segments weigh as their peaks do, since the index of one that hardly shortens is mostly noise."""
    peaks, indices = (wall.peaks.at(summary=name, measure="ecc").values[1:17] for name in _PEAK_AND_INDEX)
    return float(np.nansum(peaks * indices) / min(wall.by_segment("peak", "ecc").sum(), -1e-30))


_PEAK_AND_INDEX = ("peak", "post_systolic_index")
_twist = partial(HeartMeasure, group="Twist", needs=("twist", "handedness"))
_synchrony = partial(HeartMeasure, group="Dyssynchrony")
_volume = partial(HeartMeasure, group="Volumes", needs=("volume",), headline=True)
_emptying = partial(_volume, needs=("volume", "circumference"), rests_on_prior=True)

_MEASURES = (
    *(measure for name in _DIRECTIONS for measure in _strains(name)),
    _volume(
        "edv_ml",
        "End-diastolic volume",
        "The cavity from the valve plane to the apex on the reference frame, with papillary muscles",
        *("ml", "none", 0, 300.0),
        function=lambda wall: wall.filled_ml,
    ),
    _emptying(
        "esv_ml",
        "End-systolic volume",
        "The smallest volume within the same endocardium, as the tissue carries it",
        *("ml", "none", 0, 300.0),
        function=lambda wall: wall.emptied_ml,
    ),
    _emptying(
        "ejection_fraction",
        "Ejection fraction",
        "1 - esv_ml / edv_ml",
        *("fraction", "none", 2, 1.0),
        function=lambda wall: 1 - wall.emptied_ml / wall.filled_ml,
    ),
    _volume(
        "mass_g",
        "Mass",
        "The wall from the valve plane to the apex, at 1.05 g/ml",
        *("g", "none", 0, 300.0),
        function=lambda wall: MUSCLE_G_PER_ML * wall.wall_ml,
    ),
    HeartMeasure(
        "wall_thickness_mm",
        "Wall thickness",
        "On the reference frame, at right angles to the wall, averaged by area over AHA segments 1 to 16",
        *("mm", "none", 1, 25.0),
        group="Wall",
        needs=("wall",),
        function=lambda wall: wall.thickness_mm,
    ),
    HeartMeasure(
        "wall_thickening",
        "Wall thickening",
        "The peak of the wall's gain in thickness, as a share of that on the reference frame, averaged alike",
        *("fraction", THICKER, 2, 1.0),
        rests_on_prior=True,
        group="Wall",
        needs=("circumference",),
        function=lambda wall: wall.peak(wall.thickening, 1),
    ),
    _twist(
        "twist_deg",
        "Twist",
        "The peak of the mid-wall's rotation in the middle of the apical third, less that of the basal third",
        *("degrees", TWIST_SIGN, 1, 25.0),
        function=lambda wall: wall.peak_twist_deg,
        headline=True,
    ),
    _twist(
        "torsion_deg_per_cm",
        "Torsion",
        "Peak twist over the distance between its two levels on the reference frame",
        *("degrees per cm", TWIST_SIGN, 2, 5.0),
        function=lambda wall: wall.peak_twist_deg / (wall.twist_distance_mm / 10),
    ),
    _twist(
        "shear_angle_deg",
        "Shear angle",
        "The peak of twist times the mean mid-wall radius of its two levels, over the distance between them",
        *("degrees", TWIST_SIGN, 1, 12.0),
        function=lambda wall: wall.peak(wall.shear_angle_deg),
    ),
    _twist(
        "untwist_rate_deg_per_s",
        "Untwist rate",
        "The fastest return of twist, from its peak to the end of early diastole",
        *("degrees per second", "opposite to twist, so normally negative", 0, 200.0),
        needs=("twist", "handedness", "times"),
        function=Readings.untwist_rate,
    ),
    _synchrony(
        "cure",
        "CURE",
        "The circumferential uniformity ratio estimate: the root of the share that the mean of mid-wall ecc "
        "around the wall has in the power of the mean and first harmonic, over all levels and trusted frames",
        *("0 to 1", "1 is uniform", 3, 1.0),
        needs=("sectors",),
        function=lambda wall: float(uniformity(wall.ecc_around[wall.followed])),
    ),
    _synchrony(
        "time_to_peak_sd_ms",
        "Spread of time to peak",
        "The standard deviation over AHA segments 1 to 16 of the time at which mid-wall ecc peaks",
        *("ms", "none", 0, 150.0),
        needs=("sectors", "times"),
        function=lambda wall: float(wall.by_segment("time_to_peak_ms", "ecc").std(ddof=1)),
    ),
    _synchrony(
        "septal_to_lateral_delay_ms",
        "Septal-to-lateral delay",
        "The time to peak of the mean mid-wall ecc of the basal and mid lateral wall, less the septum's",
        *("ms", "positive when the lateral wall is later", 0, 200.0),
        needs=("circumference", "times", "walls"),
        function=_delay_ms,
    ),
    _synchrony(
        "post_systolic_index",
        "Post-systolic index",
        "Of the peak mid-wall ecc of AHA segments 1 to 16 together, the share reached after end-systole",
        *("0 to 1", "0 when no segment shortens after end-systole", 3, 0.5),
        needs=("sectors",),
        function=_post_systolic_index,
    ),
)
GROUPS = ("Strain", "Volumes", "Twist", "By level", "Rates", "Timing", "Dyssynchrony", "Wall")
HEART_MEASURES = {
    measure.name: measure for measure in sorted(_MEASURES, key=lambda measure: GROUPS.index(measure.group))
}
