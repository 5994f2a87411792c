//! The condition flags, and the sums and shifts that set them.

#[derive(Clone, Copy)]
pub enum Shift {
    Left,
    Right,
    SignedRight,
    Rotate,
}

#[derive(Clone, Copy, Default)]
pub struct Flags {
    negative: bool,
    zero: bool,
    pub carry: bool,
    overflow: bool,
}

impl Flags {
    pub fn from_bits(apsr: u32) -> Self {
        let bit = |index: u32| apsr >> index & 1 != 0;
        Self { negative: bit(31), zero: bit(30), carry: bit(29), overflow: bit(28) }
    }

    pub fn bits(self) -> u32 {
        u32::from(self.negative) << 31
            | u32::from(self.zero) << 30
            | u32::from(self.carry) << 29
            | u32::from(self.overflow) << 28
    }

    /// Conditions come in pairs, and the odd one of each is the opposite of the even one.
    pub fn satisfy(self, condition: u32) -> bool {
        let even = match condition >> 1 {
            0 => self.zero,
            1 => self.carry,
            2 => self.negative,
            3 => self.overflow,
            4 => self.carry && !self.zero,
            5 => self.negative == self.overflow,
            _ => self.negative == self.overflow && !self.zero,
        };
        even != (condition & 1 != 0)
    }

    /// Sets N and Z from a result, and hands it on.
    pub fn note(&mut self, result: u32) -> u32 {
        self.negative = (result as i32) < 0;
        self.zero = result == 0;
        result
    }

    pub fn add(&mut self, left: u32, right: u32, carry: bool) -> u32 {
        let wide = u64::from(left) + u64::from(right) + u64::from(carry);
        let sum = wide as u32;
        self.carry = wide >> 32 != 0;
        self.overflow = ((left ^ sum) & (right ^ sum)) >> 31 != 0;
        self.note(sum)
    }

    pub fn subtract(&mut self, left: u32, right: u32) -> u32 {
        self.add(left, !right, true)
    }

    pub fn shift(&mut self, kind: Shift, value: u32, amount: u32) -> u32 {
        if amount == 0 {
            return self.note(value);
        }
        // Shifting in 64 bits leaves the last bit out beside the result. Past 33, nothing more changes.
        let distance = amount.min(33);
        let split = |wide: u64| ((wide >> 32) as u32, wide >> 31 & 1 != 0);
        let (result, carry) = match kind {
            Shift::Left => {
                let wide = u64::from(value) << distance;
                (wide as u32, wide >> 32 & 1 != 0)
            }
            Shift::Right => split(u64::from(value) << 32 >> distance),
            Shift::SignedRight => split((i64::from(value as i32) << 32 >> distance) as u64),
            Shift::Rotate => {
                let rotated = value.rotate_right(amount);
                (rotated, rotated >> 31 != 0)
            }
        };
        self.carry = carry;
        self.note(result)
    }
}
