/* RTT: a ring of bytes each way, which a debugger reads and writes while the core runs. */
#include "demo.h"
#include "nrf51.h"

struct ring {
    const char *name;
    volatile char *bytes;
    uint32_t size;
    volatile uint32_t write_at;
    volatile uint32_t read_at;
    uint32_t flags;
};

/* Debuggers look for this symbol, or else search RAM for the id. */
struct {
    volatile char id[16];
    uint32_t up_count;
    uint32_t down_count;
    struct ring up;
    struct ring down;
} _SEGGER_RTT;

static char up_bytes[2048];
static char down_bytes[128];

static void ring_start(struct ring *ring, char *bytes, uint32_t size)
{
    ring->name = "Terminal";
    ring->bytes = bytes;
    ring->size = size;
}

static uint32_t after(const struct ring *ring, uint32_t index)
{
    return index + 1 < ring->size ? index + 1 : 0;
}

void rtt_start(void)
{
    static const char id[] = "SEGGER RTT";

    _SEGGER_RTT.up_count = 1;
    _SEGGER_RTT.down_count = 1;
    ring_start(&_SEGGER_RTT.up, up_bytes, sizeof up_bytes);
    ring_start(&_SEGGER_RTT.down, down_bytes, sizeof down_bytes);
    /* The id goes last, so that no debugger finds a block that is half made. */
    MEMORY_BARRIER();
    for (unsigned index = 0; index < sizeof id; index++)
        _SEGGER_RTT.id[index] = id[index];
}

/* Drops the byte if the ring is full: there may be no debugger. */
void rtt_put(char byte)
{
    struct ring *ring = &_SEGGER_RTT.up;
    uint32_t next = after(ring, ring->write_at);
    if (next == ring->read_at)
        return;
    ring->bytes[ring->write_at] = byte;
    ring->write_at = next;
}

int rtt_get(void)
{
    struct ring *ring = &_SEGGER_RTT.down;
    if (ring->read_at == ring->write_at)
        return NO_BYTE;
    uint8_t byte = ring->bytes[ring->read_at];
    ring->read_at = after(ring, ring->read_at);
    return byte;
}
