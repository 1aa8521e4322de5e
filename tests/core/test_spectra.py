import numpy as np
import pytest

from myotag.core.spectra import fourier_transform, power_spectrum

IMAGES = np.random.default_rng(0).normal(size=(2, 15, 20)).astype(np.float32)


def test_the_power_spectrum_is_numpys():
    tapered = (IMAGES - IMAGES.mean(axis=(1, 2), keepdims=True)) * np.sqrt(
        np.outer(np.hanning(15), np.hanning(20))
    )
    expected = (np.abs(np.fft.rfft2(tapered / np.abs(IMAGES).max(), (16, 20))) ** 2).sum(axis=0)
    assert power_spectrum(list(IMAGES)) == pytest.approx(expected, rel=1e-3)


def test_at_the_bins_the_transform_is_numpys():
    along_x, along_y = (2 * np.pi * np.fft.fftfreq(size) for size in (20, 15))
    assert fourier_transform(IMAGES, along_x, along_y) == pytest.approx(np.fft.fft2(IMAGES), abs=1e-3)
