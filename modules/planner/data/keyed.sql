-- The tables under test. Each module adds the indexes that it is about.
CREATE TABLE t(id INTEGER PRIMARY KEY, a INT, b INT, c INT, s TEXT, n TEXT COLLATE nocase, r REAL, x);
CREATE TABLE u(id INTEGER PRIMARY KEY, k INT NOT NULL, v INT, s TEXT);
CREATE TABLE w(p INT, q INT, v INT, s TEXT, PRIMARY KEY(p, q DESC)) WITHOUT ROWID;
CREATE TABLE empty(id INTEGER PRIMARY KEY, v INT);
