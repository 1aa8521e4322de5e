import os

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
