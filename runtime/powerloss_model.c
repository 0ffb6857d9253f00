/*
** What storage may hold after power loss. docs/faults.md states the model.
*/
#include "fault.h"

#ifndef TH3_OMIT_FAULTS

/* A name, and the files that it stands for: an index into th3disk.files, or -1. */
typedef struct th3diskName {
  int iDurable, iCurrent;
} th3diskName;

typedef struct th3diskFile {
  th3image durable;
  th3i64 size; /* As SQLite sees it */
  th3i64 firstSize;
} th3diskFile;

typedef struct th3pendingChange {
  const th3change *pChange;
  int iFile;
  int isAppend; /* A write that made the file longer */
} th3pendingChange;

typedef enum th3fate { TH3_OLD, TH3_NEW, TH3_TORN, TH3_ZERO, TH3_GARBAGE, TH3_FATES } th3fate;

/* One power loss being worked out. */
typedef struct th3crash {
  const th3disk *pDisk;
  th3fateRule rule;
  int iChosen;
  th3u64 *pRandom;
  int lossRate;       /* At random, one change or sector in this many goes wrong */
  th3i64 sparedBelow; /* In the file in hand, damage spreads to no byte before this */
  th3buffer sector;
} th3crash;

#define TH3_NAMES(pDisk) TH3_ITEMS(&(pDisk)->names, th3diskName)
#define TH3_FILES(pDisk) TH3_ITEMS(&(pDisk)->files, th3diskFile)
#define TH3_PENDING(pDisk) TH3_ITEMS(&(pDisk)->pending, th3pendingChange)

static int th3isNameChange(const th3change *pChange) {
  return pChange->type == TH3_CHANGE_CREATE || pChange->type == TH3_CHANGE_DELETE;
}

TH3_SHARED int th3diskPendingCount(const th3disk *pDisk) {
  return TH3_LENGTH(&pDisk->pending, th3pendingChange);
}

void th3diskInit(th3disk *pDisk, const th3changeLog *pLog, const th3config *pConfig) {
  const th3diskName none = {-1, -1};
  int i;
  memset(pDisk, 0, sizeof(*pDisk));
  pDisk->pLog = pLog;
  pDisk->device = pConfig->device;
  pDisk->sectorSize = pConfig->sectorSize;
  for (i = 0; i < TH3_LENGTH(&pLog->names, char *); i++) {
    th3bufferAppend(&pDisk->names, &none, (int)sizeof(none));
  }
}

static void th3diskClear(th3disk *pDisk) {
  int i;
  for (i = 0; i < TH3_LENGTH(&pDisk->files, th3diskFile); i++)
    th3imageFree(&TH3_FILES(pDisk)[i].durable);
  th3bufferFree(&pDisk->files);
  th3bufferFree(&pDisk->pending);
}

void th3diskFree(th3disk *pDisk) {
  th3diskClear(pDisk);
  th3bufferFree(&pDisk->names);
}

/* Returns the new file's index, or -1 without memory. */
static int th3diskAddFile(th3disk *pDisk, const th3image *pContent) {
  th3diskFile *pFile = (th3diskFile *)th3bufferGrowZeroed(&pDisk->files, (int)sizeof(th3diskFile));
  if (!pFile) return -1;
  if (pContent) th3imageCopy(&pFile->durable, pContent);
  pFile->size = pFile->firstSize = pFile->durable.nByte;
  return (int)(pFile - TH3_FILES(pDisk));
}

static void th3diskReplace(th3disk *pDisk, const th3buffer *pSnapshot) {
  int i;
  th3diskClear(pDisk);
  for (i = 0; i < TH3_LENGTH(&pDisk->names, th3diskName); i++) {
    const th3image *pImage = th3snapshotFind(pSnapshot, TH3_ITEMS(&pDisk->pLog->names, char *)[i]);
    th3diskName *pName = TH3_NAMES(pDisk) + i;
    pName->iDurable = pName->iCurrent = pImage ? th3diskAddFile(pDisk, pImage) : -1;
  }
}

static void th3applyWhole(const th3disk *pDisk, const th3change *pChange, th3image *pImage) {
  if (pChange->type == TH3_CHANGE_TRUNCATE) {
    th3imageResize(pImage, pChange->offset);
  } else {
    th3imageWrite(pImage, pChange->offset, pDisk->pLog->data.z + pChange->iData, pChange->n);
  }
}

