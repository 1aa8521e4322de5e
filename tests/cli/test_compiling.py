import gc

from numba.core.registry import CPUDispatcher

import myotag
from myotag.cli.compiling import rehearse
from myotag.simulation import Protocol, View, simulate_study


def compiled():
    kernels = [value for value in gc.get_objects() if type(value) is CPUDispatcher]
    return {(kernel.py_func.__name__, types) for kernel in kernels for types in kernel.signatures}


def test_the_second_core_compiles_only_what_an_analysis_uses():
    protocol, view = Protocol(frames=8, frame_ms=70.0), View((80, 80), (1.6, 1.6))
    myotag.analyze(simulate_study(slices=1, protocol=protocol, view=view).study).labels(0)
    before = compiled()
    rehearse()
    assert compiled() == before
