from dataclasses import replace

import numpy as np
import pytest

from myotag.core.errors import InputError
from myotag.measures.volumes import Volumes
from myotag.report.bullseye import WEDGES, bullseye
from tests.report.results import bare, blank, flagged, with_lost_segment
from tests.studies import analyzed


def solid_lines(figure):
    return [line.get_ydata() for line in figure.axes[0].lines if line.get_linestyle() == "-"][1:]


def test_strain_curves_are_solid_only_where_trusted():
    result = with_lost_segment(analyzed())
    whole, lost, *_ = solid_lines(result.figures.strain(1, measure="err", layer="epi"))
    strain = result.slices[1].strain
    np.testing.assert_array_equal(whole[:5], strain.curve("err", layer="epi")[:5])
    assert np.isnan(lost).tolist() == [False] * 2 + [True] * 8


def test_twist_and_volumes_draw_their_curves():
    result = replace(flagged(None), volumes=Volumes(np.arange(100.0, 50, -5), 0, 8, 90.0))
    np.testing.assert_array_equal(solid_lines(result.figures.twist())[0][:5], result.twist.twist_deg[:5])
    assert np.isnan(solid_lines(result.figures.volumes())[0]).all()
    from_masks = replace(result, options=replace(result.options, masks=True))
    np.testing.assert_array_equal(solid_lines(from_masks.figures.volumes())[0], result.volumes.cavity_ml)


def test_twist_from_a_flagged_slice_is_all_dotted():
    assert np.isnan(solid_lines(flagged(0).figures.twist())[0]).all()


def test_bullseye_hatches_segments_known_only_from_flagged_slices():
    wedges = flagged(0).figures.bullseye().axes[0].patches
    assert [bool(each.get_hatch()) for each in wedges] == [True] * 6 + [False] * 11


def test_bullseye_leaves_out_a_flagged_slice_where_its_level_has_a_sound_one():
    base, middle, _ = (result := flagged(0)).slices
    eye = bullseye(
        replace(
            result,
            slices=(
                replace(
                    base,
                    layout=middle.layout,
                    strain=replace(
                        base.strain,
                        summaries=replace(base.strain.summaries, axes=middle.strain.summaries.axes),
                    ),
                ),
                middle,
            ),
        ),
        ["ecc"],
    )
    np.testing.assert_array_equal(
        eye.values.at(summary="peak", measure="ecc").values[6:12],
        middle.strain.summaries.at(summary="peak", measure="ecc").values[1:],
    )
    assert np.isnan(eye.values.ordered("segment", "summary", "measure", "layer")[:6]).all()


def test_bullseye_has_the_anterior_wall_on_top_and_the_septum_on_the_left():
    middles = {each.name: each.start_deg + each.span_deg / 2 for each in WEDGES}
    assert [middles[name] for name in ("mid anterior", "basal anteroseptal", "apical septal")] == [
        90,
        150,
        180,
    ]


def test_image_shows_itself_in_a_notebook():
    assert analyzed().figures.image(1, measure="ecc")._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: bare().figures.bullseye(), "Sectors are numbered"),
        (lambda: bare().figures.twist(), "a basal and an apical"),
        (lambda: bare().figures.volumes(), "contiguous slices"),
        (lambda: blank().figures.strain(), "No short-axis ring"),
        (lambda: bare().figures.strain(3), "no slice 3"),
        (lambda: bare().figures.strain(measure="gls"), "ecc, err"),
    ],
)
def test_figure_that_cannot_be_drawn_says_why(draw, message):
    with pytest.raises(InputError, match=message):
        draw()
