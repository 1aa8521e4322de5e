"""Small generated studies, written as scanners and archives export them."""

import copy

import imagecodecs
import numpy as np
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate
from scipy.spatial.transform import Rotation

SHAPE = (56, 48)
SPACING = (1.8, 1.4)
TIMES = 20.0 + 40.0 * np.arange(5)
STEP_MM = 8.0
# An oblique short-axis view; the stack runs against its normal, toward the apex.
X_AXIS, Y_AXIS, NORMAL = Rotation.from_euler("ZXZ", [50, -65, 12], degrees=True).as_matrix().T
ORIGIN = np.array([30.5, -70.25, 60.0])


def tagged(level=0, *, angles=(45, 135), sign=1, spacing=SPACING):
    """A fading 8 mm tag pattern with noise of its own, shape (frames, rows, columns)."""
    y, x = np.indices(SHAPE) * np.reshape(spacing[::-1], (2, 1, 1))
    depth = 0.8 * np.exp(-TIMES / 500)[:, None, None]
    frames = np.random.default_rng(level).normal(1000, 30, (len(TIMES), *SHAPE))
    for angle in np.radians(angles):
        frames *= 1 + sign * depth * np.cos(2 * np.pi / 8 * (x * np.cos(angle) + y * np.sin(angle)))
    return np.rint(frames).astype(np.uint16)


def ring_labels(frames=5):
    """Off centre and moving, so that any flip or swap of axes shows."""
    t, y, x = np.indices((frames, *SHAPE))
    radius = np.hypot(x - 18 - t, y - 33)
    return np.select([radius < 7, radius < 12], [1, 2]).astype(np.uint8)


def cine(
    frames=None, *, level=0, number=1, times=TIMES, spacing=SPACING, axes=(X_AXIS, Y_AXIS), **attributes
):
    """Classic single-frame data sets of one slice."""
    datasets = []
    for index, pixels in enumerate(tagged(level, spacing=spacing) if frames is None else frames):
        image = Dataset()
        image.file_meta = FileMetaDataset()
        image.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
        image.update(
            {
                "SpecificCharacterSet": "ISO_IR 100",
                "SOPClassUID": uid.MRImageStorage,
                "SOPInstanceUID": uid.generate_uid(),
                "StudyInstanceUID": "1.2.3",
                "FrameOfReferenceUID": "1.2.3.4",
                "SeriesInstanceUID": f"1.2.3.5.{number}",
                "PatientID": "P1",
                "PatientName": "Fantôme^Un",
                "StudyTime": "101500",
                "Modality": "MR",
                "ImageType": ["ORIGINAL", "PRIMARY", "M"],
                "SeriesNumber": number,
                "SeriesDescription": "grid",
                "InstanceNumber": 100 * level + index + 1,
                "TriggerTime": float(times[index]),
                "ImagePositionPatient": np.round(ORIGIN - level * STEP_MM * NORMAL, 6).tolist(),
                "ImageOrientationPatient": np.round(np.ravel(axes), 8).tolist(),
                "PixelSpacing": list(spacing[::-1]),
                "SliceThickness": 6,
            }
            | attributes
        )
        image.set_pixel_data(pixels, "MONOCHROME2", 12, generate_instance_uid=False)
        datasets.append(image)
    return datasets


def stack(levels=(0, 1, 2), *, one_series=False, **attributes):
    """The clean study: one series a slice, or all in one."""
    return [
        image
        for level in levels
        for image in cine(level=level, number=1 if one_series else level + 1, **attributes)
    ]


def long_axis(number, angle_deg=0, frames=None, **attributes):
    """A view through the middle of the stack's images, turned about its normal."""
    across = np.cos(np.radians(angle_deg)) * X_AXIS + np.sin(np.radians(angle_deg)) * Y_AXIS
    corner = ORIGIN + 40 * (X_AXIS + Y_AXIS - across - NORMAL)
    position = {"ImagePositionPatient": np.round(corner, 6).tolist()}
    return cine(frames, number=number, axes=(across, NORMAL), **position | attributes)


