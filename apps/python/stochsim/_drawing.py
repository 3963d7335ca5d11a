"""Lays the library's Graphviz text out in columns, so that a notebook can show a circuit without Graphviz."""

import html
import re

MOST_NODES = 400
LETTER, BOX_HEIGHT, ROW, GAP = 7, 22, 36, 70
_LABEL = r'label="((?:[^"\\]|\\.)*)"'


def _label_in(attributes: str) -> str:
    found = re.search(_LABEL, attributes)
    return html.unescape(re.sub(r"\\(.)", r"\1", found[1].replace("\\n", " "))) if found else ""


def _columns(nodes: dict[str, str], edges: dict[tuple[str, str], str]) -> list[list[str]]:
    """A node stands right of all that it reads, feedback apart. One that reads nothing stands by its first reader."""
    depths: dict[str, int] = {}
    for node in nodes:
        depths[node] = max((depths[tail] + 1 for tail, head in edges if head == node and tail in depths), default=0)
    for node in [node for node, depth in depths.items() if not depth]:
        depths[node] = max(min((depths[head] - 1 for tail, head in edges if tail == node), default=0), 0)
    columns = [[node for node in nodes if depths[node] == depth] for depth in range(max(depths.values()) + 1)]
    for later, column in zip(columns[:0:-1], columns[-2::-1], strict=True):
        rows = {n: [later.index(head) for tail, head in edges if tail == n and head in later] or [99] for n in column}
        column.sort(key={node: sum(own) / len(own) for node, own in rows.items()}.__getitem__)
    return columns


def draw_svg(dot: str) -> str | None:
    """The drawing as SVG, or None if the circuit has too many nodes to be legible."""
    nodes = dict(re.findall(r"^\s*(\w\d+) \[(.*)\];$", dot, re.M))
    if len(nodes) > MOST_NODES:
        return None
    edges = {(tail, head): rest for tail, head, rest in re.findall(r"^\s*(\w+) -> (\w+)(.*);$", dot, re.M)}
    columns = _columns(nodes, edges)
    height, left, boxes, parts = ROW * max(map(len, columns)) + 10, 5, {}, []
    for column in columns:
        width = LETTER * max((len(_label_in(nodes[node])) for node in column), default=0) + 16
        for row, node in enumerate(column):
            boxes[node] = (left, left + width, (row + 0.5) * height / len(column))
        left += width + GAP
    for (tail, head), attributes in edges.items():
        (_, x1, y1), (x2, _, y2) = boxes[tail], boxes[head]
        bend, dashes = GAP / 2 if x2 > x1 else GAP, "4" if "dashed" in attributes else "none"
        path = f"M{x1},{y1} C{x1 + bend},{y1} {x2 - bend},{y2} {x2},{y2}"
        parts.append(f'<path d="{path}" fill="none" stroke="grey" stroke-dasharray="{dashes}"/>')
        parts.append(f'<text x="{x1 + 3}" y="{y1 - 4}" font-size="10">{html.escape(_label_in(attributes))}</text>')
    for node, (x1, x2, y) in boxes.items():
        radius = BOX_HEIGHT / 2 if "ellipse" in nodes[node] else 2
        stroke = "none" if "plaintext" in nodes[node] else "black"
        place = f'x="{x1}" y="{y - BOX_HEIGHT / 2}" width="{x2 - x1}" height="{BOX_HEIGHT}" rx="{radius}"'
        parts.append(f'<rect {place} fill="white" stroke="{stroke}"/>')
        label = html.escape(_label_in(nodes[node]))
        parts.append(f'<text x="{(x1 + x2) / 2}" y="{y + 4}" text-anchor="middle">{label}</text>')
    size = f'width="{left - GAP + 5}" height="{height}" viewBox="0 0 {left - GAP + 5} {height}"'
    style = "font: 12px sans-serif; background: white; max-width: 100%"
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} style="{style}">{"".join(parts)}</svg>'
