"""What wrappers add to an environment's `info`."""

from collections.abc import Mapping
from typing import Any

from ..team import Status

Info = dict[str, Any]


def status_info(status: Status) -> Info:
    return {
        "team_status": status.value,
        "team_succeeded": status is Status.SUCCEEDED,
        "team_failed": status is Status.FAILED,
    }


class AgentInfo(Info):
    """An agent's `info`, with `ours` added. Our words can be looked up, but are not listed.

    TorchRL makes a tensor of every item that a PettingZoo environment lists, and a word has none.
    """

    def __init__(self, listed: Any = (), ours: Mapping[str, Any] = {}) -> None:
        super().__init__(listed)
        self._words: Info = {}
        for key, value in ours.items():
            if isinstance(value, str):
                self._words[key] = value
                self.pop(key, None)
            else:
                self[key] = value

    def __missing__(self, key: str) -> Any:
        return self._words[key]

    def __contains__(self, key: object) -> bool:
        return key in self._words or super().__contains__(key)

    def get(self, key: str, default: Any = None, /) -> Any:
        return super().get(key, self._words.get(key, default))

    def copy(self) -> "AgentInfo":
        return AgentInfo(self, self._words)
