/* The commands. */
#include "demo.h"
#include "nrf51.h"

#define LED_PIN 21

struct command {
    const char *name;
    const char *help;
    void (*run)(struct console *console, const char *argument);
};

bool led_on;
uint32_t command_count;

static bool same(const char *left, const char *right)
{
    while (*left && *left == *right)
        left++, right++;
    return *left == *right;
}

static bool is_on_or_off(struct console *console, const char *name, const char *argument)
{
    if (same(argument, "on") || same(argument, "off"))
        return true;
    print(console, "usage: %s on|off\n", name);
    return false;
}

static void run_version(struct console *console, const char *argument)
{
    (void)argument;
    print(console, "Benchside demo firmware " VERSION "\n");
}

static void run_uptime(struct console *console, const char *argument)
{
    (void)argument;
    print(console, "up ");
    print_uptime(console);
    print(console, "\n");
}

static void run_led(struct console *console, const char *argument)
{
    if (!is_on_or_off(console, "led", argument))
        return;
    led_on = same(argument, "on");
    GPIO_DIRSET = 1u << LED_PIN;
    if (led_on)
        GPIO_OUTSET = 1u << LED_PIN;
    else
        GPIO_OUTCLR = 1u << LED_PIN;
    print(console, "led is %s\n", argument);
    log_line(&rtt_console, "<inf> led: %s", argument);
}

static void run_sensor(struct console *console, const char *argument)
{
    if (!is_on_or_off(console, "sensor", argument))
        return;
    sensor_stream_to(same(argument, "on") ? console : 0);
    print(console, "sensor is %s\n", argument);
    log_line(&rtt_console, "<inf> sensor: %s", argument);
}

static void run_reset(struct console *console, const char *argument)
{
    (void)argument;
    print(console, "resetting\n");
    system_reset();
}

static void run_crash(struct console *console, const char *argument)
{
    (void)console, (void)argument;
    log_line(&rtt_console, "<wrn> shell: crashing on request");
    crash();
}

static void run_help(struct console *console, const char *argument);

static const struct command commands[] = {
    { "help", "           list the commands", run_help },
    { "version", "        show the firmware's version", run_version },
    { "uptime", "         show the time since the last reset", run_uptime },
    { "led", " on|off     switch the LED", run_led },
    { "sensor", " on|off  stream readings", run_sensor },
    { "reset", "          restart the board", run_reset },
    { "crash", "          cause a HardFault", run_crash },
    { 0, 0, 0 },
};

static void run_help(struct console *console, const char *argument)
{
    (void)argument;
    for (const struct command *command = commands; command->name; command++)
        print(console, "%s%s\n", command->name, command->help);
}

/* Cuts the first word off *rest. */
static const char *next_word(char **rest)
{
    while (**rest == ' ')
        ++*rest;
    const char *word = *rest;
    while (**rest && **rest != ' ')
        ++*rest;
    if (**rest)
        *(*rest)++ = '\0';
    return word;
}

void shell_run(struct console *console, char *line)
{
    const char *name = next_word(&line);
    if (!*name)
        return;
    command_count++;
    for (const struct command *command = commands; command->name; command++) {
        if (same(name, command->name)) {
            command->run(console, next_word(&line));
            return;
        }
    }
    print(console, "%s: command not found\n", name);
}
