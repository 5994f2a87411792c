//! A variable's value as JSON, within a budget of bytes.

use super::{Object, is_signed};
use crate::address::{hex, little_endian};
use crate::failure::Fallible;
use crate::symbols::location::Storage;
use crate::symbols::types::{Member, Shape, Type, Variants};
use crate::symbols::{Debug, Memory};
use serde_json::{Map, Value, json};

const MAX_DEPTH: usize = 24;
/// Of a string that is pointed to.
const TEXT_BYTES: usize = 80;
const LEFT_OUT: &str = "…";

struct Renderer<'a> {
    debug: &'a Debug,
    memory: &'a mut dyn Memory,
    room: &'a mut usize,
}

impl Debug {
    /// What does not fit in `room`, which it uses up, is shown as `…` with a count.
    pub fn render(&self, object: &Object, memory: &mut dyn Memory, room: &mut usize) -> Fallible<Value> {
        if let Storage::OptimisedOut = object.storage {
            return Ok("(optimised out)".into());
        }
        // In one read, so that the parts of a changing struct are as near to one moment as can be.
        let bytes = object.bytes((self.size_of(object) as usize).min(8 * *room + 64), memory)?;
        Ok(Renderer { debug: self, memory, room }.value(object.of, &bytes, object.bits, 0))
    }
}

/// The number, and the mask of its bits.
fn integer(bytes: &[u8], bits: Option<(u32, u32)>) -> (u128, u128) {
    let whole = bytes.iter().take(16).rev().fold(0, |value, byte| value << 8 | u128::from(*byte));
    let (first, width) = bits.unwrap_or((0, 8 * bytes.len().clamp(1, 16) as u32));
    let mask = u128::MAX >> (128 - width);
    (whole >> first & mask, mask)
}

fn scalar(encoding: gimli::DwAte, bytes: &[u8], bits: Option<(u32, u32)>) -> Value {
    let (value, mask) = integer(bytes, bits);
    // By way of its text, so that 0.1 as a `float` stays 0.1.
    let number = |text: String| serde_json::from_str(&text).unwrap_or(Value::String(text));
    match (encoding, bytes.len()) {
        (gimli::DW_ATE_boolean, _) if value < 2 => (value == 1).into(),
        (gimli::DW_ATE_float, 4) => number(format!("{:?}", f32::from_bits(value as u32))),
        (gimli::DW_ATE_float, 8) => number(format!("{:?}", f64::from_bits(value as u64))),
        (gimli::DW_ATE_float, _) => hex::encode(bytes).into(),
        _ if is_signed(encoding) && value > mask >> 1 => number(((value | !mask) as i128).to_string()),
        _ => number(value.to_string()),
    }
}

/// Up to the first NUL, if it is text.
fn text(bytes: &[u8]) -> Option<&str> {
    let text = str::from_utf8(bytes.split(|byte| *byte == 0).next()?).ok()?;
    text.chars().all(|c| !c.is_control() || c.is_whitespace()).then_some(text)
}

