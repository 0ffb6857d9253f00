/*
** Finding the named parts of a database file, and changing them. This reads the file format by
** itself, so a module can also use it as a second opinion on what SQLite wrote.
*/
#include "damage.h"
#include "harness.h"

#ifndef TH3_OMIT_DAMAGE

/* A walk through a file, led by the words of a place. */
typedef struct th3walk {
  th3buffer file;
  int pageSize, usableSize;
  const char *z; /* The words that are left */
  int isLost;
  th3i64 iPage;
  int iItem;  /* Where the cell or free block in hand starts */
  int offset; /* Of the field that the words so far name */
  int width;  /* In bytes; 0 for a varint */
} th3walk;

typedef struct th3field {
  char zName[16];
  unsigned char offset, width;
} th3field;

static const th3field th3fileFields[] = {
    {"magic", 0, 1},          {"page_size", 16, 2},      {"write_version", 18, 1},
    {"read_version", 19, 1},  {"reserved", 20, 1},       {"max_fraction", 21, 1},
    {"min_fraction", 22, 1},  {"leaf_fraction", 23, 1},  {"change_counter", 24, 4},
    {"page_count", 28, 4},    {"freelist", 32, 4},       {"freelist_count", 36, 4},
    {"schema_cookie", 40, 4}, {"schema_format", 44, 4},  {"cache_size", 48, 4},
    {"largest_root", 52, 4},  {"encoding", 56, 4},       {"user_version", 60, 4},
    {"incremental", 64, 4},   {"application_id", 68, 4}, {"valid_for", 92, 4},
    {"sqlite_version", 96, 4}};

/* Of b-tree pages, then of overflow and freelist trunk pages. */
static const th3field th3pageFields[] = {
    {"type", 0, 1},      {"freeblock", 1, 2},   {"cell_count", 3, 2}, {"content_start", 5, 2},
    {"fragments", 7, 1}, {"right_child", 8, 4}, {"next", 0, 4},       {"leaf_count", 4, 4}};

static const th3field th3freeblockFields[] = {{"next_block", 0, 2}, {"size", 2, 2}};

static int th3walkByte(th3walk *w, int offset) {
  if (offset >= 0 && offset < w->file.n) return (unsigned char)w->file.z[offset];
  w->isLost = 1;
  return 0;
}

/* Read a number of some width and move past it. */
static th3i64 th3walkNumber(th3walk *w, int *pOffset, int width) {
  th3u64 value = 0;
  int i, c = 0x80;
  for (i = 0; i < width; i++) value = value << 8 | (th3u64)th3walkByte(w, (*pOffset)++);
  for (i = 0; width == 0 && i < 9 && (c & 0x80); i++) {
    c = th3walkByte(w, (*pOffset)++);
    value = i < 8 ? value << 7 | (th3u64)(c & 0x7f) : value << 8 | (th3u64)c;
  }
  return (th3i64)value;
}

static th3i64 th3walkRead(th3walk *w, int offset, int width) {
  return th3walkNumber(w, &offset, width);
}

static void th3walkTo(th3walk *w, int offset, int width) {
  w->offset = offset;
  w->width = width;
}

static int th3walkPageStart(th3walk *w, th3i64 iPage) {
  if (iPage >= 1 && iPage <= w->file.n / w->pageSize) return (int)(iPage - 1) * w->pageSize;
  w->isLost = 1;
  return 0;
}

static int th3walkPageHeader(th3walk *w) {
  return th3walkPageStart(w, w->iPage) + (w->iPage == 1 ? 100 : 0);
}

static int th3walkIsLeaf(th3walk *w) { return th3walkByte(w, th3walkPageHeader(w)) & 8; }
static int th3walkCellCount(th3walk *w) { return (int)th3walkRead(w, th3walkPageHeader(w) + 3, 2); }

static void th3walkToCellPointer(th3walk *w, int iCell) {
  if (iCell < 0 || iCell >= th3walkCellCount(w)) w->isLost = 1;
  th3walkTo(w, th3walkPageHeader(w) + (th3walkIsLeaf(w) ? 8 : 12) + 2 * iCell, 2);
}

/* Take in hand what the current field points at within its page. */
static void th3walkIntoItem(th3walk *w) {
  int offset = (int)th3walkRead(w, w->offset, 2);
  if (offset == 0) w->isLost = 1;
  w->iItem = th3walkPageStart(w, w->iPage) + offset;
}

