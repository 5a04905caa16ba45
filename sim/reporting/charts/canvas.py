"""What all charts share: colours, layout, axes, and the one way in which outside text enters them."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import ArrayLike
from plotly.colors import hex_to_rgb

from sim.heap.interface import Floats
from sim.reporting.subject import Subject
from sim.reporting.terminal import plain
from sim.scenario.units import GB, MB

# Apart for most kinds of colour blindness.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY, BROWN, GREY = PALETTE = (
    "#3580c8",
    "#e69f00",
    "#1f9e78",
    "#d1432b",
    "#a066b5",
    "#7cc0e8",
    "#a0703c",
    "#7b8794",
)
"""page.js gives text, axes and heat maps the colours of the theme."""
_AXIS = {"zeroline": False, "automargin": True, "title_standoff": 8}
_STYLE = go.layout.Template(
    layout={
        "font": {"family": "system-ui, sans-serif", "size": 12},
        "margin": {"l": 56, "r": 12, "t": 12, "b": 40},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "hoverlabel": {"namelength": -1, "align": "left"},
        "xaxis": _AXIS | {"showline": True, "exponentformat": "none"},
        "yaxis": _AXIS | {"rangemode": "tozero", "exponentformat": "none", "separatethousands": True},
    }
)
_ROUND_STEPS_S = (
    0.001,
    0.01,
    0.1,
    0.2,
    0.5,
    1,
    2,
    5,
    10,
    15,
    30,
    60,
    120,
    300,
    600,
    900,
    1800,
    3600,
    7200,
    21600,
    86400,
)
_MOST_STEPS, _MOST_BREAKS = 120, 50


def label(text: object, most: int = 60) -> str:
    """Plotly reads tags and entities in any text. Keep the result out of `hovertemplate`, which has more syntax."""
    shown = plain(text).plain
    return html.escape(shown if len(shown) <= most else f"{shown[: most // 2]}…{shown[-most // 2 :]}", quote=False)


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def canvas(x_title: str, y_title: str) -> go.Figure:
    return go.Figure(layout={"template": _STYLE, "xaxis_title": x_title, "yaxis_title": y_title, "showlegend": True})


def shares(parts: Mapping[str, float], colours: Sequence[str], quantity: str, unit: str) -> go.Figure:
    """A bar for each part of a whole."""
    figure, whole = canvas(f"{quantity}, {unit}", ""), sum(parts.values()) or 1
    figure.add_bar(
        y=list(parts),
        x=list(parts.values()),
        text=[f"{part / whole:.1%}" for part in parts.values()],
        textposition="outside",
        cliponaxis=False,
        orientation="h",
        marker_color=colours,
        hovertemplate=f"%{{y}}: %{{x:,.4~r}} {unit}<extra></extra>",
    )
    return figure.update_layout(showlegend=False, margin_r=48, yaxis={"autorange": "reversed", "ticksuffix": " "})


def fit_scale(figure: go.Figure, values: Floats) -> None:
    """A logarithmic axis, where a linear one would flatten most values."""
    if len(values) and values.min() > 0 and values.max() > 30 * np.median(values):
        figure.update_yaxes(type="log", minorloglabels="complete")  # Plotly chooses the ticks anew at each zoom


def size_unit(largest_bytes: float) -> tuple[str, int]:
    return ("GB", GB) if largest_bytes >= 4 * GB else ("MB", MB)


@dataclass(frozen=True)
class Clock:
    """The horizontal axis of a page's charts over time."""

    title: str
    unit: str
    unit_s: float
    start_s: float
    end_s: float
    origin_s: float = 0
    """The moment that is drawn at 0."""
    breaks_s: Sequence[float] = ()
    dates: Sequence[tuple[float, float]] = ()
    """For each stretch, when it begins, and what makes its times into seconds since 1970 by the log's own clock."""

    @classmethod
    def spanning(cls, start_s: float, end_s: float, since: str) -> "Clock":
        length_s = end_s - start_s
        unit, unit_s = ("h", 3600) if length_s > 3 * 3600 else ("min", 60) if length_s > 300 else ("s", 1)
        return cls(f"{since}, {unit}", unit, unit_s, start_s, max(end_s, start_s + 1e-3))

    @classmethod
    def of(cls, subject: Subject) -> "Clock":
        if not subject.has_times:
            return cls("Number of the collection", "", 1, subject.start_s - 0.5, subject.end_s + 0.5)
        start_s = subject.start_s if subject.start_s > subject.end_s / 20 else 0
        clock = replace(cls.spanning(start_s, subject.end_s, "Time"), breaks_s=subject.breaks_s[:_MOST_BREAKS])
        origins = [origin for origin in subject.origins if origin]
        if not origins or len(origins) < len(subject.origins):
            return clock
        zones = ", then ".join(dict.fromkeys(f"{origin:%Z}" for origin in origins))
        shifts_s = (origin.replace(tzinfo=UTC).timestamp() for origin in origins)
        return replace(clock, title=f"Time, {zones}", dates=list(zip([0, *subject.breaks_s], shifts_s, strict=True)))

    def __call__(self, times_s: ArrayLike) -> Floats:
        return np.asarray((np.asarray(times_s) - self.origin_s) / self.unit_s, float)

    def edges_s(self) -> Floats:
        """Of at most 120 steps of a round length. The last step takes the remainder."""
        length_s = self.end_s - self.start_s
        step_s = next((step_s for step_s in _ROUND_STEPS_S if step_s * _MOST_STEPS >= length_s), length_s / _MOST_STEPS)
        return np.append(self.start_s + step_s * np.arange(max(1, round(length_s / step_s))), self.end_s)


