//! Sums of narrow integers along the lanes. Neighbouring terms are added as they are widened, so an
//! accumulator has one lane for a whole group of them.
//!
//! ```text
//! %x = extsi %a : vector<32xi16> to i32
//! %y = extsi %b : vector<32xi16> to i32         %x = bitcast %a to vector<16xi32>
//! %p = muli %x, %y                        =>    %y = bitcast %b to vector<16xi32>
//! %s = addi %sums, %p : vector<32xi32>          %s = veclift.dot pairs %x, %y, %sums
//! ```

use veclift_ir::dialect::arith::{Arith, ArithOp, Constant};
use veclift_ir::dialect::{CombiningKind, DotKind, veclift, vector};
use veclift_ir::{Module, Number, Rewriter, Scalar, Shape, Type, Value};

use super::tile::Tile;
use super::tiling::{Rest, Strip};
use crate::nest::{Nest, Stage};

/// The term of a sum, in values of its body.
#[derive(Clone, Copy)]
pub enum Groups {
    /// The extension of an unsigned byte, to this type.
    Bytes(Value, Scalar),
    /// The product of two factors that fit the parts of a word. The second may be 1.
    Products(DotKind, Value, Option<Value>),
}

impl Groups {
    pub fn of(module: &Module, nest: &Nest) -> Option<Self> {
        let stage = &nest.main;
        let ([sum], &[yielded]) = (&stage.outputs[..], &stage.yields[..]) else { return None };
        let step = own(module, stage, yielded).filter(|step| step.op == ArithOp::AddI)?;
        let term = step.args[usize::from(step.args[0] == sum.element?)];
        let is_plain = |&op: &_| module.is::<Constant>(op) || module.is_speculatable(op);
        let is_sum = stage.combining_kind(module, 0) == Some(CombiningKind::Add);
        if !is_sum || !step.args.contains(&sum.element?) || !stage.ops.iter().all(is_plain) {
            return None;
        }
        let scalar = module.scalar(term);
        let fits = |value, signed| fits(module, stage, value, 8, signed);
        if matches!(scalar, Scalar::I32 | Scalar::I64) && fits(term, false) {
            return Some(Self::Bytes(term, scalar));
        }
        if scalar != Scalar::I32 {
            return None;
        }
        let Some(product) = own(module, stage, term).filter(|op| op.op == ArithOp::MulI) else {
            let is_short = is_short(module, stage, term);
            return is_short.then_some(Self::Products(DotKind::Pairs, term, None));
        };
        let (a, b) = (product.args[0], product.args[1]);
        Some(match (fits(a, true), fits(b, true)) {
            (true, true) => Self::Products(DotKind::SignedQuads, a, Some(b)),
            (false, true) if fits(a, false) => Self::Products(DotKind::MixedQuads, a, Some(b)),
            (true, false) if fits(b, false) => Self::Products(DotKind::MixedQuads, b, Some(a)),
            _ if is_short(module, stage, a) && is_short(module, stage, b) => {
                Self::Products(DotKind::Pairs, a, Some(b))
            }
            _ => return None,
        })
    }

    /// How many terms share a lane of the accumulator.
    pub fn size(self) -> i64 {
        match self {
            Self::Bytes(_, sum) => sum.bytes() as i64,
            Self::Products(kind, ..) => kind.parts(),
        }
    }

    /// Whether every tile along `strip` has whole groups, and at least two.
    pub fn suit(self, nest: &Nest, strip: &Strip) -> bool {
        let terms = if let Self::Products(kind, ..) = self { kind.parts() } else { 8 };
        nest.is_reduction(strip.dim) && strip.rest == Rest::Masked && strip.width % (2 * terms) == 0
    }

