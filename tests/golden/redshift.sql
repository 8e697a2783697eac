SELECT t.*,
CASE
  WHEN (LOWER(TRIM(COLLATE("sex"::VARCHAR(MAX), 'case_sensitive'))) || '|') = ('male' || '|') AND "tagged" = FALSE THEN 'Adelie'
  WHEN (LOWER(TRIM(COLLATE("island"::VARCHAR(MAX), 'case_sensitive'))) || '|') IN (('torgersen' || '|'), ('dream' || '|')) THEN CASE
    WHEN "bill_length_mm"::FLOAT8 <= '44.7'::FLOAT8 OR "bill_length_mm" IS NULL OR "bill_length_mm"::FLOAT8 = 'NaN' THEN 'Adelie'
    WHEN (LOWER(TRIM(COLLATE("island"::VARCHAR(MAX), 'case_sensitive'))) || '|') = ('torgersen' || '|') THEN 'Adelie'
    ELSE 'Chinstrap'
  END
  WHEN "flipper_length_mm"::FLOAT8 > '205'::FLOAT8 OR "flipper_length_mm" IS NULL OR "flipper_length_mm"::FLOAT8 = 'NaN' THEN 'Gentoo'
  WHEN "bill_length_mm"::FLOAT8 > '47'::FLOAT8 AND "bill_length_mm"::FLOAT8 <> 'NaN' THEN 'Gentoo'
  ELSE 'Adelie'
END AS "prediction"
FROM "birds" AS t
