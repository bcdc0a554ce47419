"""The page of shards. Each div holds its place in every pose as custom properties."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from facette.vector.html import document
from facette.vector.html.document import hex_colors, text
from facette.vector.shards import palettes
from facette.vector.shards.figure import Figure
from facette.vector.shards.matching import matched
from facette.vector.shards.triangles import areas, grown

_STAGE = np.array([150.0, 100.0])  # shards.css gives the stage these proportions
_ROOM = np.array([118.0, 84.0])  # the rest is for shards in flight
_FLOOR = 93.0
_OVERLAP = 0.075  # about half a pixel, which hides the seams between neighbours


class _Cast(NamedTuple):
    """A figure on the stage, with its triangles in the order of the divs."""

    poses: np.ndarray
    colors: np.ndarray
    depths: np.ndarray


def shards_page(figures: Sequence[Figure], title: str, interval: float) -> str:
    """Figures with the same number of triangles, each shown for `interval` seconds."""
    staged = [_staged(figure.poses) for figure in figures]
    orders = matched([poses[0] for poses in staged])
    casts = [
        _Cast(
            poses.reshape(len(poses), -1, 2)[:, order],
            figure.colors[:, order[:, 0] // 3],
            order[:, 0] // 3,
        )
        for figure, poses, order in zip(figures, staged, orders, strict=True)
    ]
    rules = [
        _rules(number, cast, background)
        for number, (cast, background) in enumerate(zip(casts, _backgrounds(figures), strict=True))
    ]
    columns = [column for pair in enumerate(casts) for column in _properties(*pair)]
    shards = [
        f'<div style="{";".join(row)}"></div>'
        for row in zip(*columns, _flights(casts), strict=True)
    ]
    names = [text(figure.name or f"Figure {number}") for number, figure in enumerate(figures, 1)]
    buttons = [
        f'<button data-poses="{len(figure.poses)}" title="{name}" aria-label="{name}"></button>'
        for figure, name in zip(figures, names, strict=True)
    ]
    body = document.filled(
        "shards.html",
        title=text(title),
        name=names[0],
        count=len(shards),
        interval=interval,
        shards="\n".join(shards),
        buttons="".join(buttons),
    )
    style = document.asset("shards.css") + "\n".join(rules)
    return document.whole_page(title, document.styled(style, body) + document.script("shards.js"))


def _staged(poses: np.ndarray) -> np.ndarray:
    """As large as there is room for, in the middle of the stage or else standing on its floor."""
    low, high = poses.min(axis=(0, 1, 2)), poses.max(axis=(0, 1, 2))
    scale = (_ROOM / (high - low)).min()
    foot = min(_FLOOR, (_STAGE[1] + scale * (high - low)[1]) / 2 + 4)
    return (poses - ((low[0] + high[0]) / 2, high[1])) * scale + (_STAGE[0] / 2, foot)


def _backgrounds(figures: Sequence[Figure]) -> list[np.ndarray]:
    chosen = {
        number: np.rint(255 * np.array(figure.background)).astype(np.uint8)
        for number, figure in enumerate(figures)
        if figure.background is not None
    }
    for number, figure in enumerate(figures):
        if number not in chosen:
            sizes = np.abs(areas(figure.poses[0]))
            beside = [chosen[other] for other in (number - 1, number + 1) if other in chosen]
            taken = [*chosen.values()]
            chosen[number] = palettes.background_for(figure.colors[0], sizes, taken, beside)
    return [chosen[number] for number in range(len(figures))]


def _rules(number: int, cast: _Cast, background: np.ndarray) -> str:
    """What switches the page and its shards to one figure, and to each of its poses."""
    x, y = (100 * cast.poses[0] / _STAGE).reshape(-1, 2).T
    base = x[y > y.max() - 0.35 * np.ptp(y)]
    ink = "#1c1a2e" if palettes.to_oklab(background)[0] > 0.7 else "#fff"
    figure = f'[data-figure="{number}"]'
    rules = [
        f"main{figure}{{--background:{hex_colors(background)[0]};--ink:{ink};--floor:{y.max():.1f}%;"
        f"--left:{base.min():.1f}%;--right:{100 - base.max():.1f}%}}",
        f"{figure} .shards>div{{--order:var(--o{number});z-index:var(--z{number});"
        f"transform-origin:var(--m{number})}}",
    ]
    rules += [
        f'{figure}[data-pose="{pose}"] .shards>div{{clip-path:polygon(var(--p{number}-{pose}));'
        f"--fill:var(--c{number}-{pose})}}"
        for pose in range(len(cast.poses))
    ]
    return "\n".join(rules)


def _properties(number: int, cast: _Cast) -> list[list[str]]:
    """One figure's declarations, as columns with a row for each shard."""
    overlaps = np.where(cast.colors[..., 3] == 255, _OVERLAP, 0.0)
    percentages = (100 * grown(cast.poses, overlaps) / _STAGE).reshape(*overlaps.shape, 6).round(2)
    middles = 100 * cast.poses[0].mean(axis=1) / _STAGE

    # A wave runs across the figure from its upper left, and each shard is a little off its beat.
    wave = middles @ (1, 0.45)
    order = 0.8 * (wave - wave.min()) / max(np.ptp(wave), 1e-9)
    order += np.random.default_rng(number).uniform(0, 0.2, len(order))
    columns = [
        [f"--o{number}:{turn:.3f}" for turn in order],
        [f"--z{number}:{depth}" for depth in cast.depths],
        [f"--m{number}:{x:.1f}% {y:.1f}%" for x, y in middles],
    ]
    for pose, (corners, colors) in enumerate(zip(percentages.tolist(), cast.colors, strict=True)):
        polygon = f"--p{number}-{pose}:" + ",".join(["{:g}% {:g}%"] * 3)
        columns.append([polygon.format(*row) for row in corners])
        columns.append([f"--c{number}-{pose}:{color}" for color in hex_colors(colors)])
    return columns


def _flights(casts: list[_Cast]) -> list[str]:
    """How far each shard swings out from the middle, and how it spins, between two figures."""
    random = np.random.default_rng(0)
    places = np.mean([cast.poses[0].mean(axis=1) for cast in casts], axis=0)
    outward = (places - places.mean(axis=0)) * random.uniform(0.05, 0.4, (len(places), 1))
    swings = 100 * (outward + random.normal(0, 2, places.shape)) / _STAGE
    spins = random.uniform(-70, 70, len(places))
    return [
        f"--x:{x:.1f}%;--y:{y:.1f}%;--spin:{spin:.0f}deg"
        for (x, y), spin in zip(swings, spins, strict=True)
    ]
