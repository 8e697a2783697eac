"""Decision trees as if-then rules that you can read, edit and ship as Python or SQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tree2rules.core.errors import (
    DataError,
    EngineError,
    Error,
    ExportError,
    FileError,
    ModelError,
    Notice,
    OptionError,
    RuleError,
)

if TYPE_CHECKING:
    from tree2rules.data.file import File
    from tree2rules.importers.boosters import from_catboost, from_lightgbm, from_xgboost
    from tree2rules.importers.sklearn_source import from_sklearn
    from tree2rules.learn.gains import gains
    from tree2rules.learn.measures import (
        conditional_entropy,
        entropy,
        gain_ratio,
        gini,
        gini_index,
        information_gain,
    )
    from tree2rules.learn.options import Options
    from tree2rules.loading import check, diff, from_dict, from_json, from_sql, load, parse
    from tree2rules.model import Model
    from tree2rules.present.charts import plot_entropy, plot_gains
    from tree2rules.training import train

__version__ = "0.1.0"

# Imported on first use, so that a command pays only for the libraries that it needs.
_HOMES = {
    "data.file": ["File"],
    "importers.boosters": ["from_catboost", "from_lightgbm", "from_xgboost"],
    "importers.sklearn_source": ["from_sklearn"],
    "learn.gains": ["gains"],
    "learn.measures": [
        "conditional_entropy",
        "entropy",
        "gain_ratio",
        "gini",
        "gini_index",
        "information_gain",
    ],
    "learn.options": ["Options"],
    "loading": ["check", "diff", "from_dict", "from_json", "from_sql", "load", "parse"],
    "model": ["Model"],
    "present.charts": ["plot_entropy", "plot_gains"],
    "training": ["train"],
}

__all__ = [
    "DataError",
    "EngineError",
    "Error",
    "ExportError",
    "File",
    "FileError",
    "Model",
    "ModelError",
    "Notice",
    "OptionError",
    "Options",
    "RuleError",
    "check",
    "conditional_entropy",
    "diff",
    "entropy",
    "from_catboost",
    "from_dict",
    "from_json",
    "from_lightgbm",
    "from_sklearn",
    "from_sql",
    "from_xgboost",
    "gain_ratio",
    "gains",
    "gini",
    "gini_index",
    "information_gain",
    "load",
    "parse",
    "plot_entropy",
    "plot_gains",
    "train",
]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"{__name__}.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
