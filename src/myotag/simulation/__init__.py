"""Tagged sequences with known contours and motion, from the physics of SPAMM."""

from myotag.simulation.beat import Beat, Delay, Infarct, draw_beat
from myotag.simulation.cine import cine_anatomy, cine_slices
from myotag.simulation.drawn_heart import draw_anatomy
from myotag.simulation.exam import Exam, scan_subject
from myotag.simulation.phantom import Phantom, simulate_slice
from myotag.simulation.protocol import Protocol, Tagging, View, draw_protocol
from myotag.simulation.random_scans import random_exam, random_scan
from myotag.simulation.scan import Scan, scan_plane
from myotag.simulation.stack import StackPhantom, simulate_stack, simulate_study
from myotag.simulation.subject import TURNS_DEG, Subject, draw_heartbeat, draw_subject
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
    "Phantom",
    "Protocol",
    "Scan",
    "StackPhantom",
    "Subject",
    "Tagging",
    "Truth",
    "View",
    "VolumeExam",
    "cine_anatomy",
    "cine_slices",
    "draw_anatomy",
    "draw_beat",
    "draw_heartbeat",
    "draw_protocol",
    "draw_subject",
    "random_exam",
    "random_scan",
    "scan_plane",
    "scan_subject",
    "scan_volume",
    "simulate_slice",
    "simulate_stack",
    "simulate_study",
]
