//! Random flow graphs for the register allocator's checker: irreducible, with cold blocks anywhere,
//! and with every kind of operand. They need not end, so they are checked and never run.

use veclift_dice::{Dice, for_each_seed};
use veclift_ir::Target;

use super::{compile, function};
use crate::lir::{
    Address, Binary, Block, Builder, FuncId, Function, IntCond, Isa, Lane, Type, Value,
};

pub fn wide_isas() -> [Isa; 2] {
    [Isa::from(&Target::AVX2), Isa::from(&Target::AVX512)]
}

struct Generator<'a> {
    b: &'a mut Builder,
    dice: &'a mut Dice,
    memory: Value,
    types: Vec<Type>,
    /// The values that dominate the current block.
    scope: Vec<Value>,
}

impl Generator<'_> {
    /// Each block leads to the next, and may branch to any whose dominator dominates it too.
    fn graph(&mut self) {
        let count = self.dice.between(2, 11);
        let mut blocks = vec![self.b.entry()];
        // For each block, the path to it in the dominator tree.
        let mut paths = vec![vec![0]];
        for index in 1..count {
            let mut path = paths[index - 1].clone();
            if self.dice.flip() {
                path.truncate(self.dice.between(1, path.len()));
            }
            path.push(index);
            paths.push(path);
            blocks.push(self.new_block());
        }
        let dominator = |index: usize| paths[index][paths[index].len() - 2];
        let mut scopes: Vec<Vec<Value>> = Vec::new();
        for index in 0..count {
            if index > 0 {
                self.b.enter_below(blocks[index], blocks[dominator(index)]);
                self.scope = scopes[dominator(index)].clone();
                self.scope.extend(self.b.params(blocks[index]));
            }
            for _ in 0..self.dice.below(40) {
                self.statement();
            }
            scopes.push(self.scope.clone());
            if let Some(&next) = blocks.get(index + 1) {
                let targets = (1..count).filter(|&to| paths[index].contains(&dominator(to)));
                let targets: Vec<_> = targets.map(|to| blocks[to]).collect();
                let other = targets[self.dice.below(targets.len())];
                self.exit(next, other);
            }
        }
        for value in self.scope.clone() {
            let at = self.address();
            self.b.store(at, value);
        }
    }

    fn new_block(&mut self) -> Block {
        let count = if self.dice.flip() { self.dice.below(4) } else { self.dice.below(60) };
        let params: Vec<_> = (0..count).map(|_| self.any_type()).collect();
        if self.dice.below(5) == 0 { self.b.cold_block(&params) } else { self.b.block(&params) }
    }

    fn exit(&mut self, next: Block, other: Block) {
        let next_args = self.arguments(next);
        if self.dice.below(5) == 0 {
            return self.b.jump(next, &next_args);
        }
        let other_args = self.arguments(other);
        let word = self.load(Type::I64);
        let limit = self.value(Type::I64);
        let condition = self.b.icmp(IntCond::Slt, word, limit);
        if self.dice.flip() {
            self.b.branch(condition, next, &next_args, other, &other_args);
        } else {
            self.b.branch(condition, other, &other_args, next, &next_args);
        }
    }

    fn arguments(&mut self, to: Block) -> Vec<Value> {
        let params = self.b.params(to).to_vec();
        params.into_iter().map(|param| self.value(self.b.ty(param))).collect()
    }

    fn statement(&mut self) {
        let ty = self.any_type();
        let [x, y, z] = [(); 3].map(|_| self.value(ty));
        let result = match self.dice.below(16) {
            0..3 => {
                let at = self.address();
                return self.b.store(at, x);
            }
            3 if !ty.is_vector() => self.b.call(FuncId::from_u32(0), &[x, y, z], Some(ty)).unwrap(),
            3 => {
                let indices = self.b.bitcast(ty.as_int(), x);
                let mask = self.b.bitcast(ty.as_int(), y);
                self.b.gather(self.memory, indices, mask, z)
            }
            4..10 if ty.is_float() => self.b.fma(x, y, z),
            _ if ty.is_float() => self.binary(&[Binary::Fadd, Binary::Fsub], x, y),
            4 => self.binary(&[Binary::UmulHigh, Binary::Smin], x, y),
            _ => self.binary(&[Binary::Add, Binary::Sub, Binary::Mul], x, y),
        };
        self.scope.push(result);
    }

    fn binary(&mut self, ops: &[Binary], x: Value, y: Value) -> Value {
        self.b.binary(ops[self.dice.below(ops.len())], x, y)
    }

    fn any_type(&mut self) -> Type {
        self.types[self.dice.below(self.types.len())]
    }

    /// Mostly one from the scope, which may be a vector of another width.
    fn value(&mut self, ty: Type) -> Value {
        match self.dice.below(16) {
            0 => return self.b.constant(ty, 0),
            1 => return self.b.constant(ty, self.dice.bits() >> self.dice.below(64)),
            2 if ty == Type::I64 => {
                let slot = self.b.slot(64, 64);
                return self.b.slot_address(slot);
            }
            2 | 3 => return self.load(ty),
            _ => {}
        }
        let mut candidates = self.scope.clone();
        candidates.retain(|&value| self.b.ty(value).lane() == ty.lane());
        candidates.retain(|&value| self.b.ty(value).is_vector() == ty.is_vector());
        match self.dice.try_pick(&candidates) {
            Some(vector) if ty.is_vector() => self.b.resize(vector, ty.bytes()),
            Some(scalar) => scalar,
            None => self.load(ty),
        }
    }

    fn load(&mut self, ty: Type) -> Value {
        let at = self.address();
        self.b.load(ty, at)
    }

    fn address(&mut self) -> Address {
        let mut base = self.memory;
        if self.dice.below(4) == 0 {
            let offset = self.value(Type::I64);
            base = self.b.add(base, offset);
        }
        Address::new(base, 64 * self.dice.integer(0..=999))
    }
}

pub fn random_graph(isa: Isa, dice: &mut Dice) -> Function {
    let mut types = vec![Type::I64, Type::I64, Type::F32, Type::F64];
    for bytes in [16, 32, isa.vector_bytes] {
        types.push(Type::vector(Lane::F32, bytes));
    }
    function(isa, |b, memory, word| {
        Generator { b, dice, memory, types, scope: vec![word] }.graph();
    })
}

/// The allocator runs the checker, which panics at a fault.
#[test]
fn every_allocation_passes_the_checker() {
    for isa in wide_isas() {
        for_each_seed(100, |dice| drop(compile(isa, vec![random_graph(isa, dice)])));
    }
}
