//! From a probe to a debug session on its chip. It tries once; the worker owns retries.

use crate::catalogue::{chips, search_chips};
use crate::cortex_m;
use crate::failure::{Failure, Fallible};
use benchside_model::{Code, Error, ProbeInfo};
use probe_rs::architecture::arm::ArmError;
use probe_rs::config::{DebugSequence, RegistryError, TargetSelector};
use probe_rs::probe::jlink::JLink;
use probe_rs::probe::{Probe, WireProtocol};
use probe_rs::{Permissions, Session, Target};
use std::sync::Arc;
use std::time::Duration;

const POWER_UP: Duration = Duration::from_millis(300);

pub type Opener = Arc<dyn Fn() -> Fallible<Probe> + Send + Sync>;
pub type Protocol = WireProtocol;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Connection {
    /// Detected if left out.
    pub chip: Option<String>,
    pub core: Option<String>,
    pub protocol: Option<Protocol>,
    pub speed_khz: Option<u32>,
    pub under_reset: bool,
    /// A J-Link's 5 V on pin 19.
    pub power: Option<bool>,
    /// Erases the whole chip, if that is what it takes to get in.
    pub unlock: bool,
}

fn named(chip: &str) -> Fallible<Target> {
    let target = chips().get_target_by_name(chip.trim());
    target.map_err(|cause| {
        let mut stems = (3..=chip.len()).rev().filter_map(|length| chip.get(..length));
        let near = stems.find_map(|stem| Some(search_chips(stem)).filter(|near| !near.is_empty())).unwrap_or_default();
        let hint = match &near[..near.len().min(8)] {
            [] => "probe_setup searches the catalogue, and adds chips to it".into(),
            near => format!("similar chips: {}", near.join(", ")),
        };
        Error { code: Code::NotFound, ..Failure::from(cause).0 }.hint(hint).into()
    })
}

fn explain(cause: probe_rs::Error, millivolts: Option<u32>) -> Failure {
    let is_locked =
        matches!(cause, probe_rs::Error::MissingPermissions(_) | probe_rs::Error::Arm(ArmError::MissingPermissions(_)));
    if is_locked {
        let hint = "connecting with `unlock` lifts the protection by erasing the whole chip, for good";
        return Error::new(Code::Locked, "the chip is read-protected").hint(hint).into();
    }
    let hint = match cause {
        _ if millivolts.is_some_and(|millivolts| millivolts < 1000) => "the probe sees no voltage: power the board",
        probe_rs::Error::ChipNotFound(RegistryError::ChipAutodetectFailed) => "name the `chip`",
        _ => "check the wiring, or try a lower speed or connecting under reset",
    };
    Error { code: Code::Offline, ..Failure::from(cause).doing("reach the chip").0 }.hint(hint).into()
}

/// probe-rs enables debug only after it has let go of reset, too late to catch a chip that has just been powered.
fn enable_debug_in_reset(mut probe: Probe, target: &Target) -> Fallible<Probe> {
    let (DebugSequence::Arm(sequence), core) = (&target.debug_sequence, target.default_core()) else {
        return Ok(probe);
    };
    let Some(port) = cortex_m::access_port(core) else { return Ok(probe) };
    probe.attach_to_unspecified_under_reset()?;
    let mut interface = probe.try_into_arm_debug_interface(sequence.clone()).map_err(|(_, cause)| cause)?;
    // Some chips answer nothing in reset, and probe-rs's own sequence for them may still work.
    drop(
        interface
            .select_debug_port(port.dp())
            .and_then(|()| interface.memory_interface(&port)?.write_word_32(cortex_m::DHCSR, cortex_m::RUN)),
    );
    let mut probe = interface.close();
    probe.detach()?;
    Ok(probe)
}

/// Gives the index of the core too, and notes in `info` what was found.
pub fn attach(open: &Opener, connection: &Connection, info: &mut ProbeInfo) -> Fallible<(Session, usize)> {
    let target = connection.chip.as_deref().map(named).transpose()?;
    let mut probe = open()?;
    if let Some(power) = connection.power {
        let only = || Error::new(Code::Unsupported, "only a J-Link can switch the target's power");
        Probe::try_into::<JLink>(&mut probe)
            .ok_or_else(only)?
            .set_kickstart_power(power)
            .map_err(probe_rs::probe::DebugProbeError::from)?;
        std::thread::sleep(POWER_UP);
    }
    if let Some(protocol) = connection.protocol {
        probe.select_protocol(protocol)?;
    }
    if let Some(speed_khz) = connection.speed_khz {
        probe.set_speed(speed_khz)?;
    }
    info.millivolts = probe.get_target_voltage().ok().flatten().map(|volts| (volts * 1000.0).round() as u32);
    (info.name, info.speed_khz) = (probe.get_name(), probe.speed_khz());
    info.protocol = probe.protocol().map(|protocol| protocol.to_string());
    if let Some(target) = target.as_ref().filter(|_| connection.under_reset) {
        probe = enable_debug_in_reset(probe, target)?;
    }
    let permissions = if connection.unlock { Permissions::new().allow_erase_all() } else { Permissions::new() };
    let selector = target.map_or(TargetSelector::Auto, TargetSelector::Specified);
    let attached = match connection.under_reset {
        true => probe.attach_under_reset_with_registry(selector, permissions, &chips()),
        false => probe.attach_with_registry(selector, permissions, &chips()),
    };
    let session = attached.map_err(|cause| explain(cause, info.millivolts))?;
    info.chip = session.target().name.clone();
    info.cores = session.target().cores.iter().map(|core| core.name.clone()).collect();
    let is_wanted = |name: &String| connection.core.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(name));
    let missing = || Error::new(Code::NotFound, format!("the cores of {} are {}", info.chip, info.cores.join(", ")));
    let core = info.cores.iter().position(is_wanted).ok_or_else(missing)?;
    info.core = info.cores[core].clone();
    Ok((session, core))
}
