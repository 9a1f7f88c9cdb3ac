//! Run-time checks: a branch, and out of line the code that reports the values.

use veclift_ir::{self as ir, Name, OpId};

use crate::legalize::function::Lowering;
use crate::legalize::number::Element;
use crate::legalize::vector::Vector;
use crate::lir::{Binary, Value, Values};

impl Lowering<'_, '_> {
    pub(super) fn check(
        &mut self,
        id: OpId,
        condition: ir::Value,
        message: &Name,
        values: &[ir::Value],
    ) {
        let (shape, mask) = (self.shape(condition), self.vector(condition));
        let holds = self.e.all_set(&mask);
        self.require(holds, id, message.clone(), |this| {
            let mut lane = None;
            let report = |&value: &ir::Value| {
                let vector = this.vector(value);
                let scalar =
                    if vector.grid.is_scalar() || vector.grid.elements() != mask.grid.elements() {
                        this.e.element(&vector, 0)
                    } else {
                        let lane = *lane.get_or_insert_with(|| this.first_unset(&mask, &shape));
                        let start = this.e.spill(&vector, &this.shape(value));
                        this.e.read_element(start, lane, vector.element)
                    };
                this.e.widen(scalar, vector.element, vector.element != Element::BOOL)
            };
            values.iter().map(report).collect()
        });
    }

    /// The index of the first element of `mask` that is not set. There is one.
    fn first_unset(&mut self, mask: &Vector, shape: &[usize]) -> Value {
        let (start, before) = (self.e.spill(mask, shape), self.e.i64(-1));
        self.e.repeat(&[before], |e, state| {
            let index = e.binary_imm(Binary::Add, state[0], 1);
            (Values::from_slice(&[index]), e.read_element(start, index, Element::BOOL))
        })[0]
    }
}
