# Stands for a vendor's build system. To it, prog.c is one more source file.
CC = arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m3 -mthumb -ffunction-sections -fdata-sections -Ikit
CPPFLAGS = -DSQLITE_OS_OTHER=1 -DSQLITE_THREADSAFE=0 -DSQLITE_ZERO_MALLOC \
  -DSQLITE_OMIT_LOAD_EXTENSION -DSQLITE_OMIT_LOCALTIME
VPATH = kit

firmware.elf: board.o flash.o prog.o sqlite3.o
	$(CC) $(CFLAGS) -nostartfiles -T kit/runtime/boards/cortex-m3.ld -Wl,--gc-sections -o $@ $^

prog.o: CPPFLAGS += -DTH3_NO_MAIN -DTH3_OUTPUT=boardWrite -DTH3_CLOCK=boardMilliseconds \
  -DTH3_TICK=boardFeedWatchdog -DTH3_HEAP_SIZE=600000
