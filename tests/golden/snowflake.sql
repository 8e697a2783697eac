SELECT t.*,
CASE
  WHEN LOWER(TRIM(COLLATE("sex"::VARCHAR, 'utf8'))) = 'male' AND "tagged"::BOOLEAN = FALSE THEN 'Adelie'
  WHEN LOWER(TRIM(COLLATE("island"::VARCHAR, 'utf8'))) IN ('torgersen', 'dream') THEN CASE
    WHEN "bill_length_mm" <= '44.7'::DOUBLE OR "bill_length_mm" IS NULL OR "bill_length_mm"::DOUBLE = 'NaN' THEN 'Adelie'
    WHEN LOWER(TRIM(COLLATE("island"::VARCHAR, 'utf8'))) = 'torgersen' THEN 'Adelie'
    ELSE 'Chinstrap'
  END
  WHEN "flipper_length_mm" > '205'::DOUBLE OR "flipper_length_mm" IS NULL THEN 'Gentoo'
  WHEN "bill_length_mm" > '47'::DOUBLE AND "bill_length_mm"::DOUBLE <> 'NaN' THEN 'Gentoo'
  ELSE 'Adelie'
END AS "prediction"
FROM "birds" AS t
