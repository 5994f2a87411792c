//! What a type is made of, with its typedefs and qualifiers taken off.

use super::dwarf::{Die, Dwarf};
use gimli::{AttributeValue, DwAte};

/// Damaged debug information may describe a type by itself.
const MAX_ALIASES: usize = 32;

#[derive(Debug, Clone, Copy)]
pub struct Type {
    die: Die,
    /// How many of an array's dimensions have been indexed already.
    dimension: usize,
}

impl From<Die> for Type {
    fn from(die: Die) -> Self {
        Self { die, dimension: 0 }
    }
}

#[derive(Debug, Clone)]
pub struct Member {
    pub name: Option<String>,
    pub of: Type,
    pub offset: u64,
    /// A bit field's lowest bit within its first byte, and its width.
    pub bits: Option<(u32, u32)>,
}

/// The alternatives of a Rust enum. One with no number stands for every other number.
pub struct Variants {
    pub tag: Option<Member>,
    pub each: Vec<(Option<u64>, Member)>,
}

pub enum Shape {
    Scalar(DwAte),
    Pointer(Option<Type>),
    Enumeration(Vec<(u64, String)>),
    Record(Vec<Member>),
    Choice(Variants),
    Array(Type, u64),
    Opaque,
}

impl Dwarf {
    fn bare(&self, of: Type) -> Option<(Die, gimli::DwTag)> {
        use gimli::{
            DW_TAG_atomic_type, DW_TAG_const_type, DW_TAG_restrict_type, DW_TAG_typedef, DW_TAG_volatile_type,
        };
        let aliases =
            [DW_TAG_typedef, DW_TAG_const_type, DW_TAG_volatile_type, DW_TAG_restrict_type, DW_TAG_atomic_type];
        let chain = std::iter::successors(Some(of.die), |die| self.type_of(*die)).take(MAX_ALIASES);
        let (die, tag) = chain.filter_map(|die| Some((die, self.tag(die)?))).find(|(_, tag)| !aliases.contains(tag))?;
        Some((self.definition(die)?, tag))
    }

    pub fn type_name(&self, of: Type) -> Option<String> {
        self.name(self.bare(of)?.0)
    }

    pub fn size(&self, mut of: Type) -> Option<u64> {
        let mut elements = 1_u64;
        for _ in 0..MAX_ALIASES {
            let (die, tag) = self.bare(of)?;
            match (tag == gimli::DW_TAG_array_type).then(|| self.shape(of)) {
                Some(Shape::Array(element, count)) => (of, elements) = (element, elements.checked_mul(count)?),
                _ => {
                    let pointer = || matches!(self.shape(of), Shape::Pointer(_)).then_some(self.address_bytes.into());
                    return self.number(die, gimli::DW_AT_byte_size).or_else(pointer)?.checked_mul(elements);
                }
            }
        }
        None
    }

    pub fn shape(&self, of: Type) -> Shape {
        let Some((die, tag)) = self.bare(of) else { return Shape::Opaque };
        let shape = match tag {
            gimli::DW_TAG_base_type => match self.attribute(die, gimli::DW_AT_encoding) {
                Some((_, AttributeValue::Encoding(encoding))) => Some(Shape::Scalar(encoding)),
                _ => None,
            },
            gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type | gimli::DW_TAG_rvalue_reference_type => {
                Some(Shape::Pointer(self.type_of(die).map(Type::from)))
            }
            gimli::DW_TAG_enumeration_type => {
                let named = |value| Some((self.number(value, gimli::DW_AT_const_value)?, self.name(value)?));
                Some(Shape::Enumeration(
                    self.children_tagged(die, gimli::DW_TAG_enumerator).filter_map(named).collect(),
                ))
            }
            gimli::DW_TAG_structure_type | gimli::DW_TAG_union_type | gimli::DW_TAG_class_type => {
                Some(self.record(die))
            }
            gimli::DW_TAG_array_type => self.array(die, of.dimension),
            _ => None,
        };
        shape.unwrap_or(Shape::Opaque)
    }

    fn array(&self, die: Die, dimension: usize) -> Option<Shape> {
        let dimensions: Vec<_> = self.children_tagged(die, gimli::DW_TAG_subrange_type).collect();
        let bounds = *dimensions.get(dimension)?;
        let past_last = || self.number(bounds, gimli::DW_AT_upper_bound)?.checked_add(1);
        let element = match dimension + 1 < dimensions.len() {
            true => Type { die, dimension: dimension + 1 },
            false => self.type_of(die)?.into(),
        };
        Some(Shape::Array(element, self.number(bounds, gimli::DW_AT_count).or_else(past_last).unwrap_or(0)))
    }

    fn record(&self, die: Die) -> Shape {
        let children = self.children(die);
        if let Some(&(part, _)) = children.iter().find(|(_, tag)| *tag == gimli::DW_TAG_variant_part) {
            let variant = |variant| {
                let member = self.member(self.children_tagged(variant, gimli::DW_TAG_member).next()?)?;
                Some((self.number(variant, gimli::DW_AT_discr_value), member))
            };
            let tag = self.reference(part, gimli::DW_AT_discr).and_then(|tag| self.member(tag));
            let each = self.children_tagged(part, gimli::DW_TAG_variant).filter_map(variant).collect();
            return Shape::Choice(Variants { tag, each });
        }
        let is_stored = |(member, tag): &&(Die, gimli::DwTag)| {
            [gimli::DW_TAG_member, gimli::DW_TAG_inheritance].contains(tag)
                && self.attribute(*member, gimli::DW_AT_declaration).is_none()
        };
        Shape::Record(children.iter().filter(is_stored).filter_map(|(member, _)| self.member(*member)).collect())
    }

    fn member(&self, die: Die) -> Option<Member> {
        let (of, number) = (Type::from(self.type_of(die)?), |name| self.number(die, name));
        let offset = match self.attribute(die, gimli::DW_AT_data_member_location) {
            None => 0,
            // DWARF 2 gives it as an addition to the record's address.
            Some((unit, AttributeValue::Exprloc(sum))) => match sum.operations(self.unit(unit).encoding()).next() {
                Ok(Some(gimli::Operation::PlusConstant { value })) => value,
                _ => return None,
            },
            Some((_, offset)) => offset.udata_value()?,
        };
        let Some(width) = number(gimli::DW_AT_bit_size) else {
            return Some(Member { name: self.name(die), of, offset, bits: None });
        };
        let first_bit = match number(gimli::DW_AT_bit_offset) {
            // Before DWARF 4, bits were counted from the top of the storage unit.
            Some(from_top) => {
                let unit_end = offset.checked_add(number(gimli::DW_AT_byte_size).or_else(|| self.size(of))?)?;
                unit_end.checked_mul(8)?.wrapping_sub(from_top).wrapping_sub(width)
            }
            None => offset.checked_mul(8)?.checked_add(number(gimli::DW_AT_data_bit_offset).unwrap_or(0))?,
        };
        let bits = Some(((first_bit % 8) as u32, width.clamp(1, 64) as u32));
        Some(Member { name: self.name(die), of, offset: first_bit / 8, bits })
    }
}
