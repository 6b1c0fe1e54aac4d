"""The actors' skeletons as a detector on the ego car would find them.

Here, points are in *eye axes*: level with the road and turned with the ego car, but from the camera itself. Row 0 of
each array is the moment of the photo, with which its road users are compared. The times that were asked for follow.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..geometry.angles import headings_of, turned, wrapped
from ..geometry.arrays import Floats
from ..pose import Instance
from ..pose.seen import LEAST_UNHIDDEN, SMALLEST_DRAWN
from .bodies import turned_upright
from .lifting import image_plane
from .viewpoints import Viewpoint
from .world import RoadUser, World

_NEAREST_M = 0.3
_FEWEST_POINTS = 4
_SMALLEST_SHARE = 0.013  # of the picture's width, for an actor's height: a car at 120 m

# An actor from the photo keeps just the keypoints that were found on it until the view has changed by about this.
_NEW_VIEW_DEG = 25.0
_NEW_VIEW_SCALE = 0.5
_STRIDES_TO_OWN_GAIT = 0.5


class _Placement:
    """Where a road user's origin is [N, 3], in eye axes, and its headings [N] from the ego car's.

    The camera sees it at `azimuths_deg`, and it sees the camera at `bearings_deg`. No part of it is further from its
    origin than `reach_m` over the ground, or further from its azimuth than `half_widths_deg`.
    """

    def __init__(self, user: RoadUser, viewpoints: Viewpoint, times_s: Floats) -> None:
        positions_m, headings_deg, _ = user.at(times_s)
        if user.sighting:
            positions_m[0] = user.sighting.position_m
        ground_m = turned(positions_m - viewpoints.ground_m, -viewpoints.heading_deg)
        self.user = user
        self.present = user.present(times_s)
        self.origins_m = np.insert(ground_m, 1, viewpoints.height_m, axis=1)
        self.headings_deg = headings_deg - viewpoints.heading_deg
        self.distances_m = np.maximum(np.linalg.norm(ground_m, axis=1), 1e-6)
        self.azimuths_deg = headings_of(ground_m)
        self.bearings_deg = self.azimuths_deg + 180 - self.headings_deg
        self.reach_m = float(np.hypot(*user.size_m[::2])) / 2 + 0.5
        sines = self.reach_m / self.distances_m
        self.half_widths_deg = np.where(sines < 1, np.degrees(np.arcsin(np.minimum(sines, 1))), 180)

    def to_eye(self, shape_m: Floats) -> Floats:
        return turned_upright(shape_m, self.headings_deg) + self.origins_m[:, None]

    def blocks(self, points_m: Floats, frames: np.ndarray) -> np.ndarray:
        """[n, K]: whether it stands between the camera and points [n, K, 3], in those frames."""
        back_deg = -self.headings_deg[frames]
        # With x, y and z as the first axis, the extremes over them are several times faster.
        eye = np.moveaxis(turned_upright(-self.origins_m[frames, None], back_deg), -1, 0)
        rays = np.moveaxis(turned_upright(points_m, back_deg), -1, 0).copy()
        per_m = 1 / np.where(np.abs(rays) < 1e-9, 1e-9, rays)
        blocked = np.zeros(points_m.shape[:2], bool)
        for low, high in (self.user.body.solids * self.user.stretch)[..., None, None]:
            to_low = (low - eye) * per_m
            to_high = (high - eye) * per_m
            enters = np.minimum(to_low, to_high).max(axis=0)
            leaves = np.maximum(to_low, to_high).min(axis=0)
            blocked |= (enters > 0) & (enters < np.minimum(leaves, 1))
        return blocked


class _Obstacles:
    """Everyone's place in the view at once, nearest first, so that an actor is tested only against those before it."""

    def __init__(self, placements: Sequence[_Placement]) -> None:
        self._placements = sorted(placements, key=lambda each: each.distances_m.mean())
        self._azimuths_deg = np.array([each.azimuths_deg for each in self._placements])
        self._half_widths_deg = np.array([each.half_widths_deg for each in self._placements])
        nearest_m = [np.where(each.present, each.distances_m - each.reach_m, np.inf) for each in self._placements]
        self._nearest_m = np.array(nearest_m)

    def hide(self, shown: np.ndarray, points_m: Floats, placement: _Placement) -> None:
        """Clear in `shown` [N, K] what another actor stands in front of."""
        in_view = shown.sum(axis=1) >= _FEWEST_POINTS
        if not in_view.any():
            return
        apart_deg = np.abs(wrapped(self._azimuths_deg - placement.azimuths_deg))
        in_line = apart_deg < self._half_widths_deg + placement.half_widths_deg
        in_line &= self._nearest_m < np.linalg.norm(points_m[..., ::2], axis=-1).max(axis=1)
        for index in np.flatnonzero((in_line & in_view).any(axis=1)):
            other = self._placements[index]
            frames = np.flatnonzero(in_line[index] & in_view)
            if other is not placement and frames.size:
                shown[frames] &= ~other.blocks(points_m[frames], frames)
                in_view[frames] = shown[frames].sum(axis=1) >= _FEWEST_POINTS


