"""Format 2 of result.npz, field by field. Lengths are image mm, and times ms.

Changing a name or a meaning here needs a new version, and a step in `migrations`. The input's headers and
file names are left out, as they can name the patient.
"""

from myotag.core.arch import Arch
from myotag.core.options import Level, Options, StrainDefinition
from myotag.core.reasons import Reason
from myotag.core.ring import Ring
from myotag.core.study import Plane, Slice, Study
from myotag.core.wall import Wall
from myotag.correction import Correction, Pin
from myotag.heart import Basis, Estimate, Heart, HeartStrain, Shape
from myotag.measures import ArchLayout, SegmentLayout, SliceStrain, Twist, Volumes
from myotag.motion import Anchor
from myotag.motion.field import Profiles, WallMotion
from myotag.segmentation.walls import Segmentation
from myotag.store.fields import Array, Coded, LabelledArray, Many, Named, OneOf, Plain, Record
from myotag.tags import TagPattern
from myotag.view_result import SliceResult

FORMAT_VERSION = 2

TEXT, WHOLE, NUMBER, TRUTH = Plain(str), Plain(int), Plain(float), Plain(bool)
REASONS, POINT = Many(Coded()), Many(NUMBER)
IMAGES, BY_FRAME = Array("frame", "row", "column"), Array("frame")

