SELECT t.*,
CASE
  WHEN LOWER(TRIM(TO_NCHAR("sex"))) = N'male' AND "tagged" = 0 THEN N'Adelie'
  WHEN LOWER(TRIM(TO_NCHAR("island"))) IN (N'torgersen', N'dream') THEN CASE
    WHEN TO_BINARY_DOUBLE("bill_length_mm") <= 44.7 OR "bill_length_mm" IS NULL OR TO_BINARY_DOUBLE("bill_length_mm") = BINARY_DOUBLE_NAN THEN N'Adelie'
    WHEN LOWER(TRIM(TO_NCHAR("island"))) = N'torgersen' THEN N'Adelie'
    ELSE N'Chinstrap'
  END
  WHEN TO_BINARY_DOUBLE("flipper_length_mm") > 205 OR "flipper_length_mm" IS NULL THEN N'Gentoo'
  WHEN TO_BINARY_DOUBLE("bill_length_mm") > 47 AND TO_BINARY_DOUBLE("bill_length_mm") <> BINARY_DOUBLE_NAN THEN N'Gentoo'
  ELSE N'Adelie'
END AS "prediction"
FROM "birds" t
