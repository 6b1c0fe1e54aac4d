"""`mad-drive evaluate`: the paper's scores, of one run or of several side by side."""

import argparse
import contextlib
import functools
import json
import sys
from collections.abc import Callable
from pathlib import Path

from ... import video
from ...boxes import detector
from ...boxes.files import given_size, read_tracks
from ...clip import MAX_DRIVE_S
from ...errors import MADError
from ...formats.privacy import model_name
from ...scoring.displacement import HORIZON_S
from ...scoring.overlap import LOOKS_A_SECOND, Finder, detector_finder
from ..devices import choose_device
from ..evaluation import networks
from ..evaluation.comparison.folder import add_to_table, check_free
from ..evaluation.comparison.table import Comparison
from ..evaluation.folders import Files, SceneFolder
from ..evaluation.objects import keypoint_finder, score_objects
from ..evaluation.paths import SUFFIXES, PathScoring, score_paths
from ..evaluation.quality import score_quality
from ..evaluation.report import NothingScored, Score, ScoreReport
from ..evaluation.study.results import StudyResults
from ..evaluation.study.server import LOOPBACK, StudyServer
from ..evaluation.study.trials import Study
from ..evaluation.study.votes import read_votes
from ..evaluation.text import FRAMES, score_text
from ..sheets import write_sheet
from ..vlm import DEFAULT_MODEL, load_vlm
from .odometry import add_estimator_arguments, check_camera, check_new, chosen_estimator
from .reading import add_frames_per_second


def _up_to(limit: float, kind: type = float) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not 0 < kind(text) <= limit:
            raise argparse.ArgumentTypeError(f"{text} is out of range: give more than 0, and up to {limit:g}")
        return kind(text)

    return number


def _add_truth(parser: argparse.ArgumentParser, holds: str) -> None:
    parser.add_argument("--truth", type=Path, required=True, metavar="DIR", help=f"DIR/SCENE.ext: {holds}")


def _add_futures(parser: argparse.ArgumentParser, holds: str = "the generated videos") -> None:
    parser.add_argument(
        "--futures",
        action="append",
        required=True,
        metavar="[NAME=]DIR",
        help=f"DIR/SCENE/K.ext: {holds}. To compare runs, give it once for each, with a name",
    )
    parser.add_argument(
        "--table", type=Path, metavar="DIR", help="add the named runs' scores to the table in DIR, and their videos"
    )


def _truth(args: argparse.Namespace) -> SceneFolder:
    return SceneFolder(args.truth, args.frames_per_second)


def _named_folders(flag: str, arguments: list[str], frames_per_second: float | None) -> dict[str, SceneFolder]:
    folders = {}
    for argument in arguments:
        name, _, folder = argument.partition("=")
        if not name or not folder or name in folders:
            raise MADError(f"Got {flag} {argument}. Expected NAME=DIR with a name of its own, such as mad=out/rgb.")
        folders[name] = SceneFolder(Path(folder).expanduser(), frames_per_second)
    return folders


def _add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, cuda, cuda:1 or mps (default: the best there is)")


def _add_paths(parser: argparse.ArgumentParser) -> None:
    """minADE@k, APD@k and ADE between each scene's true path and its k futures, as videos or path files."""
    _add_truth(parser, "a video, a path file or a scene")
    _add_futures(parser, "videos or path files")
    parser.add_argument("--rate", type=_up_to(1e6), help="poses a second, for files without times")
    parser.add_argument(
        "--ground",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="measure as seen from above, which is the default; --no-ground measures in 3D",
    )
    add_estimator_arguments(parser, "the lens that the futures were made with")


def _score_paths(args: argparse.Namespace, futures: SceneFolder) -> ScoreReport:
    check_camera(args)
    scoring = PathScoring(
        horizon_s=args.horizon_s,
        rate=args.rate,
        ground=args.ground,
        camera_height_m=args.camera_height_m,
        fov_deg=args.fov_deg,
    )
    return score_paths(_truth(args), futures, scoring, lambda: chosen_estimator(args))


