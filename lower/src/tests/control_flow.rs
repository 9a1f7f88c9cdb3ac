//! Random programs with more variables than registers, against a direct evaluation. They test the
//! clean-up and the register allocator: loops, branches, calls, division and computed addresses.

use super::{Kernel, compile, counted_loop, isas};
use crate::code::Code;
use crate::image::Image;
use crate::lir::{
    self, Address, Backend, Binary, Builder, FuncId, IntCond, Isa, Lane, Type, Value,
};
use veclift_dice::{Dice, for_each_seed};

/// The words of memory that a program may touch.
const WORDS: usize = 1024;
/// Where the variables start and end, four words for each.
const VARIABLES: usize = 512;

/// Variables are numbered; the even ones are scalars and the odd ones vectors, of 64-bit integers.
enum Statement {
    Compute(Binary, [usize; 3]),
    Constant(usize, i64),
    Copy(usize, usize),
    Splat(usize, usize),
    Call {
        is_host: bool,
        operands: [usize; 3],
    },
    /// At the word `counter * (stride + scale) + row * stride + offset`, with a run-time stride.
    Access {
        is_store: bool,
        variable: usize,
        scale: usize,
        row: usize,
        offset: usize,
    },
    If {
        is_cold: bool,
        on: usize,
        arms: [Vec<Statement>; 2],
    },
    Repeat(usize, Vec<Statement>),
}

const STRIDE: usize = 7;

fn statements(dice: &mut Dice, pairs: usize, depth: usize) -> Vec<Statement> {
    use Binary::*;
    let statement = |dice: &mut Dice| {
        let kind = dice.below(2);
        let [a, b, c] = [(); 3].map(|_| dice.below(pairs) * 2 + kind);
        match dice.below(if depth == 0 { 14 } else { 18 }) {
            0..6 => Statement::Compute([Add, Sub, Xor, Mul, Umin][dice.below(5)], [a, b, c]),
            6 => Statement::Compute(UmulHigh, [a & !1, b & !1, c & !1]),
            7 => Statement::Constant(a, dice.integer(i64::MIN..=i64::MAX) >> dice.below(64)),
            8 => Statement::Copy(a, b),
            9 => Statement::Splat(a | 1, b & !1),
            10 if dice.flip() => {
                Statement::Call { is_host: dice.flip(), operands: [a & !1, b & !1, c & !1] }
            }
            10..14 => {
                let [scale, row, offset] = [3, 9, 40].map(|limit| dice.below(limit));
                Statement::Access { is_store: dice.flip(), variable: a, scale, row, offset }
            }
            14 | 15 => {
                let arms = [(); 2].map(|_| statements(dice, pairs, depth - 1));
                Statement::If { is_cold: dice.flip(), on: a & !1, arms }
            }
            _ => Statement::Repeat(dice.between(1, 3), statements(dice, pairs, depth - 1)),
        }
    };
    (0..dice.below(14)).map(|_| statement(dice)).collect()
}

extern "C" fn mix(a: u64, b: u64) -> u64 {
    a.wrapping_mul(3).wrapping_sub(b)
}

struct Machine {
    memory: Vec<u64>,
    variables: Vec<Vec<u64>>,
}

impl Machine {
    fn run(&mut self, program: &[Statement], counter: usize) {
        for statement in program {
            let variables = &mut self.variables;
            match *statement {
                Statement::Compute(op, [to, a, b]) => {
                    let lane = |(&a, &b)| super::reference::binary(op, Lane::I64, a, b).unwrap();
                    variables[to] = variables[a].iter().zip(&variables[b]).map(lane).collect();
                }
                Statement::Constant(to, bits) => variables[to].fill(bits as u64),
                Statement::Copy(to, from) => variables[to] = variables[from].clone(),
                Statement::Splat(to, from) => {
                    variables[to] = vec![variables[from][0]; variables[to].len()]
                }
                Statement::Call { operands: [to, a, b], .. } => {
                    variables[to][0] = mix(variables[a][0], variables[b][0]);
                }
                Statement::Access { is_store, variable, scale, row, offset } => {
                    let word = counter * (STRIDE + scale) + row * STRIDE + offset;
                    let (lanes, words) = (&mut variables[variable], &mut self.memory[word..]);
                    for (lane, word) in lanes.iter_mut().zip(words) {
                        if is_store { *word = *lane } else { *lane = *word }
                    }
                }
                Statement::If { on, ref arms, .. } => {
                    let arm = usize::from(variables[on][0] as i64 >= 0);
                    self.run(&arms[arm], counter);
                }
                Statement::Repeat(count, ref body) => {
                    (0..count).for_each(|i| self.run(body, counter + i))
                }
            }
        }
    }
}

