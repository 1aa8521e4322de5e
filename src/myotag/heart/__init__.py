"""One ventricle in 3D and time, fitted to the contours and tags of all views."""

from myotag.core.estimate import Estimate
from myotag.heart.basis import Basis
from myotag.heart.catalogue import HEART_MEASURES, HeartMeasure
from myotag.heart.definitions import AHA_SEGMENTS, TENSOR, Quantity
from myotag.heart.fitting import fit_heart
from myotag.heart.inputs import TagObservations, View
from myotag.heart.measuring import HeartStrain, measure_heart
from myotag.heart.mesh import HeartMesh, heart_mesh
from myotag.heart.model import Heart
from myotag.heart.shape import Shape

__all__ = [
    "AHA_SEGMENTS",
    "HEART_MEASURES",
    "TENSOR",
    "Basis",
    "Estimate",
    "Heart",
    "HeartMeasure",
    "HeartMesh",
    "HeartStrain",
    "Quantity",
    "Shape",
    "TagObservations",
    "View",
    "fit_heart",
    "heart_mesh",
    "measure_heart",
]
