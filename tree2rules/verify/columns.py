"""Finding the columns that an engine reads otherwise than the model does."""

from collections.abc import Iterator
from dataclasses import replace

from tree2rules.core.errors import EngineError
from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import ELSE, Rule, RuleSet
from tree2rules.core.schema import Schema, Target
from tree2rules.logic.bins import bins_of
from tree2rules.logic.compile import compile_rules
from tree2rules.logic.parts import ModelParts
from tree2rules.verify.answers import Judge
from tree2rules.verify.sql_trials import SqlExport, SqlTrial

_MOST_TESTS = 1000


def misread_columns(trial: SqlTrial, export: SqlExport) -> Iterator[tuple[str, str]]:
    """Each such column's name, and what goes wrong in it."""
    for position in export.model.predictor.used_features:
        if export.model.predictor.schema.features[position].formula:
            continue
        rule_set = _rules_on_one_feature(export.model.predictor, position)
        predictor, (feature,) = compile_rules(rule_set), rule_set.schema.features
        columns = {k: v for k, v in export.query.columns.items() if k == feature.name}
        query = replace(export.query, columns=columns, layout="nested")
        try:
            for answered in trial.run(SqlExport(ModelParts(predictor, rule_set), query, ["rule"])):
                if wrong := Judge(ModelParts(predictor), ["rule"]).differences(answered)[0]:
                    table = answered.table
                    values, codes = table.distinct(table.position(feature.name))
                    cell = values[codes[min(wrong)]]
                    yield feature.name, f"it reads {cell or ''!r} otherwise than the model does"
                    break
        except EngineError as error:
            yield feature.name, str(error).partition(": ")[2]


def _rules_on_one_feature(predictor: Predictor, position: int) -> RuleSet:
    """A rule for each group of values that the model can tell apart."""
    tests = bins_of(predictor, position, _MOST_TESTS, _MOST_TESTS)
    rules = [Rule(str(n), test, 0.0) for n, test in enumerate(tests)]
    schema = Schema((predictor.schema.features[position],), Target(""))
    return RuleSet(schema, (*rules, Rule(ELSE, (), 0.0)))
