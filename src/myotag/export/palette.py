"""How values look, in the overlay, the browser and Matplotlib. All suit colour-blind readers."""

# Okabe and Ito's colours.
ENDOCARDIUM, EPICARDIUM = "#e69f00", "#56b4e9"
SEGMENTS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7f7f7f")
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
