//! Runs a stage's scalar ops for all the points of a tile at once.
//!
//! A value stays a scalar for as long as it is the same in every lane, or just counts along one
//! axis. That is how a lookup at `[i + 1, j]` becomes a plain load, and only the rest a gather.

use rustc_hash::{FxHashMap, FxHashSet};
use veclift_ir::dialect::arith::{Arith, ArithOp, Flags};
use veclift_ir::dialect::{
    CombiningKind, IntPredicate, affine, cf, linalg, memref, tensor, veclift, vector,
};
use veclift_ir::*;

use super::tile::{Placement, Tile};
use crate::nest::{Motion, Operand, Stage};

/// A scalar of the body, over the whole tile.
#[derive(Clone, Copy)]
enum Lanes {
    /// The same scalar in each.
    Uniform(Value),
    /// An integer that starts at `base` and grows by one along `axis`.
    Ramp {
        base: Value,
        axis: usize,
    },
    Varying(Value),
}

struct Widener<'a> {
    stage: &'a Stage,
    tile: &'a Tile,
    /// The products that must not fuse into a multiply-add, whatever their flags.
    shared: FxHashSet<OpId>,
    known: FxHashMap<Value, Lanes>,
}

impl Stage {
    /// What the stage yields for a tile, each as a vector or as a scalar that holds throughout.
    /// The elements in `given` are not read but taken from there.
    pub fn evaluate(&self, rw: &mut Rewriter, tile: &Tile, given: &[(Value, Value)]) -> Values {
        let shared = self.shared_products(rw);
        let mut widener = Widener { stage: self, tile, shared, known: FxHashMap::default() };
        for access in self.operands() {
            let Some(element) = access.element else { continue };
            let value = match given.iter().find(|(given, _)| *given == element) {
                Some(&(_, value)) => value,
                None => tile.read(rw, access.value, &access.indexing),
            };
            widener.known.insert(element, Lanes::of(rw, value));
        }
        let span = rw.current_span();
        for &op in &self.ops {
            rw.set_span(rw.span(op));
            widener.widen(rw, op);
        }
        rw.set_span(span);
        self.yields.iter().map(|&value| widener.compact(rw, widener.lanes(value))).collect()
    }

    /// The products that several output elements have in common. Whether one fuses would depend on
    /// the tile's shape, and so a result on the number of threads.
    fn shared_products(&self, module: &Module) -> FxHashSet<OpId> {
        let may_fuse = |op: OpId| {
            let arith = module.get::<Arith>(op);
            arith.is_some_and(|a| a.op == ArithOp::MulF && a.flags.contains(Flags::CONTRACT))
        };
        let mut shared = FxHashSet::default();
        if !self.ops.iter().copied().any(may_fuse) {
            return shared;
        }
        // Sets of loops, with one bit for each.
        let loops = 0..self.positions.map.dims();
        let set = |test: &dyn Fn(usize) -> bool| {
            loops.clone().filter(|&dim| test(dim)).map(|dim| 1 << dim).sum::<u64>()
        };
        let of_element = |access: &Operand| Some((access.element?, set(&|dim| access.uses(dim))));
        let mut varies: FxHashMap<Value, u64> = self.operands().filter_map(of_element).collect();
        let written = set(&|dim| self.outputs.iter().any(|output| output.uses(dim)));
        for &op in &self.ops {
            let along = match module.get::<linalg::Index>(op) {
                Some(index) => set(&|dim| self.positions.map.results()[index.dim].uses_dim(dim)),
                None => {
                    module.operands(op).iter().filter_map(|v| varies.get(v)).fold(0, |a, b| a | b)
                }
            };
            varies.extend(module.results(op).iter().map(|&result| (result, along)));
            if may_fuse(op) && along & written != written {
                shared.insert(op);
            }
        }
        shared
    }
}

impl Lanes {
    fn of(module: &Module, value: Value) -> Self {
        if module.ty(value).is_vector() { Self::Varying(value) } else { Self::Uniform(value) }
    }
}

