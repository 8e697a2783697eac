"""A model whose names and values are markup in one format or another."""

import tree2rules as t2r

HOSTILE = [
    *("<img src=x onerror=alert(1)>", "</script><b>", "<!--", "=1+1", "@SUM(A1)", "-2+3", "+x"),
    *(
        '"]; x [a="',
        "\\N\\",
        "a|b",
        "**b** _i_ `c`",
        "[a](b)",
        "&amp;",
        "$x^$",
        "#35;",
        "纹理",
        "'q'",
    ),
]


def hostile_rows():
    return [{HOSTILE[0]: text, HOSTILE[1]: HOSTILE[n - 1]} for n, text in enumerate(HOSTILE)]


def hostile_model():
    return t2r.train(hostile_rows(), HOSTILE[1], algorithm="id3", prune="none")
