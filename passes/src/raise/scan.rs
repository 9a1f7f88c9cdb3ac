//! Reads a loop as a list of statements, and of the accesses that they make.
//!
//! A value that a loop carries is read as a *cell*: a buffer with an element for each iteration of
//! the loops around that loop, which is set before it, updated in it and read after it.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use veclift_ir::dialect::arith::{Arith, ArithOp};
use veclift_ir::dialect::{memref, scf};
use veclift_ir::{Block, Module, Op, OpId, Value};

use super::Refusal;
use super::affine::Affine;
use super::bounds::{Doubt, Doubts, When};
use super::space::{Counter, Path, Space};
use crate::analysis::{Linear, Loop, Memory};

/// The dependence test looks at pairs of accesses, once for each loop.
const MOST_ACCESSES: usize = 160;
const MOST_OPS: usize = 2048;
const MOST_DEPTH: usize = 8;

const TOO_LARGE: &str = "it is too large to analyse";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Buffer {
    Memref(Value),
    /// By its position in [`Source::cells`].
    Cell(usize),
}

/// An element for each iteration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub buffer: Buffer,
    /// None for a *lookup*: a load that stays one, and may read any element.
    pub subscripts: Option<Vec<Affine>>,
}

impl Place {
    pub fn moves_along(&self, level: usize) -> bool {
        self.subscripts.iter().flatten().any(|subscript| subscript.moves_along(level))
    }
}

#[derive(Clone, Debug)]
pub struct Access {
    /// The load or the store, or the loop that a cell belongs to.
    pub op: OpId,
    pub place: Place,
    /// What is loaded or stored.
    pub value: Value,
    pub writes: bool,
    pub is_conditional: bool,
    pub site: Site,
}

/// Where something happens.
#[derive(Clone, Debug)]
pub struct Site {
    pub loops: Path,
    /// Grows along the text. All that a branch holds has the branch's position.
    pub position: usize,
}

/// Something that has an effect.
pub enum Statement {
    /// A store, a check, or an op that holds such.
    Op(OpId),
    /// A write to a cell, by its position in [`Source::accesses`].
    Assignment(usize),
}

pub struct Cell {
    /// A value of its type.
    pub model: Value,
    /// It has an element for each of their iterations.
    pub loops: Path,
}

#[derive(Default)]
pub struct Source {
    pub statements: Vec<Statement>,
    pub accesses: Vec<Access>,
    pub cells: Vec<Cell>,
    /// Of each op that stands directly in a loop.
    pub sites: FxHashMap<OpId, Site>,
    /// The access that each load and store is.
    pub by_op: FxHashMap<OpId, usize>,
    /// The access that each carried value and each result of a loop is.
    pub by_value: FxHashMap<Value, usize>,
    /// The checks that cannot fail where the premises hold.
    pub passed_checks: FxHashSet<OpId>,
}

impl Source {
    /// The access that `op` is, unless it is none or a lookup.
    pub fn operand(&self, op: OpId) -> Option<&Access> {
        let access = &self.accesses[*self.by_op.get(&op)?];
        access.place.subscripts.is_some().then_some(access)
    }
}

/// For each load and store in `root`, the memref behind its views and the subscripts in that.
pub type Addresses = FxHashMap<OpId, (Value, Option<Vec<Linear>>)>;

pub fn addresses(module: &Module, memory: &mut Memory, root: OpId) -> Result<Addresses, Refusal> {
    let mut addresses = Addresses::default();
    let mut count = 0;
    let is_too_large = module.any_nested(root, &mut |op| {
        if let Op::MemRefLoad(memref::Load { memref, .. })
        | Op::MemRefStore(memref::Store { memref, .. }) = module.op(op)
        {
            let footprint = memory.footprint(module, op, *memref);
            let starts = footprint.extents.map(|all| all.into_iter().map(|at| at.start).collect());
            addresses.insert(op, (footprint.frame, starts));
        }
        count += 1;
        count > MOST_OPS || addresses.len() > MOST_ACCESSES
    });
    if is_too_large { Err((root, TOO_LARGE)) } else { Ok(addresses) }
}

pub fn scan(space: &mut Space, addresses: &Addresses) -> Result<Source, Refusal> {
    let root = space.root;
    let mut scanner = Scanner {
        module: space.module,
        space,
        addresses,
        source: Source::default(),
        loops: Path::new(),
        position: 0,
        doubts: Doubts::default(),
        threaded: FxHashMap::default(),
    };
    scanner.counted_loop(root)?;
    let Scanner { mut source, doubts, .. } = scanner;
    doubts.settle(space, &mut source)?;
    Ok(source)
}

