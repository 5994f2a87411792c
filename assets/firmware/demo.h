/* What the firmware's files offer each other. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define VERSION "1.0.0"
#define NO_BYTE (-1)

/* clock.c */
extern uint32_t uptime_ms;
void clock_start(void);
void clock_update(void);
bool clock_reached(uint32_t time_ms);
bool clock_set_alarm(uint32_t time_ms);
void timer_handler(void);

/* console.c */
struct console {
    void (*put)(char byte);
    int (*get)(void);
    char line[80];
    uint8_t length;
    char previous;
    enum { TEXT, AFTER_ESCAPE, IN_SEQUENCE } parsing;
    bool prompting;
};
extern struct console uart_console, rtt_console;
void print(struct console *console, const char *format, ...);
void print_uptime(struct console *console);
void log_line(struct console *console, const char *format, ...);
void console_prompt(struct console *console);
bool console_poll(struct console *console);

/* fault.c */
void crash(void);
void hard_fault_handler(void);
_Noreturn void system_reset(void);

/* rtt.c */
void rtt_start(void);
void rtt_put(char byte);
int rtt_get(void);

/* sensor.c */
struct sensor {
    struct console *listener;
    uint32_t period_ms;
    uint32_t due_ms;
    uint32_t samples;
    struct reading {
        uint16_t temperature_tenths;
        uint16_t humidity;
    } latest;
};
extern struct sensor sensor;
void sensor_stream_to(struct console *listener);
void sensor_poll(void);

/* shell.c */
void shell_run(struct console *console, char *line);

/* uart.c */
void uart_start(void);
void uart_put(char byte);
int uart_get(void);
void uart_wake_on_byte(void);
void uart_handler(void);
