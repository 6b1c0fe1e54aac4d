"""A scene as its author wrote it: the MAD_SCENE type.

A *ground point* is [right, ahead] in metres from where the ego car starts. A heading is in degrees left of ahead.
"""

import itertools
from collections.abc import Iterable
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import AfterValidator, Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from ..clip import MAX_AGENTS, check_agents
from ..formats.documents import FROM_LIST, Box, NullableModel, Number, Side, Whole, expecting
from ..geometry.angles import turned
from ..geometry.arrays import Floats
from ..geometry.camera import LANE_WIDTH_M
from ..pose import Instance
from ..pose.seen import Seen
from .actors import Actor, PhotoActor, Skeleton, identified
from .fields import MAX_REACH_M, AnyCase, Bounded, Camera, Extent, Few, Many, Point, Time, Timed, lower_case
from .parameters import NAME, Binding

PathRow = Annotated[
    tuple[Time, Bounded, Bounded, Bounded, Bounded, Bounded, Bounded],
    FROM_LIST,
    expecting("[seconds, metres right, metres ahead, heading, metres risen, degrees dipped, degrees rolled]"),
]
Parameters = dict[
    Annotated[str, Field(pattern=f"^{NAME}$"), expecting("a name of letters, digits and _, such as gap_m")],
    Annotated[Number | str, expecting("a number, or text for a route")],
]
Size = Annotated[tuple[Side, Side], FROM_LIST, expecting("[width, height] in pixels")]

_SHAPE_FIELDS = {
    "straight": ("position_m", "heading_deg", "length_m"),
    "curved": ("position_m", "heading_deg", "length_m", "radius_m"),
    "route": (),
    "points": ("points_m",),
}


class Mount(NullableModel):
    """Where on the ego car its camera is, from the car's middle, and how far to the left it is turned."""

    right_m: Annotated[Number, Field(ge=-5, le=5)] = 0.0
    ahead_m: Annotated[Number, Field(ge=-20, le=20)] = 0.0
    turn_deg: Annotated[Number, Field(ge=-360, le=360)] = 0.0

    def on_car(self, ground_m: ArrayLike) -> Floats:
        """Ground points [..., 2] from the camera, as from the car."""
        return turned(ground_m, self.turn_deg) + np.array([self.right_m, self.ahead_m])


class OwnSize(NullableModel):
    """A side that is left out is the usual one of its kind."""

    length_m: Extent | None = None
    width_m: Extent | None = None
    height_m: Extent | None = None


class Lane(NullableModel):
    """A course on the ground, with a painted line at each offset to its right. A positive radius bends left."""

    shape: Annotated[Literal["straight", "curved", "route", "points"], AnyCase] = "straight"
    offsets_m: Few[Annotated[Number, Field(ge=-100, le=100)]] = (-LANE_WIDTH_M / 2, LANE_WIDTH_M / 2)
    position_m: Point = (0.0, 0.0)
    heading_deg: Bounded = 0.0
    length_m: Annotated[Number, Field(ge=0.1, le=MAX_REACH_M)] | None = None
    radius_m: Bounded | None = None
    points_m: Many[Point] = ()

    @model_validator(mode="before")
    @classmethod
    def _one_line_through_points(cls, value: Any) -> Any:
        if isinstance(value, dict) and lower_case(value.get("shape")) == "points" and value.get("offsets_m") is None:
            return value | {"offsets_m": [0]}
        return value

    @model_validator(mode="after")
    def _fits_its_shape(self) -> "Lane":
        if unused := sorted(self.model_fields_set - {"shape", "offsets_m", *_SHAPE_FIELDS[self.shape]}):
            raise ValueError(f'has the shape "{self.shape}", which takes no {unused[0]}. Remove it.')
        if self.shape == "curved" and abs(self.radius_m or 0) < 1:
            came = "missing" if self.radius_m is None else f"{self.radius_m:g}"
            raise ValueError(f"is curved, but radius_m is {came}. Give 1 or more to bend left, -1 or less for right.")
        if self.shape == "points" and len(set(self.points_m)) < 2:
            raise ValueError("has fewer than two different points_m. Give a start and an end at least.")
        return self


class Photo(NullableModel):
    """What one photo shows, in pixels of a picture of `size`, which is the part `crop` of the photo `id`.

    `source_size` is that of the whole photo when it was cropped.
    `camera` is the one that it was played with. `missing` keeps the edits of road users whom its poses no longer have.
    `seen` is the road as the finder saw it, and those of its users who were taken out of the poses.
    `as_played` says that all this was saved to be played again, so that poses which nobody edited do not replace it.
    """

    id: str = ""
    size: Size
    crop: Box
    source_size: Size | None = None
    camera: Camera | None = None
    as_played: bool = False
    seen: Seen | None = None
    lines: Few[Skeleton] = ()
    actors: Annotated[Few[PhotoActor], AfterValidator(lambda actors: identified(actors))] = ()
    missing: Few[PhotoActor] = ()

    @model_validator(mode="after")
    def _is_usable(self) -> "Photo":
        if self.crop[2] - self.crop[0] < 1e-3:
            raise ValueError("has a crop with no width. Expected [left, top, right, bottom] in the photo's pixels.")
        if any(line.kind != "lane" for line in self.lines):
            raise ValueError('has a car or a person among its "lines". Move it to its "actors".')
        return self

    @property
    def everyone(self) -> tuple[PhotoActor, ...]:
        return (*self.actors, *self.missing)

    @property
    def line_instances(self) -> list[Instance]:
        """The lane lines that have two points or more."""
        return [line for line in map(Skeleton.instance, self.lines) if line.present.sum() > 1]


