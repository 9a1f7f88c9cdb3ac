//! The sizes that a type leaves dynamic, but that are computed from constants.

use veclift_ir::*;

/// The most ops that are evaluated for one shape.
const FUEL: u32 = 200;

/// A memref's shape, with the sizes that are known filled in.
pub fn known_shape(module: &Module, memref: Value) -> Shape {
    let mut evaluator = Evaluator { module, fuel: FUEL };
    let dims = 0..module.ty(memref).rank();
    dims.map(|dim| evaluator.size(memref, dim).unwrap_or(DYNAMIC)).collect()
}

struct Evaluator<'m> {
    module: &'m Module,
    fuel: u32,
}

impl Evaluator<'_> {
    fn size(&mut self, memref: Value, dim: usize) -> Option<i64> {
        let module = self.module;
        let shape = module.ty(memref).shape();
        if *shape.get(dim)? != DYNAMIC {
            return Some(shape[dim]);
        }
        self.fuel = self.fuel.checked_sub(1)?;
        if let Def::Result(op, position) = module.def(memref)
            && let Op::If(_) = module.op(op)
        {
            let arms = module.blocks(op).map(|arm| module.yielded(arm)[position]);
            let mut sizes = arms.map(|arm| self.size(arm, dim));
            let first = sizes.next()??;
            return sizes.all(|size| size == Some(first)).then_some(first);
        }
        let size = match module.stated_sizes(memref)? {
            Sizes::Like(earlier) => self.size(earlier, dim)?,
            sizes => match sizes.given(shape, dim)? {
                Mixed::Static(size) => size,
                Mixed::Dynamic(size) => self.number(size)?.signed(),
            },
        };
        // A negative size is a claim whose check will fail.
        (size >= 0).then_some(size)
    }

    fn number(&mut self, value: Value) -> Option<Number> {
        let module = self.module;
        self.fuel = self.fuel.checked_sub(1)?;
        let op = module.defining_op(value).filter(|&op| module.results(op).len() == 1)?;
        match module.op(op) {
            Op::Arith(arith) => {
                let operands = arith.args.iter().map(|&operand| self.number(operand));
                eval::apply(arith.op, &operands.collect::<Option<Vec<_>>>()?, module.scalar(value))
            }
            Op::MemRefDim(query) => {
                let dim = usize::try_from(module.constant_int(query.index)?).ok()?;
                self.size(query.source, dim).map(Number::index)
            }
            _ => module.constant(value),
        }
    }
}
