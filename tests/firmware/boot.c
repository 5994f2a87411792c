/* A bootloader with an RTT block of its own. It waits until its greeting is read, then starts the application. */
#include <stdint.h>

#define APPLICATION ((const uint32_t *)0x8200)

/* Where the application's start-up code will leave it standing. */
static volatile struct {
    uint32_t id[4], up_count, down_count, name, buffer, size, write_at, read_at, flags, text[2];
} *const block = (void *)0x20003000;

void reset_handler(void)
{
    block->up_count = 1, block->down_count = 0, block->name = 0, block->flags = 0;
    block->buffer = (uintptr_t)block->text, block->size = 8, block->read_at = 0, block->write_at = 5;
    block->text[0] = 0x746f6f62, block->text[1] = '\n';
    block->id[3] = 0, block->id[2] = 0x5454, block->id[1] = 0x52205245, block->id[0] = 0x47474553;
    while (block->read_at != block->write_at) {
    }
    ((void (*)(void))APPLICATION[1])();
}

/* A Cortex-M0 cannot move its vector table. */
__attribute__((naked)) void forward(void)
{
    __asm__("mrs r0, ipsr\n lsl r0, #2\n ldr r1, =0x8200\n ldr r0, [r1, r0]\n bx r0");
}

extern uint32_t stack_top[];

__attribute__((section(".vectors"), used)) static const void *const vectors[48] = {
    stack_top, reset_handler, [2 ... 47] = forward,
};
