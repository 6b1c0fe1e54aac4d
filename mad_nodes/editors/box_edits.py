"""The box editor's text: a page of tracks for each photo, written as in `boxes/keyframes.py`.

    {"format": "mad-box-edits", "version": 1, "photos": [
      {"photo": "9f2c41d07be3a518", "width": 1280, "height": 720, "tracks": [...]}]}

A track stays in view to the end of the shot, unless it has an `exit_s` or its page a `duration_s`. The text of a
`mad-tracks` file is read too, as a page that names no photo.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..boxes import keyframes
from ..boxes.detections import from_bounding_boxes
from ..boxes.tracks import Tracks
from ..formats import files
from ..formats.documents import Items, Number, validate, validate_document
from ..pose.poses import from_skeletons
from ..shot import Shot, Size
from .inputs import Inputs, Json
from .pages import DrawnPage, PagedDocument, Pages, Surface

FORMAT = "mad-box-edits"
VERSION = 1

_NAME = "The keyframe text"


class _Page(DrawnPage):
    duration_s: Number | None = None
    tracks: Items[dict[str, Any]]


@dataclass(frozen=True)
class DrawnTracks:
    """`cropped_away` has the numbers of the tracks that never reach into the picture."""

    tracks: Tracks
    cropped_away: list[int]
    other_photos: int


def _read_tracks(entries: list[Json], size: Size, duration_s: float | None) -> Tracks:
    body = {"width": size[0], "height": size[1], "duration_s": duration_s, "tracks": entries}
    return keyframes.from_document(files.stamped(keyframes.FORMAT, 1, body), _NAME)


def _page_of_tracks_file(document: Any) -> _Page:
    keyframes.from_document(document, _NAME)
    body = {key: document[key] for key in ("width", "height", "tracks")}
    # The editor of 0.1.0 wrote the usual duration into every text, whatever the clip's length.
    if document.get("duration_s") not in (None, keyframes.DURATION_S):
        body["duration_s"] = document["duration_s"]
    return validate(_Page, body, _NAME)


def _pages(text: str) -> list[_Page]:
    if not text.strip():
        return []
    files.check_typed_text(text, _NAME)
    document = files.parse_json(text, _NAME)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        return [_page_of_tracks_file(document)]
    pages = validate_document(PagedDocument[_Page], document, FORMAT, VERSION, _NAME).photos
    for page in pages:
        _read_tracks(page.tracks, (page.width, page.height), page.duration_s)
    return pages


def _duration_s(page: _Page | None, shot: Shot | None) -> float:
    if page and page.duration_s is not None:
        return page.duration_s
    return shot.duration_s if shot else keyframes.DURATION_S


def _entries(page: _Page | None, surface: Surface, in_picture: bool) -> list[Json]:
    """The page's tracks with their defaults filled in and their keyframes in order, on the surface or its picture."""
    if page is None:
        return []

    def keyframe(key: Json) -> Json:
        corners = surface.from_page(np.reshape(key["box"], (2, 2)), page)
        corners = surface.to_picture(corners) if in_picture else corners
        return key | {"box": corners.ravel().round(6).tolist()}

    entries = []
    for place, track in enumerate(page.tracks, 1):
        stated = {name: value for name, value in track.items() if value is not None}
        keys = sorted(map(keyframe, track["keyframes"]), key=lambda key: key["time_s"])
        entries.append({"id": place, "label": "object"} | stated | {"keyframes": keys})
    return entries


def drawn_tracks(text: str, shot: Shot | None = None) -> DrawnTracks:
    """With a shot, the tracks are in the pixels of its picture."""
    pages = Pages(_pages(text), shot)
    surface = Surface.of(shot, pages.page)
    entries = _entries(pages.page, surface, in_picture=True)
    tracks = _read_tracks(entries, surface.picture_size, _duration_s(pages.page, shot))
    picture = Surface(surface.picture_size, surface.picture_size)
    cropped_away = [track.identity for track in tracks.tracks if not picture.shows(track.boxes)]
    return DrawnTracks(tracks, cropped_away, len(pages.others))


def _offered(inputs: Inputs, surface: Surface) -> list[Json] | None:
    """The first frame's boxes, from which the editor lets one start a track. None if nothing gives any."""
    if inputs.poses is not None:
        frames = [from_skeletons(frame) for frame in inputs.poses.frames[:1]]
        size = (inputs.poses.width, inputs.poses.height)
    elif inputs.detections is not None and "poses" not in inputs.unknown:
        frames = from_bounding_boxes(inputs.detections)[:1]
        size = surface.picture_size
    else:
        return None
    return [
        {"box": surface.from_copy(np.reshape(found.box, (2, 2)), size).ravel().tolist(), "label": found.label}
        for frame in frames
        for found in frame
    ]


def tracks_view(text: str, inputs: Inputs) -> Json:
    """The editor's model. A track lasts for `duration_s` by default, and the video for `video_s`."""
    shot = inputs.shot
    drawn_tracks(text, shot)
    pages = Pages(_pages(text), shot)
    page = pages.page
    surface = Surface.of(shot, page)
    content = surface.view()
    if page and page.duration_s is not None:
        content["duration_s"] = page.duration_s
    content["tracks"] = _entries(page, surface, in_picture=False)
    duration_s = _duration_s(page, shot)
    timing = {"duration_s": duration_s, "video_s": shot.duration_s if shot else duration_s}
    shown = {"crop": list(surface.crop), "detections": _offered(inputs, surface)}
    return pages.view(content) | timing | shown