static void th3makeDurable(th3disk *pDisk, const th3pendingChange *pPending) {
  th3diskName *pName = TH3_NAMES(pDisk) + pPending->pChange->iName;
  if (!th3isNameChange(pPending->pChange)) {
    th3applyWhole(pDisk, pPending->pChange, &TH3_FILES(pDisk)[pPending->iFile].durable);
    return;
  }
  if (pName->iDurable >= 0) th3imageFree(&TH3_FILES(pDisk)[pName->iDurable].durable);
  pName->iDurable = pPending->pChange->type == TH3_CHANGE_CREATE ? pPending->iFile : -1;
}

/* Sync one file, or with -1 the folder. On a sequential device, all that came before goes too. */
static void th3diskSync(th3disk *pDisk, int iFile) {
  th3pendingChange *aPending = TH3_PENDING(pDisk);
  int i, nKept = 0;
  for (i = 0; i < th3diskPendingCount(pDisk); i++) {
    const th3diskName *pName = TH3_NAMES(pDisk) + aPending[i].pChange->iName;
    int isName = th3isNameChange(aPending[i].pChange);
    if ((pDisk->device & SQLITE_IOCAP_SEQUENTIAL) ||
        (isName ? iFile < 0 : aPending[i].iFile == iFile)) {
      th3makeDurable(pDisk, aPending + i);
    } else if (iFile >= 0 || aPending[i].iFile == pName->iCurrent) {
      /* Once the folder is synced, what was written to a deleted file cannot come back. */
      aPending[nKept++] = aPending[i];
    }
  }
  th3bufferTruncate(&pDisk->pending, nKept * (int)sizeof(th3pendingChange));
}

void th3diskApply(th3disk *pDisk, const th3change *pChange) {
  th3pendingChange pending = {0, 0, 0};
  th3diskName *pName;
  th3i64 end = pChange->offset + pChange->n;
  if (th3outOfMemory) return;
  if (pChange->type == TH3_CHANGE_REPLACE) {
    th3diskReplace(pDisk, TH3_ITEMS(&pDisk->pLog->snapshots, th3buffer) + pChange->iData);
    return;
  }
  pName = TH3_NAMES(pDisk) + pChange->iName;
  if (pChange->type == TH3_CHANGE_SYNC_FOLDER) {
    th3diskSync(pDisk, -1);
    return;
  }
  if (pChange->type == TH3_CHANGE_CREATE) {
    if (pName->iCurrent >= 0) return;
    pName->iCurrent = th3diskAddFile(pDisk, 0);
  }
  if (pName->iCurrent < 0) return;
  pending.pChange = pChange;
  pending.iFile = pName->iCurrent;
  if (pChange->type == TH3_CHANGE_SYNC) {
    th3diskSync(pDisk, pending.iFile);
    return;
  }
  pending.isAppend =
      pChange->type == TH3_CHANGE_WRITE && end > TH3_FILES(pDisk)[pending.iFile].size;
  if (pending.isAppend || pChange->type == TH3_CHANGE_TRUNCATE)
    TH3_FILES(pDisk)[pending.iFile].size = end;
  if (pChange->type == TH3_CHANGE_DELETE) pName->iCurrent = -1;
  th3bufferAppend(&pDisk->pending, &pending, (int)sizeof(pending));
}

/* The fate of a whole change: old, new, or TH3_TORN for one whose sectors differ. */
static th3fate th3fateOfChange(th3crash *pCrash, int iPending) {
  int isChosen = iPending == pCrash->iChosen;
  if (pCrash->rule == TH3_KEEP_NONE) return TH3_OLD;
  if (pCrash->rule == TH3_KEEP_ALL) return TH3_NEW;
  if (pCrash->pDisk->device & SQLITE_IOCAP_SEQUENTIAL) {
    if (!isChosen) return iPending < pCrash->iChosen ? TH3_NEW : TH3_OLD;
  } else if (pCrash->rule == TH3_AT_RANDOM) {
    if (th3below(pCrash->pRandom, pCrash->lossRate)) return TH3_NEW;
    return th3below(pCrash->pRandom, 2) ? TH3_OLD : TH3_TORN;
  }
  return !isChosen ? TH3_NEW : pCrash->rule == TH3_LOSE_ONE ? TH3_OLD : TH3_TORN;
}

