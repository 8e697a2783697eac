SELECT t.*,
CASE
  WHEN LOWER(TRIM(CAST(`sex` AS STRING))) = 'male' AND LOWER(TRIM(CAST(`tagged` AS STRING))) IN ('false', '0') THEN 'Adelie'
  WHEN LOWER(TRIM(CAST(`island` AS STRING))) IN ('torgersen', 'dream') THEN CASE
    WHEN CAST(`bill_length_mm` AS DOUBLE) <= 44.7D OR `bill_length_mm` IS NULL OR CAST(`bill_length_mm` AS STRING) = 'NaN' THEN 'Adelie'
    WHEN LOWER(TRIM(CAST(`island` AS STRING))) = 'torgersen' THEN 'Adelie'
    ELSE 'Chinstrap'
  END
  WHEN CAST(`flipper_length_mm` AS DOUBLE) > 205.0D OR `flipper_length_mm` IS NULL OR CAST(`flipper_length_mm` AS STRING) = 'NaN' THEN 'Gentoo'
  WHEN CAST(`bill_length_mm` AS DOUBLE) > 47.0D AND CAST(`bill_length_mm` AS STRING) <> 'NaN' THEN 'Gentoo'
  ELSE 'Adelie'
END AS `prediction`
FROM `birds` t
