SELECT t.*,
CASE
  WHEN LOWER(TRIM("sex"::text COLLATE "C")) = 'male' AND "tagged"::text::boolean = FALSE THEN 'Adelie'
  WHEN LOWER(TRIM("island"::text COLLATE "C")) IN ('torgersen', 'dream') THEN CASE
    WHEN "bill_length_mm"::float8 <= 44.7 OR "bill_length_mm" IS NULL OR "bill_length_mm"::float8 = 'NaN' THEN 'Adelie'
    WHEN LOWER(TRIM("island"::text COLLATE "C")) = 'torgersen' THEN 'Adelie'
    ELSE 'Chinstrap'
  END
  WHEN "flipper_length_mm"::float8 > 205 OR "flipper_length_mm" IS NULL THEN 'Gentoo'
  WHEN "bill_length_mm"::float8 > 47 AND "bill_length_mm"::float8 <> 'NaN' THEN 'Gentoo'
  ELSE 'Adelie'
END AS "prediction"
FROM "birds" AS t
