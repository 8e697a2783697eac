LOANS = """
FEATURE grade: ordered {A, B, C, "D+"}, missing as B
FEATURE opened: date
FEATURE closed: date
FEATURE Income: number in $, -999 means missing
FEATURE rate: number in %
FEATURE burden = Debt / Income
FEATURE spare = (Income - Debt) * 0.1 - -2
FEATURE days = closed - opened
FEATURE ship: category
FEATURE bill: category
IF ship != bill AND rate > 12.5 THEN fraud
IF grade <= B AND opened < 2024-03-01 THEN old
IF burden > 0.35 AND Income > 0 THEN heavy
IF days <= 30 AND 2024-06-05 <= closed <= 2025-01-10 THEN short
IF Debt >= Income AND grade IN {A, "D+"} THEN over
IF NOT closed > opened AND grade >= C THEN open
IF spare < 7.5 (or missing) AND Income IS NOT MISSING THEN tight
ELSE fine
"""
