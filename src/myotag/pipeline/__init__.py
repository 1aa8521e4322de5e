"""The stages of an analysis. Each is a function of the result of the one before."""

from myotag.pipeline.correcting import correct
from myotag.pipeline.fitting import fit
from myotag.pipeline.measuring import measure
from myotag.pipeline.outlining import outline
from myotag.pipeline.tracking import track

__all__ = ["correct", "fit", "measure", "outline", "track"]