impl Widener<'_> {
    fn widen(&mut self, rw: &mut Rewriter, op: OpId) {
        let is_uniform =
            rw.operands(op).iter().all(|&v| matches!(self.lanes(v), Lanes::Uniform(_)));
        let lanes = match rw.op(op).clone() {
            Op::LinalgIndex(index) => self.position(rw, index.dim),
            Op::Arith(arith) => return self.arith_op(rw, op, &arith),
            _ if is_uniform => return self.copy(rw, op),
            Op::AffineApply(apply) => self.affine(rw, &apply.map.results()[0], &apply),
            Op::TensorExtract(tensor::Extract { source, indices })
            | Op::MemRefLoad(memref::Load { memref: source, indices }) => {
                self.lookup(rw, source, &indices)
            }
            Op::Check(check) => return self.check(rw, check),
            Op::Assert(assert) => return self.assert(rw, assert),
            _ => unreachable!("the body was found to be vectorizable"),
        };
        self.known.insert(rw.result(op), lanes);
    }

    fn lanes(&self, value: Value) -> Lanes {
        self.known.get(&value).copied().unwrap_or(Lanes::Uniform(value))
    }

    /// A scalar if the lanes are uniform, and else a vector.
    fn compact(&self, rw: &mut Rewriter, lanes: Lanes) -> Value {
        if let Lanes::Uniform(value) = lanes { value } else { self.vector(rw, lanes) }
    }

    fn vector(&self, rw: &mut Rewriter, lanes: Lanes) -> Value {
        match lanes {
            Lanes::Uniform(value) | Lanes::Varying(value) => self.tile.spread(rw, value),
            Lanes::Ramp { base, axis } => {
                let (scalar, mut shape) =
                    (rw.scalar(base), Shape::from_elem(1, self.tile.axes.len()));
                shape[axis] = self.tile.axes[axis].lanes;
                let steps: Vec<_> =
                    (0..shape[axis]).map(|step| Number::int(scalar, step)).collect();
                let steps = rw.dense(Dense::from_numbers(Type::vector(&shape, scalar), &steps));
                let args = [base, steps].map(|value| self.tile.spread(rw, value));
                rw.arith(ArithOp::AddI, &args)
            }
        }
    }

    fn copy(&mut self, rw: &mut Rewriter, op: OpId) {
        let mut values = ValueMap::default();
        for operand in Values::from_slice(rw.operands(op)) {
            values.insert(operand, self.compact(rw, self.lanes(operand)));
        }
        let copy = rw.clone_op(op, &mut values);
        self.record(rw, op, copy);
    }

    fn record(&mut self, module: &Module, op: OpId, wide: OpId) {
        for (&result, &wide) in module.results(op).iter().zip(module.results(wide)) {
            self.known.insert(result, Lanes::of(module, wide));
        }
    }

    fn position(&self, rw: &mut Rewriter, dim: usize) -> Lanes {
        let positions = &self.stage.positions;
        if let Some(indices) = self.tile.folded_index(rw, positions, dim) {
            return Lanes::Varying(indices);
        }
        let base = positions.index_at(rw, dim, &self.tile.point);
        let base = rw.index(base);
        let counts = Motion::Along { position: dim, step: 1 };
        let axis = self.tile.axes.iter().position(|axis| positions.motion(axis.dim) == counts);
        axis.map_or(Lanes::Uniform(base), |axis| Lanes::Ramp { base, axis })
    }

    fn arith_op(&mut self, rw: &mut Rewriter, op: OpId, arith: &Arith) {
        let args: smallvec::SmallVec<[_; 3]> =
            arith.args.iter().map(|&arg| self.lanes(arg)).collect();
        let scalars: smallvec::SmallVec<[_; 2]> =
            rw.results(op).iter().map(|&r| rw.scalar(r)).collect();
        // An overflow flag would be a claim about the lanes that do not count, too.
        let mut flags = arith.flags & Flags::FAST;
        if self.shared.contains(&op) {
            flags = flags.without(Flags::CONTRACT);
        }
        if let [scalar] = scalars[..] {
            let lanes = self.arith(rw, arith.op, &args, flags, scalar);
            self.known.insert(rw.result(op), lanes);
        } else {
            let wide = self.lanewise(rw, arith.op, &args, flags, &scalars);
            self.record(rw, op, wide);
        }
    }

    fn arith(
        &self,
        rw: &mut Rewriter,
        op: ArithOp,
        args: &[Lanes],
        flags: Flags,
        scalar: Scalar,
    ) -> Lanes {
        use ArithOp::{AddI, IndexCast, IndexCastUI, SubI, TruncI};
        let is_neutral = |lanes| match (lanes, CombiningKind::of(op)) {
            (Lanes::Uniform(value), Some(kind)) => rw.constant(value) == Some(kind.neutral(scalar)),
            _ => false,
        };
        match (op, args) {
            (_, &[neutral, other] | &[other, neutral]) if is_neutral(neutral) => other,
            (AddI | SubI, &[Lanes::Ramp { base, axis }, Lanes::Uniform(shift)])
            | (AddI, &[Lanes::Uniform(shift), Lanes::Ramp { base, axis }]) => {
                Lanes::Ramp { base: rw.arith(op, &[base, shift]), axis }
            }
            (IndexCast | IndexCastUI | TruncI, &[Lanes::Ramp { base, axis }])
                if scalar.bits() <= rw.scalar(base).bits() =>
            {
                Lanes::Ramp { base: rw.cast(op, base, scalar), axis }
            }
            _ => {
                let wide = self.lanewise(rw, op, args, flags, &[scalar]);
                Lanes::of(rw, rw.result(wide))
            }
        }
    }

    fn lanewise(
        &self,
        rw: &mut Rewriter,
        op: ArithOp,
        args: &[Lanes],
        flags: Flags,
        scalars: &[Scalar],
    ) -> OpId {
        let is_uniform = args.iter().all(|arg| matches!(arg, Lanes::Uniform(_)));
        let widen = if is_uniform { Self::compact } else { Self::vector };
        let mut args: Values = args.iter().map(|&arg| widen(self, rw, arg)).collect();
        if op.is_integer_division()
            && !is_uniform
            && rw.constant_splat(args[1]).is_none_or(|divisor| divisor.signed() <= 0)
            && let Some(mask) = self.tile.mask(rw, |_| true)
        {
            let one = rw.splat(&self.tile.ty(scalars[0]), Number::int(scalars[0], 1));
            args[1] = rw.select(mask, args[1], one);
        }
        let ty = |&scalar: &Scalar| if is_uniform { scalar.into() } else { self.tile.ty(scalar) };
        let types: smallvec::SmallVec<[Type; 2]> = scalars.iter().map(ty).collect();
        rw.create(Arith { flags, ..Arith::new(op, &args) }, &types)
    }

    fn affine(&self, rw: &mut Rewriter, expr: &AffineExpr, apply: &affine::Apply) -> Lanes {
        let (operator, sides) = match expr {
            AffineExpr::Dim(dim) => return self.lanes(apply.operands[*dim as usize]),
            AffineExpr::Symbol(symbol) => {
                return self.lanes(apply.operands[apply.map.dims() + *symbol as usize]);
            }
            AffineExpr::Constant(constant) => return Lanes::Uniform(rw.index(*constant)),
            AffineExpr::Binary(operator, sides) => (operator, sides),
        };
        let [lhs, rhs] = sides.each_ref().map(|side| self.affine(rw, side, apply));
        let mut index_op =
            |op, lhs, rhs| self.arith(rw, op, &[lhs, rhs], Flags::NONE, Scalar::Index);
        match operator {
            AffineOperator::Add => index_op(ArithOp::AddI, lhs, rhs),
            AffineOperator::Mul => index_op(ArithOp::MulI, lhs, rhs),
            AffineOperator::FloorDiv => index_op(ArithOp::FloorDivSI, lhs, rhs),
            AffineOperator::CeilDiv => index_op(ArithOp::CeilDivSI, lhs, rhs),
            AffineOperator::Mod => {
                let quotient = index_op(ArithOp::FloorDivSI, lhs, rhs);
                let whole = index_op(ArithOp::MulI, quotient, rhs);
                index_op(ArithOp::SubI, lhs, whole)
            }
        }
    }

    fn lookup(&self, rw: &mut Rewriter, source: Value, indices: &[Value]) -> Lanes {
        let mut placement = Placement::from_elem(None, self.tile.axes.len());
        let mut starts = Vec::new();
        for (position, &index) in indices.iter().enumerate() {
            match self.lanes(index) {
                Lanes::Uniform(start) => starts.push(start.into()),
                Lanes::Ramp { base, axis } if placement[axis].replace(position).is_none() => {
                    starts.push(base.into());
                }
                _ => return self.gather(rw, source, indices),
            }
        }
        let value = self.tile.read_at(rw, source, &starts, &placement);
        Lanes::of(rw, value)
    }

    /// The source is a tensor or a row-major memref.
    fn gather(&self, rw: &mut Rewriter, base: Value, indices: &[Value]) -> Lanes {
        let mut offsets = self.lanes(indices[0]);
        for (dim, &index) in indices.iter().enumerate().skip(1) {
            let size = rw.size(base, dim);
            let size = Lanes::Uniform(rw.index(size));
            for (op, operand) in [(ArithOp::MulI, size), (ArithOp::AddI, self.lanes(index))] {
                offsets = self.arith(rw, op, &[offsets, operand], Flags::NONE, Scalar::Index);
            }
        }
        let offsets = self.vector(rw, offsets);
        let mask = self.tile.mask(rw, |_| true);
        let mask = mask.unwrap_or_else(|| rw.splat(&self.tile.ty(Scalar::I1), Number::bool(true)));
        let scalar = rw.scalar(base);
        let pass_thru = rw.splat(&self.tile.ty(scalar), Number::zero(scalar));
        let indices = Values::from_elem(rw.index(0), indices.len());
        let gather = vector::Gather { base, indices, offsets, mask, pass_thru };
        Lanes::Varying(rw.value(gather, self.tile.ty(scalar)))
    }

    /// A condition that holds in the lanes that do not count.
    fn excused(&self, rw: &mut Rewriter, condition: Value) -> Value {
        let condition = self.vector(rw, self.lanes(condition));
        match self.tile.mask(rw, |_| true) {
            Some(mask) => rw.compare(IntPredicate::Uge, condition, mask),
            None => condition,
        }
    }

    fn check(&self, rw: &mut Rewriter, check: veclift::Check) {
        let condition = self.excused(rw, check.condition);
        let values =
            check.values.iter().map(|&value| self.compact(rw, self.lanes(value))).collect();
        rw.create(veclift::Check { condition, values, ..check }, &[]);
    }

    fn assert(&self, rw: &mut Rewriter, assert: cf::Assert) {
        let (source, acc) = (self.excused(rw, assert.condition), rw.number(Number::bool(true)));
        let dims = (0..self.tile.axes.len() as i64).collect();
        let all = vector::MultiReduction { source, acc, kind: CombiningKind::And, dims };
        let condition = rw.value(all, Type::I1);
        rw.create(cf::Assert { condition, ..assert }, &[]);
    }
}
