/* The UART, at 115200 baud. Its interrupt only ends a sleep: a byte waits in the receiver until it is wanted. */
#include "demo.h"
#include "nrf51.h"

#define TX_PIN 24
#define RX_PIN 25
#define BAUD_115200 0x01D7E000
#define ENABLED 4
#define RXDRDY_INTERRUPT (1u << 2)

void uart_start(void)
{
    UART_PSELTXD = TX_PIN;
    UART_PSELRXD = RX_PIN;
    UART_BAUDRATE = BAUD_115200;
    UART_ENABLE = ENABLED;
    UART_STARTTX = 1;
    UART_STARTRX = 1;
    NVIC_ISER = 1u << UART_IRQ;
}

void uart_put(char byte)
{
    UART_TXDRDY = 0;
    UART_TXD = (uint8_t)byte;
    while (!UART_TXDRDY) {
    }
}

int uart_get(void)
{
    if (!UART_RXDRDY)
        return NO_BYTE;
    UART_RXDRDY = 0;
    return UART_RXD & 0xFF;
}

void uart_wake_on_byte(void)
{
    UART_INTENSET = RXDRDY_INTERRUPT;
}

void uart_handler(void)
{
    UART_INTENCLR = RXDRDY_INTERRUPT;
}
