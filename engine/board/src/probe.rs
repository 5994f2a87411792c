//! The probe-rs driver for the board's debug port.

use crate::{DebugPort, Fault, Register};
use probe_rs::CoreStatus;
use probe_rs::architecture::arm::sequences::ArmDebugSequence;
use probe_rs::architecture::arm::{
    ArmCommunicationInterface, ArmDebugInterface, ArmError, DapError, DapProbe, RawDapAccess, RegisterAddress,
};
use probe_rs::probe::{DebugProbe, DebugProbeError, WireProtocol};
use std::fmt;
use std::sync::Arc;

/// In the pin masks of `swj_pins`. It is low while the chip is held in reset.
const RESET_PIN: u32 = 1 << 7;

/// Sees each transfer, with the value if it is a write, and may answer in the chip's place.
pub type Tap = Box<dyn FnMut(Register, Option<u32>) -> Option<Result<u32, Fault>> + Send>;

pub struct Driver {
    tap: Tap,
    port: DebugPort,
    /// Only remembered: a transfer takes no time on the wire.
    speed_khz: u32,
}

impl Driver {
    pub fn new(port: DebugPort, tap: Tap) -> Self {
        Self { tap, port, speed_khz: 4000 }
    }

    /// probe-rs leaves it to the driver to make the port usable again.
    fn recover(&mut self, _: Fault) -> ArmError {
        self.port.clear_sticky_error();
        DapError::FaultResponse.into()
    }
}

impl fmt::Debug for Driver {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.get_name())
    }
}

impl DebugProbe for Driver {
    fn get_name(&self) -> &str {
        "Benchside demo board"
    }

    fn speed_khz(&self) -> u32 {
        self.speed_khz
    }

    fn set_speed(&mut self, speed_khz: u32) -> Result<u32, DebugProbeError> {
        if speed_khz == 0 {
            return Err(DebugProbeError::UnsupportedSpeed(speed_khz));
        }
        self.speed_khz = speed_khz;
        Ok(speed_khz)
    }

    fn attach(&mut self) -> Result<(), DebugProbeError> {
        Ok(())
    }

    fn detach(&mut self) -> Result<(), probe_rs::Error> {
        Ok(())
    }

    fn target_reset(&mut self) -> Result<(), DebugProbeError> {
        self.target_reset_assert()?;
        self.target_reset_deassert()
    }

    fn target_reset_assert(&mut self) -> Result<(), DebugProbeError> {
        self.port.hold_in_reset(true);
        Ok(())
    }

    fn target_reset_deassert(&mut self) -> Result<(), DebugProbeError> {
        self.port.hold_in_reset(false);
        Ok(())
    }

    fn select_protocol(&mut self, protocol: WireProtocol) -> Result<(), DebugProbeError> {
        if protocol == WireProtocol::Swd { Ok(()) } else { Err(DebugProbeError::UnsupportedProtocol(protocol)) }
    }

    fn active_protocol(&self) -> Option<WireProtocol> {
        Some(WireProtocol::Swd)
    }

    fn has_arm_interface(&self) -> bool {
        true
    }

    fn try_get_arm_debug_interface<'probe>(
        self: Box<Self>,
        sequence: Arc<dyn ArmDebugSequence>,
    ) -> Result<Box<dyn ArmDebugInterface + 'probe>, (Box<dyn DebugProbe>, ArmError)> {
        Ok(ArmCommunicationInterface::create(self, sequence, false))
    }

    fn into_probe(self: Box<Self>) -> Box<dyn DebugProbe> {
        self
    }

    fn try_as_dap_probe(&mut self) -> Option<&mut dyn DapProbe> {
        Some(self)
    }

    fn get_target_voltage(&mut self) -> Result<Option<f32>, DebugProbeError> {
        Ok(Some(3.3))
    }
}

impl RawDapAccess for Driver {
    fn raw_read_register(&mut self, address: RegisterAddress) -> Result<u32, ArmError> {
        let tapped = (self.tap)(register(address), None);
        tapped.unwrap_or_else(|| self.port.read(register(address))).map_err(|fault| self.recover(fault))
    }

    fn raw_write_register(&mut self, address: RegisterAddress, value: u32) -> Result<(), ArmError> {
        let tapped = (self.tap)(register(address), Some(value)).map(|answer| answer.map(drop));
        tapped.unwrap_or_else(|| self.port.write(register(address), value)).map_err(|fault| self.recover(fault))
    }

    fn jtag_sequence(&mut self, _cycles: u8, _tms: bool, _tdi: u64) -> Result<(), DebugProbeError> {
        Err(DebugProbeError::UnsupportedProtocol(WireProtocol::Jtag))
    }

    /// These bits bring a wire into step, and this one is never out of it.
    fn swj_sequence(&mut self, _bit_len: u8, _bits: u64) -> Result<(), DebugProbeError> {
        Ok(())
    }

    fn swj_pins(&mut self, levels: u32, selected: u32, _wait: u32) -> Result<u32, DebugProbeError> {
        if selected & RESET_PIN != 0 {
            self.port.hold_in_reset(levels & RESET_PIN == 0);
        }
        Ok(if self.port.is_held_in_reset() { 0 } else { RESET_PIN })
    }

    fn into_probe(self: Box<Self>) -> Box<dyn DebugProbe> {
        self
    }

    fn core_status_notification(&mut self, _status: CoreStatus) -> Result<(), DebugProbeError> {
        Ok(())
    }
}

impl DapProbe for Driver {}

fn register(address: RegisterAddress) -> Register {
    if address.is_ap() { Register::Access(address.a2_and_3()) } else { Register::Debug(address.a2_and_3()) }
}
