//! Gives each loop nest of a big function a function of its own, and identical nests the same one.
//!
//! A model's layers differ only in their buffers, so they compile once. What a nest uses from
//! outside becomes arguments, but for constants and the vectors made of them, which are copied in.
//! Each nest is walked twice, so the cost is linear.

use cranelift_entity::EntityRef;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use veclift_ir::dialect::func::{Call, Func, Return};
use veclift_ir::*;

/// A function with fewer nests, or fewer ops in them, stays whole.
const MIN_NESTS: usize = 6;
const MIN_FUNCTION_OPS: usize = 700;

/// A lighter nest costs less than a call. An op weighs 1, and a big vector op more.
const MIN_NEST_WEIGHT: i64 = 24;
const LANES_PER_WEIGHT: i64 = 16;

/// Moves the loop nests of big functions into functions of their own, and shares identical ones.
pub fn outline(rw: &mut Rewriter) {
    let mut known = FxHashMap::<Vec<Token>, Name>::default();
    for function in rw.functions().collect::<Vec<_>>() {
        let nests = nests_of(rw, function);
        if nests.is_empty() {
            continue;
        }
        let taken = rw.symbols();
        let stem = rw.symbol_name(function).expect("a function's name").clone();
        let mut names =
            (0..).map(|n| Name::from(format!("{stem}.{n}"))).filter(|n| !taken.contains_key(n));
        // Backwards, each nest's uses of a value are the last in its list, and cheap to remove.
        for op in nests.into_iter().rev() {
            let nest = Nest::new(rw, op);
            let callee = known.entry(nest.tokens(rw)).or_insert_with(|| {
                let name = names.next().expect("a free name");
                nest.define(rw, name.clone());
                name
            });
            let (callee, arguments) = (callee.clone(), nest.arguments.iter().copied().collect());
            let types = rw.types(rw.results(op));
            let call = rw.before(op).create(Call { callee, arguments }, &types);
            rw.replace_with(op, call);
            nest.copied.into_iter().rev().for_each(|copied| rw.erase_if_dead(copied));
        }
    }
}

/// The nests worth outlining, if the function is.
fn nests_of(module: &Module, function: OpId) -> Vec<OpId> {
    let holders = || module.children(function).filter(|&op| !module.regions(op).is_empty());
    if holders().count() < MIN_NESTS {
        return Vec::new();
    }
    let mut total = 0;
    let is_fit = |&op: &OpId| {
        let (mut weight, mut has_branches) = (0, module.regions(op).iter().any(|r| r.len() > 1));
        module.walk(op, &mut |inner| {
            total += 1;
            weight += if weight < MIN_NEST_WEIGHT { weight_of(module, inner) } else { 0 };
            has_branches |= module.regions(inner).iter().any(|region| region.len() > 1);
        });
        let gives_buffers = module.results(op).iter().any(|&result| module.ty(result).is_memref());
        weight >= MIN_NEST_WEIGHT && !has_branches && !gives_buffers
    };
    let nests: Vec<_> = holders().filter(is_fit).collect();
    if nests.len() >= MIN_NESTS && total >= MIN_FUNCTION_OPS { nests } else { Vec::new() }
}

fn weight_of(module: &Module, op: OpId) -> i64 {
    let vector = module.results(op).first().map(|&result| module.ty(result));
    let lanes = vector.filter(|ty| ty.is_vector()).map_or(1, |ty| ty.shape().iter().product());
    (lanes / LANES_PER_WEIGHT).max(1)
}

struct Nest {
    op: OpId,
    /// The ops from outside that the new function repeats, each after those that it uses.
    copied: IndexSet<OpId, FxBuildHasher>,
    arguments: IndexSet<Value, FxBuildHasher>,
}

/// One piece of a nest's text, with its values numbered by where they are defined.
#[derive(PartialEq, Eq, Hash)]
enum Token {
    Op(Op),
    Value(Type),
    Attributes(Attributes),
    /// Where a failure is reported.
    Place(Span),
    Block,
    End,
}

impl Nest {
    fn new(module: &Module, op: OpId) -> Self {
        let mut nest = Self { op, copied: IndexSet::default(), arguments: IndexSet::default() };
        for &value in module.operands(op).iter().chain(&module.captures(op)) {
            nest.import(module, value, 2);
        }
        nest
    }

    /// Masks and broadcasts are made again, as they lose what is known of them in memory.
    fn import(&mut self, module: &Module, value: Value, depth: usize) {
        let is_cheap = |&op: &OpId| match module.op(op) {
            Op::Constant(_) | Op::ConstantMask(_) | Op::Step(_) | Op::Poison(_) => true,
            Op::CreateMask(_) | Op::Broadcast(_) => depth > 0,
            _ => false,
        };
        match module.defining_op(value).filter(is_cheap) {
            Some(op) => {
                module
                    .operands(op)
                    .iter()
                    .for_each(|&operand| self.import(module, operand, depth - 1));
                self.copied.insert(op);
            }
            None => _ = self.arguments.insert(value),
        }
    }

    fn ops(&self) -> impl Iterator<Item = OpId> {
        self.copied.iter().copied().chain([self.op])
    }

    fn tokens(&self, module: &Module) -> Vec<Token> {
        let mut text = Text { module, tokens: Vec::new(), numbers: FxHashMap::default() };
        self.arguments.iter().for_each(|&argument| text.define(argument));
        self.ops().for_each(|op| text.op(op));
        text.tokens
    }

    fn define(&self, rw: &mut Rewriter, name: Name) {
        let arguments: Values = self.arguments.iter().copied().collect();
        let ty =
            FunctionType { inputs: rw.types(&arguments), results: rw.types(rw.results(self.op)) };
        let fields = Func { visibility: Some("private".into()), ..Func::new(name, ty.clone()) };
        let holder = rw.body(rw.root());
        let function = rw.before(self.op).at_end(holder).create(fields, &[]);
        let (body, mut map) = (rw.add_region(function, &ty.inputs), ValueMap::default());
        map.insert_all(&arguments, rw.arguments(body));
        self.ops().for_each(|op| _ = rw.at_end(body).clone_op(op, &mut map));
        let values = map.get_all(rw.results(self.op));
        rw.create(Return { values }, &[]);
    }
}

struct Text<'m> {
    module: &'m Module,
    tokens: Vec<Token>,
    numbers: FxHashMap<Value, Value>,
}

impl Text<'_> {
    fn define(&mut self, value: Value) {
        self.numbers.insert(value, Value::new(self.tokens.len()));
        self.tokens.push(Token::Value(self.module.ty(value).clone()));
    }

    fn op(&mut self, op: OpId) {
        let (module, mut fields) = (self.module, self.module.op(op).clone());
        fields.for_each_operand(&mut |operand| *operand = self.numbers[operand]);
        if matches!(fields, Op::Check(_) | Op::Assert(_) | Op::Call(_)) {
            self.tokens.push(Token::Place(module.span(op)));
        }
        self.tokens.push(Token::Op(fields));
        if !module.attributes(op).is_empty() {
            self.tokens.push(Token::Attributes(module.attributes(op).clone()));
        }
        for region in module.regions(op) {
            for &block in region {
                self.tokens.push(Token::Block);
                module.arguments(block).iter().for_each(|&argument| self.define(argument));
                module.ops(block).for_each(|inner| self.op(inner));
            }
            self.tokens.push(Token::End);
        }
        module.results(op).iter().for_each(|&result| self.define(result));
    }
}
