"""World files: what they mean, and what is said about their mistakes."""

import unicodedata

import pytest
from support.sample_worlds import TASKS, grid_for, standard, world_of
from teamc.compiler import InputError, load, loads
from teamc.compiler.loading import read_source
from teamc.compiler.logic.printing import show
from teamc.compiler.train.reader import read_world

TASK = """
const N = 2
agents robot[1..N], café
props lit, done[1..N]
var level: 0..3 = 0
def high = level > N
action light by café { pre !lit  post lit }
action dim by café { pre lit  post !lit }
action pump by café { pre level < 3  post level := level + 1 }
for i in 1..N { action finish[i] by robot[i] { pre lit  post done[i] } }
goal: F all(i in 1..N: done[i])
"""

WORLD = '''\
slip = 0.1
map = """
1 . d A
2 # d B
É . . L
"""

[starts]
robot = ["1", "2"]
"café" = "É"

[places]
finish = ["A", "B"]
light = "L"

[doors]
d = { open = "lit & !high", blocks = "robot" }
'''


def test_a_world_means_what_it_says():
    world = world_of(TASK, WORLD)
    assert (world.height, world.width, world.walls, world.slip) == (3, 4, {(1, 1)}, 0.1)
    assert world.starts == {"robot[1]": ((0, 0),), "robot[2]": ((1, 0),), "café": ((2, 0),)}
    assert {(p.agent, p.action, *p.cells) for p in world.places} == {
        ("robot[1]", "finish[1]", (0, 3)),
        ("robot[2]", "finish[2]", (1, 3)),
        ("café", "light", (2, 3)),
    }
    (door,) = world.doors
    assert (door.cells, door.blocks) == ({(0, 2), (1, 2)}, {"robot[1]", "robot[2]"})
    assert show(door.condition) == "lit & !(level > 2)"
    assert not world.warnings


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + WORLD,
        WORLD.replace("\n", "\r\n"),
        WORLD.replace("\n", "\r"),
        WORLD.replace("\n", "  \n\t").rstrip(),
        WORLD.replace("1 . d A", "1.dA").replace("2 # d B", "2\t#\td\u00a0B"),
        WORLD.replace(" = ", "\u00a0=\u00a0"),
        unicodedata.normalize("NFD", WORLD),
    ],
)
def test_a_file_as_editors_save_it(saved, tmp_path):
    file = tmp_path / "my world.toml"
    file.write_bytes(saved.encode())
    assert read_world(read_source(file), loads(TASK)) == world_of(TASK, WORLD)


MISTAKES = [
    ("slip = 0.1", "slipp = 0.1", 1, "did you mean `slip`"),
    ("slip = 0.1", "slip = 2", 1, "a number from 0 to 1, not 2"),
    ("slip = 0.1", "slip = nan", 1, "a number from 0 to 1"),
    ("slip = 0.1", "slip = 0,1", 1, "this is not TOML"),
    ("slip = 0.1", "episode = 0", 1, "a whole number from 1"),
    ("slip = 0.1", 'pits = "2"', 9, "would start in a pit"),
    ("2 # d B", "2 # B", 4, "this row has 3 cells, but others have 4"),
    ('["1", "2"]', '["1"]', 9, "add a place for `robot[2]`"),
    ('robot = ["1", "2"]', 'robot[1] = "1"', 9, "needs quotes"),
    ('robot = ["1", "2"]', 'robots = "1"', 9, "did you mean `robot`"),
    ('light = "L"', 'ligth = "L"', 14, "did you mean `light`"),
    ('light = "L"', "light = L", 14, "straight quotes"),
    ('light = "L"', 'light = "Z"', 14, "no mark `Z`"),
    ('light = "L"', "light = [1, 1]", 14, "is a wall"),
    ('light = "L"', "light = [3, 0]", 14, "outside the map"),
    ('light = "L"', "light = []", 14, "marks of the map"),
    ('light = "L"', "light = true", 14, "not true"),
    ('light = "L"', 'light = { at = "L", except = "A" }', 14, "exactly one of"),
    ('light = "L"', 'light = { at = "L", chosen = 1 }', 14, "true or false"),
    ('light = "L"', 'light = "L"\nepisode = 5', 15, "above the first [table]"),
    ('light = "L"', 'light = "L"\n[hazards]\nlight = "A"', 16, "a place and a hazard"),
    ("lit & !high", "lit & hihg", 17, "did you mean `high`"),
    ("lit & !high", "level", 17, "condition"),
    ("lit & !high", "F lit", 17, "F"),
    ("lit & !high", "<<robot>> F lit", 17, "a condition on the task's variables"),
    ("lit & !high", "lit) check other: (lit", 17, "a condition on the task's variables"),
    ("lit & !high", "lit) props (more", 17, ""),
    ('blocks = "robot"', 'blocks = "nobody"', 17, "no agent `nobody`"),
    ('open = "lit & !high", ', "", 17, "when it opens"),
]


