"""myotag's time a frame beside that of other tools, on one core."""

import time
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from skimage.registration import optical_flow_tvl1

import myotag
from benchmarks.tables import print_header, print_row
from benchmarks.timing import seconds, threads
from benchmarks.unet_peer import STRIDE, large_unet
from myotag.segmentation.evidence.sources import Network

AMRG = "tagged/amrg/short-axis"
CROP_PX = 96


def peers(data: Path) -> None:
    """CPU time, for three slices of 20 frames."""
    unet = large_unet()
    with threads(1):
        rows = [_ms_a_frame(data / AMRG / name, unet) for name in ("0052", "0055", "0057")]
    means = np.mean([[*row.values()] for row in rows], axis=0)
    print_header("One core", "ms a frame", "times faster than TV-L1", "than the U-Net")
    for name, ms in zip(rows[0], means, strict=True):
        print_row(name, f"{ms:.1f}", f"{means[0] / ms:.1f}", f"{means[-1] / ms:.1f}")


def _ms_a_frame(path: Path, unet: Network) -> dict[str, float]:
    study, dis = myotag.load(path), cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    frames = study.slices[0].frames
    center_px = myotag.analyze(study).slices[0].wall.center / study.slices[0].spacing_mm
    x, y = center_px.astype(int) - CROP_PX // 2
    crops = frames[:, y : y + CROP_PX, x : x + CROP_PX] / frames.max()
    grey = (255 * crops / crops.max()).astype(np.uint8)
    padded = np.pad(frames[:1, None], [(0, 0), (0, 0), *((0, -side % STRIDE) for side in frames.shape[1:])])
    work = {
        "scikit-image TV-L1, tracking a 96 x 96 crop": lambda: [*map(optical_flow_tvl1, crops, crops[1:])],
        "OpenCV DIS, tracking that crop": lambda: [dis.calc(*pair, None) for pair in pairwise(grey)],
        "`myotag.segment`, `paper`": lambda: myotag.segment(study, model="paper"),
        "`myotag.segment`, `default`": lambda: myotag.segment(study),
        "`myotag.analyze`": lambda: myotag.analyze(study),
    }
    row = {name: 1e3 * seconds(each, time.process_time) / len(frames) for name, each in work.items()}
    return row | {"nnU-Net-sized U-Net, full frame": 1e3 * seconds(lambda: unet(padded), time.process_time)}
