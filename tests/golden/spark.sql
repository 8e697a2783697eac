SELECT t.*,
CASE
  WHEN binary(LOWER(TRIM(string(`sex`)))) = binary('male') AND boolean(`tagged`) = FALSE THEN 'Adelie'
  WHEN binary(LOWER(TRIM(string(`island`)))) IN (binary('torgersen'), binary('dream')) THEN CASE
    WHEN `bill_length_mm` <= 44.7e0 OR `bill_length_mm` IS NULL OR isnan(`bill_length_mm`) THEN 'Adelie'
    WHEN binary(LOWER(TRIM(string(`island`)))) = binary('torgersen') THEN 'Adelie'
    ELSE 'Chinstrap'
  END
  WHEN `flipper_length_mm` > 205e0 OR `flipper_length_mm` IS NULL THEN 'Gentoo'
  WHEN `bill_length_mm` > 47e0 AND NOT isnan(`bill_length_mm`) THEN 'Gentoo'
  ELSE 'Adelie'
END AS `prediction`
FROM `birds` AS t