def _add_boxes(parser: argparse.ArgumentParser) -> None:
    """IoU between the asked and the detected boxes. An object that does not appear scores 0."""
    _add_truth(parser, "the asked boxes, in any track file, or a scene")
    _add_futures(parser)
    parser.add_argument(
        "--car-model", type=Path, metavar="FILE", help="OpenPifPaf's car model, which the paper uses (default: DETR)"
    )
    parser.add_argument(
        "--looks-a-second",
        type=_up_to(1000),
        default=LOOKS_A_SECOND,
        help="how often the detector runs (default: %(default)g)",
    )
    parser.add_argument("--rate", type=float, help="frames a second, for track files without times")
    for side in ("width", "height"):
        parser.add_argument(f"--{side}", type=int, default=0, help=f"the picture's {side}, for track files without it")
    _add_device(parser)


def _score_boxes(args: argparse.Namespace, futures: SceneFolder) -> ScoreReport:
    def load() -> Finder:
        device = choose_device(args.device)
        if args.car_model:
            return keypoint_finder(args.car_model, device)
        return detector_finder(detector.load_detector(device))

    read = functools.partial(read_tracks, size=given_size(args.width, args.height), rate=args.rate)
    report = score_objects(_truth(args), futures, load, args.looks_a_second, args.horizon_s, read)
    report.facts["detector"] = f"OpenPifPaf ({args.car_model.name})" if args.car_model else detector.MODEL
    return report


def _add_text(parser: argparse.ArgumentParser) -> None:
    """The share of videos in which a vision-language model sees the action and the object that the prompt names."""
    parser.add_argument(
        "--prompts",
        type=Path,
        required=True,
        metavar="CSV",
        help="the columns scene and prompt, or scene, action_question and object_question",
    )
    _add_futures(parser)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a Hub name or a folder (default: %(default)s)")
    parser.add_argument(
        "--frames", type=_up_to(64, int), default=FRAMES, help="frames shown to it (default: %(default)s)"
    )
    _add_device(parser)


def _score_text(args: argparse.Namespace, futures: SceneFolder) -> ScoreReport:
    device = choose_device(args.device)
    report = score_text(args.prompts, futures, lambda: load_vlm(args.model, device).ask, args.frames, args.horizon_s)
    report.facts["model"] = model_name(args.model)
    return report


def _add_quality(parser: argparse.ArgumentParser) -> None:
    """FID and FVD between real and generated videos."""
    _add_truth(parser, "the real videos")
    _add_futures(parser)
    parser.add_argument(
        "--network",
        default=networks.INCEPTION,
        help="for FID: inception, a file of its weights, or timm/NAME (default: %(default)s)",
    )
    parser.add_argument("--i3d", type=Path, metavar="FILE", help="i3d_torchscript.pt, without which there is no FVD")
    parser.add_argument("--trust-i3d", action="store_true", help="run that file even if it is not the known one")
    _add_device(parser)


def _score_quality(args: argparse.Namespace, futures: SceneFolder) -> ScoreReport:
    def load() -> dict[str, networks.Network]:
        device = choose_device(args.device)
        of_videos = {"fvd": networks.load_i3d(args.i3d, device, trusted=args.trust_i3d)} if args.i3d else {}
        return {"fid": networks.load_picture_network(args.network, device), **of_videos}

    report = score_quality(_truth(args), futures, load, args.horizon_s)
    if args.network.startswith("timm/"):
        report.note(f"Warning: an FID on {args.network} cannot be compared with published ones, which use Inception.")
    if not args.i3d:
        report.scores["fvd"] = Score("FVD", None, 0)
        report.note("There is no FVD. For one, give StyleGAN-V's i3d_torchscript.pt as --i3d.")
    return report


