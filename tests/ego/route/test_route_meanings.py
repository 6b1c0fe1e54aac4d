"""Sentences that are put together from parts with known meanings, and the paths that release 0.2.0 gave."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mad_nodes.ego.route import ego_motion, route_motion
from mad_nodes.ego.route.upgrade import changed_readings
from mad_nodes.errors import MADError

# For each route, what the parser of 0.2.0 gave at these times: metres right and ahead, the heading and the speed.
RELEASED = json.loads(Path(__file__).with_name("paths_of_0_2_0.json").read_bytes())
TIMES_S = [1, 3, 6, 20]


def words(*choices):
    return st.sampled_from(choices)


def sentence(*parts):
    return st.tuples(*parts).map(lambda found: " ".join(filter(None, found)))


SIDES = words("", "on the left", "on the right", "on your right", "to the left")
LANDMARKS = words("the junction", "the next intersection", "the lights", "the crossing", "the bridge", "the shop")
USERS = words("the pedestrian", "the cyclist", "the parked car", "the bus", "a child")
RIGHT = words("", "right")
NEAR = words("before", "after")
CUES = words("at 20 m", "at 2 s", "after 20 m", "after 2 s", "in 20 m")
STRAIGHT_ON = st.one_of(
    sentence(words("drive", "go", "continue"), RIGHT, words("up to", "through", "past", "across"), LANDMARKS, SIDES),
    sentence(words("drive straight,", "drive on,"), words("right up to", "right through"), LANDMARKS, SIDES),
    sentence(
        words("drive", "go slowly", "keep going"),
        words("past", "by"),
        words("the parked cars", "the trucks", "the oncoming bus", "the houses"),
        SIDES | words("on the left and right"),
    ),
)
STOPS_IN_LANE = st.one_of(
    sentence(words("stop", "come to a stop", "brake"), RIGHT, words("at", "before", "next to", "by"), LANDMARKS, SIDES),
    sentence(words("stop", "stop gently", "halt"), words("for", "behind", "next to", "right beside"), USERS, SIDES),
    sentence(words("stop,", "brake hard,"), RIGHT, words("before", "after", "next to"), LANDMARKS, SIDES),
    sentence(words("stop", "brake hard"), words(", right now", ", right here", ", keeping straight", "straight ahead")),
)
# Words, with the degrees and the metres that they steer to the left.
MANOEUVRES = words(
    ("turn left", 90, 0),
    ("take a right at the lights on the left", -90, 0),
    ("make a 45 degree turn to the right", -45, 0),
    ("bear left right after the bridge", 30, 0),
    ("change lanes to the right", 0, -3.5),
    ("move 2 m left to avoid the cyclist on the right", 0, 2),
    ("merge into the left lane", 0, 3.5),
    ("slow down for the pedestrian on the right", 0, 0),
    ("speed up right away", 0, 0),
    ("turn left, right now", 90, 0),
    ("slow down, right before the lights", 0, 0),
    ("slow down for the left bend", 0, 0),
    ("drive right up to the line", 0, 0),
    ("give way to the car on the right", 0, 0),
)


@pytest.mark.lengthy
@pytest.mark.parametrize("part", range(8))
def test_each_right_reading_of_the_release_keeps_its_path_and_gets_no_note(part):
    for text, released in list(RELEASED.items())[part::8]:
        np.testing.assert_allclose(
            np.column_stack(ego_motion(text).at(TIMES_S)).ravel(), released, atol=0.011, err_msg=text
        )
        assert not changed_readings(text), text


@given(STRAIGHT_ON)
def test_what_is_passed_is_not_steered_at(text):
    motion = route_motion(f"40 km/h; {text}")
    assert not motion.headings_deg.any()
    assert motion.speeds_mps.min() > 0


@given(STOPS_IN_LANE, st.integers(20, 80))
def test_a_stop_for_something_stays_in_lane_and_stays_stopped(text, speed_kmh):
    motion = route_motion(f"{speed_kmh} km/h; {text}")
    assert not motion.headings_deg.any()
    assert np.diff(motion.speeds_mps).max() <= 1e-9
    assert motion.speeds_mps[[0, -1]] * 3.6 == pytest.approx([speed_kmh, 0])


@given(
    st.one_of(
        sentence(words("drive", "go", "creep", "drive straight,", "turn left,"), words("right"), NEAR, LANDMARKS),
        sentence(words("drive", "continue", "cruise slowly"), words("right"), CUES | words("at the wall")),
        sentence(words("stop,", "brake hard,", "come to a halt,", "wait,"), words("right"), CUES),
        sentence(
            words("accelerate,", "turn left,", "change lane left,", "pull over,", "u-turn,", "give way,", "overtake,"),
            words("right"),
            CUES | words("at the lights"),
        ),
        words("drive to right before the lights", "go right after the van", "stand still, right at 2 s"),
        sentence(words("right"), CUES, words(", stop", ", brake gently")),
    )
)
def test_a_right_that_may_be_a_side_or_an_adverb_is_refused(text):
    with pytest.raises(MADError, match=r'two ways.*"turn right"'):
        route_motion(f"40 km/h; {text}")


@given(words("stop", "come to a halt", "brake"), CUES)
def test_right_before_a_time_or_a_distance_adds_nothing_to_a_stop(verb, cue):
    motion = route_motion(f"30 km/h; {verb} right {cue}")
    assert np.array_equal(motion.positions_m, route_motion(f"30 km/h; {verb} {cue}").positions_m)


@given(words("go right", "turn right", "30 km/h, right", "head right"), CUES | words("at the lights"))
def test_right_is_still_a_side_where_it_can_be_nothing_else(turn, cue):
    assert route_motion(f"{turn} {cue}").headings_deg[-1] == pytest.approx(-90)


@given(
    words("turn into", "turn off into", "drive into", "pull into", "continue onto", "turn {0} into"),
    words("the street", "the next road", "the driveway", "the gas station"),
    words("left", "right"),
)
def test_going_into_what_lies_to_one_side_is_a_turn_that_fits_a_street(verb, place, side):
    motion = route_motion(f"50 km/h; {verb.format(side)} {place} on the {side}")
    assert motion.headings_deg[-1] == pytest.approx(90 if side == "left" else -90)
    assert motion.speeds_mps[-1] * 3.6 == pytest.approx(20)


@given(st.lists(MANOEUVRES, min_size=1, max_size=3), words("; ", ", then ", " and then ", ". ", "\n"))
def test_manoeuvres_in_a_row_add_up(manoeuvres, joint):
    motion = route_motion(joint.join(["20 km/h", *(text for text, _, _ in manoeuvres)]))
    steered = [(step.statement.turn_deg, step.statement.left_m) for step in motion.steps]
    assert [each for each in steered if any(each)] == [each[1:] for each in manoeuvres if any(each[1:])]
    assert motion.headings_deg[-1] == pytest.approx(sum(turn_deg for _, turn_deg, _ in manoeuvres), abs=0.01)
    if not any(turn_deg for _, turn_deg, _ in manoeuvres):
        assert -motion.positions_m[-1, 0] == pytest.approx(sum(left_m for _, _, left_m in manoeuvres), abs=0.01)


@given(
    words("at {0} s turn {1} {2}° over {3} s", "turn {2} degrees to the {1} after {0} seconds, over {3} seconds"),
    st.integers(1, 5),
    words("left", "right"),
    st.integers(5, 120),
    st.integers(3, 8),
)
def test_each_number_goes_where_it_was_said(pattern, start_s, side, angle_deg, lasts_s):
    headings_deg = route_motion("30 km/h; " + pattern.format(start_s, side, angle_deg, lasts_s)).at(
        start_s + lasts_s * np.array([0, 0.5, 1])
    )[1]
    assert headings_deg * (1 if side == "left" else -1) == pytest.approx([0, angle_deg / 2, angle_deg], abs=1e-3)
