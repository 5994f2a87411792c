//! Functions, what is inlined in them, and the variables that are in reach at an address.

use super::Debug;
use super::dwarf::{Die, Dwarf, is_kept};
use gimli::{AttributeValue, Operation};
use std::ops::Range;

pub struct Global {
    pub name: String,
    pub die: Die,
    pub address: u64,
}

#[derive(Default)]
pub struct Index {
    /// In order of address.
    functions: Vec<(Range<u64>, Die)>,
    /// A function's own static variables too.
    pub globals: Vec<Global>,
}

/// A function at one address, called or inlined.
#[derive(Clone)]
pub struct Scope {
    pub die: Die,
    /// The function that has the stack frame.
    pub(super) outermost: Die,
    pub function: Option<String>,
    pub place: Option<(String, u32)>,
    /// Those of inner blocks come later.
    pub(super) variables: Vec<Die>,
}

impl Index {
    pub(super) fn of(dwarf: &Dwarf) -> Self {
        let mut index = Self::default();
        for (number, unit) in dwarf.units() {
            let mut entries = unit.entries();
            while let Ok(Some(entry)) = entries.next_dfs() {
                let die = Die { unit: number, offset: entry.offset() };
                if entry.tag() == gimli::DW_TAG_subprogram {
                    index.functions.extend(dwarf.ranges(number, entry).map(|range| (range, die)));
                } else if entry.tag() == gimli::DW_TAG_variable
                    && let Some(AttributeValue::Exprloc(expression)) = entry.attr_value(gimli::DW_AT_location)
                {
                    let address = match expression.operations(unit.encoding()).next() {
                        Ok(Some(Operation::Address { address })) => Some(address),
                        Ok(Some(Operation::AddressIndex { index })) => unit.address(index).ok(),
                        _ => None,
                    };
                    let named = address.filter(|address| is_kept(*address)).and_then(|at| Some((at, dwarf.name(die)?)));
                    index.globals.extend(named.map(|(address, name)| Global { name, die, address }));
                }
            }
        }
        index.functions.sort_by_key(|(range, _)| range.start);
        index
    }
}

impl Debug {
    /// The innermost first.
    pub fn scopes(&self, address: u64) -> Vec<Scope> {
        let (dwarf, functions) = (&self.dwarf, &self.index.functions);
        let before = &functions[..functions.partition_point(|(range, _)| range.start <= address)];
        let Some(&(_, outermost)) = before.last().filter(|(range, _)| range.contains(&address)) else {
            return Vec::new();
        };
        let scope = |die| Scope { die, outermost, function: dwarf.full_name(die), place: None, variables: Vec::new() };
        let covers = |die: Die| {
            dwarf.entry(die).is_some_and(|entry| dwarf.ranges(die.unit, &entry).any(|range| range.contains(&address)))
        };
        let (mut outer, mut inner, mut block) = (Vec::new(), scope(outermost), outermost);
        loop {
            let children = dwarf.children(block);
            let is_variable = |tag| [gimli::DW_TAG_variable, gimli::DW_TAG_formal_parameter].contains(tag);
            // An `extern` in a block only names a global.
            let is_own =
                |die: &Die| dwarf.entry(*die).is_some_and(|entry| entry.attr_value(gimli::DW_AT_declaration).is_none());
            inner
                .variables
                .extend(children.iter().filter(|(_, tag)| is_variable(tag)).map(|(die, _)| *die).filter(is_own));
            let is_block = |tag| [gimli::DW_TAG_lexical_block, gimli::DW_TAG_inlined_subroutine].contains(tag);
            let Some(&(die, tag)) = children.iter().find(|(die, tag)| is_block(tag) && covers(*die)) else { break };
            if tag == gimli::DW_TAG_inlined_subroutine {
                let file = dwarf.number(die, gimli::DW_AT_call_file).and_then(|file| dwarf.file(die.unit, file));
                inner.place = file.zip(dwarf.number(die, gimli::DW_AT_call_line).map(|line| line as u32));
                outer.push(std::mem::replace(&mut inner, scope(die)));
            }
            block = die;
        }
        inner.place = self.place(address);
        std::iter::once(inner).chain(outer.into_iter().rev()).collect()
    }

    pub fn place(&self, address: u64) -> Option<(String, u32)> {
        self.lines.at(address).filter(|row| row.line > 0).map(|row| (self.lines.file(&row).into(), row.line))
    }

    /// Where a function has set up its frame, so that its variables can be read.
    pub fn after_prologue(&self, function: &Range<u64>) -> u64 {
        let second = self.lines.statements_from(function.start).nth(1).map(|row| row.address);
        second.filter(|address| function.contains(address)).unwrap_or(function.start)
    }

    /// The first address of a line in each function that has a copy of it.
    pub fn entrances(&self, file: &str, line: u32) -> Vec<u64> {
        let mut seen = Vec::new();
        let is_first = |address: &u64| {
            let scope = self.scopes(*address).first().map(|scope| scope.die);
            !seen.contains(&scope) && (seen.push(scope), true).1
        };
        self.lines.statements_of(file, line).into_iter().filter(is_first).collect()
    }
}
