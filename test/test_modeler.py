import gc
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pytest
from numba.extending import is_jitted
from shapes import parts_in, volume_overlap

from eea_perception.camera.rig import pinhole_rig
from eea_perception.errors import InputError
from eea_perception.experiments.filming import Studio
from eea_perception.experiments.filming_scenes import (
    BLUE,
    LYING,
    dumbbell,
    gripper,
    hammer,
    look_at,
    moved,
    solid,
    stack,
)
from eea_perception.messages.records import decode_observation, encode_observation
from eea_perception.modeling.modeler import Modeler
from eea_perception.parameters import Parameters
from eea_perception.perception import Perception
from eea_perception.rendering.bullet import BulletRenderer
from eea_perception.rendering.genes import genes_of
from eea_perception.rendering.miss import miss_at
from eea_perception.scene.geometry import make_pose

BALL = [solid("sphere", 0.07, (0, 0, 0.035))]
THINGS = {
    "ball": BALL,
    "block": [solid("box", (0.09, 0.05, 0.06), (0, 0, 0.03))],
    "can": [solid("cylinder", (0.06, 0.06, 0.11), (0, 0, 0.055))],
    "pill": [solid("capsule", (0.04, 0.04, 0.14), (0, 0, 0.02), LYING)],
    "dumbbell": dumbbell(),
    "hammer": hammer(),
    "bottle": [
        solid("cylinder", (0.07, 0.07, 0.1), (0, 0, 0.05)),
        solid("cylinder", (0.03, 0.03, 0.1), (0, 0, 0.1)),
    ],
    "three balls on a rod, and a mast": [
        *(solid("sphere", 0.05, (x, 0, 0.025)) for x in (-0.11, 0, 0.11)),
        solid("cylinder", (0.018, 0.018, 0.22), (0, 0, 0.025), LYING),
        solid("capsule", (0.025, 0.025, 0.12), (0, 0, 0.085)),
    ],
    "arch": [
        *(solid("box", (0.035, 0.05, 0.08), (x, 0, 0.04)) for x in (-0.06, 0.06)),
        solid("box", (0.18, 0.05, 0.03), (0, 0, 0.095)),
    ],
    "lamp": [
        solid("box", (0.09, 0.09, 0.03), (0, 0, 0.015)),
        solid("cylinder", (0.02, 0.02, 0.13), (0, 0, 0.08)),
        solid("sphere", 0.06, (0, 0, 0.145)),
    ],
}


def red(**more):
    return Modeler(Parameters(target=("red",), **more))


def watch(modeler, studio, scenes, start=0):
    return [modeler.update(studio.film((start + n) / 30, parts)) for n, parts in enumerate(scenes)]


def outline_overlap(found, true, camera):
    pixels = np.mgrid[: camera.width, : camera.height].reshape(2, -1).T
    first, second = (miss_at(genes_of(parts), camera, pixels) < 0 for parts in (found, true))
    return (first & second).sum() / (first | second).sum()


def ids_in(observation):
    return {group.id: sorted(part.id for part in group.parts) for group in observation.groups}


@pytest.mark.parametrize("name", THINGS)
def test_the_first_frame_holds_the_right_parts(name):
    rng, exact = np.random.default_rng(list(name.encode())), 0
    for seed in range(2):
        parts = moved(THINGS[name], (*rng.uniform(-0.04, 0.04, 2), 0), (0, 0, rng.uniform(-0.7, 0.7)))
        (seen,) = watch(red(seed=seed), Studio(seed=seed), [parts])
        exact += sorted(p.shape for p in parts_in(seen)) == sorted(p.shape for p in parts)
        assert volume_overlap(parts_in(seen), parts) > (0.85 if name == "arch" else 0.88)
        assert [group.fit > 0.9 for group in seen.groups] == [True]
    assert exact >= (1 if name == "arch" else 2)  # a quarter of arches come out with a fourth box


@pytest.mark.parametrize("scale", [0.2, 25])
def test_the_size_of_the_scene_does_not_matter(scale):
    parts = [
        replace(p, pose=make_pose(scale * p.position, p.rotation), size=scale * p.size) for p in dumbbell()
    ]
    rig = pinhole_rig(320, 240, 400, 0.12 * scale)
    studio = Studio(rig, look_at(scale * np.array((0.2, -0.6, 0.3)), (0, 0, 0), rig.baseline), table=False)
    assert volume_overlap(parts_in(watch(red(), studio, [parts] * 3)[-1]), parts) > 0.85


