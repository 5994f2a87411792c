//! Variables: finding one by its path, and turning a value into its bytes.

mod render;

use super::location::Storage;
use super::path::{Path, Step};
use super::types::{Member, Shape, Type};
use super::{Context, Debug, Memory, Scope};
use crate::address::{little_endian, number};
use crate::failure::Fallible;
use benchside_model::{Code, Error};

/// Damaged debug information could put a record inside itself.
const MAX_MEMBERS: usize = 4096;

/// A variable, or a part of one.
#[derive(Clone)]
pub struct Object {
    of: Type,
    storage: Storage,
    bits: Option<(u32, u32)>,
}

impl Object {
    fn part(&self, of: Type, offset: u64, bits: Option<(u32, u32)>) -> Self {
        let storage = match &self.storage {
            Storage::Memory(address) => Storage::Memory(address.wrapping_add(offset)),
            Storage::Bytes(bytes) => Storage::Bytes(bytes.get(offset as usize..).unwrap_or_default().into()),
            Storage::OptimisedOut => Storage::OptimisedOut,
        };
        Self { of, storage, bits }
    }

    pub fn address(&self) -> Option<u64> {
        if let Storage::Memory(address) = self.storage { Some(address) } else { None }
    }

    fn bytes(&self, size: usize, memory: &mut dyn Memory) -> Fallible<Vec<u8>> {
        let mut bytes = vec![0; size];
        match &self.storage {
            Storage::Memory(address) => memory.fill(*address, &mut bytes)?,
            Storage::Bytes(known) if known.len() >= size => bytes.copy_from_slice(&known[..size]),
            _ => return Err(Error::new(Code::NotFound, "the compiler has optimised it out here").into()),
        }
        Ok(bytes)
    }
}

impl Debug {
    pub fn size_of(&self, object: &Object) -> u64 {
        let of_field = object.bits.map(|(first, width)| (first + width).div_ceil(8).into());
        of_field.or_else(|| self.dwarf.size(object.of)).unwrap_or(0)
    }

    /// The innermost last.
    pub fn locals(&self, scope: &Scope, context: &Context, memory: &mut dyn Memory) -> Vec<(String, Object)> {
        let local = |die: &super::dwarf::Die| {
            let (name, of) = (self.dwarf.name(*die)?, self.dwarf.type_of(*die)?.into());
            Some((name, Object { of, storage: self.storage(*die, Some(scope.outermost), context, memory), bits: None }))
        };
        scope.variables.iter().filter_map(local).collect()
    }

    pub fn global_names(&self) -> impl Iterator<Item = &str> {
        self.index.globals.iter().map(|global| global.name.as_str())
    }

    pub fn global(&self, path: &Path, memory: &mut dyn Memory) -> Fallible<Option<Object>> {
        let (dwarf, short) = (&self.dwarf, path.name.rsplit("::").next().unwrap_or(path.name));
        let file = |die: super::dwarf::Die| {
            let (unit, gimli::AttributeValue::FileIndex(index)) = dwarf.attribute(die, gimli::DW_AT_decl_file)? else {
                return None;
            };
            dwarf.file(unit, index)
        };
        let mut found: Vec<_> = self.index.globals.iter().filter(|global| global.name == short).collect();
        found.retain(|global| {
            let in_file =
                |wanted| file(global.die).is_some_and(|file| format!("/{file}").ends_with(&format!("/{wanted}")));
            let in_module = || dwarf.full_name(global.die).is_some_and(|name| name.ends_with(path.name));
            path.file.is_none_or(in_file) && (short == path.name || in_module())
        });
        found.dedup_by_key(|global| global.address);
        if found.len() > 1 {
            let name = |global: &&super::scopes::Global| match dwarf.full_name(global.die).filter(|name| name != short)
            {
                Some(name) => name,
                None => format!("{}::{short}", file(global.die).unwrap_or_default().rsplit('/').next().unwrap_or("")),
            };
            let names = found.iter().take(8).map(name).collect::<Vec<_>>().join(", ");
            return Err(Error::invalid(format!("several variables are called {short}: {names}")).into());
        }
        Ok(found.first().and_then(|global| {
            let storage = self.storage(global.die, None, &Context::default(), memory);
            Some(Object { of: dwarf.type_of(global.die)?.into(), storage, bits: None })
        }))
    }

    pub fn descend(&self, object: Object, path: &Path, memory: &mut dyn Memory) -> Fallible<Object> {
        path.steps.iter().try_fold(object, |object, step| self.step(object, step, memory))
    }

