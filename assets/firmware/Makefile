# Builds the demo board's firmware. The result is committed, so only those who change it need a cross compiler.

CC = arm-none-eabi-gcc
# -Og keeps every call and variable visible to a debugger. The prefix maps keep absolute paths out of the ELF.
CFLAGS = -mcpu=cortex-m0 -mthumb -std=c11 -Og -g -ffreestanding -fno-inline -Wall -Wextra -Werror \
	-ffile-prefix-map=$(CURDIR)=. -ffile-prefix-map=$(shell $(CC) -print-file-name=include)=gcc
SOURCES = clock.c console.c fault.c main.c rtt.c sensor.c shell.c startup.c uart.c

demo.elf: $(SOURCES) $(wildcard *.h) demo.ld Makefile
	PWD=$(CURDIR) $(CC) $(CFLAGS) -nostdlib -T demo.ld -Wl,--nmagic $(SOURCES) -o $@
	chmod -x $@
