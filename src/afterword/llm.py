"""Keeps the released import `afterword.llm.testing` working. The code is in `afterword.models.llm`."""

import sys

from afterword.models.llm import *  # noqa: F403
from afterword.models.llm import testing

sys.modules[f"{__name__}.testing"] = testing