@pytest.mark.parametrize(("old", "new", "line", "words"), MISTAKES)
def test_a_mistake_gets_its_place_and_cause(old, new, line, words):
    with pytest.raises(InputError) as caught:
        world_of(TASK, WORLD.replace(old, new))
    assert str(caught.value).startswith(f"world.toml:{line}:")
    assert words in str(caught.value)


def test_an_error_in_a_condition_marks_the_word():
    with pytest.raises(InputError) as caught:
        world_of(TASK, WORLD.replace("!high", "hihg"))
    assert caught.value.diagnostics[0].labels[0].span.text == "hihg"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("slip = 0", "has no `map`"),
        ('map = "."', "has no `starts`"),
        ('map = "."\n[starts]', "no agent has a start"),
        ('map = ""\n[starts]', "the map is empty"),
        (f'map = "{"." * 257}"\n[starts]', "at most 256 rows"),
        ("#" * 2**20 + "\nslip = 0", "1 MB"),
        ("slip = " + "[" * 100_000, "too deeply"),
        ("a." * 100_000 + "b = 1", "at most 300 dots"),
        ("slip = " + "9" * 5000, "too many digits"),
    ],
    ids=lambda value: value[:20],
)
def test_limits_and_missing_parts(text, words):
    with pytest.raises(InputError, match=words):
        world_of(TASK, text)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"café" = "É"', "", "no start for `café`"),
        ('light = "L"', "", "no place for `light`, which `café` has to do"),
        ("d B\nÉ . . L", "d #\nÉ B # L", "`café` cannot reach the place of `light`"),
    ],
)
def test_a_world_in_which_the_team_cannot_follow_its_machines(old, new, words):
    with pytest.raises(InputError, match=words):
        grid_for(world_of(TASK, WORLD.replace(old, new)))


def test_a_mark_that_nothing_names_is_pointed_out():
    (warning,) = world_of(TASK, WORLD.replace("É . . L", "É X . L")).warnings
    assert (warning.labels[0].span.text, warning.labels[0].span.line) == ("X", 5)


def test_actions_that_one_cell_could_mean_at_once_become_moves():
    def chosen(places):
        world = world_of(TASK, WORLD.replace('light = "L"', places))
        return {place.action for place in world.places if place.is_chosen}

    assert chosen('light = "L"\ndim = "L"') == set()
    assert chosen('light = "L"\npump = "L"\ndim = "A"') == {"light", "pump"}
    assert chosen('light = { at = "L", chosen = true }\npump = "anywhere"') == {"light", "pump"}


def test_a_members_own_line_wins_over_its_familys():
    world = world_of(TASK, WORLD.replace('robot = ["1", "2"]', '"robot[2]" = "2"\nrobot = "1"'))
    assert world.starts["robot[2]"] == ((1, 0),)


@pytest.mark.parametrize("file", ["coop.toml", "coop_2.toml", "coop_3.toml"])
@pytest.mark.parametrize("size", [2, 3, 5])
def test_each_coop_world_serves_each_team(file, size):
    world = read_world(read_source(TASKS / file), load(TASKS / "coop.team", defines={"N": size}))
    assert (world.height, world.width, len(world.starts), world.warnings) == (40, 40, size, ())


def test_a_smaller_team_takes_the_first_places():
    assert list(standard("rendezvous", N=2).world.starts.values()) == [((0, 0),), ((0, 3),)]
