import numpy as np
import pytest
from pydicom import uid
from pydicom.dataelem import RawDataElement
from pydicom.encaps import encapsulate, get_frame
from pydicom.tag import Tag

from myotag.io import load
from tests.io.exports import TIMES, assert_clean, cine, compressed, enhanced, item, save, stack


def store(image, keyword, vr, value):
    """Bytes that pydicom would not write."""
    value += b" " * (len(value) % 2)
    image[Tag(keyword)] = RawDataElement(Tag(keyword), vr, len(value), value, 0, False, True)


def raw_stack(tmp_path):
    """As read from disk, so that elements are written back as they are."""
    from pydicom import dcmread

    return [dcmread(path) for path in sorted(save(tmp_path / "sound", stack()).iterdir())]


@pytest.mark.parametrize(("point", "between"), [(",", "\\"), (".", ",")], ids=["decimal", "separator"])
def test_commas_in_numbers_are_read(tmp_path, point, between):
    images = raw_stack(tmp_path)
    for image in images:
        for keyword in ("PixelSpacing", "ImagePositionPatient", "ImageOrientationPatient", "TriggerTime"):
            words = [f"{value:.6f}".replace(".", point) for value in np.ravel(image[keyword].value)]
            store(image, keyword, "DS", between.join(words).encode())
    assert_clean(load(save(tmp_path / "commas", images)))


@pytest.mark.parametrize(
    ("keyword", "vr", "value"),
    [
        *((keyword, "IS", b"N/A") for keyword in ("AcquisitionNumber", "EchoNumbers", "InstanceNumber")),
        *((keyword, "DS", b"ANON") for keyword in ("SliceThickness", "SliceLocation", "RescaleSlope")),
        ("CardiacNumberOfImages", "IS", b"5.0"),
        ("CardiacNumberOfImages", "IS", b"?"),
        ("NumberOfFrames", "IS", b"1A"),
        ("SeriesNumber", "UN", b"7"),
        ("SamplesPerPixel", "UL", b"\1\0"),
        ("StudyTime", "TM", b"noon"),
        ("FrameOfReferenceUID", "UI", b"not a UID"),
        ("ProtocolName", "LO", b"\xff\xfe\x1b$"),
    ],
)
def test_junk_in_an_attribute_that_is_not_needed_does_no_harm(tmp_path, keyword, vr, value):
    images = raw_stack(tmp_path)
    for image in images:
        store(image, keyword, vr, value)
    assert_clean(load(save(tmp_path / "junk", images)))


@pytest.mark.parametrize(
    "change",
    [
        lambda content: content + b"\x01\x02junk" * 9,
        lambda content: content.replace(b"ISO_IR 100", b"LATIN ONE "),
    ],
    ids=["bytes after the pixels", "unknown character set"],
)
def test_other_harmless_faults_do_no_harm(tmp_path, change):
    for path in save(tmp_path, stack()).iterdir():
        path.write_bytes(change(path.read_bytes()))
    assert_clean(load(tmp_path))


@pytest.mark.parametrize("syntax", [uid.JPEG2000Lossless, uid.JPEGLSLossless, uid.JPEGLosslessSV1])
@pytest.mark.parametrize("padding", [bytes(200), b"\xff" * 30])
def test_padding_after_a_compressed_image_is_ignored(tmp_path, syntax, padding):
    images = [compressed(image, syntax) for image in stack()]
    for image in images:
        image.PixelData = encapsulate([get_frame(image.PixelData, 0, number_of_frames=1) + padding])
    assert_clean(load(save(tmp_path, images)))


@pytest.mark.parametrize(
    "timing",
    [
        {"FrameTime": 40, "FrameDelay": 20},
        {"FrameTime": 40, "TriggerTime": 20},
        {"FrameTimeVector": [0, 40, 40, 40, 40], "FrameDelay": 20},
    ],
    ids=str,
)
def test_multi_frame_files_are_timed_by_their_frame_time(tmp_path, timing):
    files = []
    for level in range(3):
        file, *_ = images = cine(level=level, number=level + 1, TriggerTime=None)
        file.SOPClassUID = uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage
        file.update(
            {"NumberOfFrames": 5, "PixelData": b"".join(image.PixelData for image in images)} | timing
        )
        files.append(file)
    assert_clean(load(save(tmp_path, files)))


def test_single_frame_files_are_timed_by_their_frame_time(tmp_path):
    study = load(save(tmp_path, cine(TriggerTime=None, FrameTime=40)))
    np.testing.assert_allclose(study.slices[0].times_ms, TIMES - 20)


@pytest.mark.parametrize("held_as", ["legacy", "percentage"])
def test_enhanced_files_are_timed_by_what_they_hold(tmp_path, held_as):
    images = stack()[::-1]
    file = enhanced(images, timed=False)
    file.SOPClassUID = uid.LegacyConvertedEnhancedMRImageStorage
    for image, group in zip(images, file.PerFrameFunctionalGroupsSequence, strict=True):
        del group.FrameContentSequence
        if held_as == "legacy":
            group.UnassignedPerFrameConvertedAttributesSequence = item(TriggerTime=image.TriggerTime)
        else:
            group.CardiacSynchronizationSequence = item(
                NominalPercentageOfCardiacPhase=image.TriggerTime / 8, RRIntervalTimeNominal=800.0
            )
    assert_clean(load(save(tmp_path, [file])))
