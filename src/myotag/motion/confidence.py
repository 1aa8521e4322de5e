"""How far tracks can be trusted, from the contrast of their tags and the deformation that they imply.

The constants were fitted to 257 tuning phantoms, rings and arches, of which 192 had been spoilt by noise,
by tags that fade in one sector, or by leaving out every second frame.
"""

import numpy as np
from scipy.special import expit

from myotag.core.arrays import Floats, Images
from myotag.motion.elasticity import Elasticity

# Confidence rises from 0 to 1 with `Pattern.contrast`. Half way, the error is 0.6 mm, and slips begin.
CONTRAST = (0.18, 0.48)
# It also rises with the wall's length, in tags: over less than two, noise correlates as well as tags do.
LENGTH_IN_TAGS = (1.5, 2.5)
# The error at a contrast of 1, which falls as that rises; and the error that the prior alone leaves.
NOISE_MM, UNSEEN_MM = 0.18, 1.5
# The log odds of a slip: a constant, the factor of log(0.1 + the least contrast so far), and that of the
# longest step between frames so far, in tags.
SLIP_ODDS = (-9.05, -3.0, 4.4)
# Confidence falls from 1 to 0 between these chances of a slip.
SLIP_CHANCES = (0.1, 0.3)


def judge(
    contrast: Images, coefficients: Floats, reference: int, elasticity: Elasticity, tag_mm: float
) -> tuple[Floats, Floats, Floats]:
    """A motion's `quality`, `noise_mm` and `slip_chance`, from the contrast at the mesh's places."""
    mesh = elasticity.mesh
    contrast = mesh.at_stations(contrast.astype(np.float64))
    clarity = _bridged(contrast)
    noise_mm = 1 / np.hypot((contrast + clarity) / (2 * NOISE_MM), 1 / UNSEEN_MM)
    # Every position is measured from the reference frame, so it is no surer than that frame.
    clarity, noise_mm = np.minimum(clarity, clarity[reference]), np.maximum(noise_mm, noise_mm[reference])
    noise_mm[reference] = 0

    middle, slip_chance = mesh.middle(coefficients), np.zeros_like(clarity)
    for frames in (np.arange(reference, len(middle)), np.arange(reference, -1, -1)):
        steps = mesh.at_stations(np.linalg.norm(np.diff(middle[frames], axis=0), axis=-1)) / tag_mm
        faintest = np.minimum.accumulate(clarity[frames])[1:]
        log_odds = (
            SLIP_ODDS[1] * np.log(0.1 + faintest) + SLIP_ODDS[2] * np.maximum.accumulate(steps)[:, None]
        )
        slip_chance[frames[1:]] = expit(SLIP_ODDS[0] + log_odds)

    quality = np.interp(clarity, CONTRAST, (0, 1)) * np.interp(slip_chance, SLIP_CHANCES, (1, 0))
    quality *= mesh.at_stations(elasticity.plausibility(mesh.local(coefficients)))[:, None]
    quality *= np.interp(mesh.chart.length_mm / tag_mm, LENGTH_IN_TAGS, (0, 1))
    return quality, noise_mm, slip_chance.max(axis=1)


def _bridged(contrast: Floats) -> Floats:
    """Where a fast wall blurs its tags for a frame, the joint fit leans on the frames to either side.

    That ties down how a place moves against the rest of the wall, so it is no surer than the rest is.
    """
    padded = np.concatenate([contrast[:1], contrast, contrast[-1:]])
    with_neighbours = (contrast + np.minimum(padded[:-2], padded[2:])) / 2
    usual = np.sort(contrast)[..., contrast.shape[-1] // 2, None]
    return np.maximum(contrast, np.minimum(with_neighbours, usual))
