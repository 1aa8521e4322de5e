import imagecodecs
import numpy as np
import pytest
from pydicom import uid
from pydicom.encaps import encapsulate

from myotag.core.errors import InputError
from myotag.io import load
from tests.io.exports import assert_clean, cine, compressed, enhanced, save, stack, tagged


@pytest.mark.parametrize(
    "syntax",
    [
        uid.JPEGLosslessSV1,
        uid.JPEGLSLossless,
        uid.JPEG2000Lossless,
        uid.RLELossless,
        uid.DeflatedExplicitVRLittleEndian,
        uid.ImplicitVRLittleEndian,
    ],
    ids=lambda syntax: syntax.keyword,
)
def test_lossless_transfer_syntaxes_give_the_clean_study(tmp_path, syntax):
    assert_clean(load(save(tmp_path / "classic", [compressed(image, syntax) for image in stack()])))
    assert_clean(load(save(tmp_path / "enhanced", [compressed(enhanced(stack()), syntax)])))


@pytest.mark.parametrize("compressor", ["JPEG", "JPEG2000"])
def test_signed_pixels_compressed_by_another_toolkit_are_read(tmp_path, compressor):
    import SimpleITK as sitk

    pixels = tagged()[0].astype(np.int16) - 500
    image = sitk.GetImageFromArray(pixels)
    image.SetMetaData("0008|0060", "MR")
    sitk.WriteImage(image, tmp_path / "image.dcm", useCompression=True, compressor=compressor)
    np.testing.assert_array_equal(load(tmp_path, spacing=1).slices[0].frames[0], pixels)


def test_a_compressed_image_of_another_size_than_its_header_is_refused(tmp_path):
    image = compressed(cine()[0], uid.JPEG2000Lossless)
    image.PixelData = encapsulate([imagecodecs.jpeg2k_encode(tagged()[0].T.copy())])
    with pytest.raises(InputError, match="of another size"):
        load(save(tmp_path, [image]))


def test_files_without_preamble_or_meta_information_are_read(tmp_path):
    for n, image in enumerate(stack()):
        del image.file_meta
        image.save_as(tmp_path / str(n), implicit_vr=True, little_endian=True)
    assert_clean(load(tmp_path))


@pytest.mark.parametrize("multi_frame", [False, True])
def test_phase_images_in_the_same_series_are_set_aside(tmp_path, multi_frame):
    images = stack(one_series=True) + stack(
        one_series=True, frames=tagged(9), ImageType=["ORIGINAL", "PRIMARY", "P"]
    )
    assert_clean(load(save(tmp_path, [enhanced(images)] if multi_frame else images)))


def test_each_frame_is_rescaled_by_its_own_slope(tmp_path):
    images = stack()
    for n, image in enumerate(images):
        scale = 2 ** (n % 3)
        image.set_pixel_data((image.pixel_array + 7) * scale, "MONOCHROME2", 16)
        image.RescaleSlope, image.RescaleIntercept = 1 / scale, -7
    assert_clean(load(save(tmp_path, images)))


def test_monochrome1_is_inverted(tmp_path):
    images = stack()
    for image in images:
        image.set_pixel_data(4095 - image.pixel_array, "MONOCHROME1", 12)
    assert_clean(load(save(tmp_path, images)))


def test_bits_above_those_stored_are_ignored(tmp_path):
    images = stack()
    for image in images:
        image.PixelData = (image.pixel_array | 0x8000).tobytes()
    assert_clean(load(save(tmp_path, images)))
