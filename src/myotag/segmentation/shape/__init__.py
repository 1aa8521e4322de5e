"""The control points, and the prior on their shape."""
