"""A model as a notebook shows it: its rules, and a picture."""

from dataclasses import replace

from tree2rules.logic.parts import ModelParts
from tree2rules.present.tree_picture import fitting_depth, tree_scene
from tree2rules.targets.tables import rules_table

_MOST_RULES = 50
_MOST_LEAVES = 24


def notebook_view(model: ModelParts) -> str:
    table, predictor = rules_table(model.rule_set), model.predictor
    if len(table) > _MOST_RULES:
        title = f"The first {_MOST_RULES} of {len(table):,} rules"
        table = replace(table, rows=table.rows[:_MOST_RULES], title=title)
    if predictor.sum:
        return table._repr_html_()
    scene = tree_scene(predictor, not model.stale, fitting_depth(predictor, _MOST_LEAVES))
    return f'{table._repr_html_()}<div style="overflow:auto">{scene.to_svg()}</div>'
