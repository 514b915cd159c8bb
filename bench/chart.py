"""Draws docs/speed.svg from the tables of docs/speed.md. It needs Matplotlib."""

from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).resolve().parents[1] / "docs"
COLORS = {"NPP": "#009e73", "CuPy": "#0072b2", "PyTorch": "#d55e00", "ASTRA": "#8055a0"}


def table(first_heading: str) -> list[dict[str, str]]:
    """The rows of the table that starts so. Each has its first cell under "Name" too."""
    blocks = (DOCS / "speed.md").read_text().split("\n\n")
    lines = next(block for block in blocks if block.startswith(f"| {first_heading}")).splitlines()
    headings, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return [dict(zip(headings, row, strict=True), Name=row[0]) for row in rows]


def main() -> None:
    panels = {"Rotation": table("Rotation"), "Tomography, 512³ from 720 views": table("512^3 x 720")}
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cutex", "font.family": "sans-serif"})
    heights = [len(rows) for rows in panels.values()]
    figure, axes = plt.subplots(2, figsize=(8, 6.4), height_ratios=heights, sharex=True, layout="constrained")
    for plot, (title, rows) in zip(axes, panels.items(), strict=True):
        peers = [row.get("Peer", "ASTRA") for row in rows]
        ratios = [float(row["Speed-up"]) for row in rows]
        bars = plot.barh(range(len(rows)), ratios, color=[COLORS[peer] for peer in peers])
        plot.bar_label(bars, [f"{r:.1f} × {peer}" for r, peer in zip(ratios, peers, strict=True)], padding=4)
        plot.set_yticks(range(len(rows)), [row["Name"].replace("^2", "²").replace("^3", "³") for row in rows])
        plot.set_ylim(len(rows) - 0.4, -0.6)
        plot.set_title(title, loc="left", fontweight="bold")
        plot.axvline(1, color="black", linewidth=0.8)
        plot.margins(x=0.25)
        plot.spines[["top", "right"]].set_visible(False)
    axes[-1].set_xlabel("Speed-up: the peer's time divided by cutex's")
    figure.savefig(DOCS / "speed.svg", metadata={"Date": None}, bbox_inches="tight", pad_inches=0.2)


main()
