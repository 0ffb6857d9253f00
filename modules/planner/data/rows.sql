-- t: a and b repeat and hold NULLs, c is unique and out of order, and x holds every type.
WITH RECURSIVE seq(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM seq WHERE i < 30)
INSERT INTO t SELECT
  i, nullif(i % 5, 0), nullif(i % 7, 6), i * 11 % 31,
  nullif(substr('abcAB1', i % 6 + 1, 1) || substr('a%_z', i % 4 + 1, i % 5), 'c'),
  substr('aAbBzZ@[', i % 8 + 1, 1) || substr('xXy', i % 3 + 1, 1),
  i % 9 / 2.0,
  CASE i % 6 WHEN 0 THEN i % 4 WHEN 1 THEN CAST(i % 4 AS TEXT) WHEN 2 THEN i % 4 + 0.5
             WHEN 3 THEN x'6162' WHEN 4 THEN 'ab' END
FROM seq;

-- u: ids have gaps, k is unique, and v repeats and holds NULLs.
INSERT INTO u SELECT id + id / 4, id * 7 % 13, nullif(id % 4, 3), CAST(id % 6 AS TEXT)
FROM t WHERE id <= 10;

-- w: four values of p, with three of q in each.
INSERT INTO w SELECT id % 4, id % 3 * 2, nullif(id % 5, 2), s FROM t WHERE id <= 12;
