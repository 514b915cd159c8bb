"""Draws the README's assets/scan.png: a simulated raw scan, reconstructed without and with the corrections."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from cutex import tomo

COLUMNS, VIEWS, ROWS = 400, 720, 3
AXIS_OFFSET = 2.3
PHOTONS = 200_000


def simulate(rng: np.random.Generator) -> Any:
    """Returns the counts of a scan of grains in a cylinder, with an offset axis, faulty pixels and zingers."""
    y, x = np.indices((COLUMNS, COLUMNS)) - (COLUMNS - 1) / 2
    image = 1.0 * (np.hypot(x - 6, y + 4) < 175)
    for _ in range(150):
        place = 150 * np.sqrt(rng.random()) * np.exp(2j * np.pi * rng.random())
        image[np.hypot(x - place.real, y - place.imag) < rng.uniform(2, 14)] = rng.choice([0, 0.6, 1.4, 1.8])
    center = (COLUMNS - 1) / 2 + AXIS_OFFSET
    geometry = tomo.Geometry.parallel(np.arange(VIEWS) * 180 / VIEWS, COLUMNS, center=center)
    integrals = tomo.Projector(geometry, image.shape)(image / 300)[:, None]
    gains = 1 + rng.normal(0, 0.03, (ROWS, COLUMNS)) * (rng.random((ROWS, COLUMNS)) < 0.08)
    counts = rng.poisson(PHOTONS * gains * np.exp(-integrals))
    counts[rng.random(counts.shape) < 5e-5] = 2 * PHOTONS
    return counts


def main() -> None:
    counts = simulate(np.random.default_rng(1))
    before = tomo.reconstruct(counts, flat=PHOTONS, angles="0:180")
    after = tomo.reconstruct(counts, flat=PHOTONS, angles="0:180", center="auto", rings=True, zingers=True)
    grey = np.hstack([before[1], after[1]]) * 300 / 2
    picture = Image.fromarray((np.clip(grey, 0, 1) * 255).astype("uint8"))
    picture.save(Path(__file__).resolve().parents[1] / "assets/scan.png", optimize=True)


main()