def fan(angles_deg=(0, 60, 120)):
    """Long-axis views, as series 11 and on."""
    return [image for number, angle in enumerate(angles_deg, 11) for image in long_axis(number, angle)]


def item(**attributes):
    dataset = Dataset()
    dataset.update(attributes)
    return [dataset]


def enhanced(images, *, first_index=1, timed=True):
    """The images as the frames of one enhanced file, in the order given."""
    file = copy.deepcopy(images[0])
    file.SOPClassUID, file.SeriesNumber, file.SeriesInstanceUID = uid.EnhancedMRImageStorage, 1, "1.2.3.5.1"
    file.SharedFunctionalGroupsSequence = item(
        PixelMeasuresSequence=item(PixelSpacing=file.PixelSpacing, SliceThickness=file.SliceThickness),
        PlaneOrientationSequence=item(ImageOrientationPatient=file.ImageOrientationPatient),
    )
    file.PerFrameFunctionalGroupsSequence = []
    for image in images:
        (group,) = item(
            PlanePositionSequence=item(ImagePositionPatient=image.ImagePositionPatient),
            FrameContentSequence=item(
                TemporalPositionIndex=first_index + list(TIMES).index(image.TriggerTime)
            ),
            MRImageFrameTypeSequence=item(
                ComplexImageComponent="PHASE" if "P" in image.ImageType else "MAGNITUDE"
            ),
        )
        if timed:
            group.CardiacSynchronizationSequence = item(
                NominalCardiacTriggerDelayTime=float(image.TriggerTime)
            )
        file.PerFrameFunctionalGroupsSequence.append(group)
    for keyword in (
        "PixelSpacing",
        "SliceThickness",
        "ImageOrientationPatient",
        "ImagePositionPatient",
        "TriggerTime",
    ):
        delattr(file, keyword)
    file.NumberOfFrames, file.PixelData = len(images), b"".join(image.PixelData for image in images)
    return file


def save(folder, datasets):
    """Under names with no extension, which run against the order given."""
    folder.mkdir(parents=True, exist_ok=True)
    for index, dataset in enumerate(datasets):
        dataset.save_as(folder / f"IM{len(datasets) - index}", enforce_file_format=True)
    return folder


def assert_clean(study, *, times=TIMES, spacing=SPACING):
    """The study is the one that `stack` describes."""
    assert len(study.slices) == 3
    for level, part in enumerate(study.slices):
        np.testing.assert_array_equal(part.frames, tagged(level, spacing=spacing))
        assert part.spacing_mm == spacing
        assert part.tag_sources == ()
        if times is None:
            assert part.times_ms is None
        else:
            np.testing.assert_allclose(part.times_ms, times, atol=2.5)
            assert part.warnings == ()
        np.testing.assert_allclose(part.plane.origin, ORIGIN - level * STEP_MM * NORMAL, atol=0.01)
        np.testing.assert_allclose([part.plane.x_axis, part.plane.y_axis], [X_AXIS, Y_AXIS], atol=1e-4)


def compressed(dataset, syntax):
    """The data set in another transfer syntax."""
    encoders = {
        uid.JPEGLosslessSV1: lambda pixels: imagecodecs.jpeg8_encode(pixels, lossless=True, bitspersample=12),
        uid.JPEGLSLossless: imagecodecs.jpegls_encode,
        uid.JPEG2000Lossless: lambda pixels: imagecodecs.jpeg2k_encode(pixels, codecformat="j2k"),
    }
    if syntax == uid.RLELossless:
        dataset.compress(syntax)
    elif syntax in encoders:
        dataset.PixelData = encapsulate(
            [bytes(encoders[syntax](frame)) for frame in dataset.pixel_array.reshape(-1, *SHAPE)]
        )
        dataset["PixelData"].VR = "OB"
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset
