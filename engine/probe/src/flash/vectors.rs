//! Whether a Cortex-M could start from an image.

use crate::Layout;
use crate::address::hex;
use crate::image::{Image, Part};
use benchside_model::{Error, Result};

/// What may come before the vector table: a second-stage loader, MCUboot's header, or a boot ROM's settings.
const TABLE_OFFSETS: [u64; 7] = [0, 0x100, 0x200, 0x400, 0x800, 0x1000, 0x2000];

/// The reset vector of what looks like a vector table.
fn reset_vector(image: &Image, table: u64, layout: &Layout) -> Option<u64> {
    let (stack, reset) = (image.word(table)?, image.word(table + 4)?);
    let below = stack.saturating_sub(4)..stack;
    let is_stack = stack % 4 == 0
        && stack > 0
        && layout.is_plain_memory(&below)
        && (layout.is_ram(&below) || !layout.touches_rom(&below));
    (is_stack && reset & 1 == 1).then_some(reset & !1)
}

pub fn check(parts: &[Part], image: &Image, layout: &Layout) -> Result<()> {
    let Some(boot) = layout.boot_address().filter(|_| layout.is_cortex_m()) else { return Ok(()) };
    let leads_into_image = |reset: u64| {
        image.bytes_in(&(reset..reset + 2)) == 2 || layout.aliases.iter().any(|alias| alias.contains(&reset))
    };
    for part in parts {
        let Some(start) = part.image.ranges().next().map(|range| range.start) else { continue };
        let boots = part.image.bytes_in(&(boot..boot + 8)) > 0;
        let tables = TABLE_OFFSETS.map(|offset| reset_vector(image, offset + if boots { boot } else { start }, layout));
        let in_flash = |reset: &u64| layout.sector_at(*reset).is_some();
        // Elsewhere it may be mere data, unless it plainly starts as a program does.
        let cause = match (tables[0], tables.into_iter().flatten().any(leads_into_image)) {
            (_, true) => continue,
            (Some(reset), _) if boots || part.is_raw && in_flash(&reset) => {
                format!("its reset vector, {}, is outside it, so it was linked for another address or chip", hex(reset))
            }
            _ if boots => {
                let [stack, reset] = [0, 4].map(|offset| image.word(boot + offset).map_or("missing".into(), hex));
                format!("it starts with no vector table: the stack pointer is {stack} and the reset vector {reset}")
            }
            _ => continue,
        };
        return Err(Error::invalid(format!("{}: {cause}", part.name))
            .hint("nothing was erased; `force` flashes it all the same"));
    }
    Ok(())
}

/// The start of an application slot on the chip, if all of the image's handlers lie beyond it. The image is then most
/// likely meant for that slot, and what is before the slot is a bootloader.
pub fn likely_slot(image: &Image, present: &Image, layout: &Layout) -> Option<u64> {
    const SYSTEM_VECTORS: u64 = 16;
    const SLOT_ALIGNMENT: usize = 0x200;
    let boot = layout.boot_address().filter(|_| layout.is_cortex_m())?;
    let handlers = (1..SYSTEM_VECTORS).filter_map(|number| image.word(boot + 4 * number));
    let lowest = handlers.filter(|handler| handler & 1 == 1 && layout.sector_at(*handler).is_some()).min()?;
    let starts_program = |slot: &u64| {
        let is_handler = |handler: u64| handler > *slot && layout.sector_at(handler).is_some();
        let hard_fault = present.word(slot + 12).filter(|handler| handler & 1 == 1);
        reset_vector(present, *slot, layout).is_some_and(is_handler) && hard_fault.is_some_and(is_handler)
    };
    (boot + 0x1000..lowest).step_by(SLOT_ALIGNMENT).find(starts_program)
}
