name: departments
sources:
  visits:
    columns: {userId: {type: long, expr: "value % 10"}} # beside value and timestamp
    from: {rate: {rows-per-second: 10}}
tables:
  departments:
    columns: {userId: long, department: string}
    key: [userId]
    from: {file: {path: departments.csv}}
query: |
  SELECT userId, department, value, timestamp
  FROM visits JOIN departments USING (userId)
