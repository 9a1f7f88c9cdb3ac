//! The types of LIR values: what fits in one machine register.

use std::fmt;

/// The type of a scalar, or of one lane of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

impl Lane {
    /// The integer lane of 1, 2, 4 or 8 bytes.
    pub const fn int(bytes: usize) -> Lane {
        match bytes {
            1 => Lane::I8,
            2 => Lane::I16,
            4 => Lane::I32,
            8 => Lane::I64,
            _ => panic!("no integer lane has this size"),
        }
    }

    pub const fn bytes(self) -> usize {
        match self {
            Lane::I8 => 1,
            Lane::I16 => 2,
            Lane::I32 | Lane::F32 => 4,
            Lane::I64 | Lane::F64 => 8,
        }
    }

    pub const fn bits(self) -> u32 {
        self.bytes() as u32 * 8
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Lane::F32 | Lane::F64)
    }

    /// The lane with every bit set.
    pub const fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub const fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// Reads the low bits of `bits` as a signed number of this width.
    pub const fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        (bits << unused) as i64 >> unused
    }
}

/// A scalar (`I32`, `I64`, `F32` or `F64`), or a vector of 16 bytes up to the target's width.
///
/// There are no narrow scalars: an `I8` or `I16` lane travels in the low bits of an `I32`. A
/// pointer is an `I64`. A *flag* is an `I32` that is 0 or 1. A *mask* is an integer vector whose
/// lanes are 0 or all ones.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type {
    lane: Lane,
    lanes: u8,
}

impl Type {
    /// The size of the narrowest vector register.
    pub const NARROW_BYTES: usize = 16;

    pub const I32: Type = Type::scalar(Lane::I32);
    pub const I64: Type = Type::scalar(Lane::I64);
    pub const F32: Type = Type::scalar(Lane::F32);
    pub const F64: Type = Type::scalar(Lane::F64);
    /// The type of an instruction without a result.
    pub const VOID: Type = Type { lane: Lane::I8, lanes: 0 };

    /// The scalar type that carries one `lane`.
    pub const fn scalar(lane: Lane) -> Type {
        match lane {
            Lane::I8 | Lane::I16 => Type { lane: Lane::I32, lanes: 1 },
            _ => Type { lane, lanes: 1 },
        }
    }

    /// The vector of `lane`s that is `bytes` long.
    pub const fn vector(lane: Lane, bytes: usize) -> Type {
        debug_assert!(bytes >= 16 && bytes.is_power_of_two());
        Type { lane, lanes: (bytes / lane.bytes()) as u8 }
    }

    /// The narrowest vector with `count` lanes or more.
    pub fn fitting(lane: Lane, count: usize) -> Type {
        Type::vector(lane, (count * lane.bytes()).next_power_of_two().max(Type::NARROW_BYTES))
    }

    pub const fn lane(self) -> Lane {
        self.lane
    }

    pub const fn lanes(self) -> usize {
        self.lanes as usize
    }

    pub const fn bytes(self) -> usize {
        self.lane.bytes() * self.lanes()
    }

    pub const fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub const fn is_float(self) -> bool {
        self.lane.is_float()
    }

    /// Whether values of this type live in general registers, not in vector registers.
    pub const fn is_scalar_int(self) -> bool {
        self.lanes == 1 && !self.is_float()
    }

    /// A vector of the same size with other lanes, or for a scalar the scalar of that lane.
    pub const fn with_lane(self, lane: Lane) -> Type {
        if self.is_vector() { Type::vector(lane, self.bytes()) } else { Type::scalar(lane) }
    }

    /// The integer type with the same lane width and count.
    pub const fn as_int(self) -> Type {
        Type { lane: Lane::int(self.lane.bytes()), lanes: self.lanes }
    }

    /// What comparing two values of this type gives: a mask or a flag.
    pub const fn condition(self) -> Type {
        if self.is_vector() { self.as_int() } else { Type::I32 }
    }

    /// The vector with half as many lanes.
    pub const fn half(self) -> Type {
        Type::vector(self.lane, self.bytes() / 2)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kind = if self.is_float() { 'f' } else { 'i' };
        match self.lanes {
            0 => f.write_str("void"),
            1 => write!(f, "{kind}{}", self.lane.bits()),
            lanes => write!(f, "{kind}{}x{lanes}", self.lane.bits()),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
