"""Tagged images of a beating heart whose contours and motion are known, from the physics of SPAMM."""

from myotag.simulation.beat import Beat, Delay, Infarct, draw_heartbeat
from myotag.simulation.exam import Exam, scan_subject, simulate_study
from myotag.simulation.protocol import Protocol, Tagging, View, draw_protocol
from myotag.simulation.random_scans import random_exam, random_scan
from myotag.simulation.scan import Scan, scan_plane
from myotag.simulation.subject import TURNS_DEG, Subject, draw_subject
from myotag.simulation.true_row import true_row
from myotag.simulation.truth import Truth
from myotag.simulation.ventricle import Build
from myotag.simulation.volumetric import VolumeExam, scan_volume

__all__ = [
    "TURNS_DEG",
    "Beat",
    "Build",
    "Delay",
    "Exam",
    "Infarct",
    "Protocol",
    "Scan",
    "Subject",
    "Tagging",
    "Truth",
    "View",
    "VolumeExam",
    "draw_heartbeat",
    "draw_protocol",
    "draw_subject",
    "random_exam",
    "random_scan",
    "scan_plane",
    "scan_subject",
    "scan_volume",
    "simulate_study",
    "true_row",
]
