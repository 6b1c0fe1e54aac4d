"""A staged scene from above."""

import itertools

import numpy as np

from ..ego.plot import COLOURS, Sheet
from ..geometry.angles import turned
from ..pictures.images import Frame
from .simulation import Simulation

_UNNAMED = "#7d8590"
_OUTLINE = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1), (-1, -1)]) / 2


def plot_scene(simulation: Simulation, width: int = 512, height: int = 512) -> Frame:
    """The lane lines, and each actor's outline where it starts and its way from there. The key names the first few."""
    times_s = simulation.times_s
    users = [user for user in (simulation.world.ego, *simulation.world.users) if user.present(times_s).any()]
    clocks_s = [times_s[user.present(times_s)] for user in users]
    courses = [user.at(clock_s) for user, clock_s in zip(users, clocks_s, strict=True)]
    sheet = Sheet(np.concatenate([ground_m for ground_m, _, _ in courses]), times_s[-1], width, height)
    for line in simulation.lines:
        sheet.line(line.ground_m)
    colours = itertools.chain(COLOURS, itertools.repeat(_UNNAMED))
    for user, clock_s, course, colour in zip(users, clocks_s, courses, colours, strict=False):
        ground_m, headings_deg, _ = course
        sheet.line(ground_m[0] + turned(_OUTLINE * user.size_m[::2], headings_deg[0]), colour, 1.5)
        sheet.course(clock_s, ground_m, headings_deg[-1], colour)
    return sheet.finished(user.name for user in users[: len(COLOURS)])