/* Each flag from SQLITE_IOCAP_ATOMIC512 on stands for twice the size of the one before. */
static int th3isAtomicWrite(const th3disk *pDisk, const th3change *pWrite) {
  int n = pWrite->n, isAligned = n <= 65536 && ((pWrite->offset | n) & (n - 1)) == 0;
  return pDisk->device & (SQLITE_IOCAP_ATOMIC | (isAligned ? n / 512 * SQLITE_IOCAP_ATOMIC512 : 0));
}

static TH3_SHARED int th3clamp(th3i64 value, int low, int high) {
  return value < low ? low : value > high ? high : (int)value;
}

/* Give its fate to the part of a write in one sector. Places count from the start of the write. */
static void th3writeSector(th3crash *pCrash, const th3change *pWrite, int sectorStart, th3fate fate,
                           th3image *pImage) {
  const th3disk *pDisk = pCrash->pDisk;
  int sectorEnd = sectorStart + pDisk->sectorSize;
  int start = TH3_MAX(sectorStart, 0), end = TH3_MIN(sectorEnd, pWrite->n);
  char *zData;
  if (fate == TH3_OLD) return;
  if (fate == TH3_TORN) {
    /* The write ran from either end, and stopped. */
    int ranBackwards = th3below(pCrash->pRandom, 2);
    int edge = start + th3below(pCrash->pRandom, end - start);
    if (ranBackwards) start = edge;
    if (!ranBackwards) end = edge;
  }
  zData = pDisk->pLog->data.z + pWrite->iData + start;
  if (fate == TH3_ZERO || fate == TH3_GARBAGE) {
    if (!(pDisk->device & SQLITE_IOCAP_POWERSAFE_OVERWRITE)) {
      start = th3clamp(pCrash->sparedBelow - pWrite->offset, sectorStart, start);
      end = th3clamp(pImage->nByte - pWrite->offset, end, sectorEnd);
    }
    th3bufferClear(&pCrash->sector);
    zData = (char *)th3bufferGrowZeroed(&pCrash->sector, end - start);
    if (!zData) return;
    if (fate == TH3_GARBAGE) th3fillRandom(pCrash->pRandom, zData, end - start);
  }
  th3imageWrite(pImage, pWrite->offset + start, zData, end - start);
}

/* A write that power loss cut short. Safe appends keep only sectors that were finished. */
static void th3writeDamaged(th3crash *pCrash, const th3change *pWrite, int isSafeAppend,
                            th3image *pImage) {
  const th3disk *pDisk = pCrash->pDisk;
  int isOrdered = isSafeAppend || (pDisk->device & SQLITE_IOCAP_SEQUENTIAL);
  int size = pDisk->sectorSize, nBefore = (int)(pWrite->offset % size);
  int i, nSector = (nBefore + pWrite->n - 1) / size + 1;
  int iDamaged = th3below(pCrash->pRandom, nSector);
  for (i = 0; i < nSector && !(isOrdered && i > iDamaged); i++) {
    int isDamaged = i == iDamaged ||
                    (!isOrdered && pCrash->rule == TH3_AT_RANDOM && th3below(pCrash->pRandom, 2));
    th3fate fate = isDamaged ? (th3fate)th3below(pCrash->pRandom, TH3_FATES) : TH3_NEW;
    th3writeSector(pCrash, pWrite, i * size - nBefore, isSafeAppend && isDamaged ? TH3_OLD : fate,
                   pImage);
  }
}

