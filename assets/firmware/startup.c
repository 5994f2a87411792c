/* The vector table, and what must happen before main. */
#include "demo.h"
#include "nrf51.h"

extern uint32_t data_in_flash[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

int main(void);

void reset_handler(void)
{
    const uint32_t *initial = data_in_flash;
    for (uint32_t *word = data_start; word < data_end; word++)
        *word = *initial++;
    for (uint32_t *word = bss_start; word < bss_end; word++)
        *word = 0;
    main();
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*reset)(void);
    void (*nmi)(void);
    void (*hard_fault)(void);
    void (*system[12])(void);
    void (*interrupts[32])(void);
} vectors = {
    .stack = stack_top,
    .reset = reset_handler,
    .nmi = hard_fault_handler,
    .hard_fault = hard_fault_handler,
    .interrupts = { [UART_IRQ] = uart_handler, [TIMER_IRQ] = timer_handler },
};
