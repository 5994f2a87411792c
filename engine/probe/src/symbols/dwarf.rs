//! DWARF's entries and attributes. What is damaged or missing reads as absent.

use gimli::{AttributeValue, DwAt, DwTag, Reader as _, RunTimeEndian, UnitOffset, UnitRef};
use object::{CompressionFormat, Object, ObjectSection};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub type Reader = gimli::EndianArcSlice<RunTimeEndian>;
pub type Entry = gimli::DebuggingInformationEntry<Reader>;

/// An entry may take its attributes from one that takes them from another.
const MAX_ORIGINS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Die {
    pub unit: usize,
    pub offset: UnitOffset,
}

pub struct Dwarf {
    sections: gimli::Dwarf<Reader>,
    units: Vec<gimli::Unit<Reader>>,
    /// Records by name, for units that only declare them. Made when first needed.
    records: OnceLock<HashMap<String, Die>>,
    pub call_frames: Reader,
    pub address_bytes: u8,
}

/// A linker moves the code that it discards to address 0, where it would hide the real code of many chips.
pub fn is_kept(address: u64) -> bool {
    (2..u64::from(u32::MAX) - 1).contains(&address) || (1 << 32..u64::MAX - 1).contains(&address)
}

impl Dwarf {
    pub fn load(bytes: &Arc<[u8]>) -> Self {
        let file = object::File::parse(&**bytes).ok();
        let is_big_endian = file.as_ref().is_some_and(|file| !file.is_little_endian());
        let whole = Reader::new(bytes.clone(), if is_big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little });
        let section = |name: &str| {
            let found = file.as_ref().and_then(|file| file.section_by_name(name)?.compressed_file_range().ok());
            let range = found.filter(|found| found.format == CompressionFormat::None).and_then(|found| {
                let end = usize::try_from(found.offset.checked_add(found.compressed_size)?).ok()?;
                (end <= bytes.len()).then_some(found.offset as usize..end)
            });
            whole.range(range.unwrap_or_default())
        };
        let Ok(sections) = gimli::Dwarf::load(|id| Ok::<_, std::convert::Infallible>(section(id.name())));
        let mut headers = sections.units();
        let units = std::iter::from_fn(|| headers.next().ok()?).filter_map(|header| sections.unit(header).ok());
        let address_bytes = if file.as_ref().is_some_and(|file| file.is_64()) { 8 } else { 4 };
        Self {
            units: units.collect(),
            sections,
            records: OnceLock::new(),
            call_frames: section(".debug_frame"),
            address_bytes,
        }
    }

    pub fn units(&self) -> impl Iterator<Item = (usize, UnitRef<'_, Reader>)> {
        (0..self.units.len()).map(|index| (index, self.unit(index)))
    }

    pub fn unit(&self, index: usize) -> UnitRef<'_, Reader> {
        self.units[index].unit_ref(&self.sections)
    }

    pub fn entry(&self, die: Die) -> Option<Entry> {
        self.units[die.unit].entry(die.offset).ok()
    }

    pub fn tag(&self, die: Die) -> Option<DwTag> {
        Some(self.entry(die)?.tag())
    }

    /// A record that this unit has only declared is looked for in the others.
    pub fn definition(&self, die: Die) -> Option<Die> {
        if self.entry(die)?.attr_value(gimli::DW_AT_declaration).is_none() {
            return Some(die);
        }
        let records = self.records.get_or_init(|| {
            let mut records = HashMap::new();
            for (index, unit) in self.units() {
                let mut entries = unit.entries();
                while let Ok(Some(entry)) = entries.next_dfs() {
                    let die = Die { unit: index, offset: entry.offset() };
                    let kinds = [gimli::DW_TAG_structure_type, gimli::DW_TAG_class_type, gimli::DW_TAG_union_type];
                    if kinds.contains(&entry.tag()) && entry.attr_value(gimli::DW_AT_byte_size).is_some() {
                        records.extend(self.name(die).map(|name| (name, die)));
                    }
                }
            }
            records
        });
        records.get(&self.name(die)?).copied()
    }

    fn follow(&self, unit: usize, value: AttributeValue<Reader>) -> Option<Die> {
        match value {
            AttributeValue::UnitRef(offset) => Some(Die { unit, offset }),
            AttributeValue::DebugInfoRef(offset) => {
                let before = |unit: &gimli::Unit<Reader>| unit.header.debug_info_offset() <= Some(offset);
                let unit = self.units.partition_point(before).checked_sub(1)?;
                Some(Die { unit, offset: offset.to_unit_offset(&self.units[unit].header)? })
            }
            _ => None,
        }
    }

    /// With the unit that it was found in, which may be that of the entry's declaration.
    pub fn attribute(&self, mut die: Die, name: DwAt) -> Option<(usize, AttributeValue<Reader>)> {
        for _ in 0..MAX_ORIGINS {
            let entry = self.entry(die)?;
            if let Some(value) = entry.attr_value(name) {
                return Some((die.unit, value));
            }
            let origin = entry.attr_value(gimli::DW_AT_abstract_origin);
            die = self.follow(die.unit, origin.or(entry.attr_value(gimli::DW_AT_specification))?)?;
        }
        None
    }

    pub fn reference(&self, die: Die, name: DwAt) -> Option<Die> {
        self.attribute(die, name).and_then(|(unit, value)| self.follow(unit, value))
    }

    pub fn type_of(&self, die: Die) -> Option<Die> {
        self.reference(die, gimli::DW_AT_type)
    }

    /// A negative one is in two's complement.
    pub fn number(&self, die: Die, name: DwAt) -> Option<u64> {
        match self.attribute(die, name)?.1 {
            AttributeValue::Sdata(number) => Some(number as u64),
            AttributeValue::FileIndex(index) => Some(index),
            value => value.udata_value(),
        }
    }

    pub fn string(&self, unit: usize, value: AttributeValue<Reader>) -> Option<String> {
        Some(self.unit(unit).attr_string(value).ok()?.to_string_lossy().ok()?.into())
    }

    pub fn text(&self, die: Die, name: DwAt) -> Option<String> {
        self.attribute(die, name).and_then(|(unit, value)| self.string(unit, value))
    }

    pub fn name(&self, die: Die) -> Option<String> {
        self.text(die, gimli::DW_AT_name)
    }

    /// With its modules or namespaces, in languages that have them.
    pub fn full_name(&self, die: Die) -> Option<String> {
        self.text(die, gimli::DW_AT_linkage_name).map(|name| super::demangle(&name)).or_else(|| self.name(die))
    }

    pub fn children(&self, die: Die) -> Vec<(Die, DwTag)> {
        let mut found = Vec::new();
        if let Ok(mut tree) = self.units[die.unit].entries_tree(Some(die.offset))
            && let Ok(root) = tree.root()
        {
            let mut children = root.children();
            while let Ok(Some(child)) = children.next() {
                found.push((Die { unit: die.unit, offset: child.entry().offset() }, child.entry().tag()));
            }
        }
        found
    }

    pub fn children_tagged(&self, die: Die, wanted: DwTag) -> impl Iterator<Item = Die> {
        self.children(die).into_iter().filter(move |(_, tag)| *tag == wanted).map(|(child, _)| child)
    }

    pub fn ranges(&self, unit: usize, entry: &Entry) -> impl Iterator<Item = Range<u64>> {
        let mut ranges = self.unit(unit).die_ranges(entry).ok();
        let ranges = std::iter::from_fn(move || ranges.as_mut()?.next().ok()?);
        ranges.filter(|range| is_kept(range.begin)).map(|range| range.begin..range.end)
    }

    /// The path of a file in a unit's line table, with `/` between its parts.
    pub fn file(&self, unit: usize, index: u64) -> Option<String> {
        let header = self.units[unit].line_program.as_ref()?.header();
        let file = header.file(index)?;
        let build_folder = self.units[unit].comp_dir.as_ref().and_then(|dir| Some(dir.to_string_lossy().ok()?.into()));
        // Folder 0 is the build's own.
        let folder = file.directory(header).filter(|_| file.directory_index() != 0);
        let parts =
            [build_folder, folder.and_then(|name| self.string(unit, name)), self.string(unit, file.path_name())];
        Some(join(parts.into_iter().flatten()))
    }
}

/// Not by `std::path`: the firmware may have been built on another operating system.
fn join(parts: impl Iterator<Item = String>) -> String {
    let is_absolute = |part: &str| part.starts_with('/') || part.get(1..3) == Some(":/");
    let whole = parts.map(|part| part.replace('\\', "/")).reduce(|path, part| match is_absolute(&part) {
        true => part,
        false => format!("{path}/{part}"),
    });
    let (whole, mut kept) = (whole.unwrap_or_default(), Vec::new());
    for (index, name) in whole.split('/').enumerate() {
        match name {
            ".." if kept.last().is_some_and(|last| !matches!(*last, ".." | "")) => _ = kept.pop(),
            "." => {}
            "" if index > 0 => {}
            _ => kept.push(name),
        }
    }
    kept.join("/")
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_of_any_system_are_joined_and_tidied() {
        let join = |parts: &[&str]| super::join(parts.iter().map(|part| part.to_string()));
        assert_eq!(join(&[".", "./fault.c"]), "fault.c");
        assert_eq!(join(&["/fw/build", "../src", "main.c"]), "/fw/src/main.c");
        assert_eq!(join(&["/fw", "C:\\sdk\\hal", "uart.c"]), "C:/sdk/hal/uart.c");
    }
}