def test_a_fixed_frame_far_from_the_robot_costs_no_precision():
    far, pair = make_pose((4e5, 5e6, 300)), Studio().film(0, dumbbell())
    found = parts_in(red().update(replace(pair, pose=far @ pair.pose)))
    assert volume_overlap(moved(found, -far[:3, 3]), dumbbell()) > 0.9


def test_a_carried_thing_keeps_its_ids_and_few_pixels_are_read():
    path = [((0.001 * n, 0, 1e-4 * n * n), (0, 0.004 * n, 0.01 * n)) for n in range(30)]
    held = hammer() + gripper((0, 0, 0.013))
    seen = watch(red(), Studio(), [hammer(), *(moved(held, *step) for step in path)])
    assert all(ids_in(observation) == ids_in(seen[0]) for observation in seen)
    assert volume_overlap(parts_in(seen[-1]), moved(hammer(), *path[-1])) > 0.9
    assert np.median([observation.pixels for observation in seen]) < 0.01 * 2 * 640 * 480


def test_a_thing_carried_over_and_over_neither_spins_nor_wears_out():
    studio, modeler = Studio(pinhole_rig(320, 240, 300, 0.12)), red()
    held = dumbbell() + gripper((0, 0, 0.035))
    rise = [studio.film(0, moved(held, (0, 0, 0.004 * n), (0, 0, 0.3))) for n in range(25)]
    pairs = [studio.film(0, moved(dumbbell(), turn=(0, 0, 0.3))), *(rise + rise[::-1]) * 40]
    groups = [modeler.update(replace(pair, stamp=n / 30)).groups for n, pair in enumerate(pairs)]
    assert {(len(seen), seen[0].id, seen[0].presence) for seen in groups} == {(1, 1, "seen")}
    assert groups[-1][0].revision < 15
    assert volume_overlap([p.part for p in groups[-1][0].parts], moved(dumbbell(), turn=(0, 0, 0.3))) > 0.9


def test_halves_that_a_gripper_parted_become_one_thing():
    scenes = [dumbbell() + gripper((0, 0, 0.035 + 0.01 * max(n - 3, 0))) for n in range(15)] + [
        dumbbell()
    ] * 70
    last = watch(red(), Studio(), scenes)[-1]
    assert [len(group.parts) for group in last.groups] == [3]
    assert volume_overlap(parts_in(last), dumbbell()) > 0.9


@pytest.mark.parametrize("target", ["red", "auto"])
def test_a_thing_that_starts_half_out_of_view_mends(target):
    scenes = [moved(dumbbell(), (max(0.3 - 0.01 * n, 0.1), 0, 0)) for n in range(90)]
    last = watch(Modeler(Parameters(target=target)), Studio(), scenes)[-1]
    assert len(parts_in(last)) == 3
    assert volume_overlap(parts_in(last), scenes[-1]) > 0.88


def test_touching_things_come_apart_and_the_larger_keeps_the_id():
    block, ball = THINGS["block"], moved(BALL, (0.08, 0, 0))
    seen = watch(red(), Studio(), [block + moved(ball, (0, 0, 0.002 * max(n - 3, 0))) for n in range(12)])
    (whole,), (larger, smaller) = seen[0].groups, seen[-1].groups
    assert (larger.id, smaller.split_from) == (whole.id, whole.id)
    assert sorted([*ids_in(seen[-1])[larger.id], *ids_in(seen[-1])[smaller.id]]) == ids_in(seen[0])[whole.id]
    assert larger.parts[0].part.position == pytest.approx(block[0].position, abs=0.001)


def test_hidden_things_stay_and_removed_ones_are_lost_and_known_again():
    screen = [solid("box", (0.4, 0.01, 0.16), (0, -0.12, 0.08), colour=BLUE)]
    modeler, studio, elsewhere = red(), Studio(), moved(hammer(), (0.03, 0.08, 0), (0, 0, 2.6))
    first = watch(modeler, studio, [hammer()] * 3)[-1]
    hidden = watch(modeler, studio, [hammer() + screen] * 20, 3)
    assert {seen.groups[0].presence for seen in hidden} == {"hidden"}
    assert (hidden[-1].groups[0].parts[0].position_std > 2 * hidden[0].groups[0].parts[0].position_std).all()
    assert watch(modeler, studio, [[]] * 15, 23)[-1].groups[0].presence == "lost"
    back = watch(modeler, studio, [elsewhere] * 10, 38)[-1]
    assert ids_in(back) == ids_in(first)
    assert volume_overlap(parts_in(back), elsewhere) > 0.85


