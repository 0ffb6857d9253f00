/*
** Where bytes go. From the top, a connection's calls pass through:
**
**   names.c   "th3", the default VFS: gives files names that are safe to use, and remembers them
**   (a user's shim, if the configuration names one)
**   layer.c   "th3-faults": shows each call to the watchers
**   ramfs.c   "th3-ram", or any other VFS as the storage
*/
#ifndef TH3_STORAGE_H
#define TH3_STORAGE_H

#include "base.h"

#define TH3_MAX_PATH 512

/*
** image.c: a file's bytes, sparse, in blocks that copies share until one of them is written
*/

typedef struct th3image {
  th3i64 nByte;
  th3buffer extents; /* The blocks that are not holes, in order */
} th3image;

/* Bytes past the end read as zeros. */
void th3imageRead(const th3image *pImage, th3i64 offset, void *pOut, int n);

/* These return false if harness memory ran out. */
int th3imageWrite(th3image *pImage, th3i64 offset, const void *pIn, int n);
int th3imageResize(th3image *pImage, th3i64 nByte);

void th3imageCopy(th3image *pTo, const th3image *pFrom);
void th3imageFree(th3image *pImage);
th3u64 th3imageHash(const th3image *pImage);

/* A file in a snapshot, which is a th3buffer of these. */
typedef struct th3savedFile {
  char *zPath;
  th3image image;
} th3savedFile;

/*
** ramfs.c
*/

sqlite3_vfs *th3ramVfs(void);
void th3ramSetDevice(int sectorSize, int device);

/* The bytes of a file, which is created if need be. Null without memory. */
th3image *th3ramImage(const char *zPath);

/* Call xVisit for each file. */
void th3ramEach(void (*xVisit)(void *pArg, const char *zPath, const th3image *pImage), void *pArg);
void th3ramDeleteAll(void);

/*
** layer.c
*/

/* Watchers see calls in this order. */
typedef enum th3watchSlot {
  TH3_WATCH_MODULE,
  TH3_WATCH_FAULT,
  TH3_WATCH_TRACE,
  TH3_WATCH_SLOTS
} th3watchSlot;

typedef struct th3layerState {
  sqlite3_vfs *pStorage;
  int nOpenFile;
  unsigned long nCall; /* Calls so far, as a measure of work and a sign of use */
  /* If set, hears of every call, even the harness's own */
  void (*xCalling)(const char *zMethod);
} th3layerState;

extern th3layerState th3layer;

/* While this is not zero, the harness itself is at work: no watcher sees it and no fault strikes. */
extern int th3hidden;

/* Raise and lower it. */
void th3hide(void);
void th3unhide(void);

sqlite3_vfs *th3layerVfs(void);
void th3layerWatch(th3watchSlot slot, th3watcher xWatch, void *pArg);
th3watcher th3layerWatcher(th3watchSlot slot, void **ppArg);

/* An open handle of the storage on this file, or null. */
sqlite3_file *th3layerFindOpen(const char *zPath);

/*
** services.c: the parts of a VFS that are not about files
*/

/* A VFS with the harness's time and randomness, and no files yet. */
void th3vfsInit(sqlite3_vfs *pVfs, const char *zName, int szOsFile);

/* Restart SQLite's randomness and its clock, so that runs repeat. */
void th3reseed(th3u64 seed);
void th3resetClock(void);

/* The default VFS of the library under test, or null. It also loads extensions. */
extern sqlite3_vfs *th3nativeVfs;

/*
** names.c
*/

sqlite3_vfs *th3namesVfs(void);

/* Put the names on top of pBelow. A null zDirectory keeps the names that tests use. */
void th3namesConfigure(sqlite3_vfs *pBelow, const char *zDirectory);

/* The paths of the files that the module has created and not deleted; null after the last. */
const char *th3namesCreated(int i);

/* Add to them. Returns the path in a form that any VFS may be given, or null. */
const char *th3namesNoteCreated(const char *zPath);

/* The path for a name that a test uses, in a form that any VFS may be given. Returns a code. */
int th3namesPath(const char *zFile, th3buffer *pPath, const char **pzPath);

/* Make zFile stand for a fixed name in zDirectory, which the caller has shown to be its own. */
int th3namesFix(const char *zFile, const char *zDirectory, const char *zFixed);

/* The name that a test would use for a path. Valid until the next call. */
const char *th3namesShow(const char *zPath);

/* The length of a name without its -journal, -wal or -shm. */
int th3namesStemLength(const char *zFile);

/* Delete the module's files. With `forget`, the next module starts with no names. */
void th3namesDeleteAll(int forget);

/*
** files.c
*/

/* If set, called after the harness itself has changed a file. */
extern void (*th3onFilesChanged)(void);

/* Replace a file's content. Returns a result code. */
int th3fileStore(const char *zFile, const th3image *pImage);

/* Delete a database with its journal and WAL. */
int th3fileDeleteDatabase(th3state *p, const char *zFile);

/* Copy all of the module's files, and put them back while none is open. These return a code. */
int th3snapshotTake(th3buffer *pSnapshot);
int th3snapshotRestore(const th3buffer *pSnapshot);
void th3snapshotFree(th3buffer *pSnapshot);

/* Add an empty file to a snapshot, or find one in it. */
th3image *th3snapshotAdd(th3buffer *pSnapshot, const char *zPath);
th3image *th3snapshotFind(const th3buffer *pSnapshot, const char *zPath);

/* The VFS that holds the bytes: the storage, unless the configuration's VFS bypasses the layer. */
extern sqlite3_vfs *th3bottomVfs;

#endif