static void th3walkToChild(th3walk *w, int iChild) {
  if (th3walkIsLeaf(w)) w->isLost = 1;
  if (iChild == th3walkCellCount(w)) {
    th3walkTo(w, th3walkPageHeader(w) + 8, 4);
  } else {
    th3walkToCellPointer(w, iChild);
    th3walkIntoItem(w);
    th3walkTo(w, w->iItem, 4);
  }
}

typedef struct th3cellLayout {
  int iPayloadSize, iRowid, iPayload, iOverflow; /* -1 for a part that the cell lacks */
} th3cellLayout;

static void th3walkCell(th3walk *w, th3cellLayout *pCell) {
  int isTable = th3walkByte(w, th3walkPageHeader(w)) & 1, i = w->iItem, usable = w->usableSize;
  int most = isTable ? usable - 35 : (usable - 12) * 64 / 255 - 23;
  int least = (usable - 12) * 32 / 255 - 23, nLocal;
  th3i64 nPayload;
  pCell->iPayloadSize = pCell->iRowid = pCell->iPayload = pCell->iOverflow = -1;
  if (!th3walkIsLeaf(w)) i += 4;
  if (isTable && !th3walkIsLeaf(w)) {
    pCell->iRowid = i;
    return;
  }
  pCell->iPayloadSize = i;
  nPayload = th3walkNumber(w, &i, 0);
  if (isTable) {
    pCell->iRowid = i;
    th3walkNumber(w, &i, 0);
  }
  pCell->iPayload = i;
  if (nPayload <= most) return;
  nLocal = least + (int)((nPayload - least) % (usable - 4));
  pCell->iOverflow = i + (nLocal <= most ? nLocal : least);
}

/* Go to a column of a record: to its serial type, or to its bytes, which must be on this page. */
static void th3walkToColumn(th3walk *w, int iRecord, int iColumn, int wantsType) {
  static const unsigned char aSize[] = {0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0};
  int iType = iRecord, iValue = iRecord + (int)(th3walkNumber(w, &iType, 0) & 0xffff), n = 0;
  const int iHeaderEnd = iValue;
  for (; iColumn >= 0; iColumn--) {
    th3i64 type;
    if (iType >= iHeaderEnd) w->isLost = 1;
    th3walkTo(w, iType, 0);
    iValue += n;
    type = th3walkNumber(w, &iType, 0) & 0xffffff;
    n = type < 12 ? aSize[type] : (int)(type - 12) / 2;
  }
  if (!wantsType) th3walkTo(w, iValue, n);
  if (!wantsType && n == 0) w->isLost = 1;
}

/* Go to the root page number of a table or index, looking from a page of the schema downwards. */
static int th3walkToRoot(th3walk *w, th3i64 iPage, const char *zName, int nName, int depth) {
  th3cellLayout cell;
  int i;
  for (i = 0; w->iPage = iPage, !w->isLost && i < th3walkCellCount(w) + !th3walkIsLeaf(w); i++) {
    if (!th3walkIsLeaf(w)) {
      th3walkToChild(w, i);
      if (depth < 20 && th3walkToRoot(w, th3walkRead(w, w->offset, 4), zName, nName, depth + 1)) {
        return 1;
      }
      continue;
    }
    th3walkToCellPointer(w, i);
    th3walkIntoItem(w);
    th3walkCell(w, &cell);
    th3walkToColumn(w, cell.iPayload, 1, 0);
    if (w->width != nName || w->isLost || w->offset + nName > w->file.n) continue;
    if (memcmp(w->file.z + w->offset, zName, (size_t)nName) != 0) continue;
    th3walkToColumn(w, cell.iPayload, 3, 0);
    return 1;
  }
  return 0;
}

/* The length of the next word, or 0 at the end of a place. */
static int th3walkPeekWord(th3walk *w) {
  w->z += strspn(w->z, " \n");
  return (int)strcspn(w->z, " \n,=+-");
}

static int th3walkAccept(th3walk *w, const char *zWord) {
  int n = th3walkPeekWord(w);
  if (n != (int)strlen(zWord) || !th3startsWith(w->z, zWord)) return 0;
  w->z += n;
  return 1;
}

static int th3walkAcceptField(th3walk *w, const th3field *aField, int nField, int base) {
  int i;
  for (i = 0; i < nField; i++) {
    if (!th3walkAccept(w, aField[i].zName)) continue;
    th3walkTo(w, base + aField[i].offset, aField[i].width);
    return 1;
  }
  return 0;
}

