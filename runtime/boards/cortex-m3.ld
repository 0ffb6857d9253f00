/*
** QEMU's MPS2 AN385 board: 4 MiB for code at 0, and 16 MiB of RAM. To link for a smaller part, set
** the sizes, as in -Wl,--defsym=boardFlashSize=1M.
*/
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = DEFINED(boardFlashSize) ? boardFlashSize : 4M
  RAM (rw)   : ORIGIN = 0x21000000, LENGTH = DEFINED(boardRamSize) ? boardRamSize : 16M
}

boardStackSize = DEFINED(boardStackSize) ? boardStackSize : 256K;

ENTRY(boardReset)

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH

  /* First, so that an overflow leaves RAM instead of overwriting data. */
  .stack (NOLOAD) : { th3stackLimit = .; . += boardStackSize; boardStackTop = .; } > RAM
  .data : ALIGN(8) { boardDataStart = .; *(.data*) boardDataEnd = .; } > RAM AT > FLASH
  boardDataImage = LOADADDR(.data);
  .bss (NOLOAD) : ALIGN(8) { boardBssStart = .; *(.bss*) *(COMMON) boardBssEnd = .; } > RAM

  boardHeapStart = ALIGN(8);
  boardHeapEnd = ORIGIN(RAM) + LENGTH(RAM);
  end = boardHeapStart;
}
