"""CPU for each attempt as a bar chart, in SVG."""

from benchmarks.speed.names import OURS
from benchmarks.speed.targets import middle

_LABELS, _BARS, _ROW, _TOP = 210, 430, 30, 44


def chart(results: dict) -> str:
    cpu = {name: middle(turns, "cpu") for name, turns in results["throughput"]["turns"].items()}
    width, height = _LABELS + _BARS + 90, _TOP + _ROW * len(cpu) + 8
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif"'
        ' font-size="14" role="img">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="12" y="24" font-weight="bold">CPU for one step of an agent, in microseconds. Less is better.</text>',
    ]
    for row, name in enumerate(sorted(cpu, key=cpu.get)):
        top, length = _TOP + row * _ROW, round(_BARS * cpu[name] / max(cpu.values()))
        colour = "#1f5fa8" if name == OURS else "#a5adb8"
        parts += [
            f'<text x="{_LABELS - 8}" y="{top + 15}" text-anchor="end">{name}</text>',
            f'<rect x="{_LABELS}" y="{top}" width="{length}" height="20" fill="{colour}"/>',
            f'<text x="{_LABELS + length + 6}" y="{top + 15}">{cpu[name]:,.0f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
