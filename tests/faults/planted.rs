//! Defects planted in a copy of SQLite. The copy holds them all, each behind a switch, so that one
//! build serves; a run turns on one.

use crate::support::{Project, Run};

const SWITCH: &str = r#"
extern char *getenv(const char *);
extern int atoi(const char *);
static int planted(int defect){
  static int chosen = -1;
  if( chosen<0 ) chosen = getenv("PLANTED") ? atoi(getenv("PLANTED")) : 0;
  return chosen==defect;
}
"#;

struct Defect {
    what: &'static str,
    /// Text that stands once in the amalgamation, with the part to change between « and ».
    site: &'static str,
    /// What that part becomes: `$` is the part itself, and `ON` is true if the defect is.
    change: &'static str,
}

const fn skipped(what: &'static str, site: &'static str) -> Defect {
    Defect { what, site, change: "(ON ? SQLITE_OK : $)" }
}

const fn ignored(what: &'static str, site: &'static str) -> Defect {
    Defect { what, site, change: "(ON ? ($, SQLITE_OK) : $)" }
}

const DEFECTS: &[Defect] = &[
    skipped(
        "no sync of journal records before their count",
        "«sqlite3OsSync(pPager->jfd, pPager->syncFlags)»;\n          if( rc!=SQLITE_OK ) return rc;",
    ),
    skipped(
        "no sync of the journal's header",
        "«sqlite3OsSync(pPager->jfd, pPager->syncFlags|\n          (pPager->syncFlags==SQLITE_SYNC_FULL?SQLITE_SYNC_DATAONLY:0)\n        )»",
    ),
    skipped("no sync of the database at commit", "rc = «sqlite3PagerSync(pPager, zSuper)»;"),
    skipped("no sync of the database after a rollback", "rc = «sqlite3PagerSync(pPager, 0)»;"),
    skipped(
        "no sync of a zeroed journal header",
        "«sqlite3OsSync(pPager->jfd, SQLITE_SYNC_DATAONLY|pPager->syncFlags)»",
    ),
    skipped(
        "no sync of a truncated journal",
        "*/\n          rc = «sqlite3OsSync(pPager->jfd, pPager->syncFlags)»;",
    ),
    skipped("no sync of a super-journal", "«sqlite3OsSync(pSuperJrnl, SQLITE_SYNC_NORMAL)»"),
    skipped(
        "no sync of the WAL at commit",
        "«sqlite3OsSync(p->pFd, WAL_SYNC_FLAGS(p->syncFlags))»",
    ),
    skipped(
        "no sync of an unpadded WAL at commit",
        "«sqlite3OsSync(w.pFd, WAL_SYNC_FLAGS(sync_flags))»",
    ),
    skipped(
        "no sync of the WAL before a checkpoint",
        "/* Sync the WAL to disk */\n        rc = «sqlite3OsSync(pWal->pWalFd, CKPT_SYNC_FLAGS(sync_flags))»",
    ),
    skipped(
        "no sync of the database after a checkpoint",
        "«sqlite3OsSync(pWal->pDbFd, CKPT_SYNC_FLAGS(sync_flags))»",
    ),
    skipped(
        "no sync of a new WAL header",
        "if( pWal->syncHeader ){\n      rc = «sqlite3OsSync(pWal->pWalFd, CKPT_SYNC_FLAGS(sync_flags))»",
    ),
    Defect {
        what: "no padding of a WAL commit to its sector",
        site: "int sectorSize = «sqlite3SectorSize(pWal->pWalFd)»;",
        change: "(ON ? 1 : $)",
    },
    Defect {
        what: "no sync of the folder for synchronous=EXTRA",
        site: "pPager->zJournal, «pPager->extraSync»);",
        change: "(!ON && $)",
    },
    Defect {
        what: "no sync of the folder once a super-journal is deleted",
        site: "rc = sqlite3OsDelete(pVfs, zSuper, «1»);",
        change: "!ON",
    },
    ignored(
        "a failed write of a page is ignored",
        "«sqlite3OsWrite(pPager->fd, pData, pPager->pageSize, offset)»",
    ),
    ignored(
        "a failed write to the journal is ignored",
        "«sqlite3OsWrite(pPager->jfd, pData2, pPager->pageSize, iOff+4)»",
    ),
    ignored(
        "a failed write to the WAL is ignored",
        "«sqlite3OsWrite(p->pFd, pContent, iAmt, iOffset)»",
    ),
    ignored(
        "a failed write in a checkpoint is ignored",
        "«sqlite3OsWrite(pWal->pDbFd, zBuf, szPage, iOffset)»",
    ),
    Defect {
        what: "a list leaks when it cannot grow",
        site: "  if( pNew==0 ){\n    «sqlite3ExprListDelete(db, pList)»;\n    sqlite3ExprDelete(db, pExpr);",
        change: "if( !ON ) $",
    },
    Defect {
        what: "a failed allocation becomes NULL",
        site: "z = sqlite3Malloc(nByte);\n    if( !z ){\n      «sqlite3_result_error_nomem(context)»;",
        change: "if( !ON ) $",
    },
    Defect {
        what: "a mutex stays held after a failed statement",
        site: "SQLITE_API int sqlite3_finalize(sqlite3_stmt *pStmt){\n  int rc;«»",
        change: "if( ON && pStmt && (((Vdbe*)pStmt)->rc&0xff)==SQLITE_FULL )\
                 sqlite3_mutex_enter(sqlite3_mutex_alloc(SQLITE_MUTEX_STATIC_APP1));",
    },
];

fn plant(mut source: String) -> String {
    for (number, defect) in (1..).zip(DEFECTS) {
        let (before, rest) = defect.site.split_once('«').unwrap();
        let (part, after) = rest.split_once('»').unwrap();
        let site = format!("{before}{part}{after}");
        assert_eq!(source.matches(&site).count(), 1, "the site of: {}", defect.what);
        let changed = defect.change.replace("ON", &format!("planted({number})")).replace('$', part);
        source = source.replace(&site, &format!("{before}{changed}{after}"));
    }
    SWITCH.to_owned() + &source
}

#[test]
fn the_library_catches_each_planted_defect_and_its_id_repeats_that_failure() {
    let project = Project::default();
    project.th3gen("export .").exits(0);
    project.write("sqlite3.c", plant(project.read("sqlite3.c")));
    project
        .th3gen("make sqlite3.c modules/fault/commit_* modules/fault/powerloss_* configs/c1.cfg configs/wal2.cfg -o prog")
        .passes();

    let mut missed = Vec::new();
    for (number, defect) in (1..).zip(DEFECTS) {
        let run = |words: &[&str]| {
            Run::of(project.command("./prog").env("PLANTED", number.to_string()).args(words))
        };
        let first = run(&["--fail-fast"]);
        let Some(line) = first.errors().into_iter().find(|line| line.contains('@')) else {
            missed.push(defect.what);
            continue;
        };
        println!("{}:{line}", defect.what);
        let id = line.split(": ").nth(1).unwrap();
        let again = run(&["--only", id]).exits(1);
        assert_eq!((again.errors()[0], again.summary()), (line, (1, 1)), "{}", defect.what);
    }
    assert_eq!(missed, [""; 0]);
}
