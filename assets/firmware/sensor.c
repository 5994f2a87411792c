/* A made-up sensor, whose readings are two slow waves with a little noise. */
#include "demo.h"

#define HISTORY 8

struct sensor sensor = { .period_ms = 100 };

uint16_t temperature_history[HISTORY];

/* Rises from 0 to 128 and falls back, once in 256 steps. */
static uint32_t triangle(uint32_t step)
{
    step &= 255;
    return step < 128 ? step : 256 - step;
}

static uint32_t noise(void)
{
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return state >> 30;
}

void sensor_stream_to(struct console *listener)
{
    sensor.listener = listener;
    sensor.due_ms = uptime_ms + sensor.period_ms;
}

void sensor_poll(void)
{
    if (!sensor.listener || !clock_reached(sensor.due_ms))
        return;
    sensor.due_ms = uptime_ms + sensor.period_ms;
    sensor.latest.temperature_tenths = 200 + triangle(sensor.samples * 4) / 2 + noise();
    sensor.latest.humidity = 40 + triangle(sensor.samples * 3 + 96) / 8;
    temperature_history[sensor.samples++ % HISTORY] = sensor.latest.temperature_tenths;
    log_line(sensor.listener, "temperature=%t humidity=%u", sensor.latest.temperature_tenths, sensor.latest.humidity);
}
