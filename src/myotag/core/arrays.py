"""Names for the array types that signatures use."""

import numpy as np
from numpy.typing import NDArray

# Double precision, for geometry and measurements.
Floats = NDArray[np.floating]
# Single precision, for pixels.
Images = NDArray[np.floating]
Indices = NDArray[np.intp]
Labels = NDArray[np.uint8]
Mask = NDArray[np.bool_]
