SELECT t.*,
CASE
  WHEN LOWER(TRIM(CAST("sex" AS VARCHAR), ' ')) = 'male' AND CAST("tagged" AS BOOLEAN) = FALSE THEN 'Adelie'
  WHEN LOWER(TRIM(CAST("island" AS VARCHAR), ' ')) IN ('torgersen', 'dream') THEN CASE
    WHEN CAST("bill_length_mm" AS DOUBLE) <= 44.7e0 OR "bill_length_mm" IS NULL OR is_nan(CAST("bill_length_mm" AS DOUBLE)) THEN 'Adelie'
    WHEN LOWER(TRIM(CAST("island" AS VARCHAR), ' ')) = 'torgersen' THEN 'Adelie'
    ELSE 'Chinstrap'
  END
  WHEN CAST("flipper_length_mm" AS DOUBLE) > 205e0 OR "flipper_length_mm" IS NULL OR is_nan(CAST("flipper_length_mm" AS DOUBLE)) THEN 'Gentoo'
  WHEN CAST("bill_length_mm" AS DOUBLE) > 47e0 THEN 'Gentoo'
  ELSE 'Adelie'
END AS "prediction"
FROM "birds" AS t
