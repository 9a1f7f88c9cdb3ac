//! The walk over a module, and what stands for each value.
//!
//! Each op is translated just before itself, and erased when its block ends. Only a value that other
//! dialects use is given back its written type.

use rustc_hash::FxHashMap;

use crate::hlo::{self, is_hlo};
use crate::ops;
use crate::prelude::*;

pub fn translate(module: &mut Module, is_host_function: &dyn Fn(&str) -> bool) -> Result<()> {
    let body = module.body(module.root());
    let (views, tensors, declared) = Default::default();
    let rw = Rewriter::new(module);
    Translator { rw, is_host_function, declared, views, tensors }.block(body)
}

/// JAX ends a function that serves as a comparator with a `stablehlo.return`.
pub fn end_functions_plainly(module: &mut Module) {
    let mut rw = Rewriter::new(module);
    for function in rw.functions().collect::<Vec<_>>() {
        let end = rw.entry_block(function, 0).and_then(|body| rw.last_op(body));
        if let Some(end) = end.filter(|&end| rw.op(end).name() == "stablehlo.return") {
            let values = rw.operands(end).into();
            rw.update_op(end, |op| *op = dialect::func::Return { values }.into());
        }
    }
}

pub struct Translator<'a> {
    pub rw: Rewriter<'a>,
    pub is_host_function: &'a dyn Fn(&str) -> bool,
    /// The host functions that custom calls have declared.
    pub declared: FxHashMap<Name, FunctionType>,
    views: FxHashMap<Value, View>,
    /// The views that have been built as tensors.
    tensors: FxHashMap<Value, Value>,
}

