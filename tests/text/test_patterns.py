import re

import pytest

from afterword.text.patterns import lazy_pattern


def test_a_pattern_is_compiled_on_first_use():
    broken = lazy_pattern("(")
    with pytest.raises(re.error):
        broken.search("")
    assert lazy_pattern("a+", re.IGNORECASE).sub("-", "bAab") == "b-b"