struct Scanner<'s, 'a> {
    module: &'a Module,
    space: &'s mut Space<'a>,
    addresses: &'s Addresses,
    source: Source,
    loops: Path,
    position: usize,
    doubts: Doubts,
    /// The cell of each value that only passes from a loop to one inside it, or back.
    threaded: FxHashMap<Value, usize>,
}

impl Scanner<'_, '_> {
    /// The site of the next thing. The odd positions stay free.
    fn advance(&mut self) -> Site {
        self.position += 2;
        Site { loops: self.loops.clone(), position: self.position }
    }

    fn counted_loop(&mut self, op: OpId) -> Result<(), Refusal> {
        let module = self.module;
        let outside = self.loops.clone();
        let mut inside = outside.clone();
        for dim in Loop::all_of(module, op) {
            inside.push(self.space.add_level(dim)?);
        }
        let accesses = self.source.accesses.len() + module.results(op).len();
        if inside.len() > MOST_DEPTH || accesses > MOST_ACCESSES {
            return Err((self.space.root, TOO_LARGE));
        }

        let body = module.body(op);
        let mut cells = SmallVec::<[(usize, usize); 2]>::new();
        for position in 0..module.results(op).len() {
            if !module.is::<scf::For>(op) || !module.ty(module.results(op)[position]).is_scalar() {
                return Err((op, "a loop carries more than numbers"));
            }
            if self.counter(op, position, inside[outside.len()]).is_none() {
                cells.push((position, self.start_cell(op, position)));
            }
        }
        self.loops = inside;
        for &(position, cell) in &cells {
            self.cell_access(op, cell, module.arguments(body)[position + 1], false);
        }
        self.block(body)?;
        for &(position, cell) in &cells {
            self.assign(op, cell, module.yielded(body)[position]);
        }
        self.loops = outside;
        for &(position, cell) in &cells {
            self.cell_access(op, cell, module.results(op)[position], false);
        }
        Ok(())
    }

    /// Takes a carried value as a counter, if each iteration adds the same to it.
    fn counter(&mut self, op: OpId, position: usize, level: usize) -> Option<()> {
        let module = self.module;
        let body = module.body(op);
        let argument = module.arguments(body)[position + 1];
        let increment = match module.defined_by(module.yielded(body)[position])? {
            Arith { op: ArithOp::AddI, args, .. } if args[0] == argument => args[1],
            _ => return None,
        };
        let mut claims = Vec::new();
        let init = module.get::<scf::For>(op)?.inits[position];
        let start = self.space.affine_value(init, &mut claims)?;
        let increment = self.space.affine_value(increment, &mut claims)?;
        if !claims.is_empty() || !increment.slopes.is_empty() {
            return None;
        }
        let count = &self.space.levels[level].last + 1;
        let total = self.space.times(&increment.start, &count)?;
        let running = start.clone().plus(1, &Affine::along(level, increment.start));
        let end = start.plus(1, &total.into());
        if !running.is_modest() || !end.is_modest() {
            return None;
        }
        for (value, form) in [(argument, running), (module.results(op)[position], end)] {
            self.space.counters.insert(value, Counter { form, may_wrap: true });
        }
        Some(())
    }

    /// The cell of a carried value: that of the loop around, if the value only passes through that.
    fn start_cell(&mut self, op: OpId, position: usize) -> usize {
        let module = self.module;
        let init = module.get::<scf::For>(op).expect("a sequential loop").inits[position];
        let result = module.results(op)[position];
        if let Some(cell) = self.cell_passed_on(op, init, result) {
            self.threaded.extend([(init, cell), (result, cell)]);
            return cell;
        }
        let cell = self.source.cells.len();
        self.source.cells.push(Cell { model: init, loops: self.loops.clone() });
        self.assign(op, cell, init);
        cell
    }

    fn cell_passed_on(&self, op: OpId, init: Value, result: Value) -> Option<usize> {
        let module = self.module;
        let around = module.block_of(op)?;
        let position = module.arguments(around).iter().position(|&argument| argument == init)?;
        let Buffer::Cell(cell) =
            self.source.accesses[*self.source.by_value.get(&init)?].place.buffer
        else {
            return None;
        };
        let is_private = module.sole_user(init).is_some() && module.sole_user(result).is_some();
        (is_private && module.yielded(around)[position - 1] == result).then_some(cell)
    }

    fn assign(&mut self, op: OpId, cell: usize, value: Value) {
        if self.threaded.get(&value) != Some(&cell) {
            self.source.statements.push(Statement::Assignment(self.source.accesses.len()));
            self.cell_access(op, cell, value, true);
        }
    }

