//! Random flow graphs for the register allocator's checker: irreducible, with cold blocks anywhere,
//! and with every kind of operand. They need not end, so they are checked and never run.

use fastrand::Rng;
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
    rng: Rng,
    memory: Value,
    types: Vec<Type>,
    /// The values that dominate the current block.
    scope: Vec<Value>,
}

impl Generator<'_> {
    /// Each block leads to the next, and may branch to any whose dominator dominates it too.
    fn graph(&mut self) {
        let count = self.rng.usize(2..12);
        let mut blocks = vec![self.b.entry()];
        // For each block, the path to it in the dominator tree.
        let mut paths = vec![vec![0]];
        for index in 1..count {
            let mut path = paths[index - 1].clone();
            if self.rng.bool() {
                path.truncate(self.rng.usize(1..=path.len()));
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
            for _ in 0..self.rng.usize(..40) {
                self.statement();
            }
            scopes.push(self.scope.clone());
            if let Some(&next) = blocks.get(index + 1) {
                let targets = (1..count).filter(|&to| paths[index].contains(&dominator(to)));
                let targets: Vec<_> = targets.map(|to| blocks[to]).collect();
                let other = targets[self.rng.usize(..targets.len())];
                self.exit(next, other);
            }
        }
        for value in self.scope.clone() {
            let at = self.address();
            self.b.store(at, value);
        }
    }

    fn new_block(&mut self) -> Block {
        let count = if self.rng.bool() { self.rng.usize(..4) } else { self.rng.usize(..60) };
        let params: Vec<_> = (0..count).map(|_| self.any_type()).collect();
        if self.rng.u8(..5) == 0 { self.b.cold_block(&params) } else { self.b.block(&params) }
    }

    fn exit(&mut self, next: Block, other: Block) {
        let next_args = self.arguments(next);
        if self.rng.u8(..5) == 0 {
            return self.b.jump(next, &next_args);
        }
        let other_args = self.arguments(other);
        let word = self.load(Type::I64);
        let limit = self.value(Type::I64);
        let condition = self.b.icmp(IntCond::Slt, word, limit);
        if self.rng.bool() {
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
        let result = match self.rng.u8(..16) {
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
        self.b.binary(ops[self.rng.usize(..ops.len())], x, y)
    }

    fn any_type(&mut self) -> Type {
        self.types[self.rng.usize(..self.types.len())]
    }

    /// Mostly one from the scope, which may be a vector of another width.
    fn value(&mut self, ty: Type) -> Value {
        match self.rng.u8(..16) {
            0 => return self.b.constant(ty, 0),
            1 => return self.b.constant(ty, self.rng.u64(..) >> self.rng.u8(..64)),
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
        match self.rng.choice(candidates) {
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
        if self.rng.u8(..4) == 0 {
            let offset = self.value(Type::I64);
            base = self.b.add(base, offset);
        }
        Address::new(base, 64 * self.rng.i64(0..1000))
    }
}

pub fn random_graph(isa: Isa, seed: u64) -> Function {
    let mut types = vec![Type::I64, Type::I64, Type::F32, Type::F64];
    for bytes in [16, 32, isa.vector_bytes] {
        types.push(Type::vector(Lane::F32, bytes));
    }
    function(isa, |b, memory, word| {
        Generator { b, rng: Rng::with_seed(seed), memory, types, scope: vec![word] }.graph();
    })
}

/// The allocator runs the checker, which panics at a fault. `VECLIFT_CASES` sets how many graphs.
#[test]
fn every_allocation_passes_the_checker() {
    let cases = std::env::var("VECLIFT_CASES").map_or(100, |cases| cases.parse().unwrap());
    for isa in wide_isas() {
        for seed in 0..cases {
            println!("seed {seed} for vectors of {} bytes", isa.vector_bytes);
            compile(isa, vec![random_graph(isa, seed)]);
        }
    }
}
