"""Machines as pictures: DOT and Mermaid text and, with the `draw` extra, SVG and PNG."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from typing import Literal, NamedTuple

from attrs import frozen

from ..data import Cause, Edge, MachineData
from .text import brief_entry_text, guard_text, machine_text, names_text, percent_text

Format = Literal["dot", "mermaid", "svg", "png"]

MOST_STATES = 64  # Of a picture that can still be read.
ARROWS_PER_STATE = 4
_LINE_WIDTH = 34
_MOST_LINES = 5  # Of one label.
_FONT = "Helvetica,Arial,sans-serif"


class _Stroke(NamedTuple):
    colour: str
    width: float
    style: Literal["solid", "dashed", "dotted"]
    look: str


# They differ in more than colour, for print and for colour-blind readers.
_STROKES: Mapping[str, _Stroke] = {
    "own": _Stroke("#1f5fa8", 1.3, "solid", "solid"),
    "joint": _Stroke("#8a3ca8", 2.6, "solid", "thick"),
    "others": _Stroke("#666666", 1.1, "dashed", "dashed"),
    "failing": _Stroke("#c0392b", 1.1, "dotted", "dotted"),
    "": _Stroke("#222222", 1, "solid", ""),
}
_FILLS = {"": "#f4f6f8", "accepting": "#d9f2dd", "failed": "#fadbd8"}
_MEANINGS = {"own": "its own action", "joint": "a joint action", "others": "others", "failing": "failure"}


@frozen
class Node:
    lines: Sequence[str]
    kind: Literal["", "accepting", "failed"] = ""
    is_start: bool = False


@frozen
class Arrow:
    source: int
    target: int
    lines: Sequence[str]
    kind: Cause | Literal["failing"] = ""
    tooltip: str = ""


@frozen
class Panel:
    title: str  # Without one, it has no frame.
    nodes: Sequence[Node]
    arrows: Sequence[Arrow]


@frozen(repr=False)
class Picture:
    panels: Sequence[Panel]
    meanings: Mapping[str, str]  # Of each kind of arrow, for the legend.
    direction: Literal["LR", "TB"] = "LR"

    def __repr__(self) -> str:
        return "<Picture of {} states and {} arrows>".format(*self.size)

    def fits(self, states: int = MOST_STATES) -> bool:
        nodes, arrows = self.size
        return nodes <= states and arrows <= ARROWS_PER_STATE * states

    @property
    def size(self) -> tuple[int, int]:
        """The numbers of nodes and of arrows."""
        return sum(len(panel.nodes) for panel in self.panels), sum(len(panel.arrows) for panel in self.panels)

    def render(self, format: Format) -> bytes:
        """SVG and PNG raise `ImportError` without the `draw` extra."""
        if format in ("dot", "mermaid"):
            return (self.dot() if format == "dot" else self.mermaid()).encode()
        graph = import_module("pygraphviz").AGraph(string=self.dot())
        return graph.draw(format=format, prog="dot")

    def dot(self) -> str:
        legend = "&nbsp; &nbsp; &nbsp;".join(
            f'<font color="{stroke.colour}">{_entities(text, "&#")}</font>' for stroke, text in self._legend()
        )
        lines = [
            f'graph [rankdir={self.direction}, fontname="{_FONT}", fontsize=11, nodesep=0.25, ranksep=0.3]',
            *([f"label=<{legend}>"] if legend else []),
            f'node [shape=box, style="rounded,filled", color="#444444", fontname="{_FONT}", fontsize=12]',
            f'edge [fontname="{_FONT}", fontsize=11, arrowsize=0.8]',
            # Graphviz stacks clusters from the bottom up.
            *(
                line
                for n, panel in reversed([*enumerate(self.panels)])
                for line in _dot_panel(f"p{n}", panel)
            ),
        ]
        return "digraph teamc {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"

    def mermaid(self) -> str:
        lines: list[str] = []
        links: list[tuple[str, str]] = []  # Mermaid styles a link by its position.
        for number, panel in enumerate(self.panels):
            name = f"p{number}"
            lines += _mermaid_panel(name, panel, self.direction)
            starts = (at for at, node in enumerate(panel.nodes) if node.is_start)
            links += [("", f"{name}start{at} --> {name}s{at}") for at in starts]
            links += [(arrow.kind, _mermaid_link(name, arrow)) for arrow in panel.arrows]
        if legend := [text for _, text in self._legend()]:
            lines.append(f"legend[{_mermaid_text(legend)}]:::legend")
        lines += [link for _, link in links]
        for kind, stroke in _STROKES.items():  # No `;` ends a style, or Mermaid reads `#444;` as a character.
            if kind and (numbers := [str(n) for n, link in enumerate(links) if link[0] == kind]):
                lines.append(f"linkStyle {','.join(numbers)} stroke:{stroke.colour}")
        lines += [f"classDef {kind} fill:{fill},color:#000" for kind, fill in _FILLS.items() if kind]
        lines += ["classDef start fill:#444", "classDef legend fill:none,stroke:none"]
        return f"flowchart {self.direction}\n" + "".join(f"  {line}\n" for line in lines)

    def _legend(self) -> list[tuple[_Stroke, str]]:
        used = {arrow.kind for panel in self.panels for arrow in panel.arrows}
        return [
            (_STROKES[k], f"{_STROKES[k].look}: {text}") for k, text in self.meanings.items() if k in used
        ]

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return _drawn(self)


def picture_of(machines: Iterable[MachineData]) -> Picture:
    """One panel for each machine. A machine stays in its state when no arrow's guard holds."""
    return Picture([_panel(machine) for machine in machines], _MEANINGS)


