//! An ESP32's ELF as the application image that its bootloader loads.

use super::Image;
use crate::failure::with_causes;
use benchside_model::{Error, Result};
use espflash::flasher::{FlashData, FlashSettings, FlashSize};
use espflash::image_format::idf::IdfBootloaderFormat;
use espflash::target::Chip;

/// Gives only the application: the board's bootloader and partition table stay.
pub fn read(elf: &[u8], chip: &str, slot: Option<u64>, image: &mut Image) -> Result<()> {
    let unplaced = || Error::invalid("it needs `base`, the address of its partition").hint("that is often 0x10000");
    let (slot, family) = (slot.ok_or_else(unplaced)?, chip.split(['-', '_']).next().unwrap_or(chip).to_lowercase());
    let chip: Chip = family.parse().map_err(|_| Error::invalid(format!("no image format is known for {chip}")))?;
    let build = |size| {
        let settings =
            FlashData::new(FlashSettings::new(None, size, None), 0, None, chip, chip.default_xtal_frequency());
        IdfBootloaderFormat::new(elf, &settings, None, None, None, None)
    };
    // The image's header names a size of flash, and the smallest that holds it is true of any board that can run it.
    let larger = [FlashSize::_2Mb, FlashSize::_4Mb, FlashSize::_8Mb, FlashSize::_16Mb];
    let application = larger.into_iter().fold(build(None), |built, size| built.or_else(|_| build(Some(size))));
    let application =
        application.map_err(|cause| Error::invalid(format!("it makes no ESP-IDF image: {}", with_causes(&cause))))?;
    application.ota_segments().try_for_each(|segment| image.add(slot, &segment.data))
}
