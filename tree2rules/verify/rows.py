"""The user's own rows, for adding to the probes."""

from collections.abc import Sequence

from tree2rules.core.predictor import Predictor
from tree2rules.core.rule import Row
from tree2rules.core.schema import Feature
from tree2rules.data.encode import Encoder
from tree2rules.data.inputs import Data
from tree2rules.kinds.cells import plain
from tree2rules.kinds.table import cell_of
from tree2rules.logic.search import unseen_value


def users_rows(predictor: Predictor, features: Sequence[Feature], data: Data) -> list[Row]:
    """The rows as a database would hold them: each cell in its feature's type."""
    positions = [predictor.schema.positions[feature.name] for feature in features]
    encoder = Encoder(predictor.schema.features, positions)
    table = encoder.table(data)
    matrix, columns = encoder(table), {}
    for position, feature in zip(positions, features, strict=True):
        cells = [plain(cell) for cell in matrix[:, position].tolist()]
        if feature.whole_range:
            cells = [cell_of(feature, cell) for cell in cells]
        elif feature.kind == "any":  # it may be compared with another column
            values, codes = table.distinct(table.position(feature.name))
            cells = [None if values[code] is None else str(values[code]) for code in codes]
        elif not feature.is_number:
            distinct = table.distinct(table.position(feature.name))
            fits = [
                v if type(v) is feature.value_type else unseen_value(feature)
                for v in distinct.values
            ]
            known = dict(enumerate(feature.values)) | {None: None}
            cells = [known.get(c, fits[n]) for c, n in zip(cells, distinct.codes, strict=True)]
            if feature.kind == "text":  # as they were spelt, since the export forgives what it must
                cells = [
                    cell if type(raw := distinct.values[n]) is not str else raw
                    for cell, n in zip(cells, distinct.codes, strict=True)
                ]
        columns[feature.name] = cells
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