    fn cell_access(&mut self, op: OpId, cell: usize, value: Value, writes: bool) {
        let loops = &self.source.cells[cell].loops;
        let subscripts = loops.iter().map(|&level| Affine::along(level, 1.into())).collect();
        let place = Place { buffer: Buffer::Cell(cell), subscripts: Some(subscripts) };
        if !writes {
            self.source.by_value.insert(value, self.source.accesses.len());
        }
        let site = self.advance();
        self.source.accesses.push(Access { op, place, value, writes, is_conditional: false, site });
    }

    fn block(&mut self, block: Block) -> Result<(), Refusal> {
        let module = self.module;
        for op in module.ops(block).filter(|&op| Some(op) != module.last_op(block)) {
            if self.is_level(op) {
                self.counted_loop(op)?;
                continue;
            }
            let site = self.advance();
            if self.op(op, &site, When::Always)? {
                self.source.statements.push(Statement::Op(op));
            }
            self.source.sites.insert(op, site);
        }
        Ok(())
    }

    /// A loop that only computes, for a varying number of steps, is part of a statement instead.
    fn is_level(&self, op: OpId) -> bool {
        match self.module.op(op) {
            Op::For(fields) => {
                let varies = |&bound: &Value| self.module.is_defined_inside(bound, self.space.root);
                self.touches_memory(op) || ![fields.lower, fields.upper].iter().any(varies)
            }
            Op::Forall(_) => true,
            _ => false,
        }
    }

    fn touches_memory(&self, op: OpId) -> bool {
        self.module.any_nested(op, &mut |inner| self.addresses.contains_key(&inner))
    }

    /// Notes what `op` and the ops in it do, and says whether any has an effect.
    fn op(&mut self, op: OpId, site: &Site, when: When) -> Result<bool, Refusal> {
        let module = self.module;
        let inner = match module.op(op) {
            Op::MemRefLoad(_) | Op::MemRefStore(_) => return self.access(op, site, when),
            Op::Check(_) | Op::Assert(_) => {
                self.doubts.checks.push((op, when));
                return Ok(true);
            }
            Op::If(fields) if self.depends_on_load(fields.condition) => when.max(When::OnData),
            Op::If(_) => When::OnIndices,
            Op::While(_) if self.touches_memory(op) => {
                return Err((op, "it holds a loop that may end early"));
            }
            Op::For(_) | Op::Forall(_) if self.touches_memory(op) => {
                return Err((op, "it holds a loop under a condition"));
            }
            Op::For(_) | Op::While(_) => when,
            Op::ScfYield(_) | Op::Condition(_) => return Ok(false),
            _ if module.regions(op).is_empty() && module.is_pure(op) => return Ok(false),
            _ => return Err((op, "it does more than load, compute and store")),
        };
        let mut has_effect = false;
        for child in module.children(op) {
            has_effect |= self.op(child, site, inner)?;
        }
        Ok(has_effect)
    }

    fn depends_on_load(&self, value: Value) -> bool {
        const REACH: usize = 32;
        let mut pending = vec![value];
        for _ in 0..REACH {
            let Some(value) = pending.pop() else { break };
            match self.module.defining_op(value) {
                Some(op) if self.addresses.contains_key(&op) => return true,
                Some(op) => pending.extend_from_slice(self.module.operands(op)),
                None => {}
            }
        }
        false
    }

    fn access(&mut self, op: OpId, site: &Site, when: When) -> Result<bool, Refusal> {
        let module = self.module;
        let (frame, starts) = &self.addresses[&op];
        if module.is_defined_inside(*frame, self.space.root) {
            return Err((op, "it makes the view that it accesses"));
        }
        if module.ty(*frame).strided().is_none() {
            return Err((op, "a buffer has a layout without strides"));
        }
        let mut claims = Vec::new();
        let subscripts = starts.as_ref().and_then(|starts| {
            starts.iter().map(|start| self.space.affine(start, &mut claims)).collect()
        });
        let stored = module.get::<memref::Store>(op).map(|store| store.value);
        if stored.is_some() && subscripts.is_none() {
            return Err((op, "it stores at an index that is not affine"));
        }
        let access = self.source.accesses.len();
        self.source.accesses.push(Access {
            op,
            place: Place { buffer: Buffer::Memref(*frame), subscripts },
            value: stored.unwrap_or_else(|| module.result(op)),
            writes: stored.is_some(),
            is_conditional: when != When::Always,
            site: site.clone(),
        });
        self.source.by_op.insert(op, access);
        self.doubts.accesses.push(Doubt { access, when, claims });
        Ok(stored.is_some())
    }
}
