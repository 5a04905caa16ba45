"""A sweep's curves, heat maps and trade-off fronts."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
import plotly.graph_objects as go

from sim.heap.interface import Floats
from sim.reporting.charts.canvas import BLUE, GREY, PALETTE, RED, SKY, canvas, colour, fit_scale, label
from sim.reporting.charts.thinning import floats, thinned
from sim.reporting.page import Chart
from sim.reporting.sweep_choice import front_of
from sim.reporting.sweep_data import FIGURES, Axis, Point, SweepData

_MOST_TICKS, _MOST_CELLS_A_SIDE, _RANGES_A_SIDE = 12, 16, 6


def curves(data: SweepData, axis: Axis, figure: str, most_points: int) -> Chart:
    """A curve for each combination of the other parameters, where those are few; otherwise a dot for each point."""
    others = [other.name for other in data.axes if other is not axis]
    points = [point for point in data.sound if math.isfinite(point.mean(figure))]
    points.sort(key=lambda point: axis.positions[point.values[axis.name]])
    series = defaultdict(list)
    for point in points:
        series[point.described(others) if others else ""].append(point)
    plot, caption = canvas("", label(data.figures[figure])), ""
    _lay_along(plot, axis)
    x, y = _positions(axis, points), floats(point.mean(figure) for point in points)
    if len(series) <= len(PALETTE) and len(points) <= most_points:
        for index, (name, own) in enumerate(series.items()):
            # Kinds have no order, so their dots stand side by side with no line between.
            shift = 0 if axis.unit is not None else 0.5 * (index - (len(series) - 1) / 2) / len(series)
            style = {"name": label(name), "mode": "markers" if axis.unit is None else "lines+markers"}
            _add_points(plot, _positions(axis, own) + shift, own, figure, colour(index), **style)
        plot.update_layout(showlegend=len(series) > 1)
    else:
        kept = thinned(x, y, most_points)
        _add_points(plot, x[kept], [points[index] for index in kept], figure, BLUE, mode="markers", opacity=0.7)
        plot.update_layout(showlegend=False)
        caption = "A dot for each point; the other parameters differ too." * bool(others)
        caption += f" {len(kept):,} of {len(points):,} are drawn, the extremes among them." * (len(kept) < len(points))
    fit_scale(plot, y)
    return Chart(f"By {axis.name}", plot, caption.strip())


def _positions(axis: Axis, points: Sequence[Point]) -> Floats:
    return floats(axis.positions[point.values[axis.name]] for point in points)


def _lay_along(plot: go.Figure, axis: Axis) -> None:
    places, title = list(axis.positions.values()), axis.name
    if axis.unit is None or len(places) <= _MOST_TICKS:
        step = math.ceil(len(places) / (2 * _MOST_TICKS))
        plot.update_xaxes(tickvals=places[::step], ticktext=[_tick(value) for value in axis.positions][::step])
        plot.update_xaxes(fixedrange=True)  # a zoom could end between two ticks
    elif axis.unit:
        title += f", {axis.unit}"
    if axis.unit is None:
        plot.update_xaxes(range=[-0.5, len(places) - 0.5], showgrid=False)
    elif places[0] > 0 and places[-1] >= 16 * places[0] and np.median(places) < places[-1] / 3:
        plot.update_xaxes(type="log", minorloglabels="complete")
    plot.update_xaxes(title=label(title))


def _tick(value: str) -> str:
    return label(value or "(not set)", most=26)


def _add_points(plot: go.Figure, x: Floats, points: Sequence[Point], figure: str, colour: str, **style: Any) -> None:
    estimates = [found for point in points if (found := point.figure(figure))]
    margins = floats(found.margin or 0 for found in estimates)
    plot.add_scatter(
        x=x,
        y=floats(found.mean for found in estimates),
        error_y={"array": margins, "color": colour, "thickness": 1, "width": 4 * (len(points) < 50)}
        if margins.any()
        else None,
        text=[
            "<br>".join(label(point.described([name])) for name in point.values if point.values[name])
            for point in points
        ],
        hovertemplate="<b>%{y:,.4~r}</b><br>%{text}<extra></extra>",
        marker={"color": colour, "size": 8 if len(points) < 50 else 5},
        cliponaxis=False,
        **style,
    )


def heat_map(data: SweepData, across: Axis, up: Axis, figure: str) -> Chart:
    (columns, column_of), (rows, row_of) = _cells(across), _cells(up)
    rows = [tick.replace("<br>", " ") for tick in rows]
    means, failures, count = defaultdict(list), {}, 0
    for point in data.points:
        cell = row_of[point.values[up.name]], column_of[point.values[across.name]]
        if point.failure:
            failures[cell] = point.failure
        elif math.isfinite(mean := point.mean(figure)):
            means[cell].append(mean)
            count += 1
    grid = [[(row, column) for column in range(len(columns))] for row in range(len(rows))]
    z = [[fmean(means[cell]) if cell in means else None for cell in line] for line in grid]
    plot = canvas(label(across.name), label(up.name)).update_layout(showlegend=False)
    plot.add_heatmap(
        z=z,
        text=[[f"{columns[column]}, {rows[row]}".replace("<br>", " ") for row, column in line] for line in grid],
        texttemplate="%{z:,.3~r}" if len(columns) <= 8 and len(rows) <= 10 else None,
        hovertemplate="<b>%{z:,.4~r}</b><br>%{text}<extra></extra>",
        hoverongaps=False,
        autocolorscale=True,
        colorbar={"thickness": 10, "outlinewidth": 0, "exponentformat": "none"},
        xgap=2,
        ygap=2,
    )
    if lost := {cell: failure for cell, failure in failures.items() if cell not in means}:
        place = {"x": [column for _, column in lost], "y": [row for row, _ in lost]}
        plot.add_scatter(mode="text", text=list(lost.values()), textfont_color=RED, hoverinfo="skip", **place)
    for update, ticks in ((plot.update_xaxes, columns), (plot.update_yaxes, rows)):
        update(
            tickvals=list(range(len(ticks))),
            ticktext=ticks,
            range=[-0.5, len(ticks) - 0.5],
            ticks="",
            showgrid=False,
            showline=False,
        )
    caption = "A cell is the mean of its points that ended well." * (count + len(failures) > len(means) + len(lost))
    return Chart(f"By {across.name} and {up.name}", plot, caption)


def fits_heat_map(axis: Axis) -> bool:
    return axis.unit is not None or len(axis.positions) <= _MOST_CELLS_A_SIDE


def _cells(axis: Axis) -> tuple[list[str], dict[str, int]]:
    """The ticks of one side, and the cell of each value. Many values are gathered in ranges."""
    values = list(axis.positions)
    if len(values) <= _MOST_CELLS_A_SIDE:
        return [_tick(value) for value in values], {value: index for index, value in enumerate(values)}
    ranges = [[values[index] for index in part] for part in np.array_split(range(len(values)), _RANGES_A_SIDE)]
    ticks = [f"{axis.positions[each[0]]:.3g} to<br>{axis.positions[each[-1]]:.3g} {axis.unit}" for each in ranges]
    return ticks, {value: index for index, each in enumerate(ranges) for value in each}


def front(data: SweepData, cost: str, goal: str, most_points: int) -> tuple[Chart, list[Point]]:
    (best, tied, beaten), plot = front_of(data.sound, cost, goal), canvas(FIGURES[cost], FIGURES[goal])
    groups: list[tuple[list[Point], str, dict[str, Any]]] = [
        (beaten, GREY, {"name": "Beaten", "mode": "markers", "opacity": 0.55}),
        (tied, SKY, {"name": "Ties, at no lower cost", "mode": "markers"}),
        (best, BLUE, {"name": "On the front", "mode": "lines+markers", "line": {"shape": "hv"}}),
    ]
    for points, own, style in (group for group in groups if group[0]):
        x = floats(point.mean(cost) for point in points)
        kept = thinned(x, floats(point.mean(goal) for point in points), most_points)
        _add_points(plot, x[kept], [points[index] for index in kept], goal, own, **style)
    fit_scale(plot, floats(point.mean(goal) for point in (*best, *tied, *beaten)))
    title = f"{FIGURES[goal].partition(',')[0]} against {FIGURES[cost].partition(',')[0].lower().replace('cpu', 'CPU')}"
    caption = "Each point on the front is better than the cheaper ones, and dearer, by more than noise."
    caption += " Points that fell behind their traffic are left out." * any(not point.kept_up for point in data.sound)
    return Chart(title, plot, caption), best
