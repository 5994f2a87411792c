/* Uptime and an alarm, from a timer that counts microseconds. */
#include "demo.h"
#include "nrf51.h"

#define BITMODE_32 3
#define PRESCALER_1_MHZ 4
#define COMPARE0_INTERRUPT (1u << 16)

uint32_t uptime_ms;

/* The timer's value when uptime_ms last went up. */
static uint32_t counted_us;

static uint32_t timer_us(void)
{
    TIMER_CAPTURE1 = 1;
    return TIMER_CC1;
}

void clock_start(void)
{
    TIMER_BITMODE = BITMODE_32;
    TIMER_PRESCALER = PRESCALER_1_MHZ;
    TIMER_INTENSET = COMPARE0_INTERRUPT;
    TIMER_START = 1;
    NVIC_ISER = 1u << TIMER_IRQ;
}

void clock_update(void)
{
    /* Dividing by 1024 falls short and needs no division routine; each round gets closer. */
    uint32_t now_us = timer_us();
    while (now_us - counted_us >= 1000) {
        uint32_t passed_ms = (now_us - counted_us) >> 10;
        if (passed_ms == 0)
            passed_ms = 1;
        uptime_ms += passed_ms;
        counted_us += passed_ms * 1000;
    }
}

bool clock_reached(uint32_t time_ms)
{
    return (int32_t)(uptime_ms - time_ms) >= 0;
}

/* False if that time has passed already, as it may have while a debugger held the core. */
bool clock_set_alarm(uint32_t time_ms)
{
    uint32_t alarm_us = counted_us + (time_ms - uptime_ms) * 1000;
    TIMER_CC0 = alarm_us;
    return (int32_t)(alarm_us - timer_us()) > 0;
}

void timer_handler(void)
{
    TIMER_COMPARE0 = 0;
}
