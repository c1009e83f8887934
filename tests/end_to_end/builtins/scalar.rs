//! OpenCL's scalar types. A value of any of them travels as its bits, zero-extended to a `u64`.

use half::f16;
use rug::Float;
use rug::float::Round;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub name: &'static str,
    pub bits: u32,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    Real,
}

const fn scalar(name: &'static str, bits: u32, kind: Kind) -> Scalar {
    Scalar { name, bits, kind }
}

pub const USHORT: Scalar = scalar("ushort", 16, Kind::Unsigned);
pub const INT: Scalar = scalar("int", 32, Kind::Signed);
pub const UINT: Scalar = scalar("uint", 32, Kind::Unsigned);
pub const HALF: Scalar = scalar("half", 16, Kind::Real);
pub const FLOAT: Scalar = scalar("float", 32, Kind::Real);
pub const DOUBLE: Scalar = scalar("double", 64, Kind::Real);

pub const REALS: [Scalar; 2] = [FLOAT, DOUBLE];
pub const INTEGERS: [Scalar; 8] = [
    scalar("char", 8, Kind::Signed),
    scalar("uchar", 8, Kind::Unsigned),
    scalar("short", 16, Kind::Signed),
    USHORT,
    INT,
    UINT,
    scalar("long", 64, Kind::Signed),
    scalar("ulong", 64, Kind::Unsigned),
];

/// The precision of references, which leaves their own error far below what the tests resolve.
pub const PRECISION: u32 = 127;

impl Scalar {
    pub fn unsigned(self) -> Scalar {
        let fits = |other: &Scalar| other.bits == self.bits && other.kind == Kind::Unsigned;
        INTEGERS
            .into_iter()
            .find(fits)
            .expect("every width has one")
    }

    pub fn smallest(self) -> i128 {
        match self.kind {
            Kind::Signed => -(1 << (self.bits - 1)),
            _ => 0,
        }
    }

    pub fn largest(self) -> i128 {
        self.smallest() + (1 << self.bits) - 1
    }

    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & (u64::MAX >> (64 - self.bits))
    }

    pub fn saturate(self, value: i128) -> u64 {
        self.wrap(value.clamp(self.smallest(), self.largest()))
    }

    pub fn integer(self, bits: u64) -> i128 {
        match i128::from(bits) {
            value if value > self.largest() => value - (1 << self.bits),
            value => value,
        }
    }

    /// The bits of the real nearest to `value`.
    pub fn encode(self, value: f64) -> u64 {
        match self.bits {
            16 => f16::from_f64(value).to_bits().into(),
            32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    pub fn real(self, bits: u64) -> f64 {
        match self.bits {
            16 => f16::from_bits(bits as u16).into(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The value of an integer or a real.
    pub fn exact(self, bits: u64) -> Float {
        match self.kind {
            Kind::Real => Float::with_val(PRECISION, self.real(bits)),
            _ => Float::with_val(PRECISION, self.integer(bits)),
        }
    }

    /// `x` rounded to this real type. `rug`'s own conversions mishandle floats at both ends of the range.
    pub fn rounded(self, x: &Float, mode: Round) -> f64 {
        let Some(exponent) = x.get_exp() else {
            return x.to_f64();
        };
        let (smallest, overflow) = (3 - self.overflow_exponent(), self.overflow_exponent());
        let unit = exponent.max(smallest) - self.digits();
        let rounded = whole(x.clone() >> unit, mode) << unit;
        if rounded.get_exp() <= Some(overflow) {
            return rounded.to_f64();
        }
        let infinity = self.encode(f64::INFINITY.copysign(x.to_f64()));
        let inward = if *x > 0 { Round::Down } else { Round::Up };
        self.real(infinity - u64::from(mode == Round::Zero || mode == inward))
    }

    /// A real's significant bits.
    pub fn digits(self) -> i32 {
        match self.bits {
            16 => 11,
            32 => 24,
            _ => 53,
        }
    }

    /// The power of two at which a real overflows.
    pub fn overflow_exponent(self) -> i32 {
        match self.bits {
            16 => 16,
            32 => 128,
            _ => 1024,
        }
    }

    pub fn show(self, bits: u64) -> String {
        match self.kind {
            Kind::Real => format!("{:e} ({bits:#x})", self.real(bits)),
            _ => self.integer(bits).to_string(),
        }
    }
}

/// `x` rounded to an integer.
pub fn whole(x: Float, mode: Round) -> Float {
    match mode {
        Round::Nearest => x.round_even(),
        Round::Up => x.ceil(),
        Round::Down => x.floor(),
        _ => x.trunc(),
    }
}