    /// The sum of each group of the tile's terms.
    pub fn build(self, rw: &mut Rewriter, nest: &Nest, tile: &Tile) -> Value {
        let stage = &nest.main;
        let (first, part) = match self {
            Self::Bytes(term, _) => (term, Scalar::I8),
            Self::Products(kind, factor, _) => (factor, kind.part()),
        };
        let mut terms = narrowed(rw, stage, tile, first, part);
        if let Some(mask) = tile.mask(rw, |axis| nest.is_reduction(axis.dim)) {
            let zero = zeros_like(rw, terms);
            terms = rw.select(mask, terms, zero);
        }
        match self {
            Self::Bytes(_, sum) => {
                let quads = reinterpret(rw, terms, Scalar::I64);
                let zero = zeros_like(rw, quads);
                let sums = rw.arith(ArithOp::SumDistances, &[quads, zero]);
                reinterpret(rw, sums, sum)
            }
            Self::Products(kind, _, second) => {
                let factors = match second {
                    Some(second) if second == first => terms,
                    Some(second) => narrowed(rw, stage, tile, second, part),
                    None => rw.splat(&tile.ty(part), Number::int(part, 1)),
                };
                let [lhs, rhs] = [terms, factors].map(|parts| reinterpret(rw, parts, Scalar::I32));
                let acc = zeros_like(rw, lhs);
                rw.value(veclift::Dot { lhs, rhs, acc, kind }, rw.ty(lhs).clone())
            }
        }
    }
}

/// The op of the stage that computes `value`.
fn own<'m>(module: &'m Module, stage: &Stage, value: Value) -> Option<&'m Arith> {
    module.get(module.defining_op(value).filter(|op| stage.ops.contains(op))?)
}

/// Whether `value` is an extension or a constant that an integer of `bits` holds.
fn fits(module: &Module, stage: &Stage, value: Value, bits: u32, signed: bool) -> bool {
    if let Some(number) = module.constant_int(value) {
        let least = if signed { -1 << (bits - 1) } else { 0 };
        return (least..least + (1 << bits)).contains(&number);
    }
    own(module, stage, value).is_some_and(|cast| match cast.op {
        ArithOp::ExtSI => signed && module.scalar(cast.args[0]).bits() <= bits,
        ArithOp::ExtUI => module.scalar(cast.args[0]).bits() + u32::from(signed) <= bits,
        _ => false,
    })
}

/// Whether `value` fits an `i16`, as the difference of two bytes does too.
fn is_short(module: &Module, stage: &Stage, value: Value) -> bool {
    match own(module, stage, value) {
        Some(Arith { op: ArithOp::AddI | ArithOp::SubI, args, .. }) => {
            args.iter().all(|&arg| fits(module, stage, arg, 15, true))
        }
        _ => fits(module, stage, value, 16, true),
    }
}

/// The tile's values of something that fits `part`, computed in that.
fn narrowed(rw: &mut Rewriter, stage: &Stage, tile: &Tile, value: Value, part: Scalar) -> Value {
    if let Some(number) = rw.constant_int(value) {
        return rw.splat(&tile.ty(part), Number::int(part, number));
    }
    let arith = own(rw, stage, value).expect("an extension, a sum or a difference").clone();
    if let [a, b] = arith.args[..] {
        let args = [a, b].map(|arg| narrowed(rw, stage, tile, arg, part));
        return rw.arith(arith.op, &args);
    }
    let source = stage.computing(rw, arith.args[0]).evaluate(rw, tile, &[])[0];
    let source = rw.cast(arith.op, source, part);
    tile.spread(rw, source)
}

fn reinterpret(rw: &mut Rewriter, source: Value, to: Scalar) -> Value {
    let mut shape = Shape::from_slice(rw.ty(source).shape());
    let lanes = shape.last_mut().expect("a tile with lanes");
    *lanes = *lanes * i64::from(rw.scalar(source).bits()) / i64::from(to.bits());
    rw.value(vector::BitCast { source }, Type::vector(&shape, to))
}

fn zeros_like(rw: &mut Rewriter, vector: Value) -> Value {
    let zero = Number::zero(rw.scalar(vector));
    rw.splat(&rw.ty(vector).clone(), zero)
}
