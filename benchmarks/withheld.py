"""3D tracking on real scans, with no labels: a tag's phase belongs to the tissue."""

import numpy as np
from scipy.ndimage import map_coordinates

from myotag.heart import heart_mesh
from myotag.tags import find_tags

NEAR_MM = 2.5
# The standard deviation of the band-pass filter, as a share of the tags' frequency.
BANDWIDTH = 1 / 3
# Late systole is this share of it, up to its end.
LATE = 0.4


def harmonic_images(cine, wave_vector):
    """Each frame's band about one family of tags, without its carrier."""
    rows, columns = cine.frames.shape[1:]
    x, y = np.arange(columns) * cine.spacing_mm[0], np.arange(rows)[:, None] * cine.spacing_mm[1]
    along_x = 2 * np.pi * np.fft.fftfreq(columns, cine.spacing_mm[0])
    along_y = 2 * np.pi * np.fft.fftfreq(rows, cine.spacing_mm[1])[:, None]
    band = np.exp(-(along_x**2 + along_y**2) / (2 * (BANDWIDTH * np.linalg.norm(wave_vector)) ** 2))
    carrier = np.exp(-1j * (wave_vector[0] * x + wave_vector[1] * y))
    return np.fft.ifft2(np.fft.fft2(cine.frames * carrier) * band)


def wall_points(heart, count):
    """Spread evenly through the wall's volume, on the reference frame."""
    rng, corners = np.random.default_rng(0), heart_mesh(heart).positions[heart.reference_frame]
    corners = np.concatenate([corners, corners[:1]])
    sizes = np.array(corners.shape[:3]) - 1
    places = rng.random((3, 5 * count)) * sizes[:, None]
    volumes = np.abs(np.linalg.det(np.stack(np.gradient(corners, axis=(0, 1, 2)), axis=-1)))
    chances = map_coordinates(volumes, places, order=1)
    places = places[:, rng.choice(len(chances), count, p=chances / chances.sum())]
    return np.stack([map_coordinates(each, places, order=1) for each in np.moveaxis(corners, -1, 0)], axis=1)


def phase_errors_mm(heart, cine, end, *, moving=True):
    """How far a view's tags at wall points near it, in late systole, are from those at their origins.

    The view's phase is read straight from its images, and nothing of it is aligned with the heart.
    """
    tags, plane, reference = find_tags(cine), cine.plane, heart.reference_frame
    tracks = heart.positions(wall_points(heart, 6000))
    images = [harmonic_images(cine, wave_vector) for wave_vector in tags.wave_vectors]

    def phasors(frame, points):
        at = plane.to_image(points)
        pixels = (at / cine.spacing_mm).T[::-1]
        bands = np.array([map_coordinates(each[frame], pixels, order=1) for each in images])
        return bands * np.exp(1j * tags.wave_vectors @ at.T)

    errors = []
    for frame in range(round(end - LATE * (end - reference)), end + 1):
        now = tracks[frame if moving else reference]
        near = np.abs((now - plane.origin) @ plane.normal) < NEAR_MM
        turns = np.angle(phasors(frame, now[near]) * phasors(reference, tracks[reference, near]).conj())
        errors.append(np.linalg.norm(np.linalg.solve(tags.wave_vectors, turns), axis=0))
    return np.concatenate(errors)
