"""Loading a legacy CASE of 2,000 branches, beside sqlglot's parse of it.

python benchmarks/reading_sql.py
"""

import random

import sqlglot
from timing import duration, heading, line, race

import tree2rules as t2r

pick = random.Random(0)
SHAPES = {
    "overlapping rules": lambda n: (
        f"x{pick.randrange(9)} > {pick.randrange(900)} AND y BETWEEN {n} AND {n + 400} "
        f"AND zone IN ('z{pick.randrange(30)}', 'z{pick.randrange(30)}')"
    ),
    "a lookup": lambda n: f"branch = {n // 5} AND product = 'p{n % 5}'",
    "bands": lambda n: f"score < {n}",
}

if __name__ == "__main__":
    heading("2,000 branches", "sqlglot", "from_sql", "times as long")
    for name, test in SHAPES.items():
        arms = "\n".join(f"WHEN {test(n)} THEN 'c{n % 7}'" for n in range(2000))
        case = f"SELECT CASE {arms} ELSE 'other' END AS segment FROM t"
        theirs, ours = race(
            lambda case=case: sqlglot.parse(case, "postgres"),
            lambda case=case: t2r.from_sql(case, "postgres"),
            seconds=1,
        )
        line(name, duration(theirs), duration(ours), f"{ours / theirs:.1f}")