def _add_study(parser: argparse.ArgumentParser) -> None:
    """Serves a blind A/B test until Ctrl+C, then prints win rates and Elo. With no --model, only prints them."""
    parser.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="NAME=DIR",
        help="a model's videos, as DIR/SCENE/K.ext or DIR/SCENE.ext; give two or more",
    )
    parser.add_argument(
        "--votes", type=Path, default=Path("votes.jsonl"), metavar="FILE", help="where votes go (default: %(default)s)"
    )
    parser.add_argument("--host", default=LOOPBACK, help="0.0.0.0 lets other computers in (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8765, help="0 takes any free one (default: %(default)s)")


def _serve(args: argparse.Namespace) -> None:
    folders = _named_folders("--model", args.model, args.frames_per_second)
    models = {name: folder.futures(video.SUFFIXES) for name, folder in folders.items()}
    study = Study(models, args.votes, args.horizon_s)
    with StudyServer(study, args.host, args.port) as server, contextlib.suppress(KeyboardInterrupt):
        lines = [f"Missing: {problem.scene}: {problem.reason}" for problem in study.missing]
        if not server.is_private:
            lines.append("Warning: anyone who can reach this computer can watch the videos and vote.")
        lines.append(
            f"Open {server.url} to rate {len(study.comparisons)} pairs. Votes go to {args.votes}. Ctrl+C ends."
        )
        print("\n".join(lines), file=sys.stderr, flush=True)
        server.serve_forever()


def _score_study(args: argparse.Namespace) -> StudyResults:
    if args.model:
        _serve(args)
    if not args.votes.is_file() or not args.votes.stat().st_size:
        raise MADError(f"There are no votes in {args.votes}. To collect some, give --model NAME=DIR for each model.")
    return StudyResults(read_votes(args.votes))


_KINDS = {
    "paths": (_add_paths, _score_paths, "minADE, APD and ADE of the ego path"),
    "boxes": (_add_boxes, _score_boxes, "IoU between the asked and the detected boxes"),
    "text": (_add_text, _score_text, "the share of yes answers from a vision-language model"),
    "quality": (_add_quality, _score_quality, "FID and FVD"),
    "study": (_add_study, _score_study, "a blind A/B test in the browser, with win rates and Elo"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parsers = parser.add_subparsers(dest="kind", required=True, metavar="KIND")
    for name, (add_flags, score, summary) in _KINDS.items():
        kind = parsers.add_parser(name, help=summary, description=add_flags.__doc__)
        add_flags(kind)
        kind.add_argument(
            "--horizon-s", type=_up_to(MAX_DRIVE_S), default=HORIZON_S, help="seconds to use (default: %(default)g)"
        )
        add_frames_per_second(kind)
        kind.add_argument("--json", action="store_true", help="print JSON alone")
        kind.add_argument("--csv", type=Path, metavar="FILE", help="also write a row for each scene, or each vote")
        kind.add_argument(
            "--overwrite", action="store_true", help="replace the CSV file, or this kind of score in the table"
        )
        kind.set_defaults(score=score)


def _compare(args: argparse.Namespace) -> Comparison:
    """Every folder is checked before the first run is scored."""
    runs = _named_folders("--futures", args.futures, args.frames_per_second)
    files = {name: folder.futures(SUFFIXES) for name, folder in runs.items()}
    if args.table:
        check_free(args.table, args.kind, overwrite=args.overwrite)
    reports = {}
    for name, folder in runs.items():
        try:
            reports[name] = args.score(args, folder)
        except NothingScored as error:
            raise NothingScored(f"The run {name}: {error}") from error
    comparison = Comparison({args.kind: reports})
    if args.table:
        real: Files = {}
        with contextlib.suppress(MADError):  # a truth of path files has no video to show
            real = _truth(args).futures(video.SUFFIXES) if args.kind in ("paths", "quality") else {}
        add_to_table(args.table, comparison, files, real, args.horizon_s)
    return comparison


def _report(args: argparse.Namespace) -> ScoreReport | Comparison | StudyResults:
    if args.kind == "study":
        return args.score(args)
    first = args.futures[0]
    is_named = "=" in first and not Path(first).exists()
    if is_named or len(args.futures) > 1 or args.table:
        return _compare(args)
    return args.score(args, SceneFolder(Path(first), args.frames_per_second))


def run(args: argparse.Namespace) -> None:
    check_new(args.csv, args.overwrite)
    report = _report(args)
    print(json.dumps(report.to_document(), indent=2) if args.json else report.to_text())
    if args.csv:
        write_sheet(args.csv, report.sheet(), overwrite=args.overwrite)