def notebook_bundle(machine: MachineData) -> dict[str, str]:
    """A machine that is too large to read as a picture is shown as text."""
    return {"text/plain": machine_text(machine), **_drawn(picture_of([machine]))}


def _drawn(picture: Picture) -> dict[str, str]:
    if not picture.fits():
        return {}
    try:
        return {"image/svg+xml": picture.render("svg").decode()}
    except ImportError:
        return {"text/vnd.mermaid": picture.mermaid()}  # JupyterLab draws this itself.


def wrapped(pieces: Sequence[str], joint: str) -> list[str]:
    """Lines that break only between pieces. What does not fit on a few is counted instead."""
    lines: list[list[str]] = []
    for piece in pieces:
        if lines and len(joint.join([*lines[-1], piece])) <= _LINE_WIDTH:
            lines[-1].append(piece)
        else:
            lines.append([piece])
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [[f"{sum(map(len, lines[_MOST_LINES - 1 :]))} more"]]
    return [joint.join(line) + (joint.rstrip() if line is not lines[-1] else "") for line in lines]


def _panel(machine: MachineData) -> Panel:
    nodes = [_node(machine, number) for number in range(len(machine.states))]
    arrows = [
        _arrow(machine, number, edge)
        for number, state in enumerate(machine.states)
        for edge in state.usual_edges
    ]
    return Panel(machine.name + " (clocked)" * machine.clocked, nodes, arrows)


def _node(machine: MachineData, number: int) -> Node:
    state = machine.states[number]
    actions = ["failed"] if state.failed else list(dict.fromkeys(each.action for each in state.candidates))
    if state.fixed_offers or state.failed:
        first, *rest = actions or [""]
        lines = wrapped([": ".join(filter(None, [str(number), first])), *rest], ", ")
    else:
        lines = [f"{number}: by the view,", *wrapped(actions, ", ")]
    if len(actions) == 1 and (partners := machine.partners(number, actions[0])):
        lines.append(f"with {len(partners)} others" if partners[2:] else f"with {names_text(partners)}")
    if isinstance(state.progress, (int, float)) and 0 < state.progress < 1:
        lines.append(f"{percent_text(state.progress)} done")
    kind = "failed" if state.failed else "accepting" if state.accepting else ""
    return Node(lines, kind, number == machine.initial)


