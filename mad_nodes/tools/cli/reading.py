"""The flags that say how to read paths and tracks, as the widgets of the two loader nodes do, and numbered frames."""

import argparse
from typing import Any

from ...boxes import files as track_files
from ...clip import MAX_FRAME_RATE, MIN_FRAME_RATE
from ...ego import files as path_files

_SHARED_SETTINGS = ("start_s", "rate", "format", "columns")
_PATH_SETTINGS = (
    *("scale", "speed_kmh", "axes", "use_lens", "invert", "stretch"),
    *("time_unit", "quaternion_order", "camera", "take"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    formats = list(dict.fromkeys(path_files.FORMAT_CHOICES + track_files.FORMAT_CHOICES))
    add = parser.add_argument_group("reading a path or tracks").add_argument
    add("--start-s", type=float, default=0.0, help="seconds to skip (default: 0)")
    add("--rate", type=float, help="poses or frames a second, for a file without times")
    add("--format", choices=formats, default="auto", metavar="NAME", help=f"one of: {', '.join(formats)}")
    add("--columns", default="", metavar="TEXT", help='what the columns are: "time=Clock, x=PosE" or "time,x,y"')

    add = parser.add_argument_group("reading a path").add_argument
    add("--scale", type=float, help="metres for one unit of the file")
    add("--speed-kmh", type=float, help="in place of a scale: the path's mean speed")
    add("--axes", choices=path_files.AXES_CHOICES, default="auto", help="the camera's axes")
    add("--use-lens", action=argparse.BooleanOptionalAction, default=False, help="draw through the file's own lens")
    add("--invert", action="store_true", help="invert every pose, as for world-to-camera matrices")
    add("--stretch", type=float, default=1.0, help="multiplies times: 2 is half the speed (default: 1)")
    add("--time-unit", choices=path_files.TIME_UNIT_CHOICES, default="auto", help="the unit of the file's times")
    add("--quaternion-order", choices=path_files.QUATERNION_ORDER_CHOICES, default="auto", help="w last or first")
    add("--camera", default="", metavar="NAME", help="which one, in a file that holds a rig of several")
    add("--take", default="", metavar="NAME", help="which animation, in a GLB whose camera has several")

    add = parser.add_argument_group("reading tracks").add_argument
    for side, pixels in zip(("width", "height"), track_files.BOX_SIZE, strict=True):
        add(f"--{side}", type=int, default=0, help=f"the {side} of the picture that the boxes were measured in")
        add(f"--box-{side}", type=int, default=pixels, help=f"around points (default: {pixels})")


def path_settings(args: argparse.Namespace) -> dict[str, Any]:
    """For `read_path`."""
    return {name: getattr(args, name) for name in (*_SHARED_SETTINGS, *_PATH_SETTINGS)}


def track_settings(args: argparse.Namespace) -> dict[str, Any]:
    """For `read_tracks`."""
    return {
        **{name: getattr(args, name) for name in _SHARED_SETTINGS},
        "size": track_files.given_size(args.width, args.height),
        "box_size": (args.box_width, args.box_height),
    }


def _rate(text: str) -> float:
    if not MIN_FRAME_RATE <= float(text) <= MAX_FRAME_RATE:
        raise argparse.ArgumentTypeError(f"{text} is out of range: give {MIN_FRAME_RATE:g} to {MAX_FRAME_RATE:g}")
    return float(text)


def add_frames_per_second(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--frames-per-second",
        type=_rate,
        metavar="N",
        help="of folders of numbered frames whose names hold no times, such as OpenDV's 10",
    )