def _shaped_as_seen(world: World, placement: _Placement, seen: Instance, shape_m: Floats, times_s: Floats) -> Floats:
    """The shape, with each keypoint that the photo shows moved onto its ray. A person who walks off loses that pose."""
    start_m = placement.to_eye(shape_m)[0] @ world.camera.rotation
    moves_m = (image_plane(seen, world.camera, world.size) * start_m[:, 2:] - start_m) @ world.camera.rotation.T
    moves_m = turned_upright(moves_m, -placement.headings_deg[:1])[0]
    shift_m = np.median(moves_m[seen.present], axis=0)
    own_m = np.where(seen.present[:, None], moves_m - shift_m, 0)
    strides = np.abs(placement.user.cycles(times_s)) if seen.kind == "person" else np.zeros(len(times_s))
    return shape_m + shift_m + own_m * np.clip(1 - strides / _STRIDES_TO_OWN_GAIT, 0, 1)[:, None, None]


def _view_changes(placement: _Placement) -> Floats:
    """[N]: 0 in the photo, and 1 where it is seen anew."""
    turns_deg = sum(np.abs(wrapped(angles - angles[0])) for angles in (placement.bearings_deg, placement.azimuths_deg))
    scalings = np.abs(np.log(placement.distances_m / placement.distances_m[0]))
    return turns_deg / _NEW_VIEW_DEG + scalings / _NEW_VIEW_SCALE


def _shown_as_seen(placement: _Placement, seen: Instance, shown: np.ndarray) -> np.ndarray:
    """Where the photo and the model disagree on what shows, the photo is right until the view has changed."""
    patience = np.linspace(0.5, 1.5, len(seen.points))  # so that keypoints come and go one by one
    return np.where((_view_changes(placement)[:, None] < patience) & (shown == shown[0]), seen.present, shown)


def sight_range_m(world: World, height_m: float) -> float:
    """From further away than this, something of that height is too small to be found."""
    return height_m * world.camera.focal_px(1) / _SMALLEST_SHARE


def _drawn_within_m(world: World, user: RoadUser) -> float:
    """One that the finder gave no skeleton gets one as the finder would give it: a van never, and a far car later."""
    if user.sighting is None or user.sighting.skeleton.present.any():
        return sight_range_m(world, user.body_height_m)
    if user.body.skeleton == "car" and user.kind != "car":
        return 0.0
    return user.size_m[1] * world.camera.focal_px(1) / SMALLEST_DRAWN[user.sighting.skeleton.kind]


def _keypoints(world: World, placement: _Placement, obstacles: _Obstacles, tilts: Floats, times_s: Floats) -> Floats:
    """[N, K, 3]: pixels and confidences, all 0 where a keypoint does not show."""
    user = placement.user
    seen = user.sighting.skeleton if user.sighting else None
    is_drawn = seen is not None and seen.present.any()
    shape_m = user.shape(times_s)
    if seen and is_drawn:
        shape_m = _shaped_as_seen(world, placement, seen, shape_m, times_s)
    points_m = placement.to_eye(shape_m)
    in_camera_m = points_m @ tilts
    pixels = world.camera.to_pixels(in_camera_m, *world.size)

    in_front = in_camera_m[..., 2] > _NEAREST_M
    in_range = placement.distances_m < _drawn_within_m(world, user)
    shown = in_front & ((pixels >= 0) & (pixels < world.size)).all(axis=-1)
    shown &= user.body.faces(placement.bearings_deg) & (in_range & placement.present)[:, None]
    in_view = shown.sum(axis=1, keepdims=True)
    obstacles.hide(shown, points_m, placement)
    fewest = np.maximum(LEAST_UNHIDDEN * in_view, _FEWEST_POINTS) if seen and not is_drawn else _FEWEST_POINTS
    shown &= shown.sum(axis=1, keepdims=True) >= fewest

    confidences = np.broadcast_to(user.body.confidences, shown.shape)
    if seen and is_drawn:
        shown = _shown_as_seen(placement, seen, shown) & in_front & placement.present[:, None]
        confidences = np.where(seen.present, seen.points[:, 2], confidences)
    elif seen:  # What would have had a skeleton, but for something that no actor is, gets it once the view has changed.
        shown &= (_view_changes(placement) > 1)[:, None]
    return np.where(shown[..., None], np.dstack([pixels, confidences]), 0)


def _everyones_keypoints(world: World, times_s: Floats) -> Iterator[tuple[_Placement, Floats]]:
    """As `_keypoints`, without the row of the photo."""
    with_photo_s = np.r_[0, times_s]
    viewpoints = world.viewpoints(with_photo_s)
    placements = [_Placement(user, viewpoints, with_photo_s) for user in world.users]
    obstacles = _Obstacles(placements)
    for placement in placements:
        yield placement, _keypoints(world, placement, obstacles, viewpoints.tilt, with_photo_s)[1:]


def shares_in_view(world: World, times_s: Floats) -> list[float]:
    """For each of the world's road users, the share of these times at which it shows."""
    return [float(keypoints[..., 2].any(axis=1).mean()) for _, keypoints in _everyones_keypoints(world, times_s)]


def visible_skeletons(world: World, times_s: Floats) -> list[list[Instance]]:
    """The skeletons in view at each time, the farthest first, each with its road user's identity."""
    found: list[list[tuple[float, Instance]]] = [[] for _ in times_s]
    for placement, keypoints in _everyones_keypoints(world, times_s):
        user = placement.user
        if user.body.skeleton is None:
            continue
        for index in np.flatnonzero(keypoints[..., 2].any(axis=1)):
            instance = Instance(user.body.skeleton, keypoints[index], user.identity)
            if user.sighting and user.starts_as_photographed and not times_s[index]:
                instance = replace(user.sighting.skeleton, identity=user.identity)
            found[index].append((placement.distances_m[index + 1], instance))
    return [[instance for _, instance in sorted(frame, key=lambda each: -each[0])] for frame in found]
