SELECT t.*,
CASE
  -- Stop at text that is not a number.
  WHEN (CHARSET(`bill_length_mm`) <> 'binary' OR CHARSET(`flipper_length_mm`) <> 'binary' OR CHARSET(`tagged`) <> 'binary') AND CONCAT_WS('|', `bill_length_mm`, `flipper_length_mm`, REPLACE(REPLACE(LOWER(`tagged`), 'true', '1'), 'false', '0'), '')
    NOT REGEXP '^( *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *[|])*$'
    AND EXP(999 + LENGTH(CONCAT_WS('not a number', `bill_length_mm`, ''))) THEN NULL
  WHEN CAST(LOWER(TRIM(CONVERT(`sex` USING utf8mb4))) AS BINARY) = _utf8mb4'male' AND IF(CHARSET(`tagged`) = 'binary', `tagged` = 0, LOWER(TRIM(`tagged`)) IN ('false', '0')) THEN _utf8mb4'Adelie'
  WHEN CAST(LOWER(TRIM(CONVERT(`island` USING utf8mb4))) AS BINARY) IN (_utf8mb4'torgersen', _utf8mb4'dream') THEN CASE
    WHEN COALESCE(`bill_length_mm`) <= 44.7e0 OR `bill_length_mm` IS NULL THEN _utf8mb4'Adelie'
    WHEN CAST(LOWER(TRIM(CONVERT(`island` USING utf8mb4))) AS BINARY) = _utf8mb4'torgersen' THEN _utf8mb4'Adelie'
    ELSE _utf8mb4'Chinstrap'
  END
  WHEN COALESCE(`flipper_length_mm`) > 205e0 OR `flipper_length_mm` IS NULL THEN _utf8mb4'Gentoo'
  WHEN COALESCE(`bill_length_mm`) > 47e0 THEN _utf8mb4'Gentoo'
  ELSE _utf8mb4'Adelie'
END COLLATE utf8mb4_bin AS `prediction`
FROM `birds` AS t
