SELECT t.*,
CASE
  -- Stop at text that is not a number.
  WHEN (`bill_length_mm` >= '' OR `flipper_length_mm` >= '' OR `tagged` >= '') AND (SELECT json_extract('{}', 'not a number: ' || v)
    FROM (SELECT `bill_length_mm` AS v UNION ALL SELECT `flipper_length_mm` AS v UNION ALL SELECT REPLACE(REPLACE(LOWER(`tagged`), 'true', '1'), 'false', '0') AS v)
    WHERE v <> CAST(v AS NUMERIC) AND LOWER(TRIM(v)) NOT IN ('', 'na', 'n/a', '#n/a', 'nan', 'null', 'none', '?', '-', '\n')) THEN NULL
  WHEN LOWER(TRIM(`sex`)) = 'male' AND LOWER(TRIM(`tagged`)) IN ('false', '0', '0.0') THEN 'Adelie'
  WHEN LOWER(TRIM(`island`)) IN ('torgersen', 'dream') THEN CASE
    WHEN CAST(`bill_length_mm` AS REAL) <= 44.7 OR `bill_length_mm` IS NULL THEN 'Adelie'
    WHEN LOWER(TRIM(`island`)) = 'torgersen' THEN 'Adelie'
    ELSE 'Chinstrap'
  END
  WHEN CAST(`flipper_length_mm` AS REAL) > 205 OR `flipper_length_mm` IS NULL OR `flipper_length_mm` <> CAST(`flipper_length_mm` AS NUMERIC) THEN 'Gentoo'
  WHEN CAST(`bill_length_mm` AS REAL) > 47 THEN 'Gentoo'
  ELSE 'Adelie'
END AS `prediction`
FROM `birds` AS t
