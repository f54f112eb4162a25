"""The pair graph: enemies on the left, pests on the right, and a line for each known link between them."""

import math
import textwrap
from statistics import fmean

import numpy as np
import plotly.graph_objects as go

from pestvision import knowledge
from pestvision.figures import style
from pestvision.knowledge import Link
from pestvision.scouting.pairs import Edge, FoodWeb, Seen
from pestvision.wording import counted

ROW_HEIGHT = 68
# Short enough to leave room for the lines between two columns of names on a phone.
NAME_WIDTH = 15
_ALONG = np.linspace(0, 1, 33)


def link_key(link: Link) -> str:
    """What a click on a line gives back as `customdata`. A click on a taxon gives its id."""
    return f"{link.enemy} > {link.pest}"


def link_words(link: Link) -> str:
    return f"{knowledge.taxon(link.enemy).name} → {knowledge.taxon(link.pest).name}"


def seen_words(seen: Seen, joined_by: str = " and ") -> str:
    """'12 photos and 1 tally'."""
    parts = ((seen.photos, "photo", "photos"), (seen.tallies, "tally", "tallies"))
    return joined_by.join(counted(number, one, many) for number, one, many in parts if number)


def edge_words(edge: Edge) -> str:
    return f"Seen together in {seen_words(edge.together)}" if edge.together.times else "Both seen, but not together"


def pair_figure(web: FoodWeb, chosen: str | None = None) -> go.Figure:
    """The graph of enemies and pests.

    `chosen` is a link's key or a taxon's id; the lines that it does not concern are faded.
    """
    rows = max(len(web.enemies), len(web.pests), 1)
    right = _spread(web.pests, rows)
    left = _spread(_untangled(web, right), rows)
    figure = go.Figure()
    for edge in reversed(web.edges):
        faded = chosen is not None and chosen not in (link_key(edge.link), edge.link.enemy, edge.link.pest)
        _add_edge(figure, edge, left[edge.link.enemy], right[edge.link.pest], faded)
    _add_taxa(figure, web, left, 0, "y")
    _add_taxa(figure, web, right, 1, "y2")
    for name, together in (("Seen together", True), ("Seen apart", False)):
        figure.add_scatter(x=[None], y=[None], mode="lines", line=_line(3 if together else 0), name=name)
    axis = {"range": [rows - 0.5, -0.5], "showgrid": False, "zeroline": False, "fixedrange": True, "automargin": True}
    figure.update_layout(
        style.PLOTLY_LAYOUT,
        height=90 + ROW_HEIGHT * rows,
        hovermode="closest",
        margin={"t": 36, "b": 44},
        legend={"xref": "container", "yref": "container", "x": 0.5, "xanchor": "center", "y": 0, "yanchor": "bottom"},
        legend_itemclick=False,
        legend_itemdoubleclick=False,
        xaxis={"range": [0, 1], "visible": False, "fixedrange": True},
        yaxis=axis | _names(web, left),
        yaxis2=axis | _names(web, right) | {"side": "right", "overlaying": "y"},
        annotations=[_heading("Enemies", 0, style.ENEMY), _heading("Pests", 1, style.PEST)],
    )
    return figure


def _spread(taxa: list[str], rows: int) -> dict[str, float]:
    return {taxon: (place + 0.5) * rows / len(taxa) - 0.5 for place, taxon in enumerate(taxa)}


def _untangled(web: FoodWeb, pests: dict[str, float]) -> list[str]:
    """Each enemy level with the middle of its prey, which keeps crossings few."""

    def middle(enemy: str) -> float:
        return fmean([pests[edge.link.pest] for edge in web.edges if edge.link.enemy == enemy] or [math.inf])

    return sorted(web.enemies, key=middle)


def _line(times: int) -> dict[str, object]:
    if not times:
        return {"color": style.MUTED, "width": 1.5, "dash": "5px,5px"}
    return {"color": style.INK, "width": min(2 + math.log10(times) * 1.5, 6)}


def _add_edge(figure: go.Figure, edge: Edge, start: float, end: float, faded: bool) -> None:
    lines = [link_words(edge.link), edge_words(edge)]
    if edge.link.some_species_only:
        lines.append("Only some species")
    if not edge.link.checked:
        lines.append("Source not checked")
    curve = start + (end - start) * (3 * _ALONG**2 - 2 * _ALONG**3)
    figure.add_scatter(
        x=_ALONG.tolist(),
        y=curve.tolist(),
        mode="lines",
        line=_line(edge.together.times),
        opacity=0.2 if faded else 0.9,
        hoverinfo="skip",
        showlegend=False,
    )
    # Plotly reports clicks on markers only, so unseen ones are strung along the line.
    figure.add_scatter(
        x=_ALONG[3:-3].tolist(),
        y=curve[3:-3].tolist(),
        mode="markers",
        marker={"size": 6, "color": style.INK},
        opacity=0,
        customdata=[link_key(edge.link)] * (len(_ALONG) - 6),
        hovertext="<br>".join(map(style.plotly_text, lines)),
        hoverinfo="text",
        showlegend=False,
    )


def _add_taxa(figure: go.Figure, web: FoodWeb, places: dict[str, float], x: int, axis: str) -> None:
    taxa = [knowledge.taxon(key) for key in places]
    colours = [style.ROLE_COLOURS[taxon.role] for taxon in taxa]
    unopposed = web.unopposed
    figure.add_scatter(
        x=[x] * len(taxa),
        y=list(places.values()),
        yaxis=axis,
        mode="markers",
        marker={
            "symbol": [style.ROLE_SYMBOLS[taxon.role] for taxon in taxa],
            "color": ["#FFFFFF" if key in unopposed else colour for key, colour in zip(places, colours, strict=True)],
            "line": {"color": colours, "width": 3},
            "size": 15,
        },
        unselected={"marker": {"opacity": 1}},
        customdata=list(places),
        hovertext=[style.plotly_text(f"{taxon.name}: {style.ROLE_WORDS[taxon.role].lower()}") for taxon in taxa],
        hoverinfo="text",
        cliponaxis=False,
        showlegend=False,
    )


def _names(web: FoodWeb, places: dict[str, float]) -> dict[str, object]:
    """The axis that shows one side's names. Names are tick labels, because Plotly makes room for those at any width."""
    labels = []
    for key in places:
        name = textwrap.wrap(knowledge.taxon(key).name, NAME_WIDTH, max_lines=2, placeholder="…")
        lines = [*map(style.plotly_text, name), _small(seen_words(web.seen[key], ", "), style.MUTED)]
        if key in web.unopposed:
            words = "no enemy seen" if knowledge.enemies_of(key) else "no enemy listed"
            lines.append(_small(f"<b>{words}</b>", style.STATUS_COLOURS["above"]))
        labels.append("<br>".join(lines))
    # The clear ticks keep the names off the markers.
    ticks = {"ticks": "outside", "ticklen": 14, "tickcolor": "rgba(0,0,0,0)", "tickmode": "array"}
    return ticks | {"tickvals": list(places.values()), "ticktext": labels}


def _small(text: str, colour: str) -> str:
    return f'<span style="font-size:11px;color:{colour}">{text}</span>'


def _heading(text: str, x: int, colour: str) -> dict[str, object]:
    side = {"xanchor": "left" if x else "right", "xshift": 12 if x else -12, "yanchor": "bottom"}
    place = {"x": x, "y": 1, "xref": "paper", "yref": "paper", "showarrow": False}
    return side | place | {"text": f"<b>{text}</b>", "font": {"color": colour}}
