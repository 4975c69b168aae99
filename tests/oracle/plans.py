"""The plans of a task in which nothing happens but what the team does."""

from functools import cache, cached_property

from .graphs import TooLargeError

_MOST_SEARCHED = 50_000


class Plans:
    """A *job* is a move in which one action is done, by one member or together, and the others wait.

    A *plan* is a sequence of jobs that achieves the goal. It has a *needless* step if it still does so with
    some of its jobs left out.
    """

    def __init__(self, game):
        self.game = game
        for name in ("jobs", "useful", "_can_finish"):
            setattr(self, name, cache(getattr(self, name)))

    def _prompt(self, position, move):
        return {after for after, marks in self.game.steps(position, move) if self.game.is_fair(marks)}

    def _is_job(self, move):
        busy = {agent: action for agent, action in zip(self.game.team, move, strict=True) if action != "wait"}
        companies = (self.game.stepper.company(*each) for each in busy.items())
        return len(set(busy.values())) == 1 and all(each == busy.keys() for each in companies)

    @cached_property
    def is_still(self):
        """Whether the team may always wait, which changes nothing, and each job has one outcome."""
        game, rest = self.game, ("wait",) * len(self.game.team)
        return all(
            rest in game.moves(position[0])
            and {after for after, _ in game.steps(position, rest)} == {position}
            and all(len(self._prompt(position, m)) == 1 for m in game.moves(position[0]) if self._is_job(m))
            for position in game.graph
        )

    def jobs(self, position):
        """Where each leads."""
        moves = filter(self._is_job, self.game.moves(position[0]))
        return {move: min(self._prompt(position, move)) for move in moves}

    def useful(self, position):
        """The jobs that begin a plan with no needless step."""
        jobs = self.jobs(position).items()
        return {job for job, after in jobs if self._can_finish(after, frozenset([position]))}

    def _can_finish(self, position, shortcuts):
        """`shortcuts` has where the jobs so far lead when some are left out."""
        game = self.game
        if position in shortcuts or position not in game.winnable or any(map(game.may_end, shortcuts)):
            return False
        if self._can_finish.cache_info().currsize > _MOST_SEARCHED:
            raise TooLargeError
        return game.may_end(position) or any(
            self._can_finish(after, shortcuts | {position} | {self.jobs(s).get(job, s) for s in shortcuts})
            for job, after in self.jobs(position).items()
        )


def is_offered(play, node, job):
    return all(action in ("wait", *offers) for action, offers in zip(job, play.offers(node), strict=True))


def after_job(play, plans, node, job):
    position = plans.jobs(node[0])[job]
    return position, play.read(node[1], position[0])


def offers_by_use(play, plans):
    """For each member, machine state, view and offer on following runs, whether it may begin a plan.

    The plan has no needless step. `wait` is no offer of work.
    """
    game, found = play.game, {}
    for node in (node for node in play.following if not game.may_end(node[0])):
        for index, (agent, offers) in enumerate(zip(game.team, play.offers(node), strict=True)):
            for action in set(offers) - {"wait"}:
                key = agent, node[1][index], game.view(agent, node[0][0]), action
                found[key] = found.get(key) or any(job[index] == action for job in plans.useful(node[0]))
    return found
