from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from myotag.core.errors import InputError
from myotag.heart import TagObservations, View, fit_heart, measure_heart
from tests.heart.views import assert_alike, measures_of, moved, swapped, with_cine, with_motion

RINGS, ARCHES = slice(0, 5), slice(5, 8)
CLOSE = {"gcs": 0.005, "gls": 0.006, "ejection_fraction": 0.015, "torsion_deg_per_cm": 0.25}


def three_and_three(views):
    return views[RINGS][::2] + views[ARCHES]


def codes(measures):
    return {name: each.reason.code for name, each in measures.items() if each.value is None}


def without_long_axis(measures):
    """The codes that these measures have once no long-axis tags are left."""
    return codes(measures) | {name: "no-long-axis" for name in measures if name.startswith("gls")}


def test_tissue_is_followed_through_the_planes(exam, heart):
    points = exam.truth.wall_points(300)
    misses = heart.positions(points) - exam.truth.track(points)
    assert np.sqrt(np.mean(np.sum(misses**2, axis=2))) < 0.5
    assert heart.reasons == ()


def test_a_second_fit_is_the_same(views, heart):
    assert np.array_equal(fit_heart(views).coefficients, heart.coefficients)


def test_a_shifted_breath_hold_is_put_back(views, heart):
    shift = 7 * views[2].plane.x_axis
    again = fit_heart(swapped(views, 2, moved(views[2], shift)))
    changes = again.shifts_mm - heart.shifts_mm
    assert (changes[2] - np.delete(changes, 2, axis=0).mean(axis=0)) @ shift / 7 == pytest.approx(-7, abs=0.7)


def test_a_faster_beat_is_slowed(views, heart):
    times = views[3].cine.times_ms
    again = fit_heart(swapped(views, 3, with_cine(views[3], times_ms=times[0] + (times - times[0]) / 1.12)))
    assert 1.05 < again.paces[3] / heart.paces[3] < 1.14


def test_levels_are_thirds_of_the_cavity(exam, views, heart):
    assert [heart.level(index) for index in (0, 2, 4, 5)] == ["basal", "mid", "apical", None]
    beyond = moved(View(views[4].cine), heart.apex_mm - heart.base_mm)
    assert fit_heart([*views, beyond]).level(8) is None


def test_three_and_three_views_give_the_same_heart(views, strain):
    assert_alike(measures_of(three_and_three(views)), strain.measures, **CLOSE)


def test_how_the_patient_lies_does_not_matter(views, strain):
    turn = Rotation.from_rotvec([1.9, -0.7, 0.4]).as_matrix()
    turned = measures_of([moved(view, np.array([90, -40, 300]), turn) for view in views])
    assert_alike(turned, strain.measures, gcs=5e-4, gls=5e-4, edv_ml=0.5, twist_deg=0.1)


def test_a_mouse_has_the_strain_of_an_adult_of_its_shape(views, strain):
    def small(view):
        walls = tuple(wall.scaled(0.1) for wall in view.walls)
        cine = replace(view.cine.scaled(0.1), times_ms=view.cine.times_ms / 8)
        return replace(view, cine=cine, walls=walls, motion=view.motion.scaled(0.1))

    mouse = measures_of([*map(small, views)])
    factors = {"gcs": 1, "grs": 1, "mass_g": 1e-3, "torsion_deg_per_cm": 10, "untwist_rate_deg_per_s": 8}
    for name, factor in factors.items():
        assert mouse[name].value == pytest.approx(factor * strain.measures[name].value, rel=1e-3)
        assert mouse[name].trusted == strain.measures[name].trusted
    assert mouse["time_to_peak_sd_ms"].error == pytest.approx(
        strain.measures["time_to_peak_sd_ms"].error / 8, rel=0.01
    )


def test_without_times_only_rates_and_times_are_missing(views, strain):
    measures = measures_of([with_cine(view, times_ms=None) for view in views])
    timed = [name for name in measures if name.endswith(("_ms", "_per_s"))]
    assert codes(measures) == dict.fromkeys(timed, "no-times")
    assert_alike(measures, strain.measures, **CLOSE)


def test_a_view_whose_tags_came_later_is_measured_from_the_others_start(views, strain):
    def late(view):
        return with_motion(
            view, reference_frame=2, coefficients=view.motion.coefficients - view.motion.coefficients[2]
        )

    few = three_and_three(views)
    assert_alike(measures_of(swapped(few, 1, late(few[1]))), strain.measures, gcs=0.008)


def test_long_axis_alone_gives_no_twist(views, strain):
    measures = measures_of(views[ARCHES])
    assert codes(measures)["twist_deg"] == "no-levels"
    assert codes(measures)["cure"] == "no-short-axis"
    assert_alike(measures, strain.measures, gcs=0.012, gls=0.008, ejection_fraction=0.03)


def test_a_few_short_axis_slices_give_no_length_and_no_volumes(views, strain):
    found = measure_heart(fit_heart(views[RINGS]))
    volumes = dict.fromkeys(("edv_ml", "esv_ml", "ejection_fraction", "mass_g"), "no-ends")
    assert codes(found.measures) == without_long_axis(strain.measures) | volumes
    assert np.isnan(found.curves.at(measure="ell").values).all()
    assert np.isnan(found.cavity_ml).all()
    assert_alike(found.measures, strain.measures, gcs=0.01, torsion_deg_per_cm=0.3)


