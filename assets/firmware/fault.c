/* A bug to find, the handler that reports it, and the reset that follows. */
#include "demo.h"
#include "nrf51.h"

/* Long enough for a debugger that polls to see the fault. */
#define LINGER_MS 500
#define SYSTEM_RESET_REQUEST 0x05FA0004
#define NOTHING_THERE 0x30000000

/* What the core pushes on entering an exception. */
struct frame {
    uint32_t r0, r1, r2, r3, r12, lr, pc, xpsr;
};

struct calibration {
    uint32_t gain;
    uint32_t offset;
};

static uint32_t read_gain(const volatile struct calibration *calibration)
{
    return calibration->gain;
}

static uint32_t apply_calibration(uint32_t raw)
{
    return raw * read_gain((const struct calibration *)NOTHING_THERE);
}

void crash(void)
{
    sensor.latest.humidity = apply_calibration(42);
}

void system_reset(void)
{
    SCB_AIRCR = SYSTEM_RESET_REQUEST;
    for (;;) {
    }
}

__attribute__((used)) static void report_fault(const struct frame *frame)
{
    struct console *consoles[] = { &uart_console, &rtt_console };
    clock_update();
    for (unsigned index = 0; index < 2; index++)
        log_line(consoles[index], "<err> fault: HardFault at pc 0x%8x, lr 0x%8x", frame->pc, frame->lr);

    /* No interrupt outranks this handler, so it cannot sleep. */
    uint32_t reset_ms = uptime_ms + LINGER_MS;
    while (!clock_reached(reset_ms))
        clock_update();
    system_reset();
}

/* Branches without linking, so that the exception's return value stays in lr for a debugger to unwind by. */
__attribute__((naked)) void hard_fault_handler(void)
{
    __asm__("mov r0, sp\n"
            "b report_fault");
}
