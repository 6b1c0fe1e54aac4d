"""The figures in docs/reference/evaluation.md for the authors' own clips. Any others must at least rank as these do."""

import pytest
from support.reference import REFERENCE

pytestmark = [pytest.mark.reference, pytest.mark.slow]

PUBLISHED = REFERENCE / "published"
DOCUMENTED_SCENES = {"ego": ["14383152", "17136314", "18045724"], "boxes": ["11053382", "12496433", "18446264"]}


@pytest.mark.parametrize(
    ("folder", "words", "key", "documented", "tolerance"),
    [
        ("ego", ["paths", "--fov-deg=49.5", "--camera-height-m=2.1"], "ade_m", (7.62, 1.97), 0.2),
        ("boxes", ["boxes", "--looks-a-second=2", "--width=1280", "--height=704"], "iou", (0.42, 0.49), 0.015),
    ],
)
def test_steered_clips_score_better(command, folder, words, key, documented, tolerance):
    runs = [f"--futures={name}={PUBLISHED / folder / name}" for name in ("unsteered", "steered")]
    result = command("evaluate", *words, "--truth", PUBLISHED / folder / "truth", *runs, "--json")
    unsteered, steered, difference = (row[key] for row in result["table"])
    assert not any(run["failed"] or run["missing"] for run in result["runs"])
    assert difference > 0 if key == "iou" else difference < 0
    if [row["scene"] for row in result["runs"][0]["scenes"]] == DOCUMENTED_SCENES[folder]:
        assert (unsteered, steered) == pytest.approx(documented, abs=tolerance)
