"""How values look, in the overlay, the browser and Matplotlib. All suit colour-blind readers."""

from dataclasses import dataclass

# Okabe and Ito's colours.
ENDOCARDIUM, EPICARDIUM = "#e69f00", "#56b4e9"
SEGMENTS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
# ColorBrewer's blue to red, from -limit to +limit.
DIVERGING = (
    "#053061",
    "#2166ac",
    "#4393c3",
    "#92c5de",
    "#f7f7f7",
    "#f4a582",
    "#d6604d",
    "#b2182b",
    "#67001f",
)


@dataclass(frozen=True)
class Scale:
    """A measure's names, its decimals, and the end of its colours, which is the same for every study."""

    symbol: str
    name: str
    digits: int
    limit: float


SCALES = {
    "ecc": Scale("Ecc", "Circumferential strain", 3, 0.3),
    "err": Scale("Err", "Radial strain", 2, 0.6),
    "e1": Scale("E1", "Larger principal strain", 2, 0.6),
    "e2": Scale("E2", "Smaller principal strain", 3, 0.3),
    "rotation_deg": Scale("Rotation", "Rotation (degrees)", 1, 15.0),
}
