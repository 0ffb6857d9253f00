//! "rust": a VFS for one connection, on `std::fs`. It declares the little of SQLite that it needs.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::fs::{self, File, OpenOptions};
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::time::SystemTime;
use std::{ptr, slice};

const OK: c_int = 0;
const IOERR: c_int = 10;
const NOTFOUND: c_int = 12;
const CANTOPEN: c_int = 14;
const IOERR_SHORT_READ: c_int = IOERR | 2 << 8;
const IOERR_DELETE_NOENT: c_int = IOERR | 23 << 8;
const OPEN_READWRITE: c_int = 2;
const OPEN_CREATE: c_int = 4;

type Pointer = *const c_void;

/// `sqlite3_file`, and our part of it.
#[repr(C)]
struct Handle {
    methods: *const Methods,
    file: File,
}

/// Version 1 of `sqlite3_io_methods`.
#[repr(C)]
struct Methods {
    version: c_int,
    methods: [Pointer; 12],
}

/// Version 1 of `sqlite3_vfs`.
#[repr(C)]
struct Vfs {
    version: c_int,
    handle_size: c_int,
    longest_path: c_int,
    next: Pointer,
    name: *const c_char,
    app_data: Pointer,
    methods: [Pointer; 12],
}

unsafe extern "C" {
    fn sqlite3_vfs_register(vfs: *mut Vfs, make_default: c_int) -> c_int;
}

fn code<T>(result: std::io::Result<T>) -> c_int {
    result.map_or(IOERR, |_| OK)
}

unsafe fn path<'a>(name: *const c_char) -> &'a str {
    unsafe { CStr::from_ptr(name) }.to_str().unwrap_or_default()
}

unsafe extern "C" fn close(handle: *mut Handle) -> c_int {
    unsafe { handle.drop_in_place() };
    OK
}

unsafe extern "C" fn read(handle: &mut Handle, out: *mut u8, n: c_int, offset: u64) -> c_int {
    let mut rest = unsafe {
        out.write_bytes(0, n as usize);
        slice::from_raw_parts_mut(out, n as usize)
    };
    let file = &mut handle.file;
    let sought = file.seek(SeekFrom::Start(offset));
    match sought.and_then(|_| std::io::copy(&mut file.take(n as u64), &mut rest)) {
        Ok(got) if got < n as u64 => IOERR_SHORT_READ,
        result => code(result),
    }
}

unsafe extern "C" fn write(handle: &mut Handle, bytes: *const u8, n: c_int, offset: u64) -> c_int {
    let bytes = unsafe { slice::from_raw_parts(bytes, n as usize) };
    code(handle.file.seek(SeekFrom::Start(offset)).and_then(|_| handle.file.write_all(bytes)))
}

extern "C" fn truncate(handle: &mut Handle, size: u64) -> c_int {
    code(handle.file.set_len(size))
}

extern "C" fn sync(handle: &mut Handle, _flags: c_int) -> c_int {
    code(handle.file.sync_all())
}

unsafe extern "C" fn file_size(handle: &mut Handle, size: *mut u64) -> c_int {
    code(handle.file.metadata().map(|metadata| unsafe { size.write(metadata.len()) }))
}

extern "C" fn no_lock(_: &mut Handle, _level: c_int) -> c_int {
    OK
}

unsafe extern "C" fn check_reserved_lock(_: &mut Handle, is_held: *mut c_int) -> c_int {
    unsafe { is_held.write(0) };
    OK
}

extern "C" fn file_control(_: &mut Handle, _opcode: c_int, _: Pointer) -> c_int {
    NOTFOUND
}

extern "C" fn device_characteristics(_: &mut Handle) -> c_int {
    0
}

const METHODS: &Methods = &Methods {
    version: 1,
    methods: [
        close as _,
        read as _,
        write as _,
        truncate as _,
        sync as _,
        file_size as _,
        no_lock as _,
        no_lock as _,
        check_reserved_lock as _,
        file_control as _,
        ptr::null(), // xSectorSize
        device_characteristics as _,
    ],
};

unsafe extern "C" fn open(
    _: Pointer,
    name: *const c_char,
    handle: *mut Handle,
    flags: c_int,
    out_flags: *mut c_int,
) -> c_int {
    unsafe { (&raw mut (*handle).methods).write(ptr::null()) };
    let mut options = OpenOptions::new();
    options.read(true).write(flags & OPEN_READWRITE != 0).create(flags & OPEN_CREATE != 0);
    let opened = (!name.is_null()).then(|| options.open(unsafe { path(name) }));
    let Some(Ok(file)) = opened else { return CANTOPEN };
    unsafe { handle.write(Handle { methods: METHODS, file }) };
    if !out_flags.is_null() {
        unsafe { out_flags.write(flags) };
    }
    OK
}

unsafe extern "C" fn delete(_: Pointer, name: *const c_char, sync_folder: c_int) -> c_int {
    match fs::remove_file(unsafe { path(name) }) {
        Err(error) if error.kind() == ErrorKind::NotFound => IOERR_DELETE_NOENT,
        Ok(()) if sync_folder != 0 => code(File::open(".").and_then(|folder| folder.sync_all())),
        result => code(result),
    }
}

unsafe extern "C" fn access(_: Pointer, name: *const c_char, _: c_int, out: *mut c_int) -> c_int {
    code(fs::exists(unsafe { path(name) }).map(|exists| unsafe { out.write(exists.into()) }))
}

unsafe extern "C" fn full_path(_: Pointer, name: *const c_char, n: c_int, out: *mut u8) -> c_int {
    let name = unsafe { CStr::from_ptr(name) }.to_bytes_with_nul();
    if name.len() > n as usize {
        return CANTOPEN;
    }
    unsafe { out.copy_from(name.as_ptr(), name.len()) };
    OK
}

unsafe extern "C" fn randomness(_: Pointer, n: c_int, out: *mut u8) -> c_int {
    let out = unsafe { slice::from_raw_parts_mut(out, n as usize) };
    File::open("/dev/urandom").and_then(|mut source| source.read_exact(out)).map_or(0, |()| n)
}

extern "C" fn sleep(_: Pointer, microseconds: c_int) -> c_int {
    std::thread::sleep(std::time::Duration::from_micros(microseconds as u64));
    microseconds
}

unsafe extern "C" fn current_time(_: Pointer, julian_day: *mut f64) -> c_int {
    let Ok(elapsed) = SystemTime::UNIX_EPOCH.elapsed() else { return IOERR };
    unsafe { julian_day.write(2440587.5 + elapsed.as_secs_f64() / 86400.0) };
    OK
}

static mut VFS: Vfs = Vfs {
    version: 1,
    handle_size: size_of::<Handle>() as c_int,
    longest_path: 255,
    next: ptr::null(),
    name: c"rust".as_ptr(),
    app_data: ptr::null(),
    methods: [
        open as _,
        delete as _,
        access as _,
        full_path as _,
        ptr::null(), // xDlOpen
        ptr::null(), // xDlError
        ptr::null(), // xDlSym
        ptr::null(), // xDlClose
        randomness as _,
        sleep as _,
        current_time as _,
        ptr::null(), // xGetLastError
    ],
};

/// The configuration's `setup` function. It runs each time that SQLite starts.
#[unsafe(no_mangle)]
pub extern "C" fn rust_vfs_register() -> c_int {
    unsafe { sqlite3_vfs_register(&raw mut VFS, 0) }
}
