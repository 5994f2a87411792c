//! Breakpoints. They are kept by what was asked for, so that they follow a function into the next build.

use crate::address::hex;
use crate::cortex_m;
use crate::debugger::Debugger;
use crate::failure::Fallible;
use benchside_model::{Code, Error, OnFault};
use std::collections::BTreeSet;

#[derive(Clone, Default)]
pub(crate) struct Breakpoints {
    named: Vec<(String, Vec<u64>)>,
    /// Apart, so that GDB removes only its own.
    pub of_gdb: Vec<u64>,
    /// Where a step is running to.
    pub passing: Option<u64>,
    /// What the chip's comparators hold.
    set: BTreeSet<u64>,
}

impl Breakpoints {
    pub fn is_at(&self, address: u64) -> bool {
        self.set.contains(&address)
    }

    pub fn lasting(&self) -> impl Iterator<Item = u64> {
        self.named.iter().flat_map(|(_, addresses)| addresses).chain(&self.of_gdb).copied()
    }
}

impl Debugger {
    /// `location` is an address, a function, or a file and line.
    pub fn add_breakpoint(&mut self, location: &str) -> Fallible<()> {
        let (location, addresses) = (location.trim().to_owned(), self.firmware.code_addresses(location)?);
        self.change_breakpoints(|breakpoints| {
            breakpoints.named.retain(|(known, _)| *known != location);
            breakpoints.named.push((location, addresses));
        })
    }

    /// Removes a breakpoint or a watchpoint, or with no location all of them.
    pub fn remove_breakpoint(&mut self, location: Option<&str>) -> Fallible<()> {
        let addresses = location.and_then(|location| self.firmware.code_addresses(location).ok());
        let is_meant = |known: &str| location.is_none_or(|location| location.trim() == known);
        let before = self.info.breakpoints.len();
        self.watchpoints.retain(|watchpoint| watchpoint.location.as_deref().is_none_or(|known| !is_meant(known)));
        self.breakpoints.named.retain(|(known, at)| !is_meant(known) && addresses.as_ref() != Some(at));
        self.arm()?;
        match location {
            Some(location) if self.info.breakpoints.len() == before => {
                Err(Error::new(Code::NotFound, format!("there is no breakpoint at {location}")).into())
            }
            _ => Ok(()),
        }
    }

    /// All of the change is made, or none.
    pub(crate) fn change_breakpoints(&mut self, change: impl FnOnce(&mut Breakpoints)) -> Fallible<()> {
        let before = self.breakpoints.clone();
        change(&mut self.breakpoints);
        let outcome = self.set_breakpoints();
        if outcome.is_err() {
            self.breakpoints = Breakpoints { set: std::mem::take(&mut self.breakpoints.set), ..before };
            self.set_breakpoints()?;
        }
        outcome
    }

    fn set_breakpoints(&mut self) -> Fallible<()> {
        let wanted: BTreeSet<_> = self.breakpoints.lasting().chain(self.breakpoints.passing).collect();
        let (mut core, set) = (self.wire.core()?, &mut self.breakpoints.set);
        if !wanted.is_subset(set)
            && let units = core.available_breakpoint_units()? as usize
            && wanted.len() > units
        {
            let message = format!("that takes {} breakpoints in all, and the chip has {units}", wanted.len());
            return Err(Error::new(Code::TooLarge, message).hint("remove one first").into());
        }
        for address in &*set - &wanted {
            set.remove(&address);
            core.clear_hw_breakpoint(address)?;
        }
        for address in &wanted - &*set {
            let failed = |cause| crate::Failure::from(cause).doing(format!("break at {}", hex(address)));
            core.set_hw_breakpoint(address).map_err(failed)?;
            set.insert(address);
        }
        drop(core);
        self.list_breakpoints();
        Ok(())
    }

    pub(crate) fn list_breakpoints(&mut self) {
        let named = self.breakpoints.named.iter().map(|(location, addresses)| benchside_model::Breakpoint {
            location: location.clone(),
            access: None,
            at: addresses.first().map(|address| self.firmware.describe(*address)),
        });
        self.info.breakpoints = named.chain(self.watchpoints.iter().filter_map(|watch| watch.describe())).collect();
    }

    /// After the firmware has changed. What it no longer has, or the chip has no room for, waits unset.
    pub(crate) fn relocate_breakpoints(&mut self) -> Fallible<()> {
        self.breakpoints.named.iter_mut().for_each(|(_, addresses)| addresses.clear());
        self.set_breakpoints()?;
        for index in 0..self.breakpoints.named.len() {
            let addresses = self.firmware.code_addresses(&self.breakpoints.named[index].0).unwrap_or_default();
            drop(self.change_breakpoints(|breakpoints| breakpoints.named[index].1 = addresses));
        }
        self.relocate_watchpoints();
        Ok(())
    }

    /// Puts in the chip all that should be there, whatever a reset has left of it.
    pub(crate) fn arm(&mut self) -> Fallible<()> {
        self.clear_comparators()?;
        if self.layout.is_cortex_m() {
            cortex_m::arm(&mut self.wire.core()?, self.info.on_fault != OnFault::Ignore)?;
            self.set_watchpoints(true)?;
        }
        self.set_breakpoints()
    }

    /// Before a flash algorithm runs, and before the probe is let go.
    pub(crate) fn disarm(&mut self) -> Fallible<()> {
        self.clear_comparators()?;
        if self.layout.is_cortex_m() {
            cortex_m::arm(&mut self.wire.core()?, false)?;
            self.set_watchpoints(false)?;
        }
        Ok(())
    }

    fn clear_comparators(&mut self) -> Fallible<()> {
        if !std::mem::take(&mut self.breakpoints.set).is_empty() {
            self.wire.core()?.clear_all_hw_breakpoints()?;
        }
        Ok(())
    }
}
