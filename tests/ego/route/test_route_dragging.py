import re

import numpy as np
import pytest

from mad_nodes.ego.route import route_motion
from mad_nodes.ego.route.dragging import dragged_route
from mad_nodes.errors import MADError
from mad_nodes.geometry.angles import directions

ROUTES = [
    "40 km/h",
    "20 km/h\nat 1 s turn left 90° over 4 s  # the junction",
    "50 km/h\nat 1 s change lane left over 3 s",
    "35 km/h; at 1 s stop over 3.5 s",
    "wait 1 s then go",
    "at 1 s turn left 20°; at 3 s 20 km/h",
    "at 1 s accelerate to 30 km/h",
    "drive 20 m and stop",
    "reverse at 8 km/h",
    "turn right slowly",
    "drive slowly, then go straight",
]
WAYPOINTS = "30 km/h # opening\nat 2 s pass 17 m ahead\nat 4 s pass 8 m left, 30 m ahead"


@pytest.mark.parametrize("text", ROUTES)
@pytest.mark.parametrize("time_s", [3, 5])
def test_a_small_drag_keeps_the_speeds_and_changes_little(text, time_s):
    before = route_motion(text)
    sideways = directions(before.at(time_s)[1] - 90)
    changed = dragged_route(text, time_s, 0.1 * sideways)
    after = route_motion(changed)
    assert changed.startswith(text) or ("turn" in text and "bend" not in changed)
    assert changed != text
    np.testing.assert_allclose(after.speeds_mps, before.speeds_mps, atol=1e-6)
    assert 0.03 < (after.at(time_s)[0] - before.at(time_s)[0]) @ sideways < 0.13
    assert np.abs(after.positions_m[:601] - before.positions_m[:601]).max() < 1


@pytest.mark.parametrize("text", [*ROUTES, WAYPOINTS])
@pytest.mark.parametrize("shift_m", [(0, 300), (-500, 20), (3, -100)])
def test_a_far_drag_stays_drivable(text, shift_m):
    after = route_motion(dragged_route(text, 2, shift_m))
    assert not after.warnings()
    assert np.abs(after.speeds_mps).max() <= 1.25 * np.abs(route_motion(text).speeds_mps).max() + 1


def test_a_sideways_drag_bends_the_road_one_way():
    after = route_motion(dragged_route("40 km/h", 3, (-4, 0)))
    assert after.at(3)[0][0] == pytest.approx(-4, abs=0.1)
    assert np.diff(after.headings_deg).min() >= -1e-9


def test_dragging_again_rewrites_the_same_bend():
    once = dragged_route("40 km/h", 3, (-4, 0))
    assert once == "40 km/h; from 0 s to 3 s bend left 13.7°"
    assert route_motion(dragged_route(once, 3, (6, 0))).at(3)[0][0] == pytest.approx(2, abs=0.1)
    assert dragged_route(once, 3, (6, 0)).count("bend") == 1


@pytest.mark.parametrize("time_s", [3, 5, 7])
def test_easing_a_turn_changes_its_own_angle(time_s):
    text = "20 km/h\nat 1 s turn left 90° over 4 s  # the junction"
    rightwards = directions(route_motion(text).at(time_s)[1] - 90)
    eased = re.fullmatch(text.replace("90", "([0-9.]+)"), dragged_route(text, time_s, 0.5 * rightwards))
    assert 70 < float(eased[1]) < 90


@pytest.mark.parametrize(
    ("text", "time_s", "left"),
    [
        ("40 km/h; from 0 s to 3 s bend left 13.7°", 3, "40 km/h"),
        ("40 km/h\nat 1 s turn right 10° over 2 s\nat 9 s stop", 3, "40 km/h\nat 9 s stop"),
        ("30 km/h; turn left 10° over 2 s; stop", 2, "30 km/h; straight for 2 s; stop"),
        ("follow the road; from 0 s to 3 s move left 1 m", 3, "follow the road"),
    ],
)
def test_a_bend_that_is_dragged_straight_is_taken_out(text, time_s, left):
    assert dragged_route(text, time_s, (-route_motion(text).at(time_s)[0][0], 0)) == left


def test_a_road_that_is_followed_is_still_followed_after_a_drag():
    (stretch,) = route_motion(dragged_route("follow the road", 3, (-1, 0))).on_road
    assert (stretch.end_s, stretch.left_m[-1]) == pytest.approx((np.inf, 1), abs=0.05)


@pytest.mark.parametrize("text", ["0 km/h", "wait 2 s", "stand still # at the lights"])
def test_a_standing_route_that_cannot_get_there_keeps_its_text(text):
    assert dragged_route(text, 3, (2, 0)) == text


def test_a_route_that_names_someone_is_not_dragged():
    with pytest.raises(MADError, match="cannot be dragged"):
        dragged_route("follow the van", 3, (1, 0))


def test_a_later_drag_leaves_an_earlier_one_in_place():
    once = dragged_route("40 km/h", 2, (-2, 0))
    assert route_motion(dragged_route(once, 4, (2, 0))).at(2)[0] == pytest.approx(route_motion(once).at(2)[0])


def test_a_moment_before_the_car_sets_off_cannot_be_steered():
    assert dragged_route("wait 4 s then go", 3, (2, 2)) == "wait 4 s then go"


def test_what_never_moves_gets_a_waypoint_within_reach():
    assert dragged_route("", 3, (0, 9)) == "at 3 s pass 9 m ahead"
    assert dragged_route("parked # the van", 3, (0, 9)) == "# the van\nat 3 s pass 9 m ahead"
    assert route_motion(dragged_route("", 3, (0, 150), 5 / 3.6)).speeds_mps.max() * 3.6 < 10


def test_only_the_dragged_waypoint_changes():
    assert dragged_route(WAYPOINTS, 4, (1, 0)) == WAYPOINTS.replace("8 m left", "7 m left")
    assert dragged_route("at 4 s pass 40 m ahead", 2, (1, 0)).startswith("at 2 s pass 1 m right, 20 m ahead; at 4 s")


def test_an_actor_is_dragged_in_its_own_axes():
    walking_mps = 5 / 3.6
    text = dragged_route("walk", 4, (1, 0), walking_mps)
    assert route_motion(text, walking_mps).placed((8, 24), 90).at(4)[0] == pytest.approx((2.6, 25), abs=0.15)


@pytest.mark.parametrize(("time_s", "shift_m"), [(0, (1, 1)), (500, (1, 1)), (2, (np.nan, 1))])
def test_a_drag_to_nowhere_is_refused(time_s, shift_m):
    with pytest.raises(MADError, match="A drag needs"):
        dragged_route("40 km/h", time_s, shift_m)