struct Translator {
    memory: Value,
    stride: Value,
}

impl Translator {
    fn emit(&self, b: &mut Builder, program: &[Statement], counter: Value, vars: &mut Vec<Value>) {
        for statement in program {
            match *statement {
                Statement::Compute(op, [to, x, y]) => vars[to] = b.binary(op, vars[x], vars[y]),
                Statement::Constant(to, bits) => vars[to] = b.int(b.ty(vars[to]), bits),
                Statement::Copy(to, from) => vars[to] = vars[from],
                Statement::Splat(to, from) => vars[to] = b.splat(b.ty(vars[to]), vars[from]),
                Statement::Call { is_host, operands: [to, x, y] } => {
                    let (args, host) = ([vars[x], vars[y]], b.i64(mix as *const () as i64));
                    let result = match is_host {
                        true => b.call_indirect(host, &args, Some(Type::I64)),
                        false => b.call(FuncId::from_u32(1), &args, Some(Type::I64)),
                    };
                    vars[to] = result.unwrap();
                }
                Statement::Access { is_store, variable, scale, row, offset } => {
                    let at = Address::new(self.pointer(b, counter, scale, row), offset as i64 * 8);
                    match is_store {
                        true => b.store(at, vars[variable]),
                        false => vars[variable] = b.load(b.ty(vars[variable]), at),
                    }
                }
                Statement::If { is_cold, on, ref arms } => {
                    self.branch(b, (is_cold, on, arms), counter, vars)
                }
                Statement::Repeat(count, ref body) => {
                    let count = b.i64(count as i64);
                    *vars = counted_loop(b, (count, 1), vars, |b, i, carried| {
                        let (mut vars, counter) = (carried.to_vec(), b.add(counter, i));
                        self.emit(b, body, counter, &mut vars);
                        vars
                    });
                }
            }
        }
    }

    fn pointer(&self, b: &mut Builder, counter: Value, scale: usize, row: usize) -> Value {
        let row = b.binary_imm(Binary::Add, counter, row as i64);
        let (rows, columns) =
            (b.mul(row, self.stride), b.binary_imm(Binary::Mul, counter, scale as i64));
        let words = b.add(rows, columns);
        let bytes = b.binary_imm(Binary::Mul, words, 8);
        b.add(self.memory, bytes)
    }

    fn branch(
        &self,
        b: &mut Builder,
        (is_cold, on, arms): (bool, usize, &[Vec<Statement>; 2]),
        counter: Value,
        vars: &mut Vec<Value>,
    ) {
        let types: Vec<_> = vars.iter().map(|&value| b.ty(value)).collect();
        let (yes, join) = (if is_cold { b.cold_block(&[]) } else { b.block(&[]) }, b.block(&types));
        let negative = b.icmp_imm(IntCond::Slt, vars[on], 0);
        // An empty arm is an edge straight to the join.
        let (no, args) =
            if arms[1].is_empty() { (join, &vars[..]) } else { (b.block(&[]), &[][..]) };
        b.branch(negative, yes, &[], no, args);
        for (block, arm) in [yes, no].into_iter().zip(arms).filter(|(block, _)| *block != join) {
            b.enter(block);
            let mut vars = vars.clone();
            self.emit(b, arm, counter, &mut vars);
            b.jump(join, &vars);
        }
        b.enter(join);
        *vars = b.params(join).to_vec();
    }
}

