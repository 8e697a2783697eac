import csv
import math
import random
from pathlib import Path

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared" / "data"
PENGUINS, CREDIT, STUDENTS = (
    ROOT / "examples" / f"{name}.csv" for name in ("penguins", "credit-g", "students")
)
TWELVE = [
    *("adult", "car", "credit-g", "credit_data", "diabetes", "ionosphere"),
    *("mlc_churn", "mushroom", "penguins", "segment", "soybean", "vote"),
]


def read_rows(path):
    """The rows as dicts, and the name of the last column, read without tree2rules."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    for name in rows[0]:
        try:
            cells = [float(row[name]) if row[name] else None for row in rows]
        except ValueError:
            cells = [row[name] or None for row in rows]
        for row, cell in zip(rows, cells, strict=True):
            row[name] = cell
    return rows, list(rows[0])[-1]


def rows_of(**columns):
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def hardened(model, rows):
    """The rows; again with blanks and unseen categories; and on and beside each threshold."""
    generator = random.Random(0)
    rows = [{feature.name: row[feature.name] for feature in model.features} for row in rows]
    changed = [dict(row) for row in rows]
    for row in changed:
        for feature in model.features:
            chance = generator.random()
            if chance < 0.1:
                row[feature.name] = None
            elif chance < 0.15 and feature.value_type is str:
                row[feature.name] = "never seen"
    reaching = dict(zip(model.predict_rule(rows), rows, strict=True))
    for rule in model.rules:
        for name, condition in rule.conditions:
            for cut in getattr(condition, "cuts", ()):
                for value in (math.nextafter(cut, -math.inf), cut, math.nextafter(cut, math.inf)):
                    changed.append({**reaching.get(rule.name, rows[0]), name: value})
    return rows + changed
