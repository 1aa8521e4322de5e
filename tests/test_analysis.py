import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import myotag
from myotag import InputError, Status, Study
from myotag.core.options import Options
from myotag.core.polygons import headings
from myotag.core.study import Slice
from myotag.segmentation.model import load_model
from myotag.simulation import Beat, Protocol, Tagging, View, draw_subject, scan_subject, simulate_study
from tests.studies import SHORT_PROTOCOL, SMALL_VIEW, analyzed, one_slice, three_slices, wall_dice


def true_peak_ecc(phantom):
    wall = phantom.contours(phantom.reference_frame)
    steps = np.linalg.norm(np.diff(phantom.track((wall.endocardium + wall.epicardium) / 2), axis=1), axis=2)
    lengths = steps[phantom.reference_frame]
    return np.average((steps / lengths) ** 2 - 1, axis=1, weights=lengths).min() / 2


def beyond_the_ventricle(level):
    subject = draw_subject(3, beat=Beat())
    return scan_subject(subject, slices=[level], protocol=SHORT_PROTOCOL, view=SMALL_VIEW).study.slices[0]


def only_slice(**settings):
    return simulate_study(1, slices=1, protocol=replace(SHORT_PROTOCOL, **settings), view=SMALL_VIEW)


def test_a_study_gives_contours_strain_named_segments_and_twist():
    result = analyzed()
    for index, (found, phantom) in enumerate(zip(result.slices, three_slices().phantoms, strict=True)):
        assert found.status == Status.OK
        assert wall_dice(result.labels(index), phantom.labels).mean() > 0.85
        assert found.peak_ecc == pytest.approx(true_peak_ecc(phantom), abs=0.015)
    assert [found.layout.level for found in result.slices] == ["basal", "mid", "apical"]
    assert result.twist.peak_deg == pytest.approx(three_slices().truth.measures["twist_deg"], abs=1.5)
    assert result.volumes.code == "no-ends"


@pytest.mark.parametrize("solver", ["trws", "fastpd"])
def test_the_papers_model_finds_the_wall(solver):
    stack = one_slice()
    result = myotag.segment(stack.study, model="paper", solver=solver)
    assert wall_dice(result.labels(0), stack.phantoms[0].labels)[2:].mean() > 0.75


def test_the_papers_model_gives_strain_although_blood_is_tagged_in_the_reference_frame():
    stack = only_slice(first_frame_ms=5.0, washout_ms=50.0)
    result = myotag.analyze(stack.study, model="paper")
    assert wall_dice(result.labels(0), stack.phantoms[0].labels)[0] > 0.8
    assert result.slices[0].peak_ecc == pytest.approx(true_peak_ecc(stack.phantoms[0]), abs=0.025)


@pytest.mark.parametrize("tagging", [Tagging.LINE_PAIR, Tagging.CSPAMM, Tagging.CSPAMM_MAGNITUDE])
def test_other_tag_patterns_give_the_same_strain(tagging):
    stack = only_slice(tagging=tagging, tag_spacing_mm=9.0, snr=40.0)
    found = myotag.analyze(stack.study).slices[0]
    assert found.peak_ecc == pytest.approx(true_peak_ecc(stack.phantoms[0]), abs=0.02)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"tagging": Tagging.LINES}, "one direction"),
        ({"tagging": Tagging.NONE, "blood": 2.5}, "Untagged"),
        ({"frames": 1, "first_frame_ms": 200.0}, "No frame follows"),
    ],
)
def test_images_that_cannot_show_strain_get_none(settings, reason):
    found = myotag.analyze(only_slice(**settings).study).slices[0]
    assert found.status == Status.REVIEW
    assert found.peak_ecc is None
    assert reason in " ".join(found.reasons)


def test_a_late_reference_frame_is_flagged():
    found = myotag.analyze(only_slice(first_frame_ms=130.0).study).slices[0]
    assert "after contraction has begun" in " ".join(found.reasons)


@pytest.mark.parametrize("model", ["default", "paper"])
def test_noise_and_the_tip_are_no_ventricle(model):
    rng = np.random.default_rng(0)
    for part in (
        beyond_the_ventricle(1.1),
        Slice(rng.rayleigh(size=(5, 90, 90)).astype(np.float32), (1.4, 1.4)),
    ):
        result = myotag.segment(Study((part,)), model=model)
        assert result.slices[0].status == Status.NO_VENTRICLE
        assert not result.labels(0).any()


@pytest.mark.parametrize("model", ["default", "paper"])
def test_atria_are_no_ventricle(model):
    result = myotag.segment(Study((beyond_the_ventricle(-0.15),)), model=model)
    assert result.slices[0].status == Status.NO_VENTRICLE


def test_a_given_centre_chooses_between_two_hearts():
    part = one_slice().study.slices[0]
    both = Study((replace(part, frames=np.concatenate([part.frames] * 2, axis=2)),))
    x, y = SMALL_VIEW.center_mm / SMALL_VIEW.spacing_mm
    for shift in (0, SMALL_VIEW.shape[1]):
        found = myotag.segment(both, center=(x + shift + 3, y - 2)).slices[0].wall.center
        assert found / SMALL_VIEW.spacing_mm == pytest.approx([x + shift, y], abs=2)


