/* QEMU's MPS2 AN385 board: 4 MiB for code at 0, and 16 MiB of RAM. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 4M
  RAM (rw)   : ORIGIN = 0x21000000, LENGTH = 16M
}

boardStackSize = 256K;

ENTRY(boardReset)

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH

  .stack (NOLOAD) : { . += boardStackSize; boardStackTop = .; } > RAM
  .data : ALIGN(8) { boardDataStart = .; *(.data*) boardDataEnd = .; } > RAM AT > FLASH
  boardDataImage = LOADADDR(.data);
  .bss (NOLOAD) : ALIGN(8) { boardBssStart = .; *(.bss*) *(COMMON) boardBssEnd = .; } > RAM

  boardHeapStart = ALIGN(8);
  boardHeapEnd = ORIGIN(RAM) + LENGTH(RAM);
  end = boardHeapStart;
}
