"""MAD Camera's text: what the user set by hand. Whatever it leaves out is fitted.

    {"format": "mad-camera", "version": 1, "photos": [
      {"photo": "9f2c41d07be3a518", "horizon": 0.58, "height_m": 1.4, "lens_deg": 70}]}

`horizon` is a share of the whole photo's height, from its top, and `lens_deg` spans its longer side, so both hold for
any crop. `pitch_deg` and `fov_deg` may stand in their place, and describe the cropped picture.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field, model_validator

from ..errors import MADError
from ..formats import files
from ..formats.documents import Number, validate_document
from ..geometry.camera import LANE_WIDTH_M, RANGES, FittedCamera, RoadCamera, field_of_view_deg
from ..pose.placing import on_shot
from ..pose.poses import Poses
from ..scene.camera_fit import CameraFit, default_camera, refine_camera, with_horizon, within_range
from ..shot import Shot
from .inputs import Inputs, Json
from .pages import Page, PagedDocument, Pages

FORMAT = "mad-camera"
VERSION = 1

_NAME = "The camera's text"


class _Page(Page):
    height_m: Any = None
    horizon: Number | None = None
    lens_deg: Any = None
    pitch_deg: Annotated[Number, Field(ge=RANGES["pitch_deg"][0], le=RANGES["pitch_deg"][1])] | None = None
    fov_deg: Annotated[Number, Field(ge=RANGES["fov_deg"][0], le=RANGES["fov_deg"][1])] | None = None

    @model_validator(mode="after")
    def _check_twins(self) -> "_Page":
        for first, second in (("horizon", "pitch_deg"), ("lens_deg", "fov_deg")):
            if getattr(self, first) is not None and getattr(self, second) is not None:
                raise ValueError(f'has both "{first}" and "{second}", which set the same thing. Remove one.')
        return self

    @property
    def sets(self) -> dict[str, bool]:
        """Whether it sets each of the editor's three fields, in either way."""
        return {
            "horizon": self.horizon is not None or self.pitch_deg is not None,
            "height_m": self.height_m is not None,
            "lens_deg": self.lens_deg is not None or self.fov_deg is not None,
        }


@dataclass(frozen=True)
class ChosenCamera:
    """Each of the `sources` says where the `horizon`, the `height` or the `lens` comes from."""

    camera: RoadCamera
    sources: dict[str, str]
    other_photos: int


def _check_typed(page: _Page) -> None:
    """These two are typed into the editor's fields, so the message calls them as the editor does."""
    for label, value, unit, field in (
        ("Height", page.height_m, " m", "height_m"),
        ("Lens", page.lens_deg, "°", "fov_deg"),
    ):
        low, high = RANGES[field]
        if value is not None and not (type(value) in (int, float) and low <= value <= high):
            raise MADError(f"{label} is {value!r:.40}. Type a number from {low:g} to {high:g}{unit}.")


def _pages(text: str) -> list[_Page]:
    if not text.strip():
        return []
    pages = validate_document(PagedDocument[_Page], files.parse_json(text, _NAME), FORMAT, VERSION, _NAME).photos
    for page in pages:
        _check_typed(page)
    return pages


def _as_set(page: _Page, shot: Shot) -> RoadCamera:
    stated = page.model_dump(include={"height_m", "pitch_deg", "fov_deg"}, exclude_none=True)
    camera = replace(default_camera(shot), **stated)
    if page.lens_deg is not None:
        camera = replace(camera, fov_deg=within_range("fov_deg", shot.narrowed_fov_deg(page.lens_deg)))
    if page.horizon is not None:
        _, row = shot.from_source((0, page.horizon * shot.source_size[1]))
        camera = with_horizon(camera, row, shot.size)
    return camera


def _source(by_hand: bool, evidence: str | None) -> str:
    if by_hand:
        return "set by hand"
    return f"from the {evidence}" if evidence else "assumed"


def choose_camera(text: str, shot: Shot, poses: Poses | None = None) -> ChosenCamera:
    pages = Pages(_pages(text), shot)
    page = pages.page or _Page()
    sets = page.sets
    fit = CameraFit(_as_set(page, shot))
    if poses is not None:
        fit = refine_camera(fit.camera, on_shot(poses, shot), pitch=not sets["horizon"], height=not sets["height_m"])
    sources = {
        "horizon": _source(sets["horizon"], fit.pitch_from),
        "height": _source(sets["height_m"], fit.height_from),
        "lens": _source(sets["lens_deg"], "file's EXIF or tags" if shot.focal_px else None),
    }
    camera = fit.camera if any(sets.values()) else FittedCamera.of(fit.camera)
    return ChosenCamera(camera, sources, len(pages.others))


def _on_whole_photo(camera: RoadCamera, shot: Shot) -> Json:
    """The camera in the terms of a page."""
    _, row = shot.to_source((0, camera.horizon_px(shot.width, shot.height)))
    left, _, right, _ = shot.crop
    lens_deg = field_of_view_deg(max(shot.content_size), camera.focal_px(right - left))
    return {
        "horizon": round(float(row) / shot.source_size[1], 4),
        "height_m": camera.height_m,
        "lens_deg": within_range("fov_deg", round(lens_deg, 1)),
    }


def _ground_guides(camera: RoadCamera, shot: Shot) -> Json:
    """On the whole photo: the edges of a lane ahead, and rungs across it, by which to judge the camera."""

    def seen(*ground_m: tuple[float, float]) -> list[list[float]]:
        pixels = camera.project([(right_m, 0, ahead_m) for right_m, ahead_m in ground_m], shot.width, shot.height)
        return shot.to_source(pixels).round(1).tolist()

    edge_m = LANE_WIDTH_M / 2
    # Nearer ground lies behind a camera that looks up.
    nearest_m = 1 + camera.height_m
    return {
        "edges": [seen((side_m, nearest_m), (side_m, 1000)) for side_m in (-edge_m, edge_m)],
        "rungs": [
            {"ahead_m": ahead_m, "ends": seen((-edge_m, ahead_m), (edge_m, ahead_m))}
            for ahead_m in (5, 10, 20, 40)
            if ahead_m > nearest_m
        ],
        "width_m": LANE_WIDTH_M,
    }


def camera_view(text: str, inputs: Inputs) -> Json:
    """The editor's model. `values` has all three fields of a page, whether set or fitted."""
    shot = inputs.shot or Shot()
    pages = Pages(_pages(text), inputs.shot)
    chosen = choose_camera(text, shot, inputs.poses)
    values = _on_whole_photo(chosen.camera, shot)
    page = pages.page or _Page()
    stated = page.model_dump(exclude_none=True)
    content = {name: stated.get(name, value) for name, value in values.items() if page.sets[name]}
    found = on_shot(inputs.poses, shot).frames[0] if inputs.poses else ()
    return pages.view(content) | {
        "lanes": [shot.to_source(each.pixels).round(1).tolist() for each in found if each.kind == "lane"],
        "values": values,
        "sources": chosen.sources,
        "guides": _ground_guides(chosen.camera, shot),
        "size": list(shot.source_size),
        "crop": list(shot.crop),
    }
