/* Variables of many types, and one way to go wrong for each value that a debugger writes to `scenario`. */
#include <stdbool.h>
#include <stdint.h>

enum scenario { IDLE, NULL_CALL, UNALIGNED, RECURSION, TRAP, IN_THREAD, IN_HANDLER, FAREWELL };
volatile enum scenario scenario;
volatile uint32_t handled, beats;

struct node {
    int16_t level;
    float gain;
    const char *label;
    char name[8];
    uint8_t grid[2][3];
    struct node *next;
    union { uint16_t word; uint8_t bytes[2]; };
    unsigned mode : 3;
    int trim : 7;
    bool armed;
} tail = { .level = 7 }, head = { -5, 0.1f, "温度", "pump", { { 1, 2, 3 }, { 4, 5, 6 } }, &tail, { 0x1234 }, 5, -3, true };
uint32_t samples[1000];
/* This name is also a mangled C++ type. */
uint8_t Kd = 9;
static uint32_t thread_stack[64];

__attribute__((noinline)) uint32_t descend(uint32_t depth)
{
    volatile uint32_t kept = depth;
    return kept == UINT32_MAX ? 0 : descend(kept + 1) + kept;
}

static inline __attribute__((always_inline)) void poke(volatile uint32_t *address)
{
    *address = 1;
}

__attribute__((noinline)) void write_nowhere(void)
{
    poke((uint32_t *)0x30000004);
    beats++;
}

__attribute__((noinline)) void thread(void)
{
    write_nowhere();
    beats++;
}

/* The stack is left off an 8-byte boundary, so that the core has to pad its frame. */
__attribute__((naked)) void start_thread(__attribute__((unused)) uint32_t *top)
{
    __asm__("sub r0, #4\n msr psp, r0\n mov r0, #2\n msr control, r0\n isb\n bl thread");
}

static int semihost(int operation, const void *argument)
{
    register int r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static void farewell(void)
{
    semihost(0x04, "hello\n");
    int file = semihost(0x01, (uintptr_t[]) { (uintptr_t)"cases.elf", 0, 9 });
    int console = semihost(0x01, (uintptr_t[]) { (uintptr_t)":tt", 4, 3 });
    semihost(0x05, (uintptr_t[]) { console, (uintptr_t)(file < 0 ? "no file\n" : "a file!\n"), 8 });
    semihost(0x20, (uint32_t[]) { 0x20026, 3 });
}

int main(void)
{
    for (;; beats++) {
        void (*volatile callback)(void) = 0;
        volatile uintptr_t odd = (uintptr_t)samples + 1;
        switch (scenario) {
        case IDLE: break;
        case NULL_CALL: callback(); break;
        case UNALIGNED: beats = *(uint32_t *)odd; break;
        case RECURSION: beats = descend(0); break;
        case TRAP: __builtin_trap();
        case IN_THREAD: start_thread(thread_stack + 64); break;
        case IN_HANDLER: __asm__ volatile("svc 0"); break;
        case FAREWELL: farewell(); break;
        }
    }
}

void fault_handler(void)
{
    for (;;)
        handled++;
}

void service_handler(void)
{
    write_nowhere();
    beats++;
}

extern uint32_t data_in_flash[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

void reset_handler(void)
{
    for (uint32_t *word = data_start; word < data_end; word++)
        *word = data_in_flash[word - data_start];
    for (volatile uint32_t *word = bss_start; word < bss_end; word++)
        *word = 0;
    main();
}

__attribute__((section(".vectors"), used)) static const void *const vectors[16] = {
    stack_top, reset_handler, [3] = fault_handler, [11] = service_handler,
};