/* aFate has the fate of each pending change. */
static void th3crashFile(th3crash *pCrash, const char *aFate, int iFile, th3image *pImage) {
  const th3disk *pDisk = pCrash->pDisk;
  int i, hasStoppedGrowing = 0, isSafeAppend = pDisk->device & SQLITE_IOCAP_SAFE_APPEND;
  th3i64 smallest;
  th3imageCopy(pImage, &TH3_FILES(pDisk)[iFile].durable);
  smallest = pImage->nByte;
  for (i = 0; i < th3diskPendingCount(pDisk); i++) {
    const th3pendingChange *pPending = TH3_PENDING(pDisk) + i;
    const th3change *pChange = pPending->pChange;
    int isSafe = isSafeAppend && pPending->isAppend, isWrite = pChange->type == TH3_CHANGE_WRITE;
    if (pPending->iFile != iFile || th3isNameChange(pChange)) continue;
    if (hasStoppedGrowing && pChange->offset + pChange->n > pImage->nByte) continue;
    if (aFate[i] == TH3_NEW) th3applyWhole(pDisk, pChange, pImage);
    if (aFate[i] == TH3_TORN && isWrite && pChange->n && !th3isAtomicWrite(pDisk, pChange)) {
      th3writeDamaged(pCrash, pChange, isSafe, pImage);
    }
    hasStoppedGrowing |= isSafe && aFate[i] != TH3_NEW;
    smallest = TH3_MIN(smallest, pImage->nByte);
  }
  /* The size may lag behind the data, except where order or whole writes are promised. */
  if (pCrash->rule == TH3_AT_RANDOM && pImage->nByte > smallest && !th3below(pCrash->pRandom, 4) &&
      !(pDisk->device & (SQLITE_IOCAP_SEQUENTIAL | (SQLITE_IOCAP_ATOMIC64K * 2 - 1)))) {
    th3imageResize(
        pImage, smallest + (th3i64)(th3next(pCrash->pRandom) % (th3u64)(pImage->nByte - smallest)));
  }
}

void th3diskCrash(const th3disk *pDisk, th3fateRule rule, int iChosen, th3u64 *pRandom,
                  th3buffer *pFiles) {
  th3buffer fates = {0, 0, 0};
  th3crash crash;
  int i, iName, isDeleteLost = 0, nPending = th3diskPendingCount(pDisk);
  memset(&crash, 0, sizeof(crash));
  crash.pDisk = pDisk;
  crash.rule = rule;
  crash.iChosen = iChosen;
  crash.pRandom = pRandom;
  crash.lossRate = 2 << th3below(pRandom, 3);
  th3snapshotFree(pFiles);
  if (!th3bufferGrow(&fates, nPending)) return;
  for (i = 0; i < nPending; i++) {
    th3changeType type = TH3_PENDING(pDisk)[i].pChange->type;
    fates.z[i] = (char)th3fateOfChange(&crash, i);
    /*
    ** No truncation overtakes a delete, as file systems that log their metadata ensure. SQLite relies
    ** on it: in DELETE mode it shrinks a database once the journal, which lacks the pages cut off, is
    ** deleted, and below EXTRA it syncs nothing between the two.
    */
    isDeleteLost |= type == TH3_CHANGE_DELETE && fates.z[i] != TH3_NEW;
    if (type == TH3_CHANGE_TRUNCATE && isDeleteLost) fates.z[i] = TH3_OLD;
  }
  for (iName = 0; iName < TH3_LENGTH(&pDisk->names, th3diskName); iName++) {
    int iFile = TH3_NAMES(pDisk)[iName].iDurable;
    const char *zPath = TH3_ITEMS(&pDisk->pLog->names, char *)[iName];
    th3image *pImage;
    for (i = 0; i < nPending; i++) {
      const th3pendingChange *pPending = TH3_PENDING(pDisk) + i;
      if (pPending->pChange->iName == iName && th3isNameChange(pPending->pChange) &&
          fates.z[i] == TH3_NEW) {
        iFile = pPending->pChange->type == TH3_CHANGE_CREATE ? pPending->iFile : -1;
      }
    }
    pImage = iFile < 0 ? 0 : th3snapshotAdd(pFiles, zPath);
    if (!pImage) continue;
    /*
    ** SQLite pads a commit to the end of its sector only when it syncs it. Otherwise it relies on an
    ** append to the WAL sparing the frames before, which a checkpoint may already have used.
    */
    crash.sparedBelow = 0;
    if (th3glob("*[-.]wal", zPath)) {
      const th3diskFile *pFile = TH3_FILES(pDisk) + iFile;
      crash.sparedBelow = th3hasUnsyncedCommits(zPath) ? pFile->size : pFile->firstSize;
    }
    th3crashFile(&crash, fates.z, iFile, pImage);
  }
  th3bufferFree(&fates);
  th3bufferFree(&crash.sector);
}

#endif
