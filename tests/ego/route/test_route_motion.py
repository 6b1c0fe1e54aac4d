import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mad_nodes.ego.route import road_motion, route_motion, route_path
from mad_nodes.ego.route.motion import STEPS_PER_S
from mad_nodes.errors import MADError
from mad_nodes.geometry.angles import directions


def state(route, time_s):
    (right, ahead), heading, speed = route_motion(route).at(time_s)
    return [right, ahead, heading, speed]


@pytest.mark.parametrize(
    ("route", "time_s", "expected"),
    [
        ("36 km/h", 5, [0, 50, 0, 10]),
        ("10 mph", 10, [0, 44.704, 0, 4.4704]),
        ("accelerate to 10 m/s over 4 s", 5, [0, 30, 0, 10]),
        ("accelerate to 10 m/s at 2 m/s²", 5, [0, 25, 0, 10]),
        ("10 m/s; at 1 s stop over 2 s", 9, [0, 20, 0, 0]),
        ("10 m/s; stop in 15 m", 9, [0, 15, 0, 0]),
        ("10 m/s; stop over 2 s for 3 s; 4 m/s over 2 s", 8, [0, 18, 0, 4]),
        ("wait 2 s; reverse at 2 m/s over 2 s", 6, [0, -6, 0, -2]),
        ("at 2 s pass 20 m ahead", 5, [0, 50, 0, 10]),
        ("at 2 s pass 4 m behind", 3, [0, -6, 0, -2]),
    ],
)
def test_values_worked_out_by_hand(route, time_s, expected):
    assert state(route, time_s) == pytest.approx(expected, abs=1e-3)


def test_a_turn_keeps_its_times_and_left_is_left():
    route = "30 km/h; at 2 s turn left 90° over 3 s"
    assert [state(route, time_s)[2] for time_s in (2, 3.5, 5, 9)] == pytest.approx([0, 45, 90, 90], abs=1e-6)
    path = route_path(route)
    right, down, ahead = path.positions[-1]
    assert (path.heading_change_deg, path.path_length, down) == pytest.approx((90, 125 / 3, 0), abs=1e-3)
    assert -right == pytest.approx(ahead - 50 / 3, abs=1e-3)


def test_a_turn_that_is_already_under_way_has_its_rate_from_the_first_instant():
    assert route_motion("30 km/h; already turning left 20° over 2 s").at([0.1, 1, 3])[1] == pytest.approx([1, 10, 20])


def test_a_turn_has_the_radius_asked_for():
    headings = np.radians(route_motion("5 m/s; turn right with a radius of 12 m").headings_deg)
    assert 5 / (np.abs(np.diff(headings)).max() * STEPS_PER_S) == pytest.approx(12)


@given(st.floats(8, 130), st.sampled_from([("left", -3.5), ("right", 3.5)]), st.sampled_from(["", "reverse at"]))
def test_a_lane_change_moves_one_lane_at_any_speed(speed_kmh, side, gear):
    right, _, heading, _ = state(f"{gear} {speed_kmh} km/h; change lane {side[0]}", 20)
    assert (right, heading) == pytest.approx((side[1], 0), abs=0.005)


def test_the_road_ignores_lane_changes_but_not_turns():
    road = road_motion("10 m/s; change lane left; turn right")
    assert road.at(3)[0] == pytest.approx([0, 30])
    assert road.headings_deg[-1] == pytest.approx(-90)


def test_a_turn_pauses_while_the_car_stands():
    route = "20 km/h; turn left; at 1 s stop over 1 s; at 6 s 20 km/h"
    assert 10 < state(route, 2)[2] == state(route, 6)[2] < 80
    assert state(route, 20)[2] == pytest.approx(90)


MANOEUVRES = [
    "turn left",
    "turn right 40°",
    "u-turn",
    "change lane left",
    "straight for 1 s",
    "wait",
    "80 km/h",
    "9 km/h",
]
MANOEUVRES += ["stop for 1 s; 20 km/h", "reverse for 2 s", "turn left gently"]


@given(st.sampled_from(range(5, 61, 5)), st.lists(st.sampled_from(MANOEUVRES), max_size=3))
def test_untimed_manoeuvres_are_a_cars(speed_kmh, manoeuvres):
    motion = route_motion("; ".join([f"{speed_kmh} km/h", *manoeuvres]))
    steps = np.diff(motion.positions_m, axis=0)
    assert not motion.warnings()
    assert np.abs((steps * directions(motion.headings_deg[1:] + 90)).sum(axis=1)).max() < 1e-3  # no skidding
    assert np.abs(np.diff(motion.speeds_mps, 2)).max() * STEPS_PER_S < 0.5  # no jolt


