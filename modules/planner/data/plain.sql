-- The reference tables. With no keys and no indexes, every query on them is a plain scan.
PRAGMA automatic_index = OFF;
CREATE TABLE t(id INTEGER, a INT, b INT, c INT, s TEXT, n TEXT COLLATE nocase, r REAL, x);
CREATE TABLE u(id INTEGER, k INT, v INT, s TEXT);
CREATE TABLE w(p INT, q INT, v INT, s TEXT);
CREATE TABLE empty(id INTEGER, v INT);
