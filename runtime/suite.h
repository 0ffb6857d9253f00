/*
** The tables that th3gen writes and the runtime walks.
*/
#ifndef TH3_SUITE_H
#define TH3_SUITE_H

#include "th3.h"

/*
** A script is a stream of steps, cut into chunks that fit a C89 string literal. A step is its
** operation, its line, the size of its argument, and the argument. Numbers are printable, as escapes
** slow the compiler: highest digit first, each added to a space, and to the base if it is not the last.
*/
#define TH3_NUMBER_BASE 47

typedef struct th3chunk {
  const char *z; /* Null after the last chunk */
  int n;
} th3chunk;

typedef enum th3op {
  TH3_OP_END = 0,
  TH3_OP_CASE = 'T',         /* Name */
  TH3_OP_DECLARE = 't',      /* The name of a case that the module's C starts */
  TH3_OP_SQL = 'S',          /* Text for the input buffer */
  TH3_OP_RESULT = 'R',       /* Expected text */
  TH3_OP_JSON = 'J',         /* Expected text */
  TH3_OP_GLOB = 'G',         /* Pattern */
  TH3_OP_NOTGLOB = 'g',      /* Pattern */
  TH3_OP_ROWS = 'W',         /* Expected rows */
  TH3_OP_PLAN = 'Q',         /* Pattern */
  TH3_OP_COMPARE = 'M',      /* Connection, then " each" or nothing */
  TH3_OP_LOG = 'L',          /* Pattern */
  TH3_OP_CALLS = 'A',        /* The SQL for the calls that follow */
  TH3_OP_EXACT_CALL = '=',   /* Arguments, a newline, and the expected text */
  TH3_OP_NEAR_CALL = '~',    /* Arguments, a newline, and the expected number */
  TH3_OP_TOLERANCE = 'a',    /* Number, or nothing for the default */
  TH3_OP_RECORD = 'Y',       /* A sqllogictest record */
  TH3_OP_STRESS = 'Z',       /* Taboo list */
  TH3_OP_TRACE = 'z',        /* 0 or 1 */
  TH3_OP_RUN = 'r',          /* Connection, or nothing for the current one */
  TH3_OP_OPEN = 'O',         /* File */
  TH3_OP_NEW = 'N',          /* File */
  TH3_OP_DB = 'D',           /* Connection */
  TH3_OP_CLOSE = 'C',        /* Connection, or nothing for the current one */
  TH3_OP_CLOSE_ALL = 'c',    /* */
  TH3_OP_NULL = 'n',         /* Text */
  TH3_OP_COLUMN_NAMES = 'h', /* 0 or 1 */
  TH3_OP_PRINT = 'P',        /* Text, or nothing for the input buffer */
  TH3_OP_IF = 'I',           /* Condition */
  TH3_OP_ELSE = 'E',         /* */
  TH3_OP_ENDIF = 'e',        /* */
  TH3_OP_CALL = 'K',         /* Index into the module's functions */
  TH3_OP_ENTRY = 'k',        /* The same, for the entry point of a C module */
  TH3_OP_BYTES = 'B',        /* Decimal offset, a space, and bytes of the next file */
  TH3_OP_FILE = 'F',         /* Decimal size, a space, and the name that those bytes get */
  TH3_OP_FAULT = 'X',        /* Decimal TH3_FAULT_ flags */
  TH3_OP_NOFAULT = 'x',      /* Reason */
  TH3_OP_RECOVER = 'V',      /* */
  TH3_OP_END_RECOVER = 'v'   /* */
} th3op;

typedef struct th3module {
  const char *zName;        /* Null after the last module */
  const char *zFile;        /* Where errors point */
  int line;                 /* The line that names the module */
  const char *zCondition;   /* The properties that it needs, as for --if */
  unsigned long minimumKiB; /* The smallest fixed heap that it runs in */
  int faults;               /* The TH3_FAULT_ kinds that its script names */
  int computesNames;        /* True if its C may start cases that it does not declare */
  int mayCallRandom;        /* True if its SQL may show what SQLite draws */
  const char *zCompiledOut; /* Why its code is absent, or null */
  const th3chunk *aScript;  /* A C module is a script that makes one call */
  const th3function *aCall;
} th3module;

#define TH3_SETTING_FOR_NEW_FILES 1 /* It must leave an existing database alone */
#define TH3_SETTING_MAY_BE_KEY 2    /* It is the user's SQL, which comes before all else */
#define TH3_SETTING_READ_WITH 4     /* A database may be unreadable without it */
#define TH3_SETTING_DECRYPT_WITH 8  /* The same, but only under a cipher */

/* One thing that a configuration does to each new connection. */
typedef struct th3setting {
  const char *zPragma; /* The pragma's name; null for plain SQL */
  const char *zSql;    /* What to run; null after the last setting */
  const char *zAnswer; /* A glob for what the pragma must then answer on a fresh database */
  const char *zNeeds;  /* A condition; where it fails, the build lacks the feature */
  int flags;
} th3setting;

typedef struct th3limit {
  const char *zName; /* Null after the last limit */
  int category;      /* SQLITE_LIMIT_ code, or -1 if this SQLite has none by that name */
  int value;
} th3limit;

/* Memory in slots. A size of -1 leaves SQLite's default, and 0 turns it off. */
typedef struct th3slots {
  int size;
  int count;
} th3slots;

typedef struct th3config {
  const char *zName; /* Null after the last configuration */
  const char *zFile;
  int isUsers; /* True if it is an error for it to run no test */
  const th3setting *aSetting;
  const th3limit *aLimit;
  const char *zProperties;
  unsigned long heapSize; /* 0 for the library's own allocator */
  th3slots lookaside;
  th3slots pagecache;
  int threading;   /* An SQLITE_CONFIG_ code, or 0 */
  int sharedCache; /* 1, 0, or -1 for SQLite's default */
  int optimizations;
  int memdebug;
  const char *zStorage;
  const char *zVfs; /* Null for the fault layer */
  const char *zDirectory;
  int sectorSize;
  int device; /* SQLITE_IOCAP_ flags */
  int (*xConfigure)(void);
  int (*xSetup)(void);
} th3config;

/*
** The large commands that few scripts use. The interpreter reaches them only through these, which
** are null unless a script of the suite has the command, so that the linker can drop the rest.
*/
typedef struct th3commands {
  void (*xRows)(th3state *p, int iDb, const char *zSql, const char *zRows);
  void (*xCompare)(th3state *p, int iDb, int iReference, const char *zSql, int eachAlone);
  void (*xExactCall)(th3state *p, int iDb, const char *zSql, const char *zArgs, const char *zText);
  void (*xNearCall)(th3state *p, int iDb, const char *zSql, const char *zArgs, const char *zNumber,
                    const char *zTolerance);
  void (*xRecord)(th3state *p, int iDb, const char *zRecord);
  void (*xStress)(th3state *p, int iDb, const char *zTaboo);
  void (*xTrace)(th3state *p, int enable);
} th3commands;

typedef struct th3suite {
  const th3module *aModule;
  const th3config *aConfig;
  const char *const *azOmitted; /* The SQLITE_OMIT_ macros in force, without SQLITE_ */
  th3commands commands;
} th3suite;

extern const th3suite th3theSuite;

/* Run options that come before the command line's. A null pointer ends them. */
extern const char *const th3bakedOptions[];

#endif
