//! Ends the buffers of [tracked families](crate::legalize::families) when nothing can reach them.
//!
//! A block holds the buffers that it allocates or receives. Code can name them only while that
//! block dominates it, so an edge that leaves those blocks ends each one, unless it passes a view
//! of it. Which view is of which buffer shows only at run time. So beside each tracked memref an
//! edge passes a *token*: an address in the buffer if the receiver now holds it, and else 0.
//!
//! ```text
//! ^loop(%x, token):             // holds `token`
//!   %y = memref.alloc()         // holds %y
//!   %z = arith.select %c, %x, %y
//!   cf.br ^loop(%z)             // passes the token of the one that %z is, and releases the other
//! ```
//!
//! A function releases all but its results, and its caller holds those that are not its arguments.
//! The descriptor of an unranked memref is held in the same way, with a token of its own.

use std::ops::Range;

use rustc_hash::FxHashMap;
use veclift_ir::dialect::{func, memref};
use veclift_ir::{self as ir, OpId};
use veclift_runtime::abi::Host;

use crate::legalize::families::Family;
use crate::legalize::function::{Lowering, SLOT_BYTES};
use crate::legalize::value::{Descriptor, Lowered};
use crate::legalize::vector::Registers;
use crate::lir::{Address, Binary, IntCond, Type, Value};

/// Memory that a memref needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Buffer(ir::Value),
    Descriptor(ir::Value),
}

impl Part {
    fn memref(self) -> ir::Value {
        let (Self::Buffer(memref) | Self::Descriptor(memref)) = self;
        memref
    }
}

/// Memory on the heap that ends with a block.
#[derive(Clone, Copy)]
pub struct Holding {
    /// What it came as.
    part: Part,
    token: Value,
}

/// A row of the table of what an edge passes is a part's [identity](Lowering::identity), and the
/// token that goes with it.
const ROW_BYTES: i64 = 2 * SLOT_BYTES;

impl Lowering<'_, '_> {
    pub(super) fn is_tracked(&self, value: ir::Value) -> bool {
        self.program.tracked.contains_key(&value)
    }

    /// The parts of `values` that have tokens.
    fn tracked_among(&self, values: &[ir::Value]) -> Vec<Part> {
        let mut parts = Vec::new();
        for &memref in values.iter().filter(|&&value| self.is_tracked(value)) {
            parts.push(Part::Buffer(memref));
            if !self.module.ty(memref).is_ranked() {
                parts.push(Part::Descriptor(memref));
            }
        }
        parts
    }

    /// Lets the current block hold a new buffer.
    pub(super) fn hold(&mut self, memref: ir::Value, buffer: &Descriptor) {
        let footprint = self.e.binary_imm(Binary::Umax, buffer.extent, 1);
        let token = self.last_byte(buffer.root, footprint);
        self.holdings.push(Holding { part: Part::Buffer(memref), token });
    }

    pub(super) fn hold_descriptor(&mut self, memref: ir::Value, address: Value) {
        self.holdings.push(Holding { part: Part::Descriptor(memref), token: address });
    }

    /// A tracked buffer is released by the block that holds it, or it could be released twice.
    pub(super) fn dealloc(&mut self, id: OpId, op: &memref::Dealloc) {
        if !self.is_tracked(op.memref) {
            let root = self.root_of(op.memref).root;
            self.call_host(Host::RELEASE, &[root], None);
        } else if self.module.defining_block(op.memref) == self.module.block_of(id)
            && let Some(at) =
                self.holdings.iter().rposition(|held| held.part == Part::Buffer(op.memref))
        {
            let holding = self.holdings.swap_remove(at);
            self.unless_zero(holding.token, |this| this.release(holding));
        }
    }

    /// Holds the buffers that a call has made.
    pub(super) fn adopt_results(&mut self, id: OpId, op: &func::Call) {
        let results = self.tracked_among(self.module.results(id));
        if results.is_empty() {
            return;
        }
        let holding = |&part: &Part| Holding { part, token: self.identity(part) };
        let returned: Vec<Holding> = results.iter().map(holding).collect();
        // Each token goes to the first memref in its buffer, so an argument's is dropped.
        let mut candidates = self.tracked_among(&op.arguments);
        let first_result = candidates.len();
        candidates.extend_from_slice(&results);
        let tokens = self.distribute(&returned, &candidates);
        self.hold_all(&results, &tokens[first_result..]);
    }

    /// The types of what [`Lowering::pass`] gives.
    pub(super) fn passed_types(&self, values: &[ir::Value]) -> Vec<Type> {
        let mut types = self.flat_types(values);
        types.extend(self.tracked_among(values).iter().map(|_| Type::I64));
        types
    }

    /// What an edge that passes `values` and ends the holdings `ended` gives to its target.
    pub(super) fn pass(&mut self, values: &[ir::Value], ended: &[Holding]) -> Registers {
        let mut passed = self.flatten(values);
        passed.extend(self.hand_over(values, ended));
        passed
    }

    /// The inverse of [`Lowering::pass`].
    pub(super) fn receive(&mut self, values: &[ir::Value], passed: &[Value]) {
        let parts = self.tracked_among(values);
        let (flat, tokens) = passed.split_at(passed.len() - parts.len());
        self.unflatten(values, flat);
        self.hold_all(&parts, tokens);
    }

