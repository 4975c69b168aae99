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
    """An agent's `info`, whose `words` can be looked up but are not listed.

    TorchRL makes a tensor of every item that an environment lists, and EPyMARL a sum. A word has neither.
    """

    words: Mapping[str, str | tuple[Any, ...]] = {}

    def __missing__(self, key: str) -> Any:
        return self.words[key]

    def __contains__(self, key: object) -> bool:
        return key in self.words or super().__contains__(key)

    def get(self, key: str, default: Any = None, /) -> Any:
        return super().get(key, self.words.get(key, default))

    def copy(self) -> "AgentInfo":
        return self.over({})

    def over(self, info: Mapping[str, Any]) -> "AgentInfo":
        """A copy that also has the other items of `info`."""
        both = AgentInfo(info)
        both.update(self)
        both.words = self.words
        for key in self.words:
            both.pop(key, None)
        return both


def agent_info(items: Info) -> AgentInfo:
    info = AgentInfo({key: value for key, value in items.items() if not isinstance(value, (str, tuple))})
    info.words = {key: value for key, value in items.items() if key not in info}
    return info