CINE = Record(
    Slice,
    frames=IMAGES,
    spacing_mm=POINT,
    times_ms=BY_FRAME,
    plane=Record(Plane, origin=Array("lps"), x_axis=Array("lps"), y_axis=Array("lps")),
    thickness_mm=NUMBER,
    series_number=WHOLE,
    tag_sources=Many(IMAGES),
    tag_waves=Array("direction", "lps"),
    warnings=REASONS,
)
STUDY = Record(
    Study,
    slices=Many(CINE),
    long_axis=Many(CINE),
    slice_step_mm=NUMBER,
    affine=Array("ras", "voxel"),
    heart_size_mm=NUMBER,
)
OPTIONS = Record(
    Options,
    model=TEXT,
    solver=TEXT,
    center=POINT,
    insertion=POINT,
    insertion_slice=WHOLE,
    base_first=TRUTH,
    seen_from_apex=TRUTH,
    level=Plain(Level),
    heart_size=NUMBER,
    masks=TRUTH,
    reference_frame=WHOLE,
    end_systolic_frame=WHOLE,
    name=TEXT,
    strain=Plain(StrainDefinition),
)
WALL = Record(
    Wall, endocardium=Array("point", "xy"), epicardium=Array("point", "xy"), scale=NUMBER, closed=TRUTH
)
SEGMENTATION = Record(
    Segmentation,
    walls=Many(WALL),
    reasons=REASONS,
    closed_shares=BY_FRAME,
    septum_ends=Array("end", "xy"),
    view=TEXT,
    sides=Many(TEXT),
    drawn=Many(WHOLE),
    expected_dice=BY_FRAME,
)
MOTION = Record(
    WallMotion,
    reference_frame=WHOLE,
    chart=OneOf(
        ring=(
            Ring,
            Record(Ring, center=Array("xy"), middle_mm=Array("spoke"), half_mm=Array("spoke"), scale=NUMBER),
        ),
        arch=(Arch, Record(Arch, middle=Array("node", "xy"), half_mm=Array("node"), scale=NUMBER)),
    ),
    profiles=Record(Profiles, curvature=NUMBER, margin_mm=NUMBER, levelling_mm=NUMBER),
    coefficients=Array("frame", "knot", "profile", "xy"),
    quality=Array("frame", "direction", "station"),
    bend=Array("knot", "profile", "xy"),
    directions=Array("direction", "xy"),
    noise_mm=Array("frame", "direction", "station"),
    slip_chance=Array("frame", "station"),
)
RING_LAYOUT = Record(
    SegmentLayout,
    start_angle=NUMBER,
    seen_from_apex=TRUTH,
    level=Plain(Level),
    order=WHOLE,
    depth_mm=NUMBER,
    source=TEXT,
    note=TEXT,
)
STRAIN = Record(
    SliceStrain,
    reference_frame=WHOLE,
    end_systolic_frame=WHOLE,
    times_ms=BY_FRAME,
    curves=LabelledArray(),
    rates=LabelledArray(),
    confidence=LabelledArray(),
    trusted=LabelledArray(),
    summaries=LabelledArray(),
    errors=LabelledArray(),
    valve_descent_mm=BY_FRAME,
    definition=Plain(StrainDefinition),
    reasons=REASONS,
)
CORRECTION = Record(
    Correction,
    accepted=TRUTH,
    seen=Many(TEXT),
    excluded=TRUTH,
    strain_dropped=TRUTH,
    center=POINT,
    insertion=POINT,
    pins=Many(Record(Pin, frame=WHOLE, point=WHOLE)),
    drawing=SEGMENTATION,
    uncarried=WALL,
    anchors=Many(Record(Anchor, point_mm=POINT, frame=WHOLE, position_mm=POINT)),
    anchored_from=WHOLE,
    reference_frame=WHOLE,
    end_systolic_frame=WHOLE,
    level=Plain(Level),
    bad_stretches=Many(Many(NUMBER)),
)
VIEW = Record(
    SliceResult,
    tags=Record(
        TagPattern,
        wave_vectors=Array("direction", "xy"),
        sources=Many(WHOLE),
        reference_frame=WHOLE,
        fresh_frame=WHOLE,
    ),
    segmentation=SEGMENTATION,
    motion=MOTION,
    layout=OneOf(
        ring=(SegmentLayout, RING_LAYOUT),
        arch=(ArchLayout, Record(ArchLayout, apex_along=NUMBER, sides=Many(TEXT))),
    ),
    strain=STRAIN,
    strain_reasons=REASONS,
    accepted_reasons=REASONS,
    notes=REASONS,
    correction=CORRECTION,
    given_end_systole=WHOLE,
)
VOLUMES = Record(
    Volumes,
    cavity_ml=BY_FRAME,
    end_diastolic_frame=WHOLE,
    end_systolic_frame=WHOLE,
    mass_g=NUMBER,
    smallest_ml=NUMBER,
)
TWIST = Record(
    Twist,
    basal_slice=WHOLE,
    apical_slice=WHOLE,
    distance_mm=NUMBER,
    times_ms=BY_FRAME,
    twist_deg=BY_FRAME,
    trusted=BY_FRAME,
    end_systolic_frame=WHOLE,
    peak_deg=NUMBER,
    end_systolic_deg=NUMBER,
)
BASIS = Record(
    Basis,
    center=Array("lps"),
    axes=Array("local", "lps"),
    radii_mm=Array("local"),
    orders=Array("surface", "part"),
    terms=Array("function", "part"),
    middle=Array("surface"),
    half_mm=NUMBER,
    wave=NUMBER,
    bend=NUMBER,
    scale=NUMBER,
)
HEART = Record(
    Heart,
    basis=BASIS,
    shape=Record(Shape, borders=Array("border", "surface"), valve=Array("term")),
    coefficients=Array("frame", "function", "local"),
    quality=Array("frame", "polar", "around"),
    times_ms=BY_FRAME,
    reference_frame=WHOLE,
    clock_view=WHOLE,
    shifts_mm=Array("view", "lps"),
    paces=Array("view"),
    weights=Array("view"),
    places=Array("view"),
    insertion=Array("lps"),
    shows=Many(TEXT),
    motion_draws=Array("draw", "function", "local"),
    border_draws=Array("draw", "border", "surface"),
    valve_draws=Array("draw", "term"),
    strain_deviation=NUMBER,
    border_deviation_mm=NUMBER,
    reasons=REASONS,
)
HEART_STRAIN = Record(
    HeartStrain,
    reference_frame=WHOLE,
    end_systolic_frame=WHOLE,
    times_ms=BY_FRAME,
    curves=LabelledArray(),
    peaks=LabelledArray(),
    errors=LabelledArray(),
    confidence=LabelledArray(),
    trusted=LabelledArray(),
    thickness_mm=LabelledArray(),
    definition=Plain(StrainDefinition),
    cavity_ml=BY_FRAME,
    twist_deg=BY_FRAME,
    torsion_deg_per_cm=BY_FRAME,
    shear_angle_deg=BY_FRAME,
    twist_distance_mm=NUMBER,
    measures=Named(Record(Estimate, value=NUMBER, error=NUMBER, trusted=TRUTH, reason=Coded())),
    reasons=REASONS,
)
# A result's own arguments. It shares its study with the automatic result, so that is stored apart.
FINDINGS = Record(
    dict,
    slices=Many(VIEW),
    long_axis=Many(VIEW),
    options=OPTIONS,
    model_hash=TEXT,
    scale=NUMBER,
    version=TEXT,
    analyzed=TRUTH,
    volumes=OneOf(measured=(Volumes, VOLUMES), missing=(Reason, Coded())),
    twist=TWIST,
    heart=OneOf(fitted=(Heart, HEART), missing=(Reason, Coded())),
    heart_strain=HEART_STRAIN,
)
