"""Scans with closed forms."""

import numpy as np


def distance(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def grains(radius, seed=1, middle=(0, 0)):
    """A disc with smaller ones in it, as (x, y, radius, attenuation)."""
    rng = np.random.default_rng(seed)
    inner = [(*rng.uniform(-0.55, 0.55, 2), rng.uniform(0.02, 0.12), rng.uniform(-0.6, 1)) for _ in range(20)]
    discs = np.array([(0, 0, 1, 1), *inner]) * [radius, radius, radius, 0.5 / radius]
    return discs + [*middle, 0, 0]


def sinogram(discs, degrees, columns, center=None, source=None):
    """A parallel beam, or a fan whose detector passes through the axis."""
    t = np.radians(degrees)[:, None]
    u = np.arange(columns) - ((columns - 1) / 2 if center is None else center)
    if source:
        t, u = t - np.arctan2(u, source), u * source / np.hypot(u, source)
    chords = (
        np.clip(r * r - (u - x * np.cos(t) - y * np.sin(t)) ** 2, 0, None) ** 0.5 * mu
        for x, y, r, mu in discs
    )
    return 2 * sum(chords)


def cone_vectors(degrees, source, behind, pixel):
    t = np.radians(degrees)
    back, across = np.c_[np.sin(t), -np.cos(t), 0 * t], np.c_[np.cos(t), np.sin(t), 0 * t]
    return np.c_[source * back, -behind * back, pixel * across, np.outer(t * 0 + pixel, [0, 0, 1])]


def cone_scan(balls, vectors, rows, columns):
    """The balls are (x, y, z, radius, attenuation)."""
    source, middle, across, down = (vectors[:, None, None, start : start + 3] for start in (0, 3, 6, 9))
    j, i = np.meshgrid(np.arange(columns) - (columns - 1) / 2, np.arange(rows) - (rows - 1) / 2)
    rays = middle + j[..., None] * across + i[..., None] * down - source
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    misses = [np.linalg.norm(np.cross(ball[:3] - source, rays), axis=-1) for ball in np.array(balls, float)]
    return sum(
        2 * mu * np.clip(r * r - miss**2, 0, None) ** 0.5
        for (*_, r, mu), miss in zip(balls, misses, strict=True)
    )


def radii(size):
    x = np.arange(size) - (size - 1) / 2
    return np.hypot(x, x[:, None])