def test_a_stack_between_empty_slices_gives_volumes(exam, views, heart):
    step = (heart.apex_mm - heart.base_mm) * 0.15
    empty = [moved(View(views[index].cine), steps * step) for index, steps in ((0, -1), (4, 1.5))]
    volume = measures_of([empty[0], *views[RINGS], empty[1]])["edv_ml"]
    assert volume.value == pytest.approx(exam.truth.measures["edv_ml"], abs=volume.error)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_stack_needs_only_its_step(views, direction):
    rings = views[RINGS]
    heights = [direction * view.plane.origin @ rings[0].plane.normal for view in rings]
    bare = [
        replace(with_cine(view, plane=None), position_mm=z) for view, z in zip(rings, heights, strict=True)
    ]
    assert_alike(measures_of(bare), measures_of(rings), gcs=1e-3, twist_deg=0.2)
    unnamed = measure_heart(fit_heart([replace(view, layout=None) for view in bare]))
    assert codes(unnamed.measures)["twist_deg"] == "no-side"
    assert unnamed.curves.labels("segment")[1] == "basal sector 1"


def test_too_little_gives_a_reason(views):
    cases = {
        "no-ventricle": [View(views[0].cine)],
        "one-view": views[:1],
        "short-stack": views[1:3],
        "no-geometry": [with_cine(view, plane=None) for view in views],
        "untagged": [replace(view, motion=None) for view in views],
    }
    assert [fit_heart(case).code for case in cases.values()] == list(cases)


def slipped(view):
    coefficients = view.motion.coefficients.copy()
    coefficients[3:, :3, 0, 0] += 7
    return with_motion(view, coefficients=coefficients)


def still(view):
    return with_motion(view, coefficients=0 * view.motion.coefficients)


def astray(view):
    return moved(view, 45 * view.plane.x_axis)


@pytest.mark.parametrize("fault", [slipped, still, astray])
@pytest.mark.parametrize("index", [1, 4])
def test_one_bad_view_among_six_fades_out(views, strain, fault, index):
    few = three_and_three(views)
    heart = fit_heart(swapped(few, index, fault(few[index])))
    assert_alike(measure_heart(heart).measures, strain.measures, gcs=0.01, gls=0.012, ejection_fraction=0.025)
    assert (heart.weights - fit_heart(few).weights).argmin() == index
    assert heart.reasons == ()


def test_a_view_without_weight_has_no_say_but_a_level(views):
    heart = fit_heart(swapped(views, 2, replace(still(views[2]), weight=0)))
    assert np.allclose(heart.coefficients, fit_heart(views[:2] + views[3:]).coefficients, atol=0.01)
    assert heart.level(2) == "mid"


def test_views_of_no_one_heart_are_doubted(views):
    rng = np.random.default_rng(0)
    scattered = [moved(view, rng.normal(0, 30, 3)) for view in views]
    shape = [view.motion.coefficients.shape for view in views]
    noisy = [
        with_motion(view, coefficients=rng.normal(0, 20, size))
        for view, size in zip(views, shape, strict=True)
    ]
    for case in (scattered, noisy):
        found = measure_heart(fit_heart(case))
        assert found.reasons
        assert not any(each.trusted for each in found.measures.values())


def test_tags_that_fade_in_systole_are_not_trusted(views):
    early = (np.arange(10) < 3)[:, None, None]
    found = measure_heart(
        fit_heart([with_motion(view, quality=view.motion.quality * early) for view in views])
    )
    assert found.measures["gcs"].reason.code == "tags-lost-before-relaxing"
    assert found.measures["edv_ml"].trusted


def test_long_axis_tags_that_fade_early_give_no_longitudinal_strain(views, strain):
    early = (np.arange(10) < 3)[:, None, None]
    faded = [with_motion(view, quality=view.motion.quality * early) for view in views[ARCHES]]
    assert codes(measures_of(views[RINGS] + faded)) == without_long_axis(strain.measures)


@pytest.mark.parametrize("periods_mm", [None, np.full(3, 9.0)])
def test_ready_observations_feed_the_same_fit(exam, views, periods_mm):
    points = exam.truth.wall_points(400)
    tracks = exam.truth.track(points)
    origins = np.broadcast_to(points, tracks.shape)
    if periods_mm is not None:
        origins = origins % periods_mm
    tags = TagObservations(tracks, np.eye(3), origins, np.ones(tracks.shape), periods_mm=periods_mm)
    heart = fit_heart([replace(view, motion=None) for view in views], [tags])
    assert np.sqrt(np.mean(np.sum((heart.positions(points) - tracks) ** 2, axis=2))) < 0.25


def test_observations_of_the_wrong_shape_are_refused():
    with pytest.raises(InputError):
        TagObservations(np.zeros((4, 9, 3)), np.eye(3), np.zeros((4, 9, 2)), np.zeros((4, 9, 2)))