def test_ten_look_alikes_in_rows_are_each_at_their_own_depth():
    places = [(x, y, 0.02) for y in (-0.12, 0, 0.13, 0.28) for x in (0, -0.09, 0.09)][:10]
    balls = [solid("sphere", 0.04, place) for place in places]
    found = parts_in(watch(red(), Studio(), [balls] * 2)[-1])
    assert len(found) == 10
    assert all(min(np.linalg.norm(ball.position - p.position) for p in found) < 0.002 for ball in balls)


@pytest.mark.parametrize("target", ["red", "auto"])
def test_a_block_set_on_its_twin_and_taken_off_lifts_only_itself(target):
    studio, perception = Studio(pinhole_rig(320, 240, 300, 0.12)), Perception(Parameters(target=target))
    lower, lifts = moved(THINGS["block"], turn=(0, 0, 0.4)), []
    for n in range(90):
        x, z = (
            np.interp(n, (20, 35), (-0.15, 0)),
            np.interp(n, (5, 20, 35, 50, 65, 80), (0, 0.1, 0.1, 0.06, 0.06, 0.14)),
        )
        upper = moved(lower, (x, 0, z))
        result = perception.update(studio.film(n / 30, lower + upper))
        lifts += [event.object for event in result.events if event.type == "lift"]
    assert set(lifts) == {max(result.structure.objects, key=lambda thing: thing.pose[2, 3]).id}
    assert [len(group.parts) for group in result.observation.groups] == [1, 1]
    assert volume_overlap(parts_in(result.observation), lower + upper) > 0.8


@pytest.mark.parametrize("baseline", [0.12, 0])
def test_flush_blocks_that_part_are_not_taken_for_one_that_rises(baseline):
    studio, perception = Studio(pinhole_rig(480, 360, 450, baseline)), Perception(Parameters(target="red"))
    events = []
    for n in range(100):
        places = (-0.045, np.interp(n, (10, 50), (0.045, 0.16)))
        scene = moved([part for x in places for part in moved(THINGS["block"], (x, 0, 0))], turn=(0, 0, 0.25))
        result = perception.update(studio.film(n / 30, scene))
        events += [event.type for event in result.events]
    assert "lift" not in events
    found, camera = parts_in(result.observation), result.pair.cameras[0]
    assert outline_overlap(found, scene, camera) > 0.85  # one camera knows no more
    if baseline:
        assert volume_overlap(found, scene) > 0.85


def test_a_new_thing_is_noticed_while_a_larger_one_is_hidden_elsewhere():
    block, ball = moved(THINGS["block"], (-0.15, 0, 0), (0, 0, 0.4)), [solid("sphere", 0.05, (0.2, 0, 0.025))]
    screen = [solid("box", (0.2, 0.01, 0.16), (-0.13, -0.1, 0.08), colour=BLUE)]
    last = watch(red(), Studio(), [block] * 2 + [block + screen] * 3 + [block + screen + ball] * 25)[-1]
    assert [group.presence for group in last.groups] == ["hidden", "seen"]


def test_a_later_arrival_is_modelled_a_little_each_frame():
    modeler, studio, both = red(), Studio(), [*BALL, *moved(THINGS["block"], (0.14, 0, 0), (0, 0, 0.6))]
    watch(modeler, studio, [BALL] * 2)
    committees = []
    for n in range(2, 35):
        last = modeler.update(studio.film(n / 30, both))
        committees.append(len(modeler.insight().committee))
    assert volume_overlap(parts_in(last), both) > 0.9
    assert committees[-1] == 0
    assert np.count_nonzero(committees) > 3


def test_workspace_and_parts_are_kept_to():
    scene = moved(dumbbell(), (-0.08, 0, 0)) + moved(BALL, (0.2, 0, 0))
    (seen,) = watch(red(workspace=(-1, -1, -1, 0.1, 1, 1), parts=2), Studio(), [scene])
    assert len(parts_in(seen)) == 2
    assert all(part.position[0] < 0.1 for part in parts_in(seen))


