SELECT t.*,
CASE
  WHEN x."sex" = 'male' AND t."tagged"::text::boolean = FALSE THEN 'Adelie'
  WHEN x."island" IN ('torgersen', 'dream') THEN CASE
    WHEN x."bill_length_mm" <= 44.7 OR x."bill_length_mm" IS NULL THEN 'Adelie'
    WHEN x."island" = 'torgersen' THEN 'Adelie'
    ELSE 'Chinstrap'
  END
  WHEN x."flipper_length_mm" > 205 OR x."flipper_length_mm" IS NULL THEN 'Gentoo'
  WHEN x."bill_length_mm" > 47 THEN 'Gentoo'
  ELSE 'Adelie'
END AS "prediction"
FROM "birds" AS t
CROSS JOIN LATERAL (SELECT
  LOWER(TRIM(t."island"::text COLLATE "C")) AS "island",
  NULLIF(t."bill_length_mm"::float8, 'NaN') AS "bill_length_mm",
  NULLIF(t."flipper_length_mm"::float8, 'NaN') AS "flipper_length_mm",
  LOWER(TRIM(t."sex"::text COLLATE "C")) AS "sex"
) AS x
