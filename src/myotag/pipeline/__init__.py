"""The stages of an analysis. Each is a function of the result of the one before."""

from myotag.pipeline.correcting import correct
from myotag.pipeline.measuring import measure
from myotag.pipeline.outlining import outline
from myotag.pipeline.tracking import track

__all__ = ["correct", "measure", "outline", "track"]
