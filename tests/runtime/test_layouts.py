"""Where the wrappers put a machine's state in an observation."""

import numpy as np
import pytest
from gymnasium import spaces
from support.environments import WALK, Track, team_for, track_label
from teamc.runtime.adapters.absence import blank
from teamc.runtime.adapters.augmenter import augmenter_for
from teamc.runtime.adapters.gymnasium import MachineWrapper

WALKER = team_for(WALK)
IMAGE, SPEED = spaces.Box(0, 255, (36, 36, 3), np.uint8), spaces.Box(1, 2, (2,), np.float32)
MASKED = spaces.Dict(observation=SPEED, action_mask=spaces.MultiBinary(2))
SPACES = {
    "image": IMAGE,
    "channels first": spaces.Box(0, 255, (4, 36, 40), np.uint8),
    "dictionary": spaces.Dict(camera=IMAGE, speed=SPEED),
    "nested": spaces.Dict(eyes=spaces.Tuple([IMAGE, IMAGE]), body=spaces.Dict(gear=spaces.Discrete(3))),
    "masked image": spaces.Dict(observation=IMAGE, action_mask=spaces.MultiBinary(2)),
    "masked": MASKED,
    "numbers": spaces.Tuple([spaces.Discrete(3, start=2), spaces.MultiDiscrete([2, 3]), spaces.Text(3)]),
}


def wrapped(space, **options):
    return MachineWrapper(Track(space=space), WALKER, track_label, **options)


@pytest.mark.parametrize("flat", ["auto", True, False, "keys", "all"])
@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
def test_every_layout_keeps_to_its_space_and_tells_all_states_apart(space, flat):
    augmenter, seen = augmenter_for(space, [5, 2], flat), space.sample()
    every = [[first, second] for first in range(5) for second in range(2)]
    found = [augmenter(seen, states) for states in every]
    assert all(each in augmenter.space for each in found)
    assert len({spaces.flatten(augmenter.space, each).tobytes() for each in found}) == len(every)
    np.testing.assert_equal([augmenter.restate(found[-1], states) for states in every], found)
    assert blank(space) in space


def test_an_image_gains_few_channels():
    seen = IMAGE.sample()
    image = augmenter_for(IMAGE, [64], "auto")(seen, [5])
    assert (image[..., :3] == seen).all()
    assert (image[..., 3:] == [255, 0, 255, 0, 0, 0]).all()
    assert wrapped(SPACES["channels first"]).observation_space.shape == (5, 36, 40)
    assert wrapped(IMAGE, flat=True).observation_space.shape == (36 * 36 * 3 + 2,)


def test_the_parts_of_a_dictionary_need_not_be_nested():
    machine = spaces.Discrete(2)
    assert wrapped(SPACES["dictionary"]).observation_space == spaces.Dict(
        camera=IMAGE, speed=SPEED, machine=machine
    )
    assert set(wrapped(SPACES["nested"]).observation_space) == {"eyes/0", "eyes/1", "body/gear", "machine"}
    assert set(wrapped(spaces.Dict(speed=SPEED), flat="keys").observation_space) == {"speed", "machine"}


def test_an_action_mask_need_not_force_a_dictionary():
    assert wrapped(MASKED, flat="all").observation_space.shape == (2 + 2 + 2,)


def test_what_has_no_layout_is_refused():
    with pytest.raises(ValueError, match="a part called `machine`"):
        wrapped(spaces.Dict(camera=IMAGE, machine=SPEED))
    with pytest.raises(ValueError, match="`flat` is 'auto'"):
        wrapped(IMAGE, flat="image")
    with pytest.raises(ValueError, match="cannot be made a flat vector"):
        wrapped(spaces.Sequence(SPEED), flat=True)


@pytest.mark.parametrize("name", list(SPACES)[:5])
def test_stable_baselines_convolves_an_image_by_default(name):
    sb3, torch = pytest.importorskip("stable_baselines3"), pytest.importorskip("torch")
    policy = "CnnPolicy" if isinstance(SPACES[name], spaces.Box) else "MultiInputPolicy"
    model = sb3.PPO(policy, wrapped(SPACES[name]), n_steps=4, batch_size=4, n_epochs=1, device="cpu").learn(4)
    assert any(isinstance(part, torch.nn.Conv2d) for part in model.policy.modules())
