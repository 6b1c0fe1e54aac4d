"""mad-drive prepare: a training set from a folder of footage."""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from ... import clip
from ...boxes.style import COLOURINGS, DEFAULT_STYLE, SHAPES, BoxStyle
from ...diffusion import svd
from ...diffusion.roles import REPRESENTATIONS
from ...ego.odometry import DASH_CAM
from ...errors import MADError, needing
from ...runtime import catalogue
from ..data import svd_models
from ..data.cache import Cache
from ..data.captions import read_captions
from ..data.dataset import TEST_SET, owning_set
from ..data.ego_source import EgoSource
from ..data.footage import Video, find_videos
from ..data.job import PrepareJob
from ..data.pipeline import prepare_dataset
from ..data.recipe import DROP, MAX_CLIPS, VALIDATION_SHARE, Recipe, usual_overlap
from ..data.report import Report, report_lines, report_warnings
from ..devices import choose_device
from ..vlm import DEFAULT_MODEL, PAPER_MODEL
from . import prepare_models
from .options import size
from .reading import add_frames_per_second

_USUAL_CLIPS = {
    "ltx": clip.Clip(clip.RGB_SIZE[0], clip.RGB_SIZE[1]),
    "svd": clip.Clip(svd.SIZE[0], svd.SIZE[1], svd.LENGTH, svd.FRAME_RATE),
}


