SELECT t.*,
CASE
  WHEN CAST(LOWER(TRIM(CAST(`sex` AS STRING), ' ')) AS BYTES) = CAST('male' AS BYTES) AND CAST(`tagged` AS BOOL) = FALSE THEN 'Adelie'
  WHEN CAST(LOWER(TRIM(CAST(`island` AS STRING), ' ')) AS BYTES) IN (CAST('torgersen' AS BYTES), CAST('dream' AS BYTES)) THEN CASE
    WHEN CAST(`bill_length_mm` AS FLOAT64) <= 44.7 OR `bill_length_mm` IS NULL OR IS_NAN(CAST(`bill_length_mm` AS FLOAT64)) THEN 'Adelie'
    WHEN CAST(LOWER(TRIM(CAST(`island` AS STRING), ' ')) AS BYTES) = CAST('torgersen' AS BYTES) THEN 'Adelie'
    ELSE 'Chinstrap'
  END
  WHEN CAST(`flipper_length_mm` AS FLOAT64) > 205 OR `flipper_length_mm` IS NULL OR IS_NAN(CAST(`flipper_length_mm` AS FLOAT64)) THEN 'Gentoo'
  WHEN CAST(`bill_length_mm` AS FLOAT64) > 47 THEN 'Gentoo'
  ELSE 'Adelie'
END AS `prediction`
FROM `birds` AS t
