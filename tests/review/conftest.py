import shutil

import pytest

from myotag.review.session import Session
from tests.report.results import flagged


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """A result of three slices, the last of which needs review. Tests copy it."""
    flagged(2).save(folder := tmp_path_factory.mktemp("saved"))
    return folder


@pytest.fixture
def session(saved, tmp_path):
    return Session(shutil.copytree(saved, tmp_path / "out"))
