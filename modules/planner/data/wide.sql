-- Tables of 66, 64, 63 and 62 columns.
CREATE TABLE t(c0,c1,c2,c3,c4,c5,c6,c7,c8,c9,c10,c11,c12,c13,c14,c15,c16,c17,c18,
    c19,c20,c21,c22,c23,c24,c25,c26,c27,c28,c29,c30,c31,c32,c33,c34,c35,
    c36,c37,c38,c39,c40,c41,c42,c43,c44,c45,c46,c47,c48,c49,c50,c51,c52,
    c53,c54,c55,c56,c57,c58,c59,c60,c61,c62,c63,c64,c65);
INSERT INTO t(c0,c61,c62,c63,c64,c65) VALUES(1,5,1,4,1,1),(2,6,1,3,2,2),(3,7,2,2,3,1),(4,8,2,1,4,2);
CREATE TABLE t62 AS SELECT c0,c1,c2,c3,c4,c5,c6,c7,c8,c9,c10,c11,c12,c13,c14,c15,c16,c17,c18,
    c19,c20,c21,c22,c23,c24,c25,c26,c27,c28,c29,c30,c31,c32,c33,c34,c35,
    c36,c37,c38,c39,c40,c41,c42,c43,c44,c45,c46,c47,c48,c49,c50,c51,c52,
    c53,c54,c55,c56,c57,c58,c59,c60,c61 FROM t;
CREATE TABLE t63 AS SELECT *, c61 + 1 AS c62 FROM t62;
CREATE TABLE t64 AS SELECT *, c61 + 2 AS c63 FROM t63;