fn mix_function(isa: Isa) -> lir::Function {
    let mut b = Builder::new(isa, "mix", &[Type::I64, Type::I64], Some(Type::I64));
    let params = b.params(b.entry()).to_vec();
    let thrice = b.binary_imm(Binary::Mul, params[0], 3);
    let result = b.sub(thrice, params[1]);
    b.ret(Some(result));
    b.finish()
}

/// A random program, with the memory before and after it.
pub struct Case {
    /// The entry, and the function that it calls.
    pub functions: Vec<lir::Function>,
    input: Vec<u64>,
    expected: Vec<u64>,
}

impl Case {
    pub fn new(isa: Isa, dice: &mut Dice) -> Case {
        let pairs = dice.between(1, 23);
        let program = statements(dice, pairs, 3);
        let types = [Type::I64, Type::vector(Lane::I64, isa.vector_bytes)];
        let main = super::function(isa, |b, memory, stride| {
            let home =
                |variable: usize| Address::new(memory, (VARIABLES + 4 * variable) as i64 * 8);
            let mut vars: Vec<_> = (0..2 * pairs).map(|v| b.load(types[v % 2], home(v))).collect();
            let zero = b.i64(0);
            Translator { memory, stride }.emit(b, &program, zero, &mut vars);
            for (variable, &value) in vars.iter().enumerate() {
                b.store(home(variable), value);
            }
        });
        let input: Vec<u64> = (0..WORDS).map(|_| dice.bits()).collect();
        let home = |v: usize| VARIABLES + 4 * v..VARIABLES + 4 * v + types[v % 2].lanes();
        let variables = (0..2 * pairs).map(|v| input[home(v)].to_vec()).collect();
        let mut machine = Machine { memory: input.clone(), variables };
        machine.run(&program, 0);
        for (variable, lanes) in machine.variables.iter().enumerate() {
            machine.memory[home(variable)].copy_from_slice(lanes);
        }
        Case { functions: vec![main, mix_function(isa)], input, expected: machine.memory }
    }

    /// Whether the compiled functions leave the expected memory.
    pub fn passes(&self, image: &Image) -> bool {
        let mut memory = self.input.clone();
        Kernel(Code::install(image).unwrap()).call(&mut memory, STRIDE as i64);
        memory == self.expected
    }
}

#[test]
fn random_programs() {
    for isa in isas() {
        for_each_seed(if isa.backend == Backend::Wide { 150 } else { 6 }, |dice| {
            let case = Case::new(isa, dice);
            dice.show(&case.functions[0]);
            assert!(case.passes(&compile(isa, case.functions.clone())), "on {isa:?}");
        });
    }
}

/// Two blocks that jump to each other, and can each be entered first.
#[test]
fn irreducible_loop() {
    for isa in isas() {
        let kernel = Kernel::new(isa, |b, memory, start| {
            let blocks = [(); 2].map(|_| b.block(&[Type::I64]));
            let (entry, exit) = (b.current(), b.block(&[Type::I64]));
            let is_odd = b.binary_imm(Binary::And, start, 1);
            b.branch(is_odd, blocks[0], &[start], blocks[1], &[start]);
            for (index, op) in [Binary::Add, Binary::Mul].into_iter().enumerate() {
                b.enter_below(blocks[index], entry);
                let operand = b.binary_imm(Binary::Add, start, 1);
                let next = b.binary(op, b.params(blocks[index])[0], operand);
                let again = b.icmp_imm(IntCond::Slt, next, 100);
                b.branch(again, blocks[1 - index], &[next], exit, &[next]);
            }
            b.enter(exit);
            b.store(memory, b.params(exit)[0]);
        });
        for (start, expected) in [(2, 279), (3, 128)] {
            let mut memory = [0i64];
            kernel.call(&mut memory, start);
            assert_eq!(memory[0], expected);
        }
    }
}
