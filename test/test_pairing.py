import numpy as np
import pytest

from eea_perception.camera.pairing import Pairer


def paired(rate, skews, loss=0.0, loops=1, lateness=0.0, seed=0, frames=90):
    """The pairs that are made and those that could be, as (loop, frame) of each side."""
    random, arrivals, possible = np.random.default_rng(seed), [], []
    for loop in range(loops):
        for n in range(frames):
            skew, kept = random.uniform(*skews), random.random(2) >= loss
            possible += [(loop, n)] * int(kept.all())
            for side in np.flatnonzero(kept).tolist():
                arrival = (loop * frames + n) / rate + side * (skew + lateness)
                arrivals.append((arrival, side, 1000 + n / rate + side * skew, (loop, n)))
    pairer = Pairer(2, 0.025)
    pairs = [pair for _, *arrival in sorted(arrivals) for pair in pairer.add(*arrival)]
    return pairs + pairer.flush(), possible


@pytest.mark.parametrize(
    "rate, skews", [(30, (0, 0)), (30, (0.002, 0.002)), (60, (-0.005, 0.005)), (10, (0.02, 0.024))]
)
@pytest.mark.parametrize("lateness", [0, 0.2, -0.2])
def test_every_frame_with_both_images_is_paired(rate, skews, lateness):
    pairs, possible = paired(rate, skews, loss=0.15, lateness=lateness)
    assert pairs == [(frame, frame) for frame in possible]


@pytest.mark.parametrize("loss", [0, 0.15])
def test_a_wandering_skew_never_pairs_neighbours(loss):
    for seed in range(30):
        pairs, possible = paired(30, (0.004, 0.02), loss=loss, seed=seed)
        assert pairs == [(frame, frame) for frame in possible]


@pytest.mark.parametrize("lateness", [0, 0.05, -0.05])
def test_loops_with_loss_give_like_results(lateness):
    for seed in range(10):
        pairs, possible = paired(30, (0.001, 0.002), loss=0.1, loops=3, lateness=lateness, seed=seed)
        assert all(left == right for left, right in pairs)
        assert len(set(pairs)) == len(pairs) >= len(possible) - 4


def test_a_skew_past_the_tolerance_is_measured():
    pairer = Pairer(2, 0.025)
    pairs = [pairer.add(side, n / 10 + side * 0.04, n) for n in range(50) for side in (0, 1)]
    assert not any(pairs) and not pairer.flush()
    assert pairer.skew() == pytest.approx(0.04) and pairer.unpaired == 50


def test_a_repeated_stamp_is_used_once_and_a_silent_side_holds_little():
    pairer = Pairer(2, 0.025)
    assert [pairer.add(side, 5.0, side) for side in (0, 1, 0, 1)] == [[], [(0, 1)], [], []]
    for n in range(1000):
        pairer.add(0, 6.0 + n, n)
    assert pairer.unpaired > 950


def test_one_image_out_of_order_is_no_jump_in_time_but_two_are():
    pairer, stamps = Pairer(1, 0.025), [1.0, 1.2, 1.1, 1.3, 1.1, 1.15, 1.2]
    assert [item for stamp in stamps for (item,) in pairer.add(0, stamp, stamp)] == [1.0, 1.2, 1.3, 1.15, 1.2]