def _arrow(machine: MachineData, source: int, edge: Edge) -> Arrow:
    terms = [
        wrapped([brief_entry_text(machine, *entry) for entry in term.items()] or ["true"], " & ")
        for term in edge.guard
    ]
    lines: list[str] = []
    for number, (first, *rest) in enumerate(terms):
        if lines and len(lines) + len(rest) + (number < len(terms) - 1) >= _MOST_LINES:
            lines.append(f"| {len(terms) - number} more")
            break
        lines += [f"| {first}" if lines else first, *rest]
    if reward := machine.edge_reward(source, edge):
        lines.append(f"reward {reward:+}")
    kind = "failing" if machine.states[edge.target].failed else edge.cause
    return Arrow(source, edge.target, lines, kind, guard_text(machine, edge.guard)[:1000])


def _dot_panel(name: str, panel: Panel) -> Iterator[str]:
    yield f"subgraph {'cluster_' if panel.title else ''}{name} {{"
    if panel.title:
        yield f'  label={_dot_text([panel.title])}; labeljust=l; fontsize=14; style=rounded; color="#bbbbbb"'
    for number, node in enumerate(panel.nodes):
        border = ", peripheries=2" if node.kind == "accepting" else ""
        yield f'  {name}s{number} [label={_dot_text(node.lines)}, fillcolor="{_FILLS[node.kind]}"{border}]'
        if node.is_start:
            yield f"  {name}start{number} [shape=point, width=0.08]"
            yield f"  {name}start{number} -> {name}s{number}"
    for arrow in panel.arrows:
        colour, width, style, _ = _STROKES[arrow.kind]
        looks = f'color="{colour}", fontcolor="{colour}", penwidth={width}, style={style}'
        tip = f", labeltooltip={_dot_text([arrow.tooltip])}" if arrow.tooltip else ""
        label = _dot_text([f"  {line} " for line in arrow.lines])
        yield f"  {name}s{arrow.source} -> {name}s{arrow.target} [label={label}, {looks}{tip}]"
    yield "}"


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _entities(text: str, opening: str) -> str:
    """Spells as numbers the characters that HTML, Markdown or Mermaid would act on."""
    return re.sub(r'["#$%*<>\\`]|[&:](?! |$)', lambda found: f"{opening}{ord(found[0])};", _printable(text))


def _dot_text(lines: Sequence[str]) -> str:
    # Graphviz reads entities even in plain labels, but leaves alone an `&` that starts none.
    plain = (_printable(line).replace("\\", "\\\\").replace('"', '\\"') for line in lines)
    return '"' + "\\n".join(line.replace("&", "&amp;") if ";" in line else line for line in plain) + '"'


def _mermaid_text(lines: Sequence[str]) -> str:
    return '"' + "<br>".join(_entities(line, "#") for line in lines) + '"'


def _mermaid_panel(name: str, panel: Panel, direction: str) -> list[str]:
    lines: list[str] = []
    for at, node in enumerate(panel.nodes):
        opening, closing = ("([", "])") if node.kind == "accepting" else ("(", ")")
        style = f":::{node.kind}" if node.kind else ""
        lines.append(f"{name}s{at}{opening}{_mermaid_text(node.lines)}{closing}{style}")
        if node.is_start:
            lines.append(f'{name}start{at}((" ")):::start')
    if not panel.title:
        return lines
    inside = (f"  {line}" for line in (f"direction {direction}", *lines))
    return [f"subgraph {name} [{_mermaid_text([panel.title])}]", *inside, "end"]


def _mermaid_link(panel: str, arrow: Arrow) -> str:
    stroke = _STROKES[arrow.kind]
    shaft = "-.->" if stroke.style != "solid" else "==>" if arrow.kind == "joint" else "-->"
    label = f"|{_mermaid_text(arrow.lines)}|" if arrow.lines else ""
    return f"{panel}s{arrow.source} {shaft}{label} {panel}s{arrow.target}"
