SELECT t.*,
CASE
  WHEN LOWER(TRIM("sex"::VARCHAR, ' ')) COLLATE "C" = 'male' AND "tagged"::BOOLEAN = FALSE THEN 'Adelie'
  WHEN LOWER(TRIM("island"::VARCHAR, ' ')) COLLATE "C" IN ('torgersen', 'dream') THEN CASE
    WHEN "bill_length_mm"::DOUBLE <= 44.7e0 OR "bill_length_mm" IS NULL OR "bill_length_mm"::DOUBLE IS NOT DISTINCT FROM 'NaN' THEN 'Adelie'
    WHEN LOWER(TRIM("island"::VARCHAR, ' ')) COLLATE "C" = 'torgersen' THEN 'Adelie'
    ELSE 'Chinstrap'
  END
  WHEN "flipper_length_mm"::DOUBLE > 205e0 OR "flipper_length_mm" IS NULL OR "flipper_length_mm"::DOUBLE IS NOT DISTINCT FROM 'NaN' THEN 'Gentoo'
  WHEN "bill_length_mm"::DOUBLE > 47e0 AND "bill_length_mm"::DOUBLE IS DISTINCT FROM 'NaN' THEN 'Gentoo'
  ELSE 'Adelie'
END AS "prediction"
FROM "birds" AS t
