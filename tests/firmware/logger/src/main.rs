#![no_std]
#![no_main]

use defmt_rtt as _;

#[derive(defmt::Format)]
enum Link {
    Down,
    Up { rssi: i8 },
}

static mut LINKS: [Link; 2] = [Link::Down, Link::Down];
static mut LAST: Option<(u16, &str)> = None;

#[cortex_m_rt::entry]
fn main() -> ! {
    let link = Link::Up { rssi: -60 };
    defmt::info!("link is {}", link);
    // SAFETY: nothing else runs.
    unsafe {
        (&raw mut LINKS).write_volatile([link, Link::Down]);
        (&raw mut LAST).write_volatile(Some((7, "ready")));
    }
    for count in 0_u32.. {
        defmt::warn!("tick {=u32}", count);
        cortex_m::asm::delay(100_000);
    }
    cortex_m::asm::udf()
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    cortex_m::asm::udf()
}