impl Renderer<'_> {
    fn spend(&mut self, mut value: Value) -> Value {
        if value.to_string().len() > (*self.room).max(TEXT_BYTES)
            && let Value::String(text) = &mut value
        {
            // An escaped character takes up to two bytes.
            text.replace_range(text.floor_char_boundary(*self.room / 2).., LEFT_OUT);
        }
        *self.room = self.room.saturating_sub(value.to_string().len() + 1);
        value
    }

    fn is_char(&self, of: Type) -> bool {
        self.debug.dwarf.type_name(of).as_deref() == Some("char") && self.debug.dwarf.size(of) == Some(1)
    }

    fn value(&mut self, of: Type, bytes: &[u8], bits: Option<(u32, u32)>, depth: usize) -> Value {
        let dwarf = &self.debug.dwarf;
        let size =
            bits.map_or_else(|| dwarf.size(of).unwrap_or(0), |(first, width)| (first + width).div_ceil(8).into());
        let (is_whole, bytes) = (bytes.len() as u64 >= size, &bytes[..bytes.len().min(size as usize)]);
        let leaf = match dwarf.shape(of) {
            _ if depth > MAX_DEPTH => LEFT_OUT.into(),
            Shape::Array(element, count) => return self.array(element, count, bytes, depth),
            Shape::Record(members) => return self.record(of, members, bytes, depth),
            Shape::Choice(variants) => return self.choice(variants, bytes, depth),
            _ if !is_whole => LEFT_OUT.into(),
            Shape::Scalar(encoding) => scalar(encoding, bytes, bits),
            Shape::Enumeration(names) => {
                let (value, mask) = integer(bytes, bits);
                let name = names.into_iter().find(|(named, _)| u128::from(*named) & mask == value);
                name.map_or_else(|| json!(value as u64), |(_, name)| name.into())
            }
            Shape::Pointer(target) => {
                let address = little_endian(bytes);
                let is_text = address != 0 && target.is_some_and(|target| self.is_char(target));
                match is_text.then(|| self.text_at(address, TEXT_BYTES)).flatten() {
                    Some(text) => format!("{} {text:?}", hex(address)).into(),
                    None => hex(address).into(),
                }
            }
            Shape::Opaque => hex::encode(bytes).into(),
        };
        self.spend(leaf)
    }

    fn text_at(&mut self, address: u64, length: usize) -> Option<String> {
        let mut bytes = vec![0; length];
        self.memory.fill(address, &mut bytes).ok()?;
        text(&bytes).map(str::to_owned)
    }

    fn array(&mut self, element: Type, count: u64, bytes: &[u8], depth: usize) -> Value {
        if let Some(text) = text(bytes).filter(|text| self.is_char(element) && text.len() <= *self.room) {
            return self.spend(text.into());
        }
        let (stride, mut items) = (self.debug.dwarf.size(element).unwrap_or(0).max(1) as usize, Vec::new());
        for bytes in bytes.chunks(stride) {
            if *self.room == 0 {
                break;
            }
            items.push(self.value(element, bytes, None, depth + 1));
        }
        let left_out = count.saturating_sub(items.len() as u64);
        items.extend((left_out > 0).then(|| self.spend(format!("{LEFT_OUT} {left_out} more").into())));
        items.into()
    }

    fn member(&mut self, member: &Member, bytes: &[u8], depth: usize) -> Value {
        self.value(member.of, bytes.get(member.offset as usize..).unwrap_or_default(), member.bits, depth + 1)
    }

    fn record(&mut self, of: Type, members: Vec<Member>, bytes: &[u8], depth: usize) -> Value {
        let (members, word) = (self.debug.flattened(members), usize::from(self.debug.dwarf.address_bytes));
        if self.debug.dwarf.type_name(of).as_deref() == Some("&str")
            && let Some((address, length)) = bytes.split_at_checked(word)
            && let length @ ..=TEXT_BYTES = little_endian(length) as usize
            && let Some(text) = self.text_at(little_endian(address), length)
        {
            return self.spend(text.into());
        }
        let mut fields = Map::new();
        for (index, member) in members.iter().enumerate() {
            if *self.room == 0 {
                fields.insert(LEFT_OUT.into(), format!("{} more", members.len() - index).into());
                break;
            }
            let name = member.name.clone().unwrap_or_default();
            let name = name.strip_prefix("__").filter(|index| index.parse::<u8>().is_ok()).unwrap_or(&name);
            *self.room = self.room.saturating_sub(name.len() + 5);
            fields.insert(name.into(), self.member(member, bytes, depth));
        }
        fields.into()
    }

    fn choice(&mut self, variants: Variants, bytes: &[u8], depth: usize) -> Value {
        let tag = variants.tag.and_then(|tag| {
            Some(integer(bytes.get(tag.offset as usize..)?.get(..self.debug.dwarf.size(tag.of)? as usize)?, None))
        });
        let is_tagged = |number: u64| tag.is_some_and(|(tag, mask)| u128::from(number) & mask == tag);
        let tagged = variants.each.iter().find(|(number, _)| number.is_some_and(is_tagged));
        let Some((_, variant)) = tagged.or(variants.each.iter().find(|(number, _)| number.is_none())) else {
            return self.spend(hex::encode(bytes).into());
        };
        let name = variant.name.clone().unwrap_or_default();
        match self.member(variant, bytes, depth) {
            Value::Object(fields) if fields.is_empty() => self.spend(name.into()),
            fields => json!({ name: fields }),
        }
    }
}