def _starting_at_the_origin(rows: tuple[PathRow, ...]) -> tuple[PathRow, ...]:
    if rows and (len(rows) < 2 or any(rows[0][:6]) or (np.diff([row[0] for row in rows]) <= 0).any()):
        raise ValueError("needs two or more rows at rising times, and six zeros at the start of the first.")
    return rows


DEFAULT_ROAD = Lane(shape="route", offsets_m=tuple(LANE_WIDTH_M * step for step in (-1.5, -0.5, 0.5, 1.5)))


class Scene(NullableModel):
    """`route` moves the ego car. Without a `camera`, the shot's is fitted.

    - `path` moves the camera in place of `route`. Its rises and dips count from the height and pitch of `camera`.
    - `mount` is the camera's place on the car, and `ego_size` is that car's size.
    - `parameters` are already filled in. `bindings` say where they stood, so that they are written there again.
    - `road` says whether the lines are the photo's, the scene's own `lanes`, or none at all.
    - `photo_route` moves each vehicle of the photo that has neither a route nor a role.
    - `drivers` says whether the photo's vehicles drive by their roles, or all keep the ego car's pace.
    - `traffic` is how many vehicles are added beyond the view, and `seed` varies them and everyone's speeds.
    - `photo` is the photo that plays. `other_photos` keep the edits that were made on others.
    """

    title: str = ""
    parameters: Annotated[Parameters, Field(max_length=MAX_AGENTS)] = Field(default_factory=dict)
    camera: Camera | None = None
    mount: Mount = Mount()
    ego_size: OwnSize = OwnSize()
    route: Annotated[str, expecting('text, such as "30 km/h; at 2 s stop"')] = ""
    path: Annotated[Timed[PathRow], AfterValidator(_starting_at_the_origin)] = ()
    photo_route: Annotated[str, expecting('text, such as "30 km/h"')] | None = None
    road: Annotated[Literal["photo", "own", "none"], AnyCase] = "photo"
    drivers: Annotated[Literal["react", "keep pace"], AnyCase] = "react"
    traffic: Annotated[Number, Field(ge=0, le=1)] = 0.0
    seed: Annotated[Whole, Field(ge=0)] = 0
    lanes: Few[Lane] = (DEFAULT_ROAD,)
    crosswalks: Few[Annotated[Many[Point], Field(min_length=3)]] = ()
    photo: Photo | None = None
    other_photos: Few[Photo] = ()
    actors: Few[Actor] = ()
    _bindings: tuple[Binding, ...] = PrivateAttr(())

    @field_validator("actors")
    @classmethod
    def _identified(cls, actors: tuple[Actor, ...], info: ValidationInfo) -> tuple[Actor, ...]:
        photo = info.data.get("photo")
        return identified(actors, photo.everyone if photo else ())

    @model_validator(mode="after")
    def _within_limits(self) -> "Scene":
        numbers = sorted(actor.photo for actor in self.actors if actor.photo is not None)
        for number, following in itertools.pairwise(numbers):
            if number == following:
                raise ValueError(f"gives skeleton {number} of the photo to two actors. Keep one of them.")
        check_agents(len(self.actors) + sum(len(lane.offsets_m) for lane in self.lanes), "With its lane lines, it")
        return self

    @property
    def drivers_react(self) -> bool:
        return self.drivers == "react"

    @property
    def shows_photos_road(self) -> bool:
        """Whether the photo's lines, or its lack of any, are those that are drawn."""
        if self.photo is None or self.road != "photo":
            return False
        is_unpainted = self.drivers_react and self.photo.seen and self.photo.seen.drivable
        return bool(self.photo.line_instances or is_unpainted)

    def shared(self) -> "Scene":
        """Without the work on other photos, which must not travel with this one's video."""
        return self.model_copy(update={"other_photos": ()})

    @property
    def bindings(self) -> tuple[Binding, ...]:
        return self._bindings

    def with_bindings(self, bindings: Iterable[Binding]) -> "Scene":
        scene = self.model_copy()
        scene._bindings = tuple(bindings)
        return scene

    @property
    def all_actors(self) -> tuple[Actor | PhotoActor, ...]:
        """The author's and the photo's, removed ones too."""
        return (*self.actors, *(self.photo.actors if self.photo else ()))

    @property
    def next_id(self) -> int:
        """An id that no one has, on any photo."""
        photos = [photo for photo in (self.photo, *self.other_photos) if photo]
        everyone = [*self.actors, *(actor for photo in photos for actor in photo.everyone)]
        return max((actor.id for actor in everyone), default=0) + 1
