SELECT t.*,
CASE
  WHEN LOWER(LTRIM(RTRIM(CAST([sex] AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2))) + N'|' = N'male' + N'|' AND CAST([tagged] AS BIT) = 0 THEN N'Adelie'
  WHEN LOWER(LTRIM(RTRIM(CAST([island] AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2))) + N'|' IN (N'torgersen' + N'|', N'dream' + N'|') THEN CASE
    WHEN [bill_length_mm] <= 44.7e0 OR [bill_length_mm] IS NULL THEN N'Adelie'
    WHEN LOWER(LTRIM(RTRIM(CAST([island] AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2))) + N'|' = N'torgersen' + N'|' THEN N'Adelie'
    ELSE N'Chinstrap'
  END
  WHEN [flipper_length_mm] > 205e0 OR [flipper_length_mm] IS NULL THEN N'Gentoo'
  WHEN [bill_length_mm] > 47e0 THEN N'Gentoo'
  ELSE N'Adelie'
END AS [prediction]
FROM [birds] AS t