    fn step(&self, object: Object, step: &Step, memory: &mut dyn Memory) -> Fallible<Object> {
        let refuse = |why: String| Err(Error::invalid(why).into());
        let nth = |array: &Object, element, index: u64| {
            array.part(element, index.wrapping_mul(self.dwarf.size(element).unwrap_or(0)), None)
        };
        match (self.dwarf.shape(object.of), step) {
            (Shape::Pointer(Some(of)), _) => {
                let address = little_endian(&object.bytes(self.dwarf.address_bytes.into(), memory)?);
                let target = Object { of, storage: Storage::Memory(address), bits: None };
                match step {
                    _ if address == 0 => refuse("the pointer is null".into()),
                    Step::Member(_) if matches!(self.dwarf.shape(of), Shape::Record(_)) => {
                        self.step(target, step, memory)
                    }
                    Step::Member(_) => refuse("it does not point to a struct".into()),
                    _ if matches!(self.dwarf.shape(of), Shape::Opaque) => {
                        refuse("what it points to is not described".into())
                    }
                    Step::Index(index) => Ok(nth(&target, of, *index)),
                    Step::Follow => Ok(target),
                }
            }
            // An array with no length ends a struct that is longer than its type.
            (Shape::Array(element, count), Step::Index(index)) if *index < count || count == 0 => {
                Ok(nth(&object, element, *index))
            }
            (Shape::Array(_, count), Step::Index(index)) => refuse(format!("it has {count} elements, so no [{index}]")),
            (Shape::Record(members), Step::Member(name)) => {
                let members = self.flattened(members);
                // Rust calls a tuple's fields `__0` and so on.
                let is_named = |member: &&Member| {
                    member.name.as_deref().is_some_and(|own| own.trim_start_matches("__") == *name || own == *name)
                };
                match members.iter().rfind(is_named) {
                    Some(member) => Ok(object.part(member.of, member.offset, member.bits)),
                    None => {
                        let names: Vec<_> = members.into_iter().filter_map(|member| member.name).collect();
                        refuse(format!("it has no member {name}; it has {}", names.join(", ")))
                    }
                }
            }
            (_, Step::Member(name)) => refuse(format!("it is not a struct, so it has no member {name}")),
            (_, Step::Index(_)) => refuse("it is not an array".into()),
            (_, Step::Follow) => refuse("it is not a pointer to a known type".into()),
        }
    }

    /// The members of anonymous records and of base classes count as the record's own.
    fn flattened(&self, mut members: Vec<Member>) -> Vec<Member> {
        let mut flat = Vec::new();
        members.reverse();
        for _ in 0..MAX_MEMBERS {
            let Some(member) = members.pop() else { break };
            match member.name.is_none().then(|| self.dwarf.shape(member.of)) {
                Some(Shape::Record(inner)) => {
                    let moved = |inner: Member| Member { offset: inner.offset.wrapping_add(member.offset), ..inner };
                    members.extend(inner.into_iter().rev().take(MAX_MEMBERS.saturating_sub(members.len())).map(moved));
                }
                _ => flat.push(member),
            }
        }
        flat
    }

    /// The bytes that give the object this value.
    pub fn encode(&self, object: &Object, text: &str, memory: &mut dyn Memory) -> Fallible<Vec<u8>> {
        let (text, size) = (text.trim(), self.size_of(object) as usize);
        let (first, width) = object.bits.unwrap_or((0, size.min(8) as u32 * 8));
        let whole = |is_signed: bool| {
            let value = match text.strip_prefix('-') {
                Some(magnitude) => -i128::from(number(magnitude)?),
                None => number(text)?.into(),
            };
            let span = 1_i128 << width;
            if is_signed { -span / 2..span / 2 } else { 0..span }.contains(&value).then_some(value as u64)
        };
        let value = match self.dwarf.shape(object.of) {
            _ if !(1..=8).contains(&size) => None,
            Shape::Scalar(gimli::DW_ATE_float) if size == 4 => text.parse::<f32>().ok().map(|x| x.to_bits().into()),
            Shape::Scalar(gimli::DW_ATE_float) if size == 8 => text.parse::<f64>().ok().map(f64::to_bits),
            Shape::Scalar(gimli::DW_ATE_boolean) => {
                text.parse::<bool>().ok().map(u64::from).or(number(text).filter(|n| *n < 2))
            }
            Shape::Scalar(encoding) => whole(is_signed(encoding)),
            Shape::Pointer(_) => whole(false),
            Shape::Enumeration(names) => {
                names.iter().find(|(_, name)| name == text).map(|(value, _)| *value).or_else(|| whole(false))
            }
            _ => None,
        };
        let misfit =
            || Error::invalid(format!("{text:?} does not fit it")).hint("set one number, bool or enum at a time");
        let (value, mask) = (value.ok_or_else(misfit)?, u64::MAX >> (64 - width) << first);
        let around = if object.bits.is_some() { little_endian(&object.bytes(size, memory)?) & !mask } else { 0 };
        Ok((around | value << first & mask).to_le_bytes()[..size].into())
    }
}

fn is_signed(encoding: gimli::DwAte) -> bool {
    [gimli::DW_ATE_signed, gimli::DW_ATE_signed_char].contains(&encoding)
}