    /// Releases those of `ended` that none of `values` lies in, and gives the tokens of `values`.
    pub fn hand_over(&mut self, values: &[ir::Value], ended: &[Holding]) -> Registers {
        let parts = self.tracked_among(values);
        let positions: FxHashMap<Part, usize> = parts.iter().copied().zip(0..).collect();
        let (evident, others): (Vec<Holding>, Vec<Holding>) =
            ended.iter().partition(|holding| positions.contains_key(&holding.part));
        let mut tokens = self.distribute(&others, &parts);
        for holding in evident {
            // No buffer is held twice, so one of the two is 0.
            let token = &mut tokens[positions[&holding.part]];
            *token = self.e.binary(Binary::Or, *token, holding.token);
        }
        tokens
    }

    fn hold_all(&mut self, parts: &[Part], tokens: &[Value]) {
        for (&part, &token) in parts.iter().zip(tokens) {
            self.holdings.push(Holding { part, token });
        }
    }

    /// Gives each holding's token to the first of `parts` that lies in its buffer, or else
    /// releases it. The code searches a table, so that its size is linear.
    fn distribute(&mut self, holdings: &[Holding], parts: &[Part]) -> Registers {
        let mut tokens = Registers::from_elem(self.e.i64(0), parts.len());
        let (rows, ranges) = self.rows_by_family(holdings, parts);
        let table = (!rows.is_empty()).then(|| self.write_table(&rows, parts));
        for holding in holdings {
            let family = self.program.tracked.get(&holding.part.memref());
            let rows = table.zip(family.and_then(|family| ranges.get(family)));
            self.unless_zero(holding.token, |this| match rows {
                Some((table, range)) => this.enter_or_release(*holding, table, range),
                None => this.release(*holding),
            });
        }
        if let Some(table) = table {
            for (row, &position) in rows.iter().enumerate() {
                tokens[position] = self.load_field(row_of(table, row), 1);
            }
        }
        tokens
    }

    /// The positions of the parts that are related to a holding, and each family's among those.
    fn rows_by_family(
        &self,
        holdings: &[Holding],
        parts: &[Part],
    ) -> (Vec<usize>, FxHashMap<Family, Range<usize>>) {
        let tracked = &self.program.tracked;
        let families = holdings.iter().filter_map(|holding| tracked.get(&holding.part.memref()));
        let mut ranges: FxHashMap<_, _> = families.map(|&family| (family, 0..0)).collect();
        let family = |position: usize| tracked[&parts[position].memref()];
        let mut rows: Vec<usize> = (0..parts.len()).collect();
        rows.retain(|&position| ranges.contains_key(&family(position)));
        rows.sort_by_key(|&position| family(position));
        ranges.clear();
        for (row, &position) in rows.iter().enumerate() {
            ranges.entry(family(position)).or_insert(row..row).end += 1;
        }
        (rows, ranges)
    }

    fn write_table(&mut self, rows: &[usize], parts: &[Part]) -> Address {
        let table = Address::from(self.e.scratch(rows.len() * ROW_BYTES as usize));
        for (row, &position) in rows.iter().enumerate() {
            let fields = [self.identity(parts[position]), self.e.i64(0)];
            self.store_fields(row_of(table, row), fields);
        }
        table
    }

    /// Enters a token in the first of some rows that is of its buffer, or else releases it.
    fn enter_or_release(&mut self, holding: Holding, table: Address, rows: &Range<usize>) {
        let [first, end] = [rows.start, rows.end].map(|row| self.e.pointer(row_of(table, row)));
        let head = self.e.block(&[Type::I64]);
        let [found, next, missing, done] = [(); 4].map(|()| self.e.block(&[]));
        self.e.jump(head, &[first]);
        let row = self.enter(head)[0];
        let identity = self.load_field(row.into(), 0);
        let is_same = self.e.icmp(IntCond::Eq, identity, holding.token);
        self.e.branch(is_same, found, &[], next, &[]);

        self.e.enter(next);
        let following = self.e.binary_imm(Binary::Add, row, ROW_BYTES);
        let has_more = self.e.icmp(IntCond::Ult, following, end);
        self.e.branch(has_more, head, &[following], missing, &[]);

        self.e.enter(missing);
        self.release(holding);
        self.e.jump(done, &[]);

        self.e.enter(found);
        self.e.store(Address::new(row, SLOT_BYTES), holding.token);
        self.e.jump(done, &[]);
        self.enter(done);
    }

    /// A descriptor's address, or that of a buffer's last byte, which no view moves.
    /// It is 0 for a memref that reaches no byte, and so needs no buffer.
    fn identity(&mut self, part: Part) -> Value {
        if let Part::Descriptor(memref) = part
            && let Lowered::Unranked { descriptor, .. } = *self.lowered(memref)
        {
            return descriptor;
        }
        let Descriptor { root, extent, .. } = self.root_of(part.memref());
        let (last, none) = (self.last_byte(root, extent), self.e.i64(0));
        let is_empty = self.e.icmp(IntCond::Eq, extent, none);
        self.e.select(is_empty, none, last)
    }

    fn last_byte(&mut self, root: Value, bytes: Value) -> Value {
        let end = self.e.add(root, bytes);
        self.e.binary_imm(Binary::Sub, end, 1)
    }

    fn release(&mut self, holding: Holding) {
        let function = match holding.part {
            Part::Buffer(_) => Host::RELEASE,
            Part::Descriptor(_) => Host::RELEASE_DESCRIPTOR,
        };
        self.call_host(function, &[holding.token], None);
    }

    fn unless_zero(&mut self, token: Value, body: impl FnOnce(&mut Self)) {
        let (then, join) = (self.e.block(&[]), self.e.block(&[]));
        self.e.branch(token, then, &[], join, &[]);
        self.e.enter(then);
        body(self);
        self.e.jump(join, &[]);
        self.enter(join);
    }
}

fn row_of(table: Address, row: usize) -> Address {
    table.plus(row as i64 * ROW_BYTES)
}
