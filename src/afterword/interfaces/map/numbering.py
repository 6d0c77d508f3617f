"""Numbering the largest regions. A number stands for a colour, so a region keeps it when others change."""

from collections import Counter

import numpy as np

from afterword.interfaces.map.neighbours import Floats, Ints

# As in static/map/colours.js: region n has hue n × _STRIDE of _HUES around the colour wheel.
_HUES, _STRIDE = 11, 4


def numbered(regions: Ints, positions: Floats, before: Ints | None = None) -> Ints:
    """The same regions, each with the number that most of its dots had `before`, or else a free one.

    Of the free numbers it takes the one whose hue is least like those of the regions near it.
    """
    number_of: dict[int, int] = {}
    overlaps = Counter(zip(regions.tolist(), [] if before is None else before.tolist(), strict=False))
    for (region, number), _ in overlaps.most_common():
        if region not in number_of and number not in number_of.values():
            number_of[region] = number
    centres = {
        region: positions[regions == region].mean(axis=0)
        for region, _ in Counter(regions.tolist()).most_common()
    }
    for region, centre in centres.items():
        if region not in number_of:
            nearness = {
                number: (0.05 + float(((centres[other] - centre) ** 2).sum())) ** -1.5
                for other, number in number_of.items()
            }
            number_of[region] = _least_alike(nearness)
    return np.array([number_of[region] for region in regions.tolist()], np.int64)


def _least_alike(nearness: dict[int, float]) -> int:
    def clash(number: int) -> float:
        turns = (np.array(list(nearness)) - number) * _STRIDE / _HUES
        return float(((1 + np.cos(2 * np.pi * turns)) / 2) ** 4 @ list(nearness.values()))

    free = (number for number in range((len(nearness) // _HUES + 1) * _HUES) if number not in nearness)
    return min(free, key=clash)
