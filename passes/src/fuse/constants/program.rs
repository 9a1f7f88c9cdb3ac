//! A structured op's body as steps over registers, which is quick to run many times.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use veclift_ir::dialect::arith::ArithOp;
use veclift_ir::*;

pub struct Program<'m> {
    /// Their contents at the start. The first are for the elements of the operands.
    pub registers: Vec<Number>,
    /// The registers for the loops' positions, each with its loop.
    pub indices: Vec<(usize, usize)>,
    pub steps: Vec<Step<'m>>,
    pub result: usize,
    assigned: FxHashMap<Value, usize>,
}

pub enum Step<'m> {
    Compute { op: ArithOp, arguments: Vec<usize>, result: usize },
    Load { table: &'m Dense, indices: Vec<usize>, result: usize },
    Require(usize),
}

impl<'m> Program<'m> {
    /// None if the body needs anything that is not constant.
    pub fn new(module: &'m Module, body: Block) -> Option<Self> {
        let (registers, indices, steps, assigned) = Default::default();
        let mut program = Self { registers, indices, steps, result: 0, assigned };
        for &element in module.arguments(body) {
            program.define(module, element)?;
        }
        module.ops(body).try_for_each(|op| program.add(module, op))?;
        Some(program)
    }

    fn add(&mut self, module: &'m Module, op: OpId) -> Option<()> {
        match (module.op(op), module.results(op)) {
            (Op::Constant(_), _) => {}
            (Op::LinalgYield(_), _) => self.result = self.read(module, module.operands(op)[0])?,
            (Op::LinalgIndex(index), &[result]) => {
                let register = self.define(module, result)?;
                self.indices.push((register, index.dim));
            }
            (Op::Arith(arith), &[result]) => {
                let (arguments, result) =
                    (self.read_all(module, &arith.args)?, self.define(module, result)?);
                self.steps.push(Step::Compute { op: arith.op, arguments, result });
            }
            (Op::TensorExtract(extract), &[result]) => {
                let table = module.constant_dense(extract.source)?;
                let (indices, result) =
                    (self.read_all(module, &extract.indices)?, self.define(module, result)?);
                self.steps.push(Step::Load { table, indices, result });
            }
            (Op::Check(_) | Op::Assert(_), _) => {
                let condition = self.read(module, module.operands(op)[0])?;
                self.steps.push(Step::Require(condition));
            }
            _ => return None,
        }
        Some(())
    }

    fn define(&mut self, module: &Module, value: Value) -> Option<usize> {
        let blank = Number::zero(module.ty(value).as_scalar()?);
        self.assigned.insert(value, self.registers.len());
        self.registers.push(module.constant(value).unwrap_or(blank));
        Some(self.registers.len() - 1)
    }

    fn read(&mut self, module: &Module, value: Value) -> Option<usize> {
        match self.assigned.get(&value) {
            None => module.constant(value).and_then(|_| self.define(module, value)),
            register => register.copied(),
        }
    }

    fn read_all(&mut self, module: &Module, values: &[Value]) -> Option<Vec<usize>> {
        values.iter().map(|&value| self.read(module, value)).collect()
    }

    /// None if the program would fail, which is left for it to do.
    pub fn run(&self, registers: &mut [Number]) -> Option<()> {
        for step in &self.steps {
            match *step {
                Step::Compute { op, ref arguments, result } => {
                    let arguments: SmallVec<[Number; 3]> =
                        arguments.iter().map(|&at| registers[at]).collect();
                    registers[result] = eval::apply(op, &arguments, registers[result].ty())?;
                }
                Step::Load { table, ref indices, result } => {
                    let mut position: i64 = 0;
                    for (&at, &size) in indices.iter().zip(table.ty().shape()) {
                        let index = Some(registers[at].signed())
                            .filter(|index| (0..size).contains(index))?;
                        position = position * size + index;
                    }
                    registers[result] = table.get(position as usize);
                }
                Step::Require(condition) => (registers[condition].bits() != 0).then_some(())?,
            }
        }
        Some(())
    }
}
