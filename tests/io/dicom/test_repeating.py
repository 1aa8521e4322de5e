import pytest
from pydicom import dcmread, uid

from myotag.io.dicom.repeating import HeaderReader
from tests.io.exports import cine, compressed, enhanced, item, save


@pytest.mark.parametrize("undefined_length", [False, True])
def test_headers_are_those_that_pydicom_reads_whatever_came_before(tmp_path, undefined_length):
    images = [
        *cine(),
        *cine(SpecificCharacterSet="ISO_IR 192", PatientName="心^Ünal")[:2],
        *(compressed(image, uid.ImplicitVRLittleEndian) for image in cine()[:2]),
        compressed(cine()[0], uid.RLELossless),
        enhanced(cine()),
    ]
    for image in images:
        image.ProcedureCodeSequence = item(CodeMeaning="Marqué")
        image["ProcedureCodeSequence"].is_undefined_length = undefined_length
    reader = HeaderReader()
    for path in sorted(save(tmp_path, images).iterdir()):
        ours, theirs = reader.read(path), dcmread(path)
        assert list(ours.iterall()) == list(theirs.iterall())
        assert list(ours.file_meta) == list(theirs.file_meta)
