//! Products of narrow integers, of which one instruction takes several steps of the depth.
//!
//! Each factor is packed as it is before its extension to `i32`, and without its zero point `z`:
//!
//! ```text
//! sum (a - za) * (b - zb)  =  sum a * b  -  zb * sum a  -  za * (sum b - steps * zb)
//! ```
//!
//! That holds in wrapping arithmetic too. The sums of the rows and of the columns are made as the
//! factors are packed. Where the instruction reads a factor with the wrong sign, packing flips its
//! top bit, which only moves its zero point by half of its range.

use veclift_ir::dialect::DotKind;
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::{Layout, Module, Scalar, Target, Value};

use super::factors::plain_operand;
use super::{Contraction, Side};
use crate::nest::{Indexing, Nest, Stage, estimate};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dots {
    pub kind: DotKind,
    /// How many words fill a register.
    pub lanes: i64,
    pub left: Narrow,
    pub right: Narrow,
}

/// A factor that is the extension of a narrow integer, less a zero point.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Narrow {
    pub value: Value,
    /// `ExtSI` or `ExtUI`.
    pub extension: ArithOp,
    /// `SubI` or `AddI`, and its operand, which is the same all along the depth.
    pub zero_point: Option<(ArithOp, Value)>,
    /// Whether the instruction reads its parts as signed.
    pub is_read_signed: bool,
    pub is_flipped: bool,
}

/// How words come straight from the right factor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direct {
    /// It lies along the columns, and the rows of a word's steps are interleaved.
    Interleaved,
    /// It lies along the depth, so it has words already, and squares of them are transposed.
    Transposed,
}

/// The instructions, with whether they read the left and the right factor as signed.
const READINGS: [(DotKind, bool, bool); 4] = [
    (DotKind::SignedQuads, true, true),
    (DotKind::MixedQuads, false, true),
    (DotKind::MixedQuads, true, false),
    (DotKind::Pairs, true, true),
];

impl Dots {
    /// The instruction with the most parts that the factors fit, if they are narrow.
    pub fn choose(
        module: &Module,
        nest: &Nest,
        [left, right]: [&Stage; 2],
        target: &Target,
    ) -> Option<Self> {
        let left = Narrow::of(module, nest, left)?;
        let right = Narrow::of(module, nest, right)?;
        let mut candidates = Vec::new();
        for (kind, is_left_signed, is_right_signed) in READINGS {
            // Every target multiplies pairs well, even without adding them at once.
            if (kind == DotKind::Pairs || target.has_dot(kind))
                && let Some(left) = left.read_as(module, kind, is_left_signed)
                && let Some(right) = right.read_as(module, kind, is_right_signed)
            {
                candidates.push(Self { kind, lanes: target.lanes(Scalar::I32), left, right });
            }
        }
        // The sums of columns come almost for free, unlike those of rows.
        candidates.into_iter().min_by_key(|dots| {
            (-dots.kind.parts(), dots.needs_sums(Side::Left), dots.needs_sums(Side::Right))
        })
    }

    pub fn factor(&self, side: Side) -> Narrow {
        if side == Side::Left { self.left } else { self.right }
    }

    /// The left and the right factor in the instruction's order, where an unsigned one is first.
    pub fn operands<T>(&self, [left, right]: [T; 2]) -> [T; 2] {
        if self.right.is_read_signed { [left, right] } else { [right, left] }
    }

    /// Whether this factor must be summed along the depth, for the other's zero point.
    pub fn needs_sums(&self, side: Side) -> bool {
        let other = if side == Side::Left { self.right } else { self.left };
        other.is_flipped || other.zero_point.is_some()
    }
}

impl Contraction {
    /// Whether a view of the left operand has the very words that the instruction reads.
    pub(super) fn left_has_words(&self, module: &Module, nest: &Nest, dots: Dots) -> bool {
        let Some(operand) = plain_operand(&self.left) else { return false };
        let (ty, parts) = (module.ty(operand.value), dots.kind.parts());
        let is_ready = module.scalar(operand.value) == Scalar::I8
            && dots.kind.part() == Scalar::I8
            && !dots.left.is_flipped
            && !dots.needs_sums(Side::Left);
        let innermost = self.depth[self.depth.len() - 1];
        let Indexing { map, origin } = &operand.indexing;
        let Some((last, others)) = map.results().split_last() else { return false };
        let fills_words = |size: i64| size > 0 && size % parts == 0;
        is_ready
            && ty.as_memref().is_some_and(|memref| memref.layout == Layout::Identity)
            && last.as_dim() == Some(innermost)
            && !others.iter().any(|index| index.uses_dim(innermost))
            && origin[others.len()] == 0.into()
            && fills_words(ty.shape()[others.len()])
            && fills_words(nest.extents[innermost].in_type())
    }
}

impl Direct {
    pub fn choose(module: &Module, nest: &Nest, contraction: &Contraction) -> Option<Self> {
        let dots = contraction.dots()?;
        let (inputs, column) = (&contraction.right.inputs, contraction.column);
        let lies_along = |dim: usize| inputs.iter().all(|input| input.stride(module, dim) <= 1);
        if lies_along(column) {
            return Some(Self::Interleaved);
        }
        let innermost = contraction.depth[contraction.depth.len() - 1];
        let fills_squares = estimate(nest.extents[innermost]) >= dots.lanes * dots.kind.parts();
        let has_squares = nest.admits_lanes(innermost, [column].into_iter());
        (lies_along(innermost) && fills_squares && has_squares).then_some(Self::Transposed)
    }
}

impl Narrow {
    fn of(module: &Module, nest: &Nest, factor: &Stage) -> Option<Self> {
        let own = |value: Value| {
            let op = module.defining_op(value).filter(|op| factor.ops.contains(op))?;
            module.get::<Arith>(op)
        };
        // It may be one for each row or column, but brings no loop of its own.
        let is_zero_point = |by: Value, of: Value| {
            let [by, of] = [by, of].map(|value| factor.computing(module, value));
            nest.loops().all(|dim| !by.uses(dim) || of.uses(dim) && !nest.is_reduction(dim))
        };
        // Named ops take their zero points as scalar inputs.
        let is_zero = |by: Value| {
            let mut given = factor.inputs.iter().filter(|input| input.element == Some(by));
            given.any(|input| module.constant_int(input.value) == Some(0))
        };
        let last = own(factor.yields[0])?;
        let (cast, zero_point) = match (last.op, &last.args[..]) {
            (ArithOp::SubI | ArithOp::AddI, &[wide, by]) if is_zero_point(by, wide) => {
                (own(wide)?, Some((last.op, by)).filter(|_| !is_zero(by)))
            }
            _ => (last, None),
        };
        let is_extension = matches!(cast.op, ArithOp::ExtSI | ArithOp::ExtUI);
        (is_extension && module.scalar(factor.yields[0]).bits() == 32).then(|| Self {
            value: cast.args[0],
            extension: cast.op,
            zero_point,
            is_read_signed: cast.op == ArithOp::ExtSI,
            is_flipped: false,
        })
    }

    /// The factor as the parts of an instruction, if it fits them.
    fn read_as(self, module: &Module, kind: DotKind, is_signed: bool) -> Option<Self> {
        let spare_bits = kind.part().bits().checked_sub(module.scalar(self.value).bits())?;
        let is_flipped = match self.extension {
            ArithOp::ExtSI => !is_signed,
            _ => is_signed && spare_bits == 0,
        };
        Some(Self { is_read_signed: is_signed, is_flipped, ..self })
    }
}
