"""Renames everything in an ISPL model, and shuffles its agents, variables, actions and lines."""

import re
from collections import defaultdict
from functools import partial
from random import Random

from .names import fresh_names

_RESERVED = re.compile(
    "Semantics|(Single|Multi)Assignment|[SM]A|Agent|Environment|Lobsvars|Obsvars|Vars|(Red|Green|Init)States"
    "|Actions?|Protocol|Other|Evolution|Evaluation|Groups|Fairness|Formulae|boolean|true|false|if|and|or|end"
    "|LTL|CTL|[AE]?[XFG]|[AEUKO]|GK|GCK|DK"
)
_LISTS = re.compile(
    r"(?<!end )(\b(?:Obsvars|Vars|Protocol|Evolution)\s*:|\bEvaluation\b)(.*?)(?=\bend\b)", re.S
)
_AGENT = re.compile(r"(?<!end )\bAgent\s+(?!Environment\b).*?\bend Agent\b", re.S)


def shuffle_ispl(text: str, random: Random) -> str:
    text = re.sub(r"\bend\s+", "end ", re.sub("--.*", "", text))
    text = _LISTS.sub(partial(_shuffle_lines, random), text)
    text = re.sub(r"(?<=\{)[^}]*", lambda found: _shuffled(random, found[0].split(","), ","), text)
    # Only a plain conjunction can be split at each `and`.
    start = r"(?<=InitStates)(?:(?!\bor\b|\bend\b)[^;()])*(?=;)"
    text = re.sub(start, lambda found: " " + _shuffled(random, re.split(r"\band\b", found[0]), " and "), text)
    text = _shuffle_agents(random, text)
    names = defaultdict[str, str](fresh_names(random).__next__)
    return re.sub(
        r"[A-Za-z]\w*", lambda word: word[0] if _RESERVED.fullmatch(word[0]) else names[word[0]], text
    )


def _shuffled(random: Random, parts: list[str], separator: str) -> str:
    return separator.join(random.sample(parts, len(parts)))


def _shuffle_lines(random: Random, found: re.Match[str]) -> str:
    lines = re.findall(r"[^;]*;", found[2])
    last = lines.pop() if lines and re.match(r"\s*Other\b", lines[-1]) else ""
    return f"{found[1]}\n{_shuffled(random, lines, ' ')}{last}\n"


def _shuffle_agents(random: Random, text: str) -> str:
    agents = _AGENT.findall(text)
    random.shuffle(agents)
    return _AGENT.sub(lambda _: agents.pop(), text)
