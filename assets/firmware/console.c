/* A console: printing, a line editor, and log lines that step around what is being typed. */
#include "demo.h"

#include <stdarg.h>

#define PROMPT "demo> "
#define CTRL_C 0x03
#define ESCAPE 0x1B
#define DELETE 0x7F

struct console uart_console = { .put = uart_put, .get = uart_get };
struct console rtt_console = { .put = rtt_put, .get = rtt_get };

/* The Cortex-M0 cannot divide. Leaves the remainder in *value. */
static uint32_t divide(uint32_t *value, uint32_t divisor)
{
    uint32_t quotient = 0;
    for (int bit = 31; bit >= 0; bit--) {
        if (*value >> bit >= divisor) {
            *value -= divisor << bit;
            quotient |= 1u << bit;
        }
    }
    return quotient;
}

static void print_number(struct console *console, uint32_t value, uint32_t base, int digits)
{
    uint32_t higher = divide(&value, base);
    if (higher || digits > 1)
        print_number(console, higher, base, digits - 1);
    console->put("0123456789abcdef"[value]);
}

/* Knows %s, %u and %x, the last two with a least count of digits (%3u), and %t for a count of tenths. */
static void print_list(struct console *console, const char *format, va_list values)
{
    for (; *format; format++) {
        if (*format != '%') {
            if (*format == '\n')
                console->put('\r');
            console->put(*format);
            continue;
        }
        format++;
        int digits = *format >= '1' && *format <= '9' ? *format++ - '0' : 1;
        if (*format == 's') {
            for (const char *text = va_arg(values, const char *); *text; text++)
                console->put(*text);
        } else if (*format == 't') {
            uint32_t tenths = va_arg(values, uint32_t);
            uint32_t whole = divide(&tenths, 10);
            print(console, "%u.%u", whole, tenths);
        } else {
            print_number(console, va_arg(values, uint32_t), *format == 'x' ? 16 : 10, digits);
        }
    }
}

void print(struct console *console, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_list(console, format, values);
    va_end(values);
}

void print_uptime(struct console *console)
{
    uint32_t rest = uptime_ms;
    uint32_t hours = divide(&rest, 3600000);
    uint32_t minutes = divide(&rest, 60000);
    uint32_t seconds = divide(&rest, 1000);
    print(console, "%2u:%2u:%2u.%3u", hours, minutes, seconds, rest);
}

void console_prompt(struct console *console)
{
    console->line[console->length] = '\0';
    console->prompting = true;
    print(console, PROMPT "%s", console->line);
}

void log_line(struct console *console, const char *format, ...)
{
    if (console->prompting)
        print(console, "\x1b[%uD\x1b[J", sizeof PROMPT - 1 + console->length);
    print(console, "[");
    print_uptime(console);
    print(console, "] ");
    va_list values;
    va_start(values, format);
    print_list(console, format, values);
    va_end(values);
    print(console, "\n");
    if (console->prompting)
        console_prompt(console);
}

static void submit(struct console *console)
{
    console->line[console->length] = '\0';
    console->length = 0;
    console->prompting = false;
    print(console, "\n");
    shell_run(console, console->line);
    console_prompt(console);
}

static void interrupt(struct console *console)
{
    if (sensor.listener == console)
        sensor_stream_to(0);
    console->length = 0;
    print(console, "^C\n");
    console_prompt(console);
}

/* Arrow and function keys are swallowed whole, or their letters would land in the line. */
static bool skips_escape(struct console *console, char byte)
{
    bool skipping = console->parsing != TEXT && byte >= ' ';
    if (byte == ESCAPE)
        console->parsing = AFTER_ESCAPE;
    else if (console->parsing == AFTER_ESCAPE && (byte == '[' || byte == 'O'))
        console->parsing = IN_SEQUENCE;
    else if (console->parsing == AFTER_ESCAPE || byte < ' ' || byte >= '@')
        console->parsing = TEXT;
    return skipping;
}

static void edit(struct console *console, char byte)
{
    bool ends_line = byte == '\r' || (byte == '\n' && console->previous != '\r');
    console->previous = byte;
    if (skips_escape(console, byte))
        return;
    if (ends_line) {
        submit(console);
    } else if (byte == CTRL_C) {
        interrupt(console);
    } else if ((byte == '\b' || byte == DELETE) && console->length > 0) {
        console->length--;
        print(console, "\b \b");
    } else if (byte >= ' ' && byte < DELETE && console->length < sizeof console->line - 1) {
        console->line[console->length++] = byte;
        console->put(byte);
    }
}

/* Says whether there was any input. */
bool console_poll(struct console *console)
{
    bool had_input = false;
    for (int byte; (byte = console->get()) != NO_BYTE; had_input = true)
        edit(console, byte);
    return had_input;
}
