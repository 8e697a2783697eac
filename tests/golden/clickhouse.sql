SELECT t.*,
CASE
  WHEN LOWER(TRIM(toString(`sex`))) = 'male' AND toBool(`tagged`) = FALSE THEN 'Adelie'
  WHEN LOWER(TRIM(toString(`island`))) IN ('torgersen', 'dream') THEN CASE
    WHEN `bill_length_mm` <= 44.7 OR `bill_length_mm` IS NULL OR isNaN(`bill_length_mm`) THEN 'Adelie'
    WHEN LOWER(TRIM(toString(`island`))) = 'torgersen' THEN 'Adelie'
    ELSE 'Chinstrap'
  END
  WHEN `flipper_length_mm` > 205.0 OR `flipper_length_mm` IS NULL OR isNaN(`flipper_length_mm`) THEN 'Gentoo'
  WHEN `bill_length_mm` > 47.0 THEN 'Gentoo'
  ELSE 'Adelie'
END AS `prediction`
FROM `birds` AS t
