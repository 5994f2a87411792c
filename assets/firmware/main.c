/* Starts everything, then serves both consoles and sleeps in between. */
#include "demo.h"
#include "nrf51.h"

/* RTT input raises no interrupt, so it is polled: seldom, unless someone has typed there lately. */
#define IDLE_POLL_MS 100
#define TYPING_POLL_MS 5
#define TYPING_LASTS_MS 3000

uint32_t wake_count;

static void greet(struct console *console)
{
    print(console, "\nBenchside demo board " VERSION " (nRF51822)\nType help to list the commands.\n");
    log_line(console, "<inf> main: ready");
    console_prompt(console);
}

static void sleep_until(uint32_t time_ms)
{
    /* While masked, an interrupt that comes early stays pending and ends the wait. */
    MASK_INTERRUPTS();
    uart_wake_on_byte();
    if (clock_set_alarm(time_ms))
        WAIT_FOR_INTERRUPT();
    UNMASK_INTERRUPTS();
    wake_count++;
}

int main(void)
{
    clock_start();
    uart_start();
    rtt_start();
    greet(&uart_console);
    greet(&rtt_console);

    uint32_t typing_ends_ms = 0;
    for (;;) {
        clock_update();
        console_poll(&uart_console);
        if (console_poll(&rtt_console))
            typing_ends_ms = uptime_ms + TYPING_LASTS_MS;
        sensor_poll();

        uint32_t wake_ms = uptime_ms + (clock_reached(typing_ends_ms) ? IDLE_POLL_MS : TYPING_POLL_MS);
        if (sensor.listener && (int32_t)(sensor.due_ms - wake_ms) < 0)
            wake_ms = sensor.due_ms;
        sleep_until(wake_ms);
    }
}
