import os
import subprocess
import sys

import numba
import pytest

from myotag._runtime.compiling import ensure_kernel_cache


@pytest.mark.parametrize("writable", [True, False])
def test_kernels_get_a_temporary_folder_only_when_nothing_else_is_writable(monkeypatch, writable):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "")
    monkeypatch.setattr(os, "access", lambda *_: writable)
    monkeypatch.setattr(numba.core.config, "reload_config", lambda: None)
    ensure_kernel_cache()
    assert ("myotag-kernels-" in os.environ["NUMBA_CACHE_DIR"]) != writable


INNER = """
from myotag._runtime.compiling import kernel
OFFSET = {offset}
UNUSED = {unused}

@kernel(fastmath={{"reassoc", "contract", "nsz"}})
def scaled(x):
    return {factor} * x
"""
OUTER = """
from inner import OFFSET, scaled
from myotag._runtime.compiling import kernel

@kernel
def outer(x):
    return scaled(x) + OFFSET

print(outer(1), "cached" if outer.stats.cache_hits else "compiled")
"""


def test_a_kernel_is_compiled_again_just_when_something_that_it_uses_has_changed(tmp_path):
    def run(**values):
        (tmp_path / "inner.py").write_text(INNER.format(**values))
        command = [sys.executable, "-B", tmp_path / "outer.py"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    (tmp_path / "outer.py").write_text(OUTER)
    assert run(factor=2, offset=10, unused=0) == ["12", "compiled"]
    assert run(factor=2, offset=10, unused=1) == ["12", "cached"]
    assert run(factor=3, offset=10, unused=1) == ["13", "compiled"]
    assert run(factor=3, offset=20, unused=1) == ["23", "compiled"]


def test_a_kernel_outlives_the_class_of_its_argument(tmp_path):
    (tmp_path / "kernels.py").write_text(
        "from myotag._runtime.compiling import kernel\n@kernel\ndef first(pair):\n    return pair.x\n"
    )
    for name in ("Before", "After"):
        (tmp_path / "pairs.py").write_text(
            f"from collections import namedtuple\nPair = {name} = namedtuple('{name}', 'x y')\n"
        )
        command = [sys.executable, "-Bc", "import kernels, pairs; print(kernels.first(pairs.Pair(3, 4)))"]
        assert subprocess.run(command, capture_output=True, text=True, cwd=tmp_path).stdout == "3\n"
