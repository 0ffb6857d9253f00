# `make check` tests sqlite3.c with the flags that the product is built with.
CFLAGS = -O0
LDLIBS = -lm
TESTS = $(wildcard tests/*.test tests/*.cfg)

check: th3
	./th3

th3: th3.o sqlite3.o
th3.o sqlite3.o: sqlite3.h

# The folder is there so that a file that comes or goes is noticed too.
th3.c: $(TESTS) tests
	th3gen $(TESTS) -o $@

clean:
	rm -f th3 th3.c th3.o sqlite3.o

.PHONY: check clean
