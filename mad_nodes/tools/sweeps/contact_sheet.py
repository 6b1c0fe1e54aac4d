"""A sweep at a glance: for each variation, the camera's view and the road from above at one moment."""

import math
import textwrap
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from ...geometry.angles import turned
from ...geometry.arrays import Floats
from ...pictures.images import Frame
from ...pictures.mosaic import label_font
from ...pose import render_frame
from ...scene.parameters import value_text
from ...scene.simulation import Simulation
from .dry_run import Trial
from .figures import CORNERS

TILES_A_SHEET = 50

_COLUMNS = 5
_VIEW_SIZE = (264, 176)
_MAP_WIDTH = 88
_MAP_PX_PER_M = 3.6
_EGO_ROW_SHARE = 0.75
_TILE_WIDTH = _VIEW_SIZE[0] + _MAP_WIDTH
_LINE_HEIGHT = 15
_MOST_LINES = 4
_LINE_CHARACTERS = 58
_GAP = 6
_SHEET, _MAP, _PAINT, _TEXT = "#2b2f36", "#1b1e23", "#5c6470", "#e6e9ee"
_EGO, _ACTOR, _CRASH = "#56b4e9", "#00c896", "#ff5c4d"


def _from_above(simulation: Simulation, time_s: float) -> Image.Image:
    """Around the ego car, which faces up. Pillow does not smooth edges, so it is drawn large and shrunk."""
    size = np.array([_MAP_WIDTH, _VIEW_SIZE[1]]) * 2
    picture = Image.new("RGB", tuple(size.tolist()), _MAP)
    draw = ImageDraw.Draw(picture)
    moment = np.array([time_s])
    world = simulation.world
    (ego_m,), (ego_deg,), _ = world.ego.at(moment)

    def pixels(ground_m: Floats) -> list[float]:
        steps = turned(ground_m - ego_m, -ego_deg) * (2 * _MAP_PX_PER_M, -2 * _MAP_PX_PER_M)
        return (steps + size * (0.5, _EGO_ROW_SHARE)).ravel().tolist()

    for line in simulation.lines:
        near = np.flatnonzero(np.abs(line.ground_m - ego_m).max(axis=1) < _VIEW_SIZE[1] / _MAP_PX_PER_M)
        if near.size > 1:
            draw.line(pixels(line.ground_m[near[0] : near[-1] + 1]), _PAINT, 2)
    crashed = {user for each in simulation.problems if each.kind == "collides" for user in (each.user, each.other)}
    for user in (world.ego, *world.users):
        if user.present(moment)[0]:
            (place_m,), (heading_deg,), _ = user.at(moment)
            colour = _EGO if user is world.ego else _CRASH if user in crashed else _ACTOR
            draw.polygon(pixels(place_m + turned(CORNERS / 2 * user.size_m[::2].clip(0.8), heading_deg)), colour)
    return picture.reduce(2)


def _picture(simulation: Simulation, nearest_at_s: float | None) -> Frame:
    """At the first crash, or else when someone is nearest, or else half way."""
    crashes_s = (problem.time_s for problem in simulation.problems if problem.kind == "collides")
    time_s = min(crashes_s, default=nearest_at_s or simulation.shot.duration_s / 2)
    (skeletons,) = simulation.frames(np.array([time_s]))
    view = Image.fromarray(render_frame(skeletons, simulation.shot.size, *simulation.shot.pose_size))
    view.thumbnail(_VIEW_SIZE, Image.Resampling.BOX)
    picture = Image.new("RGB", (_TILE_WIDTH, _VIEW_SIZE[1]))
    picture.paste(view, ((_VIEW_SIZE[0] - view.width) // 2, (_VIEW_SIZE[1] - view.height) // 2))
    picture.paste(_from_above(simulation, time_s), (_VIEW_SIZE[0], 0))
    ImageDraw.Draw(picture).text((_VIEW_SIZE[0] - 48, 6), f"{time_s:.1f} s", _TEXT, label_font(12))
    return np.array(picture)


def _caption(trial: Trial) -> list[str]:
    variation, figures = trial.variation, trial.figures
    title = f"{variation.name}  {variation.photo.name if variation.photo else ''}"
    if trial.error:
        return [title, *textwrap.wrap(trial.error, _LINE_CHARACTERS)]
    facts = []
    if figures["least_gap_to"]:
        facts.append(f"gap {figures['least_gap_m']:.1f} m at {figures['least_gap_at_s']:.1f} s")
        if figures["time_to_collision_s"] < math.inf:
            facts.append(f"TTC {figures['time_to_collision_s']:.1f} s")
        facts.append(f"least in view {figures['least_in_view']:.0%}")
    values = "  ".join(f"{name}={value_text(value)}" for name, value in variation.parameters.items())
    return [title, ", ".join(facts), *textwrap.wrap(values, _LINE_CHARACTERS)]


def tile(trial: Trial, is_dropped: bool) -> Image.Image:
    image = Image.new("RGB", (_TILE_WIDTH, _VIEW_SIZE[1] + _MOST_LINES * _LINE_HEIGHT + _GAP), _SHEET)
    if trial.simulation:
        picture = _picture(trial.simulation, trial.figures["least_gap_at_s"])
        image.paste(Image.fromarray(picture // 3 if is_dropped else picture))
    draw = ImageDraw.Draw(image)
    if trial.figures.get("collisions"):
        draw.rectangle((0, 0, _TILE_WIDTH - 1, _VIEW_SIZE[1] - 1), outline=_CRASH, width=2)
    if is_dropped:
        draw.text((8, 6), "dropped", _TEXT, label_font(16))
    font = label_font(12)
    for row, line in enumerate(_caption(trial)[:_MOST_LINES]):
        draw.text((2, _VIEW_SIZE[1] + 2 + row * _LINE_HEIGHT), " ".join(line.split())[:80], _TEXT, font)
    return image


def contact_sheet(images: Sequence[Image.Image]) -> Frame:
    width = images[0].width + _GAP
    height = images[0].height + _GAP
    rows = -(-len(images) // _COLUMNS)
    sheet = Image.new("RGB", (min(len(images), _COLUMNS) * width + _GAP, rows * height + _GAP), _SHEET)
    for index, image in enumerate(images):
        row, column = divmod(index, _COLUMNS)
        sheet.paste(image, (_GAP + column * width, _GAP + row * height))
    return np.array(sheet)
