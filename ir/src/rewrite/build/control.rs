//! Loops, conditions and structured ops, with their bodies built by closures.

use crate::dialect::{linalg, scf};
use crate::{Cursor, Mixed, OpId, Rewriter, Type, Value, Values};

impl Rewriter<'_> {
    /// `body` gets the induction variable and the carried values, and returns their successors.
    pub fn for_loop(
        &mut self,
        [lower, upper, step]: [Mixed; 3],
        inits: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Values,
    ) -> OpId {
        let (lower, upper, step) = (self.index(lower), self.index(upper), self.index(step));
        let fields = scf::For { lower, upper, step, inits: inits.into(), unsigned: false };
        let mut types = self.types(inits);
        let op = self.create(fields, &types);
        types.insert(0, self.ty(lower).clone());
        self.yielding_region(op, &types, |rw, arguments| body(rw, arguments[0], &arguments[1..]));
        op
    }

    /// Lets an `scf.for` carry one more value, which it yields unchanged for now.
    /// Returns the body's argument and the loop's result.
    pub fn carry(&mut self, for_loop: OpId, init: Value) -> (Value, Value) {
        let (body, ty) = (self.body(for_loop), self.ty(init).clone());
        let argument = self.add_argument(body, ty.clone());
        let result = self.add_result(for_loop, ty);
        self.update(for_loop, |fields: &mut scf::For| fields.inits.push(init));
        self.update(self.terminator(body), |fields: &mut scf::Yield| fields.values.push(argument));
        (argument, result)
    }

    /// A parallel loop on buffers, over every point below `counts`.
    pub fn forall(&mut self, counts: &[Mixed], body: impl FnOnce(&mut Self, &[Value])) -> OpId {
        let [lower, steps] = [0, 1].map(|number| vec![Mixed::Static(number); counts.len()]);
        let fields = scf::Forall { lower, upper: counts.into(), steps, outputs: Values::new() };
        let op = self.create(fields, &[]);
        let block = self.add_region(op, &vec![Type::INDEX; counts.len()]);
        let arguments = Values::from_slice(self.arguments(block));
        self.at(Cursor::End(block), |rw| {
            body(rw, &arguments);
            let terminator = rw.at_end(block).create(scf::InParallel {}, &[]);
            rw.add_region(terminator, &[]);
        });
        op
    }

    pub fn if_then(&mut self, condition: Value, then: impl FnOnce(&mut Self)) -> OpId {
        let op = self.create(scf::If { condition }, &[]);
        self.yielding_region(op, &[], |rw, _| {
            then(rw);
            Values::new()
        });
        self.attach_region(op, &[]);
        op
    }

    /// `branch` builds the side for `true` and then that for `false`, and returns what each yields.
    pub fn if_else(
        &mut self,
        condition: Value,
        mut branch: impl FnMut(&mut Self, bool) -> Values,
    ) -> OpId {
        let op = self.create(scf::If { condition }, &[]);
        self.yielding_region(op, &[], |rw, _| branch(rw, true));
        let yielded = self.yielding_region(op, &[], |rw, _| branch(rw, false));
        for value in yielded {
            self.add_result(op, self.ty(value).clone());
        }
        op
    }

    /// An `scf.while` with its first region, whose condition and passed values `test` returns.
    /// [`Self::yielding_region`] must add the second.
    pub fn while_loop(
        &mut self,
        inits: &[Value],
        test: impl FnOnce(&mut Self, &[Value]) -> (Value, Values),
    ) -> OpId {
        let op = self.create(scf::While { inits: inits.into() }, &[]);
        let block = self.add_region(op, &self.types(inits));
        let arguments = Values::from_slice(self.arguments(block));
        self.at(Cursor::End(block), |rw| {
            let (condition, values) = test(rw, &arguments);
            for ty in rw.types(&values) {
                rw.add_result(op, ty);
            }
            rw.at_end(block).create(scf::Condition { condition, values }, &[]);
        });
        op
    }

    /// Adds a region that ends in an `scf.yield` of what `body` returns for its arguments.
    pub fn yielding_region(
        &mut self,
        op: OpId,
        types: &[Type],
        body: impl FnOnce(&mut Self, &[Value]) -> Values,
    ) -> Values {
        let block = self.add_region(op, types);
        let arguments = Values::from_slice(self.arguments(block));
        self.at(Cursor::End(block), |rw| {
            let values = body(rw, &arguments);
            rw.at_end(block).create(scf::Yield { values: values.clone() }, &[]);
            values
        })
    }

    /// `body` gets an element of each input and output, and returns the outputs' new elements.
    pub fn structured(
        &mut self,
        fields: linalg::Structured,
        body: impl FnOnce(&mut Self, &[Value]) -> Values,
    ) -> OpId {
        let elements = fields.element_types(self);
        let mut results = self.types(&fields.outputs);
        results.retain(Type::is_tensor);
        let op = self.create(fields, &results);
        let block = self.add_region(op, &elements);
        let arguments = Values::from_slice(self.arguments(block));
        self.at(Cursor::End(block), |rw| {
            let values = body(rw, &arguments);
            rw.at_end(block).create(linalg::Yield { values }, &[]);
        });
        op
    }
}
