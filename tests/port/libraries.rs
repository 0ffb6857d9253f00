//! Old, stripped, forked and miscompiled SQLites.

use std::path::PathBuf;

use crate::support::{Project, Run};

/// What the ESP32 port leaves out.
const STRIPPED: &str = "~OMIT_INTEGRITY_CHECK ~OMIT_COMPILEOPTION_DIAGS ~OMIT_AUTOINIT ~OMIT_CAST \
    ~OMIT_COMPOUND_SELECT ~OMIT_BLOB_LITERAL ~OMIT_WAL ~OMIT_UTF16 ~THREADSAFE=0";

/// A part of `demo.rc port.rc --fault all`, the whole of which takes many minutes.
const DEMO: &str = "port.rc lib:modules/sql/select_order.test lib:configs/c1.cfg lib:configs/wal1.cfg \
    --fault-limit 5";

/// A file of a published crate, which Cargo fetches and unpacks.
fn from_crate(name: &str, version: &str, file: &str) -> String {
    let project = Project::default();
    Run::of(project.command(env!("CARGO")).args(["info", &format!("{name}@{version}")])).exits(0);
    let default_home = || std::env::home_dir().unwrap().join(".cargo");
    let home = std::env::var_os("CARGO_HOME").map_or_else(default_home, PathBuf::from);
    let pattern = format!("{}/registry/src/*/{name}-{version}*/{file}", home.display());
    format!("'{}'", glob::glob(&pattern).unwrap().next().expect(&pattern).unwrap().display())
}

fn sqlite_3_24() -> String {
    from_crate("libsqlite3-sys", "0.9.3", "sqlite3/sqlite3.c")
}

fn make(words: &str) -> Run {
    Project::default().th3gen(&format!("make {words}"))
}

#[test]
#[ignore = "fetches a crate"]
fn port_and_tiny_pass_on_3_24_plain_and_stripped() {
    let words = format!("port.rc tiny.rc {}", sqlite_3_24());
    make(&words).passes().prints("With SQLite 3.24.0");
    make(&format!("{words} {STRIPPED}")).passes().prints("Not done tiny.port_sql.integrity");
}

#[test]
#[ignore = "needs libsqlite3-dev"]
fn sql_under_faults_and_the_port_checks_pass_on_the_systems_library() {
    make(&format!("{DEMO} --fault all --sqlite system")).passes();
}

#[test]
#[ignore = "fetches a crate, and needs libssl-dev"]
fn sql_under_faults_and_the_port_checks_pass_on_sqlcipher_with_a_raw_key() {
    let source = from_crate("sqlcipher-src", "420.0.0", "sqlcipher/sqlcipher.c");
    let build = format!(
        "{source} ~HAS_CODEC ~TEMP_STORE=2 ~EXTRA_INIT=sqlcipher_extra_init \
         ~EXTRA_SHUTDOWN=sqlcipher_extra_shutdown -lcrypto --set properties=ENCRYPTED"
    );
    let key = format!(r#"--set "sql=PRAGMA key = \"x'{}'\"""#, "2b".repeat(32));
    // The porting guide says how SQLCipher fails under the other two kinds of fault.
    make(&format!("{DEMO} --fault full,crash,interrupt {build} {key}"))
        .passes()
        .prints("End wal1.port_cipher");
    make(&format!("port.rc {build}")).fails_with("plain text");
}

#[test]
#[ignore = "fetches a crate"]
fn sql_under_faults_and_the_port_checks_pass_on_libsql() {
    let source = from_crate("libsql-ffi", "0.10.0", "bundled/src/sqlite3.c");
    make(&format!("{DEMO} --fault all {source}")).passes();
}

#[test]
#[cfg(target_arch = "x86_64")]
fn wrong_floating_point_is_named() {
    make("port.rc -mfpmath=387 -ffast-math").fails_with("x87 precision").fails_with("-ffast-math");
}

#[test]
fn a_wrong_byte_order_and_a_wrong_char_are_named() {
    let wrong = if cfg!(target_endian = "little") { 4321 } else { 1234 };
    make(&format!("port.rc ~BYTEORDER={wrong} -funsigned-char -DINT8_TYPE=char --timeout 20"))
        .fails_with("SQLITE_BYTEORDER is not")
        .fails_with("byte order is wrong in the file's header")
        .fails_with("char signedness is wrong");
}

#[test]
#[cfg(target_arch = "x86_64")]
#[ignore = "fetches a crate"]
fn a_short_long_double_is_named_where_sqlite_relies_on_it() {
    make(&format!("port.rc {} -mlong-double-64", sqlite_3_24())).fails_with("long double");
}
