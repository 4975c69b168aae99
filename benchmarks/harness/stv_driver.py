"""Has STV generate one of its own models and search it with DominoDFS. Prints the verdict and the states.

python stv_driver.py CHECKOUT castles 2 2 1
python stv_driver.py CHECKOUT horses 6
"""

# pyright: basic, reportMissingImports=false

import sys


def main(checkout: str, game: str, *sizes: str) -> None:
    sys.path[0] = checkout
    from stv.comparing_strats import StrategyComparer
    from stv.models.synchronous import CastleModel, TianJiModel

    counts = [int(size) for size in sizes]
    if game == "castles":
        generator, team = CastleModel(counts, [3, 3, 3]), list(range(counts[0] + counts[1]))
    else:
        generator, team = TianJiModel(*counts), [0]
    generator.generate()
    search = StrategyComparer(generator.model, generator.get_actions()[0])
    found, _ = search.domino_dfs(0, generator.get_model_winning_states(), team, search.basic_h)
    print("holds" if found else "fails", len(generator.states))


if __name__ == "__main__":
    main(*sys.argv[1:])