@pytest.mark.parametrize(
    ("route", "told"),
    [
        ("5 km/h; turn left over 1 s", "radius of 0.7 m"),
        ("100 km/h; turn left over 3 s", "18.2 m/s²"),
        ("100 km/h; stop over 1 s", "34.7 m/s²"),
        ("at 1 s pass 10 m ahead; at 2 s pass 10 m ahead, 9 m left", "No car could"),
    ],
)
def test_warns_when_no_car_could_drive_it(route, told):
    assert told in " ".join(route_motion(route).warnings())


@pytest.mark.parametrize(
    ("route", "lines"),
    [
        (
            "30 km/h; at 6 s turn left over 3 s",
            ["From 0 s: drive at 30 km/h.", "6 to 9 s: turn left 90° at 30 km/h. Not seen in a clip of 5 s."],
        ),
        (
            "wait 2 s, speed up to 36 km/h, go 20 m",
            [
                "0 to 2 s: stand still.",
                "2 to 6 s: set off and reach 36 km/h. Not finished in a clip of 5 s.",
                "6 to 8 s: go straight for 20 m at 36 km/h. Not seen in a clip of 5 s.",
            ],
        ),
        ("stop over 2 s for 1 s", ["0 to 3 s: brake from 30 km/h to a stop, then stand for 1 s."]),
        (
            "18 km/h, reverse",
            ["From 0 s: drive at 18 km/h.", "0 to 1.8 s: brake from 18 km/h to a stop, then reverse at 5 km/h."],
        ),
        ("change lane right", ["0 to 3 s: move 3.5 m to the right at 30 km/h."]),
        ("at 2 s pass 20 m ahead", ["0 to 2 s: reach 20 m ahead of the start at 36 km/h."]),
    ],
)
def test_each_statement_is_said_back_with_its_times(route, lines):
    assert [step.line(5) for step in route_motion(route).steps] == lines


def test_says_what_it_assumed():
    assert "starts at 30 km/h" in route_motion("turn left").notes[0]
    assert "cannot see that place" in route_motion("30 km/h; turn left at the junction").notes[0]
    assert "before this is complete" in route_motion("30 km/h; turn left; at 1 s stop").notes[0]
    assert "would miss" in route_motion("100 km/h; at 5 s pass 10 m ahead").notes[0]
    assert not route_motion("30 km/h; turn left; stop; wait 2 s").notes


@given(st.lists(st.tuples(st.integers(-20, 20), st.integers(-5, 40)), min_size=1, max_size=5))
def test_waypoints_are_passed_on_time(places):
    said = [f"at {2 * n} s pass {right} m right, {ahead} m ahead" for n, (right, ahead) in enumerate(places, 1)]
    motion = route_motion("\n".join(said))
    assert np.allclose(motion.at(2 * np.arange(1, len(places) + 1))[0], places, atol=0.01)
    assert motion.headings_deg[0] == pytest.approx(0, abs=1e-9)


def test_a_repeated_waypoint_is_a_stop():
    motion = route_motion("5 m/s; at 3 s pass 10 m ahead; at 5 s pass 10 m ahead; at 9 s pass 20 m ahead, 2 m left")
    assert motion.speeds_mps[0] == pytest.approx(5)
    assert motion.speeds_mps.min() >= 0
    assert np.allclose(motion.at([3, 4, 5])[0], (0, 10))


def test_a_route_goes_on_after_its_last_statement():
    route = "30 km/h; at 2 s turn left 90° over 3 s"
    path = route_path(route)
    assert (path.duration_s, path.extended(120).duration_s) == (5, 120)
    assert path.at(120)[0, ::2, 3] == pytest.approx(state(route, 120)[:2], abs=0.1)
    late = path.window(60, 5)
    assert late.positions[-1] == pytest.approx([0, 0, 125 / 3], abs=0.01)
    assert late.open_ended
    assert not path.window(0, 3).open_ended
    assert path.window(1, math.inf).duration_s == 4


def test_a_recorded_path_does_not_go_on():
    path = replace(route_path("30 km/h"), open_ended=False)
    assert path.extended(9) is path
    with pytest.raises(MADError, match=r"5\.00 s.*9\.00 s"):
        path.at(9)
