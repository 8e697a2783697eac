"""The commands that run a model on data."""

from typing import Annotated

import tree2rules as t2r
from tree2rules.cli import options as o
from tree2rules.cli.console import check_output, destination, say
from tree2rules.cli.options import option
from tree2rules.cli.reading import Reading, reads_data


@reads_data
def predict(
    model: o.ModelPath,
    data: o.DataPath,
    output: o.OutputPath = None,
    force: o.Force = False,
    outputs: o.Outputs = None,
    prefix: o.Prefix = None,
    explain: Annotated[
        bool, option("Add the deciding rule, with the row's values.", "--explain")
    ] = False,
    unknown: o.Unknown = None,
    *,
    read: Reading,
) -> None:
    """Copy a table, adding the model's prediction to each row."""
    from tree2rules.language.overwriting import Content
    from tree2rules.scoring import score_file

    check_output(output, force, model, data, new=Content.SCORED_TABLE)
    file, loaded = read(data), t2r.load(model)
    loaded = loaded if unknown is None else loaded.with_unknown(unknown)
    with destination(output) as sink:
        options = o.given(outputs=outputs, prefix=prefix, explain=explain)
        unusual = score_file(loaded, file, sink, output, **options)
    if unusual:
        say(f"Values that were missing, or never seen in training:\n{unusual}")