def _add_clips(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("clips (the defaults are the paper's)").add_argument
    add("--size", type=size, metavar="WxH", help="in multiples of 32 (default: 1056x704; for SVD, 1024x576)")
    add("--pose-size", type=size, metavar="WxH", help="of pose and control videos (default: follows --size; 768x512)")
    add("--length", type=int, help="frames in a clip, 8n + 1 (default: 121; for SVD, 25)")
    add("--overlap", type=int, metavar="FRAMES", help="shared by neighbouring clips (default: three fifths of a clip)")
    add("--frame-rate", type=float, help="default: 24; for SVD, 10")
    add("--drop", type=float, default=DROP, metavar="SHARE", help="those with the fewest objects (default: 0.5)")
    add(
        "--validation-share",
        type=float,
        default=VALIDATION_SHARE,
        metavar="SHARE",
        help="of the videos (default: 0.05)",
    )
    add("--validation-videos", nargs="+", default=[], metavar="PATTERN", help="name them instead, such as 'val/*'")
    add(
        "--max-clips",
        type=int,
        nargs=2,
        default=MAX_CLIPS,
        metavar=("TRAINING", "VALIDATION"),
        help="default: 100000 5000",
    )
    add("--seed", type=int, default=42, help="for the split and the choice of tracks (default: %(default)s)")


def _add_labels(parser: argparse.ArgumentParser) -> None:
    about = "NAME.txt beside a video is its caption, and NAME.json, .csv, .tum or .gpx its camera path."
    add = parser.add_argument_group("captions and controls", about).add_argument
    add("--captions", type=Path, metavar="CSV", help="the columns video and caption, and optionally start_s")
    add("--caption", metavar="TEXT", help="for every clip without one, in place of a model's")
    add(
        "--caption-model",
        metavar="NAME",
        help=f"a folder or Hub name (default: {DEFAULT_MODEL}; the paper's: {PAPER_MODEL})",
    )
    add("--motion", type=Path, metavar="DIR", help="your own pose, segmentation or HD-map videos, named as the footage")
    add("--representation", choices=REPRESENTATIONS, default="pose", help="what those show (default: pose)")
    add("--path-rate", type=float, metavar="HZ", help="poses a second in paths without times (default: one a frame)")
    add("--odometry", action="store_true", help="estimate the camera's path where none lies beside a video")
    add(
        "--camera-height",
        type=float,
        default=DASH_CAM.height_m,
        metavar="M",
        help="for --odometry (default: %(default)g)",
    )
    add(
        "--fov",
        type=float,
        default=DASH_CAM.fov_deg,
        metavar="DEG",
        help="horizontal, for --odometry (default: %(default)g)",
    )


def _add_box_style(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the box control", "Give MAD Render Box Tracks the same style.").add_argument
    add("--box-shape", choices=SHAPES, default=DEFAULT_STYLE.shape, help="default: %(default)s")
    add("--box-colours", choices=COLOURINGS, default=DEFAULT_STYLE.colours, help="default: %(default)s")
    add("--box-line-width", type=int, default=DEFAULT_STYLE.line_width, metavar="PIXELS", help="default: %(default)s")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "A rerun makes only what is missing. See docs/reference/training.md."
    parser.add_argument(
        "footage", type=Path, metavar="FOOTAGE", help="a folder of videos or of numbered frames, with any subfolders"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DATASET", help="the training set's folder")
    parser.add_argument("--json", action="store_true", help="print the counts as JSON")
    add_frames_per_second(parser)
    prepare_models.add_model_arguments(parser)
    _add_clips(parser)
    _add_labels(parser)
    _add_box_style(parser)


def _recipe(args: argparse.Namespace) -> Recipe:
    usual = _USUAL_CLIPS[args.backbone]
    width, height = args.size or usual.size
    length = usual.length if args.length is None else args.length
    rgb = clip.Clip(width, height, length, usual.frame_rate if args.frame_rate is None else args.frame_rate)
    usual_pose_size = rgb.size if args.backbone == "svd" else clip.pose_size_for(rgb.width, rgb.height)
    motion_width, motion_height = args.pose_size or usual_pose_size
    motion = replace(rgb, width=motion_width, height=motion_height)
    if args.backbone == "svd":
        svd_models.check_clips(rgb, motion)
    return Recipe(
        rgb=rgb,
        motion=motion,
        overlap=usual_overlap(rgb.length) if args.overlap is None else args.overlap,
        drop=args.drop,
        validation_share=args.validation_share,
        validation_videos=tuple(args.validation_videos),
        max_clips=tuple(args.max_clips),
        seed=args.seed,
        box_style=BoxStyle(args.box_shape, args.box_colours, args.box_line_width),
    )


def _videos(args: argparse.Namespace, clips: Recipe) -> list[Video]:
    if args.representation != "pose" and not args.motion:
        raise MADError(f"Only poses can be found here. Give your {args.representation} videos with --motion DIR.")
    videos = find_videos(args.footage, args.motion, frames_per_second=args.frames_per_second, out=args.out)
    if clips.validation_videos and not clips.named_for_validation([video.name for video in videos]):
        raise MADError(f"--validation-videos matches no video. Their names are such as {videos[0].name}.")
    return videos


def _fallback_caption(args: argparse.Namespace) -> str | None:
    """The miniature has no stand-in for the captioning model, and SVD reads no caption."""
    if (args.miniature or args.backbone == "svd") and not args.caption_model:
        return args.caption or catalogue.PROMPT
    return args.caption


def _notes(args: argparse.Namespace, strays: dict[int, str]) -> list[str]:
    notes = []
    if args.miniature:
        notes.append(
            "--miniature has small random weights: this set checks the commands, and can teach a real model nothing."
        )
    if args.miniature and not (args.pose_models or args.motion):
        notes.append("It looks for no poses. To find them, also pass --pose-models DIR; the folder may be empty.")
    if strays:
        line, name = min(strays.items())
        notes.append(
            f"{len(strays)} row(s) of {args.captions.name} name no video; the first is line {line} ({name[:60]})."
        )
    return notes


def _print(report: Report, args: argparse.Namespace) -> None:
    sheet = report["contact_sheet"] and str(args.out / report["contact_sheet"])
    if args.json:
        extras = {"folder": str(args.out), "contact_sheet": sheet, "warnings": report_warnings(report)}
        print(json.dumps(report | extras))
        return
    print("\n".join(report_lines(report)))
    if sheet:
        print(f"Look at {sheet} before you train.")
    if report["splits"]["validation"]["clips"]:
        print(f"{args.out / TEST_SET} has the validation clips, for `generate` and `evaluate`.")


def run(args: argparse.Namespace) -> int:
    """Every flag and file is checked before a model runs. Fails if there is nothing to train on."""
    with needing("diffusers", "Preparing a training set"):
        import diffusers  # noqa: F401
    clips = _recipe(args)
    camera = replace(DASH_CAM, height_m=args.camera_height, fov_deg=args.fov)
    ego = EgoSource(args.path_rate, camera if args.odometry else None)
    videos = _videos(args, clips)
    timelines, strays = read_captions(args.captions, videos) if args.captions else ({}, {})
    with owning_set(args.out):
        device = choose_device(args.device)
        checkpoint = prepare_models.checkpoint(args)
        job = PrepareJob(
            cache=Cache(args.out),
            backbone=args.backbone,
            videos=videos,
            recipe=clips,
            representation=args.representation,
            ego=ego,
            timelines=timelines,
            caption=_fallback_caption(args),
            checkpoint=checkpoint,
            pose_finder=None if args.motion else prepare_models.pose_finder(args, device),
            text_encoder=None if args.backbone == "svd" else prepare_models.text_encoder(args, device),
            describer=prepare_models.describer(args, device),
            vae=prepare_models.vae(args.backbone, checkpoint, device),
        )
        report = prepare_dataset(job, _notes(args, strays))
    if report is None:
        return 0
    _print(report, args)
    return 0 if report["splits"]["training"]["clips"] else 1
