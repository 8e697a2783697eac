"""What the review page says, in English and in Chinese."""

from tree2rules.core.errors import check_choice
from tree2rules.language.chinese import LANGUAGES

_WORDS = {
    "title": ("Rules for {}", "{} 的决策规则"),
    "fingerprint": ("Fingerprint", "模型指纹"),
    "date": ("Date", "日期"),
    "data": ("Judged on", "评估数据"),
    "rows_of": ("{} rows of {}", "{1}，共 {0} 行"),
    "given_data": ("the data given", "所给数据"),
    "counted_rows": ("the data that it was counted on", "建模时统计的数据"),
    "sections": ("Sections", "目录"),
    "summary": ("In short", "概要"),
    "decides": (
        "This model decides {} with {} rules on {} columns.",
        "本模型用 {1} 条规则、{2} 个字段判定 {0}。",
    ),
    "adds": (
        "This model decides {} by adding points from {} groups of rules.",
        "本模型将 {1} 组规则的分数相加来判定 {0}。",
    ),
    "answers": ("It answers {}.", "判定结果：{}。"),
    "for_share": ("{} for {} of the rows", "{1} 为 {0}"),
    "catches": (
        "In fact {1} of the rows are {0}. The tenth that it ranks highest holds {2} of them.",
        "{0} 占全部记录的 {1}，其中 {2} 落在排名最高的十分之一内。",
    ),
    "is_right": ("It is right on {} of the rows.", "判定正确率为 {}。"),
    "misses_by": (
        "It is off by {} on average, and explains {} of the variation.",
        "平均误差为 {}，可解释 {} 的差异。",
    ),
    "flatters": (
        "If it was trained on these rows, it will do somewhat worse on new ones.",
        "若模型正是用这些记录训练的，它在新记录上的表现会略差。",
    ),
    "stale": (
        "The rules were edited after they were counted, so no figures are shown.",
        "规则在统计之后被修改过，因此不显示数字。",
    ),
    "no_outcomes": (
        "The data has no true outcomes, so only shares are shown.",
        "数据中没有真实结果，因此只显示占比。",
    ),
    "n_problems": ("Findings that need a look: {}.", "检查发现 {} 处需要关注。"),
    "no_problems": ("The checks found nothing wrong.", "检查未发现问题。"),
    "changes": ("What changed?", "有哪些变化？"),
    "same": (
        "Nothing: the older model gives every possible case the same outcome.",
        "没有变化：旧模型对任何情况都给出相同结果。",
    ),
    "moved": ("{} of {} rows are now treated differently.", "{1} 行中有 {0} 行的结果改变。"),
    "who": ("Who is treated differently", "哪些情况的结果改变"),
    "undecided": ("Some changes may be missing from this list.", "此列表可能未包含全部变化。"),
    "first_of": ("The first {} of {} are shown.", "共 {1} 项，显示前 {0} 项。"),
    "before": ("before", "原结果"),
    "now": ("now", "新结果"),
    "rules": ("What does it decide?", "它如何判定？"),
    "first_match": ("The first rule that applies decides.", "由第一条适用的规则决定结果。"),
    "one_match": ("Each case fits one rule.", "每种情况恰好对应一条规则。"),
    "rule": ("rule", "规则"),
    "when": ("applies when", "适用条件"),
    "other_cases": ("every other case", "其余所有情况"),
    "rows": ("rows", "行数"),
    "share": ("share", "占比"),
    "share_means": ("of all rows", "占全部记录"),
    "rate": ("rate", "比率"),
    "rate_of": ("that are {}", "其中 {} 的比例"),
    "right_means": ("that have this outcome", "结果正确的比例"),
    "lift": ("lift", "提升度"),
    "lift_means": ("times the usual rate", "为平均水平的倍数"),
    "mix": ("They are in fact", "实际结果"),
    "find": ("Find", "查找"),
    "find_hint": ("a column, a value, or age = 30", "字段、取值，或 年龄 = 30"),
    "outcome": ("Outcome", "结果"),
    "any": ("any", "全部"),
    "by_column": ("A column for each feature", "按字段分列"),
    "showing": ("{} to {} of {} rules", "第 {} 至 {} 条，共 {} 条"),
    "previous": ("Previous", "上一页"),
    "next": ("Next", "下一页"),
    "scorecard": ("Points", "评分卡"),
    "scorecard_means": (
        "In each group, the first line that applies adds its points.",
        "每组中第一条适用的规则计分。",
    ),
    "group": ("group", "分组"),
    "points": ("points", "分数"),
    "start": ("start", "基础分"),
    "score": ("score", "总分"),
    "tree": ("The same as a tree", "决策树"),
    "tree_means": (
        "Choose a question to fold or unfold it, or an outcome to go to its rule.",
        "点击问题可展开或折叠，点击结果可跳到对应规则。",
    ),
    "zoom_in": ("Zoom in", "放大"),
    "zoom_out": ("Zoom out", "缩小"),
    "fit": ("Fit", "适应宽度"),
    "unfold": ("Unfold more", "展开更多"),
    "fold": ("Fold all", "全部折叠"),
    "try": ("Try a case", "试算"),
    "try_means": (
        "Leave a field empty if its value is unknown. Nothing leaves this page.",
        "未知的值请留空。数据不会离开本页。",
    ),
    "blank": ("blank", "空"),
    "another": ("(another value)", "（其他值）"),
    "blank_as": ("{} is blank, so it is taken as {}.", "{} 为空，按 {} 处理。"),
    "unseen_as": (
        "{} has a value that was never seen, so it is taken as {}.",
        "{} 的取值从未出现过，按 {} 处理。",
    ),
    "by": ("by", "依据"),
    "results": ("How well does it do?", "效果如何？"),
    "gains": ("Where to cut", "阈值选择"),
    "flag": ("Rows flagged, from the highest rate down", "按比率从高到低标记的记录"),
    "caught": ("{} caught", "捕获的 {}"),
    "cut": (
        "Flagging {} of the rows catches {} of {}. Of those flagged, {} are {}.",
        "标记 {0} 的记录可捕获 {1} 的 {2}，被标记者中 {3} 为 {4}。",
    ),
    "confusion": ("Right and wrong", "对与错"),
    "confusion_means": (
        "Each line is a true outcome, and each column what the model says.",
        "每行为真实结果，每列为模型的判定。",
    ),
    "importance": ("What matters most", "最重要的字段"),
    "importance_means": (
        "How much the error grows when a column is shuffled, with the largest as 100.",
        "打乱某字段后误差的增幅，以最大者为 100。",
    ),
    "drift": ("Have the rows changed?", "数据是否漂移？"),
    "drift_means": (
        "The stability index against the first period. Above 0.25 is drift.",
        "相对于第一期的稳定性指数，高于 0.25 即为漂移。",
    ),
    "period": ("period", "时期"),
    "most_moved": ("column that moved most", "变化最大的字段"),
    "checks": ("Is anything wrong?", "是否存在问题？"),
    "all_well": (
        "Every case gets an outcome, and every rule can apply.",
        "每种情况都有结果，每条规则都可能适用。",
    ),
    "error": ("Fault", "错误"),
    "warning": ("Warning", "警告"),
    "note": ("Note", "提示"),
    "details": ("Details", "详情"),
    "dead rule": (
        "Rule {} never applies, because earlier rules take all of its cases.",
        "规则 {} 永不生效：其情况已全部被前面的规则覆盖。",
    ),
    "contradiction": (
        "Rule {} never applies, because its conditions contradict each other.",
        "规则 {} 永不生效：其条件互相矛盾。",
    ),
    "overlap": (
        "Some cases fit both rule {} and another with a different outcome. The earlier one "
        "decides.",
        "有些情况同时符合规则 {} 和另一条结果不同的规则，以靠前者为准。",
    ),
    "unknown values": (
        "Rule {} was written by hand. Check what it does with blank and new values.",
        "规则 {} 为手工编写，请确认它如何处理空值和新取值。",
    ),
    "unreached": ("Rule {} decided none of the rows.", "规则 {} 未命中任何记录。"),
    "stale counts": ("The rules were edited after they were counted.", "规则在统计之后被修改过。"),
    "redundancy": (
        "A condition changes nothing, and could be removed.",
        "有一个条件不起作用，可以删除。",
    ),
    "other finding": ("Something needs a closer look.", "有一处需要进一步检查。"),
    "is": ("{} is {}", "{} {}"),
    "<": ("below", "小于"),
    "<=": ("at most", "不超过"),
    ">": ("above", "大于"),
    ">=": ("at least", "不低于"),
    "=": ("", "为"),
    "not": ("not", "不是"),
    "one_of": ("one of", "属于"),
    "none_of": ("none of", "不属于"),
    "or_blank": (" (or blank)", "（或为空）"),
    "not_blank": (" (and not blank)", "（且不为空）"),
    "and": (" and ", " 且 "),
    "or": (" or ", " 或 "),
    "comma": (", ", "，"),
}


def words_of(language: str) -> dict[str, str]:
    check_choice("language", language, LANGUAGES)
    return {key: texts[LANGUAGES.index(language)] for key, texts in _WORDS.items()}


def percent(share: float) -> str:
    """Never rounded to all or to none."""
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.1%}"
