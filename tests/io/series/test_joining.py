"""One cine, split or doubled."""

import numpy as np
import pytest
from pydicom import uid

from myotag.io import load, survey
from tests.io.exports import (
    NORMAL,
    TIMES,
    X_AXIS,
    assert_clean,
    cine,
    enhanced,
    item,
    save,
    stack,
    tagged,
)

LINES = [tagged(1, angles=[0]), tagged(2, angles=[90])]
VARYING = {
    "sequence counts": lambda image, n: {"SequenceName": f"fl2d1r7#{n}"},
    "description names the time": lambda image, n: {"SeriesDescription": f"grid {image.TriggerTime} ms"},
    "description is lost": lambda image, n: {"SeriesDescription": "" if n % 5 == 3 else "grid"},
    "protocol alternates": lambda image, n: {"ProtocolName": "ab"[n % 2]},
    "echo number counts": lambda image, n: {"EchoNumbers": n % 5},
    "image type changes": lambda image, n: {"ImageType": ["DERIVED" if n % 5 else "ORIGINAL", "PRIMARY"]},
    "spacing is rounded": lambda image, n: {"PixelSpacing": [1, 2]} if n % 5 == 0 else {},
    "position is rounded": lambda image, n: (
        {"ImagePositionPatient": np.rint(image.ImagePositionPatient).tolist()} if n % 5 % 2 else {}
    ),
    "orientation is rounded": lambda image, n: (
        {"ImageOrientationPatient": np.round(image.ImageOrientationPatient, 2).tolist()} if n % 5 > 2 else {}
    ),
    "position is lost": lambda image, n: {"ImagePositionPatient": None} if n == 7 else {},
}


@pytest.mark.parametrize("one_series", [False, True])
@pytest.mark.parametrize("quirk", VARYING)
def test_an_attribute_that_varies_within_a_cine_loses_no_frame(tmp_path, quirk, one_series):
    images = stack(one_series=one_series)
    for n, image in enumerate(images):
        image.update(VARYING[quirk](image, n))
    assert_clean(load(save(tmp_path, images)))


@pytest.mark.parametrize(
    "series_of",
    [lambda n: 100 + n % 5, lambda n: 100 - n, lambda n: 10 * (n // 5) + (n % 5 > 2)],
    ids=["a phase", "an image", "half a cine"],
)
def test_a_cine_that_is_spread_over_series_is_gathered(tmp_path, series_of):
    images = stack()
    for n, image in enumerate(images):
        image.SeriesNumber, image.SeriesInstanceUID = series_of(n), f"1.9.{series_of(n)}"
        image.SeriesDescription, image.InstanceNumber = f"grid {series_of(n)}", 1
    assert_clean(load(save(tmp_path, images)))
    assert_clean(load(tmp_path, series=list(map(series_of, range(15)))))


def test_two_cines_with_a_series_for_each_phase_stay_two(tmp_path):
    images = cine(LINES[0]) + cine(LINES[1])
    for n, image in enumerate(images):
        image.SeriesNumber = 100 + n
    np.testing.assert_array_equal(load(save(tmp_path, images)).slices[0].tag_sources, LINES)


def test_stills_at_a_slices_place_do_not_join_it(tmp_path):
    later = cine(tagged(9)[:1], number=9, times=[220]) + cine(tagged(9)[:1], number=10, times=[260])
    assert_clean(load(save(tmp_path, stack() + later)))


def test_slices_of_one_frame_with_times_of_their_own_stay_slices(tmp_path):
    images = [image for level in range(3) for image in cine(tagged()[:1], level=level, times=[TIMES[level]])]
    assert len(load(save(tmp_path, images)).slices) == 3


@pytest.mark.parametrize("one_series", [False, True])
@pytest.mark.parametrize("jump", [3.5 * X_AXIS, 2.5 * NORMAL, 7 * NORMAL], ids=["along", "across", "far"])
def test_a_position_that_jumps_keeps_the_frames_and_is_named(tmp_path, jump, one_series):
    images = stack(one_series=one_series)
    for image in images[3::5] + images[4::5]:
        image.ImagePositionPatient = np.round(image.ImagePositionPatient + jump, 4).tolist()
    study = load(save(tmp_path, images))
    np.testing.assert_array_equal([part.frames for part in study.slices], list(map(tagged, range(3))))
    assert [[doubt.code for doubt in part.warnings] for part in study.slices] == [["position-varies"]] * 3


@pytest.mark.parametrize("number", [1, 41])
@pytest.mark.parametrize(
    "sign",
    [
        {"ImageType": ["DERIVED", "PRIMARY", "M"]},
        {"SOPClassUID": uid.SecondaryCaptureImageStorage},
        {"BurnedInAnnotation": "YES"},
    ],
    ids=lambda sign: next(iter(sign)),
)
def test_a_derived_copy_gives_way_to_the_original(tmp_path, sign, number):
    found = survey(save(tmp_path, stack() + cine(tagged(9), number=number, **sign)))
    assert_clean(found.study)
    assert sum(not finding.used for finding in found.findings) == 1


def test_derived_images_are_used_where_the_originals_have_no_tags(tmp_path):
    untagged = cine(tagged(angles=()), number=9, SeriesDescription="cine")
    assert_clean(load(save(tmp_path, stack(ImageType=["DERIVED", "PRIMARY"]) + untagged)))


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("told_by", ["StackID", "DimensionIndexValues"])
def test_two_directions_in_one_enhanced_file_are_told_apart(tmp_path, told_by, timed):
    order = np.random.default_rng(0).permutation(10)
    file = enhanced([(cine(LINES[0]) + cine(LINES[1]))[n] for n in order], timed=timed)
    file.DimensionIndexSequence = item(DimensionIndexPointer=0x00209128) + item(
        DimensionIndexPointer=0x20011001
    )
    for n, group in zip(order.tolist(), file.PerFrameFunctionalGroupsSequence, strict=True):
        value = str(n // 5) if told_by == "StackID" else [1 + n % 5, 1 + n // 5]
        setattr(group.FrameContentSequence[0], told_by, value)
    sources = load(save(tmp_path, [file])).slices[0].tag_sources
    assert sorted(source.tolist() for source in sources) == sorted(lines.tolist() for lines in LINES)


def test_repeats_that_count_as_temporal_positions_are_told_apart(tmp_path):
    images = [
        image
        for n, lines in enumerate(LINES, 1)
        for image in cine(lines, TemporalPositionIdentifier=n, InstanceNumber=1)
    ]
    assert len(load(save(tmp_path, images)).slices[0].tag_sources) == 2


def test_dimension_indices_order_a_file_with_no_times_or_positions(tmp_path):
    order = np.random.default_rng(0).permutation(15).tolist()
    file = enhanced([stack()[n] for n in order], timed=False)
    file.DimensionIndexSequence = item(DimensionIndexPointer=0x00209057) + item(
        DimensionIndexPointer=0x00209153
    )
    for n, group in zip(order, file.PerFrameFunctionalGroupsSequence, strict=True):
        del group.PlanePositionSequence
        group.FrameContentSequence = item(
            InStackPositionNumber=1 + n // 5, DimensionIndexValues=[1 + n // 5, 1 + n % 5]
        )
    study = load(save(tmp_path, [file]))
    np.testing.assert_array_equal([part.frames for part in study.slices], list(map(tagged, range(3))))