def test_pybullet_can_score_the_competing_models(monkeypatch):
    modeler, drawn, draw = red(renderer="pybullet", parts=1), [], BulletRenderer.index_along
    monkeypatch.setattr(BulletRenderer, "index_along", lambda *given: drawn.append(1) or draw(*given))
    (seen,) = watch(modeler, Studio(pinhole_rig(160, 120, 240, 0.12)), [BALL])
    assert len(drawn) > 20  # with rays, it draws only the winner
    assert volume_overlap(parts_in(seen), BALL) > 0.8


def test_the_same_input_and_seed_give_the_same_result():
    pairs = [Studio().film(n / 30, moved(hammer(), (0, 0, 0.003 * n))) for n in range(3)]
    first, second = (
        [encode_observation(modeler.update(pair)) for pair in pairs] for modeler in (red(), red())
    )
    assert first == second
    assert len(parts_in(decode_observation(first[-1]))) == len(hammer())


def test_a_jump_in_time_or_a_reset_starts_another_epoch_with_new_ids():
    modeler, pair = red(), Studio().film(0, BALL)
    seen = [modeler.update(replace(pair, stamp=stamp)) for stamp in (5.0, 5.1, 5.1, 1.0, 1.1, 90.0)]
    modeler.reset()
    seen.append(modeler.update(replace(pair, stamp=90.1)))
    epochs = [observation.epoch for observation in seen]
    assert [epochs.index(epoch) for epoch in epochs] == [0, 0, 0, 3, 3, 5, 6]
    assert [observation.groups[0].id for observation in seen] == [1, 1, 1, 2, 2, 3, 4]


def test_the_support_is_found_after_dark_first_frames():
    modeler, studio = red(), Studio(anchor="camera")
    seen = [modeler.update(studio.film(n / 30, BALL, brightness=float(n > 3))) for n in range(25)]
    assert seen[-1].setting.up_source == "surface"
    assert seen[-1].setting.up == pytest.approx(studio.pose[2, :3], abs=0.02)
    assert len(parts_in(seen[-1])) == 1


@pytest.mark.parametrize("target", ["red", "dark", "auto"])
def test_useless_frames_invent_no_motion_and_no_things(target):
    rng, studio = np.random.default_rng(0), Studio(pinhole_rig(320, 240, 300, 0.12), table=target != "dark")
    thing = [replace(BALL[0], colour=(0.05,) * 3)] if target == "dark" else BALL
    good, perception = studio.film(0, thing), Perception(Parameters(target=(target,)))
    shape, events = good.images[0].shape, []
    spoilt = [np.full(shape, colour, np.uint8) for colour in (0, 255, (20, 20, 200))]
    spoilt += [rng.integers(0, 256, shape, np.uint8) for _ in range(4)]
    frames = [images for image in spoilt for images in [good.images] * 5 + [(image, image[::-1])] * 5]
    for n, images in enumerate(frames + [good.images] * 10):
        result = perception.update(replace(good, stamp=n / 30, images=images))
        events += [event.type for event in result.events]
    assert set(events) <= {"appear", "lost", "found"}
    assert events.count("appear") == 1
    assert volume_overlap(parts_in(result.observation), thing) > 0.85


def test_images_that_do_not_fit_the_rig_are_refused():
    pair = Studio().film(0, BALL)
    for images in (
        pair.images[:1],
        [image[1:] for image in pair.images],
        [1.0 * image for image in pair.images],
    ):
        with pytest.raises(InputError, match="give"):
            red().update(replace(pair, images=tuple(images)))


@pytest.mark.parametrize("target", ["red,yellow", "box:135,110,70,60"])
def test_no_frame_waits_for_a_kernel(target):
    lever = solid("capsule", (0.028, 0.028, 0.15), (0.07, 0, 0.124), LYING)
    scenes = [stack() + moved([lever], (0, 0, 0.004 * n)) for n in range(8)] + [[]] * 12 + [stack()] * 20
    studio = Studio(pinhole_rig(320, 240, 300, 0.12))
    pairs = [studio.film(n / 30, parts) for n, parts in enumerate(scenes)]
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        assert fresh.submit(kernels_loaded_by, pairs, target).result() == []


def kernels_loaded_by(pairs, target):
    modeler = Modeler(Parameters(target=(target,)))
    ready = {kernel: len(kernel.signatures) for kernel in gc.get_objects() if is_jitted(kernel)}
    for pair in pairs:
        modeler.update(pair)
    return [
        (kernel.__name__, str(kernel.signatures))
        for kernel in ready
        if len(kernel.signatures) > ready[kernel]
    ]