impl Translator<'_> {
    /// What stands for an operand.
    pub fn view(&mut self, operand: Value) -> View {
        if let Some(view) = self.views.get(&operand) {
            return view.clone();
        }
        // Another dialect's op made it, or it is an argument.
        let cursor = match self.rw.def(operand) {
            Def::Result(op, _) => self.rw.cursor_after(op),
            Def::Argument(block, _) => {
                Cursor::Before(self.rw.first_op(block).expect("a terminator"))
            }
        };
        let view = self.rw.at(cursor, |rw| {
            let ty = rw.ty(operand).clone();
            let signless = Type::tensor(ty.shape(), signless(&ty));
            let value = reinterpret(rw, operand, signless);
            View::of(rw, value)
        });
        self.views.insert(operand, view.clone());
        view
    }

    pub fn views(&mut self, operands: &[Value]) -> Vec<View> {
        operands.iter().map(|&operand| self.view(operand)).collect()
    }

    /// An operand as a signless tensor, even at rank 0.
    pub fn tensor(&mut self, operand: Value) -> Value {
        if let Some(&tensor) = self.tensors.get(&operand) {
            return tensor;
        }
        let view = self.view(operand);
        // All its users can see it only beside its definition.
        let Some(op) = self.rw.defining_op(operand).filter(|&op| is_hlo(&self.rw, op)) else {
            return view.tensor(&mut self.rw);
        };
        let tensor = self.rw.at(Cursor::Before(op), |rw| view.tensor(rw.before(op)));
        self.tensors.insert(operand, tensor);
        tensor
    }

    /// An operand as a scalar at rank 0, and otherwise as a tensor.
    pub fn value(&mut self, operand: Value) -> Value {
        if self.rw.ty(operand).rank() > 0 {
            return self.tensor(operand);
        }
        self.view(operand).only_element(&mut self.rw)
    }

    pub fn values(&mut self, operands: &[Value]) -> Values {
        operands.iter().map(|&operand| self.value(operand)).collect()
    }

    /// An operand as a tensor, with a map from the operand's dimensions in which each of them appears.
    pub fn permuted(&mut self, operand: Value) -> (Value, AffineMap) {
        let view = self.view(operand);
        if view.is_permutation(&self.rw) {
            return (view.source, view.map);
        }
        (self.tensor(operand), AffineMap::identity(view.shape.len()))
    }

    /// Scalars and tensors as the results of an op.
    pub fn results(&mut self, values: &[Value]) -> Result<Views> {
        Ok(values.iter().map(|&value| View::of(&mut self.rw, value)).collect())
    }

    /// An operand under its written type.
    pub fn as_written(&mut self, operand: Value) -> Value {
        let (ty, tensor) = (self.rw.ty(operand).clone(), self.tensor(operand));
        reinterpret(&mut self.rw, tensor, ty)
    }

    /// Runs `build` at the end of a block, then returns to the present place and span.
    pub fn at_end<R>(&mut self, block: Block, build: impl FnOnce(&mut Self) -> R) -> R {
        let (cursor, span) = (self.rw.cursor(), self.rw.current_span());
        self.rw.at_end(block);
        let built = build(self);
        self.rw.set_cursor(cursor);
        self.rw.set_span(span);
        built
    }

    /// Builds what a region computes from [values](Self::value) of its arguments' types. The region is
    /// left empty.
    pub fn inline(&mut self, region: Block, arguments: &[Value]) -> Result<Values> {
        let (cursor, span) = (self.rw.cursor(), self.rw.current_span());
        let parameters = Values::from_slice(self.rw.arguments(region));
        for (&parameter, &argument) in parameters.iter().zip(arguments) {
            let view = View::of(&mut self.rw, argument);
            self.views.insert(parameter, view);
        }
        let mut ops: Vec<_> = self.rw.ops(region).collect();
        ops.iter().for_each(|&op| self.rw.move_to(op, cursor));
        let (first, end) = (ops[0], ops.pop().expect("a return"));
        for &parameter in &parameters {
            self.rw.before(first);
            self.restore_for_others(parameter);
        }
        self.translate(&ops)?;
        self.rw.before(end);
        let returned = self.values(&Values::from_slice(self.rw.operands(end)));
        self.rw.erase(end);
        self.erase(&ops);
        self.rw.set_cursor(cursor);
        self.rw.set_span(span);
        Ok(returned)
    }

    fn block(&mut self, block: Block) -> Result<()> {
        let ops: Vec<_> = self.rw.ops(block).collect();
        self.translate(&ops)?;
        self.erase(&ops);
        Ok(())
    }

    fn translate(&mut self, ops: &[OpId]) -> Result<()> {
        for &op in ops {
            if is_hlo(&self.rw, op) {
                self.op(op)?;
            } else {
                let blocks: Vec<_> = self.rw.blocks(op).collect();
                blocks.into_iter().try_for_each(|block| self.block(block))?;
            }
        }
        Ok(())
    }

    fn op(&mut self, op: OpId) -> Result<()> {
        let span = self.rw.span(op);
        let row = ops::find(self.rw.op(op).name()).map_err(|why| Diagnostic::new(span, why))?;
        let hlo = hlo::read(&self.rw, op)?;
        self.rw.before(op);
        let views = row.translate(self, &hlo)?;
        hlo.expect_count("results", hlo.outputs.len(), views.len())?;
        for (position, view) in views.into_iter().enumerate() {
            hlo.expect_result_shape(position, &view.shape)?;
            let (stated, element) = (&hlo.outputs[position], self.rw.ty(view.source).element());
            ensure!(hlo, signless(stated) == element, "expected `{element}`s, found `{stated}`");
            let result = self.rw.results(op)[position];
            self.views.insert(result, view);
            self.rw.before(op);
            self.restore_for_others(result);
        }
        Ok(())
    }

    /// Lets the ops of other dialects use a translated value.
    fn restore_for_others(&mut self, value: Value) {
        if self.rw.users(value).any(|user| !is_hlo(&self.rw, user)) {
            let written = self.as_written(value);
            self.rw.replace_uses_if(value, written, |module, user| !is_hlo(module, user));
        }
    }

    fn erase(&mut self, ops: &[OpId]) {
        for &op in ops.iter().rev() {
            if !is_hlo(&self.rw, op) {
                continue;
            }
            for result in Values::from_slice(self.rw.results(op)) {
                // Only another block can still use it.
                if self.rw.is_used(result) {
                    self.rw.before(op);
                    let written = self.as_written(result);
                    self.rw.replace_value(result, written);
                }
            }
            self.rw.erase(op);
        }
    }
}