class TimeChart:
    """A figure over time, with values in one unit."""

    def __init__(self, clock: Clock, unit: str) -> None:
        self.clock = clock
        self.figure = canvas(clock.title, unit)
        # For page.js, which makes the charts zoom together, and writes the time of day on their axes.
        self.figure.update_layout(meta={"unit_s": clock.unit_s, "dates": list(clock.dates)})
        self._hover = f"%{{y:,.4~r}} {unit}" + ("" if clock.dates else f" at %{{x:,.6~r}} {clock.unit}")
        room_s = (clock.end_s - clock.start_s) / 200
        self.figure.update_xaxes(range=clock([clock.start_s - room_s, clock.end_s + room_s]).tolist())
        for break_s in clock.breaks_s:
            self.figure.add_vline(float(clock(break_s)), line={"color": GREY, "dash": "dot", "width": 1})

    def line(self, name: str, times_s: ArrayLike, values: ArrayLike, colour: str, **line: Any) -> None:
        self._add(name, times_s, values, mode="lines", line={"color": colour, "width": 1.5} | line)

    def layer(self, name: str, times_s: ArrayLike, values: ArrayLike, colour: str) -> None:
        """An area on top of the earlier ones."""
        line = {"color": colour, "width": 0}
        self._add(name, times_s, values, mode="lines", stackgroup="all", fillcolor=colour, line=line)

    def band(self, name: str, times_s: ArrayLike, values: ArrayLike, colour: str) -> None:
        """The area within an outline, which others show through."""
        shade = "rgba({}, {}, {}, 0.2)".format(*hex_to_rgb(colour))
        line = {"color": colour, "width": 1}
        self._add(name, times_s, values, mode="lines", fill="toself", fillcolor=shade, line=line, hoveron="points")

    def bars(self, name: str, edges_s: Floats, values: Floats, colour: str) -> None:
        """One for each interval, on top of the earlier ones."""
        edges = self.clock(edges_s)
        place = {"x": edges[:-1], "y": values, "width": np.diff(edges), "offset": 0}
        self.figure.add_bar(
            name=label(name), marker={"color": colour, "line_width": 0}, hovertemplate=self._hover, **place
        )
        self.figure.update_layout(barmode="stack")

    def dots(
        self,
        name: str,
        times_s: ArrayLike,
        values: ArrayLike,
        colour: str,
        notes: Sequence[Sequence[str]] = (),
        **marker: Any,
    ) -> None:
        """`notes` are the further lines of each dot's tooltip."""
        texts = (
            {"text": ["<br>".join(map(label, lines)) for lines in notes], "hovertemplate": self._hover + "<br>%{text}"}
            if notes
            else {}
        )
        marker = {"color": colour, "size": 6 if np.size(values) < 200 else 4, "opacity": 0.8} | marker
        self._add(name, times_s, values, mode="markers", marker=marker, **texts)

    def limit(self, name: str, value: float) -> None:
        self.line(name, [self.clock.start_s, self.clock.end_s], [value, value], RED, dash="dash", width=1)

    def _add(self, name: str, times_s: ArrayLike, values: ArrayLike, **style: Any) -> None:
        style.setdefault("hovertemplate", self._hover)
        self.figure.add_scatter(name=label(name), x=self.clock(times_s), y=np.asarray(values, np.float32), **style)
