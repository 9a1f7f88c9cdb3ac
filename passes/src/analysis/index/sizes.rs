//! The sizes of tensors and memrefs, traced back to where they were given.

use veclift_ir::dialect::{scf, stated_size};
use veclift_ir::*;

use super::{Indices, Linear, Meaning, Range, SIZES};

impl Indices {
    /// A form that equals one size of a ranked tensor or memref.
    pub fn size(&mut self, module: &Module, shaped: Value, dim: usize) -> Linear {
        let mut source = shaped;
        let form = loop {
            match module.ty(source).shape()[dim] {
                DYNAMIC => {}
                size => break size.into(),
            }
            if let Some(form) = self.sizes.get(&(source, dim)) {
                break form.clone();
            }
            match self.same_shape(module, source) {
                Some(earlier) if module.ty(earlier).is_ranked() => source = earlier,
                _ => {
                    let given = self.deeper(|this| this.given_size(module, source, dim));
                    let unknown = Meaning::Size(source, dim);
                    break given.unwrap_or_else(|| self.symbol(unknown, SIZES, |_, _| {}));
                }
            }
        };
        if module.ty(shaped).shape()[dim] == DYNAMIC {
            self.sizes.insert((shaped, dim), form.clone());
        }
        form
    }

    /// An earlier value that has the same sizes.
    fn same_shape(&mut self, module: &Module, value: Value) -> Option<Value> {
        let (op, position) = match module.def(value) {
            Def::Result(op, position) => (op, position),
            Def::Argument(block, position) => {
                let op = module.owner(block)?;
                let variables = module.arguments(block).len().checked_sub(module.results(op).len());
                let is_loop = matches!(module.op(op), Op::For(_) | Op::Forall(_));
                (op, position.checked_sub(variables.filter(|_| is_loop)?)?)
            }
        };
        match module.op(op) {
            Op::For(scf::For { inits, .. }) => {
                self.loop_keeps_shape(module, op, position).then(|| inits[position])
            }
            Op::Forall(forall) => Some(forall.outputs[position]),
            Op::Structured(fields) => fields
                .outputs
                .iter()
                .copied()
                .filter(|&out| module.ty(out).is_tensor())
                .nth(position),
            // A select on one condition may choose between different sizes.
            Op::Arith(arith) => Some(arith.args[0]).filter(|&arg| module.ty(arg).is_tensor()),
            Op::TransferWrite(write) => Some(write.dest),
            Op::TensorInsert(insert) => Some(insert.dest),
            Op::InsertSlice(insert) => Some(insert.dest),
            Op::Softmax(softmax) => Some(softmax.output),
            Op::Pack(pack) => Some(pack.dest),
            Op::Unpack(unpack) => Some(unpack.dest),
            Op::AllocTensor(alloc) => alloc.copy,
            Op::TensorCast(_)
            | Op::TensorBitcast(_)
            | Op::MemRefCast(_)
            | Op::AssumeAlignment(_)
            | Op::MemorySpaceCast(_)
            | Op::ToTensor(_)
            | Op::ToBuffer(_)
            | Op::BufferizationClone(_) => Some(module.operands(op)[0]),
            _ => None,
        }
    }

    /// Whether an `scf.for` yields, at `position`, something of the shape that it was given.
    fn loop_keeps_shape(&mut self, module: &Module, op: OpId, position: usize) -> bool {
        let body = module.body(op);
        let argument = module.arguments(body)[position + 1];
        if let Some(&keeps) = self.keeps_shape.get(&argument) {
            return keeps;
        }
        // Until it is settled, a chain that comes back here by another carried value ends.
        self.keeps_shape.insert(argument, false);
        let trace = |this: &mut Self| {
            let mut value = *module.operands(module.last_op(body)?).get(position)?;
            while value != argument {
                value = this.same_shape(module, value)?;
                module.is_defined_inside(value, op).then_some(())?;
            }
            Some(())
        };
        let keeps = self.deeper(trace).is_some();
        self.keeps_shape.insert(argument, keeps);
        keeps
    }

    /// A size that the defining op states.
    fn given_size(&mut self, module: &Module, shaped: Value, dim: usize) -> Option<Linear> {
        match module.op(module.defining_op(shaped)?) {
            Op::MemRefCollapseShape(op) => self.merged(module, op.source, &op.groups[dim]),
            Op::TensorCollapseShape(op) => self.merged(module, op.source, &op.groups[dim]),
            Op::MemRefTranspose(op) => {
                Some(self.size(module, op.source, op.permutation.results()[dim].as_dim()?))
            }
            Op::Pad(op) => {
                let margins = self.of(module, op.low[dim]) + &self.of(module, op.high[dim]);
                let size = self.size(module, op.source, dim) + &margins;
                self.fits(&size, Range::INDEX).then_some(size)
            }
            _ => Some(self.of(module, stated_size(module, shaped, dim)?)),
        }
    }

    /// The product of a group of sizes, if only one of them is dynamic.
    fn merged(&mut self, module: &Module, source: Value, group: &[usize]) -> Option<Linear> {
        let product = group.iter().try_fold(Linear::from(1), |product, &dim| {
            let size = self.size(module, source, dim);
            let scaled = product.as_constant().map(|factor| &size * factor);
            scaled.or_else(|| Some(product * size.as_constant()?))
        });
        product.filter(|product| self.fits(product, Range::INDEX))
    }
}
