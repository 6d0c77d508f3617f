"""Modules that a release documented, or that its installed script names, can still be imported."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    "program",
    [
        "from afterword.llm.testing import Failure, FakeModel",
        "import afterword.llm.testing; afterword.llm.testing.FakeModel",
        "from afterword.cli.main import main; assert callable(main)",
    ],
)
def test_a_released_import_works(program):
    subprocess.run([sys.executable, "-c", program], check=True)