static int th3hexDigit(int c) {
  if (c >= '0' && c <= '9') return c - '0';
  return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

/* Decimal, or hexadecimal after 0x. */
static th3i64 th3walkLiteral(th3walk *w) {
  th3u64 value = 0;
  th3walkPeekWord(w);
  if (*w->z < '0' || *w->z > '9') w->isLost = 1;
  if (!th3startsWith(w->z, "0x")) return th3parseNumber(&w->z);
  for (w->z += 2; th3hexDigit(*w->z) >= 0; w->z++) value = value << 4 | (th3u64)th3hexDigit(*w->z);
  return (th3i64)value;
}

static int th3walkIndex(th3walk *w, int last) {
  return th3walkAccept(w, "last") ? last : (int)(th3walkLiteral(w) & 0xffff);
}

static void th3walkInCell(th3walk *w) {
  th3cellLayout cell;
  th3walkIntoItem(w);
  th3walkCell(w, &cell);
  if (th3walkAccept(w, "payload_size")) {
    th3walkTo(w, cell.iPayloadSize, 0);
  } else if (th3walkAccept(w, "rowid")) {
    th3walkTo(w, cell.iRowid, 0);
  } else if (th3walkAccept(w, "header_size")) {
    th3walkTo(w, cell.iPayload, 0);
  } else if (th3walkAccept(w, "overflow")) {
    th3walkTo(w, cell.iOverflow, 4);
  } else if (th3walkAccept(w, "serial_type")) {
    th3walkToColumn(w, cell.iPayload, th3walkIndex(w, 0), 1);
  } else if (th3walkAccept(w, "column")) {
    th3walkToColumn(w, cell.iPayload, th3walkIndex(w, 0), 0);
  } else {
    w->isLost = 1;
  }
}

static void th3walkToPtrmap(th3walk *w, int offset, int width) {
  int nGroup = w->usableSize / 5 + 1, iInGroup = (int)((w->iPage - 2) % nGroup);
  if (iInGroup <= 0) w->isLost = 1;
  th3walkTo(w, th3walkPageStart(w, w->iPage - iInGroup) + 5 * (iInGroup - 1) + offset, width);
}

/* Go to a field of the current page. */
static void th3walkInPage(th3walk *w) {
  int start = th3walkPageStart(w, w->iPage);
  if (th3walkAccept(w, "cell")) {
    th3walkToCellPointer(w, th3walkIndex(w, th3walkCellCount(w) - 1));
    if (th3walkPeekWord(w)) th3walkInCell(w);
  } else if (th3walkAccept(w, "child")) {
    th3walkToChild(w, th3walkIndex(w, th3walkCellCount(w)));
  } else if (th3walkAccept(w, "leaf")) {
    th3walkTo(w, start + 8 + 4 * th3walkIndex(w, (int)th3walkRead(w, start + 6, 2) - 1), 4);
  } else if (th3walkAccept(w, "byte")) {
    th3walkTo(w, start + th3walkIndex(w, w->pageSize - 1), 1);
  } else if (th3walkAccept(w, "ptrmap_type")) {
    th3walkToPtrmap(w, 0, 1);
  } else if (th3walkAccept(w, "ptrmap_parent")) {
    th3walkToPtrmap(w, 1, 4);
  } else if (!th3walkAcceptField(w, th3pageFields, TH3_COUNT(th3pageFields),
                                 th3walkPageHeader(w))) {
    w->isLost = 1;
  } else {
    /* The only field of two bytes that more words can follow is a pointer to a free block. */
    while (w->width == 2 && !w->isLost && th3walkPeekWord(w)) {
      th3walkIntoItem(w);
      if (!th3walkAcceptField(w, th3freeblockFields, 2, w->iItem)) w->isLost = 1;
    }
  }
}

/* A field that more words follow holds the number of the page that they are about. */
static void th3walkPlace(th3walk *w) {
  if (th3walkAccept(w, "page")) {
    w->iPage = th3walkLiteral(w);
    th3walkInPage(w);
  } else if (!th3walkAcceptField(w, th3fileFields, TH3_COUNT(th3fileFields), 0)) {
    int n = th3walkPeekWord(w);
    if (!th3walkToRoot(w, 1, w->z, n, 0)) w->isLost = 1;
    w->z += n;
  }
  while (!w->isLost && th3walkPeekWord(w)) {
    w->iPage = th3walkRead(w, w->offset, w->width);
    th3walkInPage(w);
  }
  th3walkByte(w, w->offset);
}

/* Numbers and places, added and subtracted. */
static th3i64 th3walkSum(th3walk *w) {
  th3u64 sum = 0, term;
  int sign = '+';
  for (;; sign = *w->z++) {
    if (th3walkPeekWord(w) && *w->z > '9') {
      th3walkPlace(w);
      term = (th3u64)th3walkRead(w, w->offset, w->width);
    } else {
      term = (th3u64)th3walkLiteral(w);
    }
    sum = sign == '+' ? sum + term : sum - term;
    if (th3walkPeekWord(w) || (*w->z != '+' && *w->z != '-')) return (th3i64)sum;
  }
}

static void th3walkBegin(th3walk *w, th3state *p, const char *zFile, const char *zWords) {
  th3i64 nByte = th3fileSize(p, zFile);
  memset(w, 0, sizeof(*w));
  w->z = zWords;
  if (nByte > 0 && nByte < 0x10000000 && th3bufferGrow(&w->file, (int)nByte)) {
    w->isLost = th3fileRead(p, zFile, 0, w->file.z, w->file.n) != SQLITE_OK;
  }
  w->pageSize = (int)th3walkRead(w, 16, 2);
  if (w->pageSize < 512) w->pageSize = 65536;
  w->usableSize = w->pageSize - th3walkByte(w, 20);
}

static void th3walkEnd(th3walk *w, th3state *p, const char *zFile, const char *zWords) {
  if ((w->isLost || *w->z) && !th3mustStop(p)) {
    th3error(p, "%s has no such place: %.*s<here>%s", zFile, (int)(w->z - zWords), zWords, w->z);
  }
  th3bufferFree(&w->file);
}

sqlite3_int64 th3damagePeek(th3state *p, const char *zFile, const char *zPlace) {
  th3walk w;
  th3i64 value;
  th3walkBegin(&w, p, zFile, zPlace);
  value = th3walkSum(&w);
  th3walkEnd(&w, p, zFile, zPlace);
  return value;
}

static void th3appendNumber(th3buffer *pOut, th3u64 value, int width) {
  while (width-- > 0) {
    unsigned char c = (unsigned char)(width < 8 ? value >> 8 * width : 0);
    th3bufferAppend(pOut, &c, 1);
  }
}

/* A varint of at least n bytes, so that what follows a shorter number stays where it is. */
static void th3appendVarint(th3buffer *pOut, th3u64 value, int n) {
  int i;
  while (n < 9 && value >> 7 * n) n++;
  for (i = n - 1; i > 0; i--) th3appendNumber(pOut, value >> (7 * i + (n == 9)) | 0x80, 1);
  th3appendNumber(pOut, n == 9 ? value : value & 0x7f, 1);
}

/* Read what follows an equals sign, as bytes for the current field. */
static void th3walkValue(th3walk *w, th3buffer *pBytes) {
  int width = w->width, start = w->offset, end = start;
  th3walkNumber(w, &end, width);
  th3walkPeekWord(w);
  if (th3startsWith(w->z, "x'")) {
    for (w->z += 2; th3hexDigit(w->z[0]) >= 0 && th3hexDigit(w->z[1]) >= 0; w->z += 2) {
      th3appendNumber(pBytes, (th3u64)(th3hexDigit(w->z[0]) * 16 + th3hexDigit(w->z[1])), 1);
    }
    if (!th3walkAccept(w, "'")) w->isLost = 1;
  } else if (width) {
    th3appendNumber(pBytes, (th3u64)th3walkSum(w), width);
  } else {
    th3appendVarint(pBytes, (th3u64)th3walkSum(w), end - start);
  }
}

void th3damagePatch(th3state *p, const char *zFile, const char *zPatches) {
  th3buffer bytes = {0, 0, 0};
  th3walk w;
  th3walkBegin(&w, p, zFile, zPatches);
  while (!w.isLost && th3walkPeekWord(&w)) {
    int offset;
    th3walkPlace(&w);
    if (*w.z != '=') w.isLost = 1;
    if (w.isLost) break;
    w.z++;
    offset = w.offset;
    th3bufferClear(&bytes);
    th3walkValue(&w, &bytes);
    if (!w.isLost) w.isLost = th3fileWrite(p, zFile, offset, bytes.z, bytes.n) != SQLITE_OK;
    if (!th3walkPeekWord(&w) && *w.z == ',') w.z++;
  }
  th3bufferFree(&bytes);
  th3walkEnd(&w, p, zFile, zPatches);
}

/* Add n bytes to a WAL's running checksum. */
static void th3walChecksum(th3walk *w, int offset, int n, th3u64 aSum[2]) {
  int isBigEndian = th3walkByte(w, 3) & 1, i, j;
  for (i = 0; i < n / 4; i++) {
    th3u64 word = 0;
    for (j = 0; j < 4; j++) {
      word = word << 8 | (th3u64)th3walkByte(w, offset + 4 * i + (isBigEndian ? j : 3 - j));
    }
    aSum[i & 1] += word + aSum[!(i & 1)];
  }
}

static void th3walPutChecksum(th3walk *w, int offset, const th3u64 aSum[2]) {
  int i;
  for (i = 0; i < 8; i++) {
    ((unsigned char *)w->file.z)[offset + i] = (unsigned char)(aSum[i / 4] >> (24 - i % 4 * 8));
  }
}

void th3damageSealWal(th3state *p, const char *zFile) {
  th3u64 aSum[2] = {0, 0};
  th3walk w;
  th3i64 pageSize, frame;
  th3walkBegin(&w, p, zFile, "");
  pageSize = th3walkRead(&w, 8, 4);
  th3walkByte(&w, 31);
  if (!w.isLost) {
    th3walChecksum(&w, 0, 24, aSum);
    th3walPutChecksum(&w, 24, aSum);
    for (frame = 32; frame + 24 + pageSize <= w.file.n; frame += 24 + pageSize) {
      th3walChecksum(&w, (int)frame, 8, aSum);
      th3walChecksum(&w, (int)frame + 24, (int)pageSize, aSum);
      th3walPutChecksum(&w, (int)frame + 16, aSum);
    }
    w.isLost = th3fileWrite(p, zFile, 0, w.file.z, w.file.n) != SQLITE_OK;
  }
  th3walkEnd(&w, p, zFile, w.z);
}

void th3damageBuild(th3state *p, const char *zSql) {
  th3usePlainSettings(p);
  th3dbNew(p, 0, "good.db");
  th3dbRun(p, 0, "PRAGMA page_size = 512");
  th3resultClear(p);
  if (th3dbEval(p, 0, zSql) != SQLITE_OK) th3error(p, "cannot build: %s", th3resultText(p));
  th3testCheckSql(p, 0, "PRAGMA integrity_check", "ok");
  th3resultClear(p);
  th3dbClose(p, 0);
}

void th3damageOpen(th3state *p, const char *zPatches) {
  th3dbCloseAll(p);
  if (th3fileDeleteDatabase(p, "test.db") || th3fileCopy(p, "good.db", "test.db")) {
    th3abandon(p, "cannot copy good.db to test.db");
  }
  th3damagePatch(p, "test.db", zPatches);
  th3dbOpen(p, 0, "test.db");
}

void(th3damageCase)(th3state *p, const char *zCase, const char *zPatches, const char *zSql,
                    const char *zPattern) {
  th3testBegin(p, zCase);
  th3damageOpen(p, zPatches);
  th3dbEval(p, 0, zSql);
  th3testCheckGlob(p, zPattern);
}

#else

/* th3useProbes() reports that this part is left out. */
void th3damageBuild(th3state *p, const char *zSql) {
  (void)zSql;
  th3useProbes(p);
}

void th3damageOpen(th3state *p, const char *zPatches) { th3damageBuild(p, zPatches); }

void(th3damageCase)(th3state *p, const char *zCase, const char *zPatches, const char *zSql,
                    const char *zPattern) {
  (void)zCase;
  (void)zPatches;
  (void)zPattern;
  th3damageBuild(p, zSql);
}

void th3damagePatch(th3state *p, const char *zFile, const char *zPatches) {
  (void)zFile;
  th3damageBuild(p, zPatches);
}

sqlite3_int64 th3damagePeek(th3state *p, const char *zFile, const char *zPlace) {
  th3damagePatch(p, zFile, zPlace);
  return 0;
}

void th3damageSealWal(th3state *p, const char *zFile) { th3damageBuild(p, zFile); }

#endif