def test_a_wall_cut_by_the_images_edge_is_flagged():
    part = one_slice().study.slices[0]
    cut = round((one_slice().phantoms[0].contours(0).epicardium[:, 0].max() - 3) / part.spacing_mm[0])
    found = myotag.segment(Study((replace(part, frames=part.frames[..., :cut].copy()),))).slices[0]
    assert "at-edge" in [reason.code for reason in found.reasons]


@pytest.mark.parametrize(("gain", "offset"), [(1e-4, 0), (300, 0), (0.02, -1.5), (1, 2000)])
def test_rescaled_and_normalised_images_give_the_same_result(gain, offset):
    part = one_slice().study.slices[0]
    clean, changed = (
        myotag.analyze(Study((replace(part, frames=frames),)))
        for frames in (part.frames, part.frames * gain + offset)
    )
    assert wall_dice(clean.labels(0), changed.labels(0)).min() > 0.97
    assert changed.slices[0].peak_ecc == pytest.approx(clean.slices[0].peak_ecc, abs=0.003)


@pytest.mark.parametrize(
    "first",
    [2, 0],
    ids=["from the base", "from the atria"],
)
def test_a_covering_stack_gives_volumes(first):
    stack = simulate_study(
        1, slices=13, protocol=Protocol(frames=14, frame_ms=38.0), view=View((88, 88), (1.5, 1.5))
    )
    voxel_ml = 1.5**2 * abs(stack.study.positions_mm[1]) / 1000
    cavity = voxel_ml * sum((phantom.labels == 1).sum(axis=(1, 2)) for phantom in stack.phantoms)
    volumes = myotag.segment(Study(stack.study.slices[first:])).volumes
    assert volumes.end_diastolic_ml == pytest.approx(cavity[0], rel=0.1)
    assert volumes.ejection_fraction == pytest.approx(1 - cavity.min() / cavity[0], abs=0.05)


def test_given_points_are_followed():
    phantom = one_slice().phantoms[0]
    wall = phantom.contours(0)
    points = ((wall.endocardium + wall.epicardium) / 2)[::10]
    positions, confidence = myotag.track(one_slice().study, points / SMALL_VIEW.spacing_mm)
    assert np.abs(positions * SMALL_VIEW.spacing_mm - phantom.track(points)).mean() < 0.3
    assert confidence[:6].min() > 0.5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda study: myotag.segment(study, center=(500, 3)), "outside the image"),
        (lambda study: myotag.segment(study, solver="icm"), "trws or fastpd"),
        (lambda study: myotag.analyze(study, level="top"), "basal, mid or apical"),
        (lambda study: myotag.track(study, [[40, 40]]), "`slice`"),
        (lambda study: myotag.track(study, [[40, 40]], slice=0, frame=99), "no frame 99"),
        (lambda study: myotag.track(study, [[40, 40]], slice=0, frame=1.5), "no frame 1.5"),
        (lambda study: myotag.analyze(myotag.Study(study.slices[:1]), masks=[]), "0 arrays"),
        (lambda study: myotag.track(study, [[40, np.nan]], slice=0), "outside the image"),
    ],
)
def test_wrong_options_are_refused(call, message):
    with pytest.raises(InputError, match=message):
        call(three_slices().study)


def test_the_stages_give_what_analyze_does():
    outlined = myotag.pipeline.outline(three_slices().study, Options(), load_model())
    result = myotag.pipeline.fit(myotag.pipeline.measure(myotag.pipeline.track(outlined)))
    assert [view.peak_ecc for view in result.slices] == [view.peak_ecc for view in analyzed().slices]


def test_a_bare_import_lists_and_reaches_the_public_names():
    code = "import myotag; assert {'analyze', 'io', 'Result'} <= set(dir(myotag)); myotag.io.survey"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_lines_in_one_direction_give_their_own_measures_and_say_so(tmp_path):
    stack = only_slice(tagging=Tagging.LINES, tag_angle_deg=0.0)
    (view,), (phantom,) = myotag.analyze(stack.study).save(tmp_path).slices, stack.phantoms
    assert view.strain.measures == ("e_lines", "displacement_mm")
    assert view.reasons[0].code == "one-direction"
    assert abs(view.systolic_frame - phantom.end_systole) <= 1
    along = view.layout.start_angle + view.layout.turn * np.linspace(0, np.pi / 3, 9)
    tracks = phantom.track(view.wall.at(along, np.zeros(1))[:, 0])
    truth = (tracks - tracks[0]).mean(axis=1) @ headings(np.radians(view.tags.angles_deg[0]))
    assert view.strain.curve("displacement_mm", view.layout.names[0]) == pytest.approx(truth, abs=0.4)
    assert "e_lines" in (tmp_path / "strain.csv").read_text().splitlines()[0]


def test_the_papers_contours_are_mended_in_the_first_frames():
    stack = only_slice(first_frame_ms=5.0, washout_ms=50.0)
    assert wall_dice(myotag.segment(stack.study, model="paper").labels(0), stack.phantoms[0].labels)[0] > 0.8
