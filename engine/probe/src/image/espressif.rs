//! An ESP32's ELF as the application image that its bootloader loads.

use super::Image;
use crate::failure::with_causes;
use benchside_model::{Error, Result};
use espflash::flasher::{FlashData, FlashSettings};
use espflash::image_format::idf::IdfBootloaderFormat;
use espflash::target::Chip;

/// Gives only the application, at the usual slot unless told: the board's bootloader and partition table stay.
pub fn read(elf: &[u8], chip: &str, slot: Option<u64>, image: &mut Image) -> Result<()> {
    let family = chip.split(['-', '_']).next().unwrap_or(chip).to_lowercase();
    let chip: Chip = family.parse().map_err(|_| Error::invalid(format!("no image format is known for {chip}")))?;
    let settings = FlashData::new(FlashSettings::default(), 0, None, chip, chip.default_xtal_frequency());
    let application = IdfBootloaderFormat::new(elf, &settings, None, None, None, None)
        .map_err(|cause| Error::invalid(format!("it makes no ESP-IDF image: {}", with_causes(&cause))))?;
    application.ota_segments().try_for_each(|segment| image.add(slot.unwrap_or(segment.addr.into()), &segment.data))
}
