@ What surrounds the random cases: it gives each a state, and prints the state that each leaves behind.
@ Every stack and every store stays in the scratch memory, whose hash is part of that state.

    .syntax unified
    .cpu cortex-m0
    .thumb

    .equ SCRATCH, 0x20001000
    .equ SCRATCH_END, 0x20001E00
    .equ MAIN_STACK, 0x20001400
    .equ PROCESS_STACK, 0x20001504
    .equ FIRST_IRQ, 20

    .macro vector handler, count=1
    .rept \count
    .word \handler - vectors + 1
    .endr
    .endm

    .macro poke address, value
    ldr r0, =\address
    ldr r1, =\value
    str r1, [r0]
    .endm

vectors:
    .word MAIN_STACK
    vector start
    vector trace
    vector skip_fault
    vector trace, 12 + FIRST_IRQ
    vector nest
    vector trace, 11

start:
    poke 0x40002500, 4 @ UART: ENABLE
    poke 0x40002008, 1 @ UART: STARTTX
    poke 0xE000E100, (0xF << FIRST_IRQ) @ ISER
    ldr r0, =SCRATCH
    ldr r1, =SCRATCH_END
    ldr r2, =0x9E3779B9
    movs r3, #1
1:  muls r3, r2
    stm r0!, {r3}
    cmp r0, r1
    bne 1b
    bl cases

@ The 15 words after the call are CONTROL, r8 to r12, APSR, and r0 to r7.
begin:
    cpsie i
    isb
    ldr r0, =MAIN_STACK
    msr msp, r0
    ldr r0, =PROCESS_STACK
    msr psp, r0
    mov r0, lr
    movs r1, #60
    add lr, r1
    subs r0, #1
    ldm r0!, {r1-r7}
    msr control, r1
    isb
    mov r8, r2
    mov r9, r3
    mov r10, r4
    mov r11, r5
    mov r12, r6
    msr apsr_nzcvq, r7
    ldm r0, {r0-r7}
    bx lr

@ Prints 16 words: APSR, r8 to r12, sp, the hash, and r0 to r7.
report:
    push {r0-r7}
    ldr r0, =SCRATCH
    mrs r3, apsr
    ldr r1, =SCRATCH_END
    ldr r4, =16777619
    movs r7, #0
1:  ldm r0!, {r2}
    eors r7, r2
    muls r7, r4
    rev r7, r7
    cmp r0, r1
    bne 1b
    movs r0, r3
    mov r1, r8
    mov r2, r9
    mov r3, r10
    mov r4, r11
    mov r5, r12
    mov r6, sp
    push {r0-r7}
    mov r4, sp
    movs r5, #0
    ldr r6, =0x4000251C @ UART: TXD
2:  poke 0x4000211C, 0 @ UART: TXDRDY
    ldrb r2, [r4, r5]
    str r2, [r6]
3:  ldr r1, [r0]
    cmp r1, #0
    beq 3b
    adds r5, #1
    cmp r5, #64
    bne 2b
    bx lr

leaf:
    push {r4, lr}
    adcs r0, r1
    pop {r4, pc}

@ Pends some of four interrupts, chosen by r3, with priorities from r2. A core may take a new interrupt
@ before or after an ISB, which would show in the frame; unmasking last leaves one place to take it.
interrupt:
    push {r0, r1, r4, lr}
    mrs r4, primask
    cpsid i
    ldr r0, =0xE000E400 + FIRST_IRQ @ IPR
    str r2, [r0]
    ldr r0, =0xE000E200 @ ISPR
    ldr r1, =0xF << FIRST_IRQ
    ands r1, r3
    str r1, [r0]
    isb
    msr primask, r4
    pop {r0, r1, r4, pc}

@ Interrupts itself. What tail-chaining leaves in r2 and the flags is not defined, and must not reach a frame.
nest:
    subs r2, r2
    cpsid i
    poke 0xE000E200, (2 << FIRST_IRQ) @ ISPR
    poke 0xE000ED04, (1 << 28) @ ICSR: PENDSVSET
    isb
    cpsie i
    b trace

skip_fault:
    mrs r0, msp
    mov r1, lr
    lsls r1, #29
    bpl 1f
    mrs r0, psp
1:  ldr r1, [r0, #24]
    adds r1, #2
    str r1, [r0, #24]

@ Folds which exception this is, and what it returns to, into the first word of the scratch memory.
trace:
    ldr r0, =SCRATCH
    ldr r1, [r0]
    movs r2, #37
    muls r1, r2
    mrs r2, ipsr
    add r1, r2
    add r1, lr
    str r1, [r0]
    bx lr

    .ltorg
cases:
