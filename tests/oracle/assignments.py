"""Runs of `cases/spread.team`, which is too large to explore."""


def is_offered_and_paid(team, landmarks, *, at_once=False):
    """The agents go to their landmarks in turn, or all in one step."""
    view = {f"at[{agent}]": 0 for agent in range(len(landmarks))}
    outcomes = [team.reset(view)]
    for group in [range(len(landmarks))] if at_once else [[agent] for agent in range(len(landmarks))]:
        for agent in group:
            name = f"agent[{agent}]"
            if f"go[{agent},{landmarks[agent]}]" not in team.machines[name].offers(team.states[name], view):
                return False
        view |= {f"at[{agent}]": landmarks[agent] for agent in group}
        outcomes.append(team.step(view))
    returns = {sum(each.rewards[name] for each in outcomes) for name in team.machines}
    return team.status == "succeeded" and returns == {1}
