//! The CoreSight tables and identity registers by which a debugger finds out what chip this is.

pub const FIRST_TABLE: u32 = 0xF000_0000;

const TABLE: u8 = 0x1;
const GENERIC_COMPONENT: u8 = 0xE;

struct Component {
    base: u32,
    class: u8,
    /// PIDR0 to PIDR4.
    identity: [u8; 5],
    entries: &'static [u32],
}

const fn core_part(base: u32, part: u8) -> Component {
    Component { base, class: GENERIC_COMPONENT, identity: [part, 0xB0, 0x0B, 0x00, 0x04], entries: &[] }
}

/// Nordic's table, the Cortex-M0's, then the system control space and the watchpoint and breakpoint units.
static COMPONENTS: [Component; 5] = [
    Component { base: FIRST_TABLE, class: TABLE, identity: [0x01, 0x40, 0x0C, 0x00, 0x02], entries: &[0xF00F_F003] },
    Component {
        base: 0xE00F_F000,
        class: TABLE,
        identity: [0x71, 0xB4, 0x0B, 0x00, 0x04],
        entries: &[0xFFF0_F003, 0xFFF0_2003, 0xFFF0_3003],
    },
    core_part(0xE000_E000, 0x08),
    core_part(0xE000_1000, 0x0A),
    core_part(0xE000_2000, 0x0B),
];

pub fn word(address: u32) -> Option<u32> {
    let component = COMPONENTS.iter().find(|component| component.base == address & !0xFFF)?;
    let index = address as usize / 4 % 4;
    match address & 0xFFF {
        0xFD0 => Some(component.identity[4].into()),
        0xFE0..=0xFEC => Some(component.identity[index].into()),
        0xFF0..=0xFFC => Some([0x0D, component.class << 4, 0x05, 0xB1][index].into()),
        offset => component.entries.get(offset as usize / 4).copied(),
    }
}
