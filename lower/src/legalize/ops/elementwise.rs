//! Constants, arithmetic and affine maps.

use smallvec::SmallVec;
use veclift_ir::dialect::arith::{self, ArithOp, Flags};
use veclift_ir::dialect::veclift;
use veclift_ir::{self as ir, AffineExpr, AffineMap, AffineOperator, Attribute, OpId};

use crate::legalize::function::Lowering;
use crate::legalize::value::Lowered;
use crate::legalize::vector::{Bounds, Registers, Vector};
use crate::lir::{Binary, IntCond, Lane, Type, Value};

impl Lowering<'_, '_> {
    pub(super) fn constant(&mut self, result: ir::Value, op: &arith::Constant) -> Vector {
        let number = match &op.value {
            Attribute::Number(number) => *number,
            Attribute::Dense(dense) => match dense.as_splat() {
                Some(number) => number,
                None => return self.tabulate(result, |index| dense.get(index).bits()),
            },
            _ => unreachable!("a verified constant holds numbers"),
        };
        self.e.uniform(number.ty().into(), &self.shape(result), number.bits())
    }

    /// The constant of `result`'s type whose element `i` has the bits `bits(i)`.
    pub(super) fn tabulate(&mut self, result: ir::Value, bits: impl Fn(usize) -> u64) -> Vector {
        self.e.constant_vector(self.element(result), &self.shape(result), bits)
    }

    pub(super) fn rectangle(&mut self, id: OpId, bounds: Bounds) {
        let result = self.module.result(id);
        if self.grid(result).is_scalar() {
            let shape = SmallVec::<[usize; 4]>::from_elem(1, bounds.len());
            let flag = self.e.mask_of_bounds(&shape, &bounds, self.element(result).lane());
            return self.define_vector(result, flag);
        }
        self.define(result, Lowered::Rectangle(Box::new(bounds)));
    }

    pub(super) fn arith(&mut self, id: OpId, op: &arith::Arith) {
        let results = self.module.results(id);
        if self.module.ty(results[0]).is_memref() {
            return self.select_memref(results[0], &op.args);
        }
        if op.op == ArithOp::AndI
            && let Lowered::Rectangle(a) = &self.program.values[op.args[0]]
            && let Lowered::Rectangle(b) = &self.program.values[op.args[1]]
        {
            let bounds = a.iter().zip(b.iter()).map(|(&a, &b)| self.e.binary(Binary::Smin, a, b));
            let bounds = bounds.collect();
            return self.rectangle(id, bounds);
        }
        let element = self.element(results[0]);
        let args: SmallVec<[Vector; 3]> =
            op.args.iter().map(|&arg| self.vector_beside(arg, element.lane())).collect();
        let args: SmallVec<[&Vector; 3]> = args.iter().collect();
        let mut flags = self.permitted(op.flags);
        // Fusing would bring a product that has left a loop back into it.
        let is_elsewhere = |user| self.module.block_of(user) != self.module.block_of(id);
        if op.op == ArithOp::MulF && self.module.users(results[0]).any(is_elsewhere) {
            flags = flags.without(Flags::CONTRACT);
        }
        let first = self.e.apply(op.op, flags, &args, element);
        self.define_vector(results[0], first);
        if let Some(&result) = results.get(1) {
            let second = self.e.apply_second(op.op, &args);
            self.define_vector(result, second);
        }
    }

    fn select_memref(&mut self, result: ir::Value, args: &[ir::Value]) {
        let flag = self.scalar(args[0]);
        let (yes, no) = (self.flatten(&args[1..2]), self.flatten(&args[2..]));
        let chosen: Registers =
            yes.iter().zip(no).map(|(&yes, no)| self.e.select(flag, yes, no)).collect();
        self.unflatten(&[result], &chosen);
    }

    pub(super) fn dot(&mut self, op: &veclift::Dot) -> Vector {
        let [lhs, rhs, acc] = [op.lhs, op.rhs, op.acc].map(|operand| self.vector(operand));
        self.e.map(acc.element, [&lhs, &rhs, &acc], |e, words| {
            if !acc.grid.is_scalar() {
                return e.dot(op.kind, words[0], words[1], words[2]);
            }
            let ty = Type::fitting(Lane::I32, 1);
            let [a, b, sum] = words.map(|word| e.splat(ty, word));
            let sums = e.dot(op.kind, a, b, sum);
            e.extract(sums, 0)
        })
    }

    /// Combines the results of `map` with `combine`.
    pub(super) fn affine(
        &mut self,
        id: OpId,
        map: &AffineMap,
        operands: &[ir::Value],
        combine: Binary,
    ) {
        let operands = self.scalars(operands);
        let (dims, symbols) = operands.split_at(map.dims());
        let first = self.affine_expr(&map.results()[0], dims, symbols);
        let result = map.results()[1..].iter().fold(first, |result, expr| {
            let next = self.affine_expr(expr, dims, symbols);
            self.e.binary(combine, result, next)
        });
        self.define(self.module.result(id), Lowered::Scalar(result));
    }

    fn affine_expr(&mut self, expr: &AffineExpr, dims: &[Value], symbols: &[Value]) -> Value {
        let (operator, sides) = match expr {
            AffineExpr::Dim(dim) => return dims[*dim as usize],
            AffineExpr::Symbol(symbol) => return symbols[*symbol as usize],
            AffineExpr::Constant(number) => return self.e.i64(*number),
            AffineExpr::Binary(operator, sides) => (*operator, sides),
        };
        let [a, b] = sides.each_ref().map(|side| self.affine_expr(side, dims, symbols));
        let e = &mut self.e;
        match operator {
            AffineOperator::Add => e.add(a, b),
            AffineOperator::Mul => e.mul(a, b),
            AffineOperator::FloorDiv => e.floor_div(a, b),
            AffineOperator::Mod | AffineOperator::CeilDiv => {
                let quotient = self.e.floor_div(a, b);
                let multiple = self.e.mul(quotient, b);
                if operator == AffineOperator::Mod {
                    return self.e.sub(a, multiple);
                }
                let is_exact = self.e.icmp(IntCond::Eq, a, multiple);
                let next = self.e.binary_imm(Binary::Add, quotient, 1);
                self.e.select(is_exact, quotient, next)
            }
        }
    }
}
