//! Chooses addressing modes, and reduces the strength of addresses in innermost loops.
//!
//! Addresses are expanded into polynomials. Those that differ by a constant and by at most one
//! invariant term form a group with one pointer, and the term becomes a scaled index register:
//!
//! ```text
//! a + 4*k + 4*(i + r)*lda    for r in 0..6, in a loop over k
//! [p], [p + s], [p + 2*s], [p + t], [p + 4*s], [p + u]    with s, t, u = 4, 12, 20 times lda
//! ```
//!
//! A pointer that is linear in the loop's counters becomes a counter itself.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::polynomial::{Expander, Polynomial, Product, Term};
use super::{Homes, hoisting_target};
use crate::lir::flow::{Loop, Loops};
use crate::lir::{Backend, Binary, Function, Inst, Isa, Op, Type, Value, Values, digest};

/// How many of the groups that were last joined an access is compared with.
const GROUPS_SEARCHED: usize = 16;
/// More pointers than this would be counted up in memory.
const MAX_NEW_COUNTERS: usize = 20;

pub fn choose_modes(func: &mut Function, loops: &Loops, homes: &mut Homes, isa: Isa) {
    let mut pass = Addresses {
        func,
        loops,
        homes,
        isa,
        expander: Expander::default(),
        made: FxHashMap::default(),
        recent: SmallVec::new(),
        position: 0,
    };
    let mut position = 0;
    while position < pass.func.layout.len() {
        let inner = loops.at(position).filter(|l| l.is_innermost() && l.preheader.is_some());
        let last = inner.map_or(position, |inner| inner.last);
        pass.rewrite(position..=last, inner);
        position = last + 1;
    }
}

struct Addresses<'a> {
    func: &'a mut Function,
    loops: &'a Loops,
    homes: &'a mut Homes,
    isa: Isa,
    expander: Expander,
    /// New instructions, by their digest and their block's position.
    made: FxHashMap<(u32, u32), Value>,
    /// The groups that were last joined, the latest first.
    recent: SmallVec<[usize; GROUPS_SEARCHED]>,
    /// The block at whose end new instructions are needed.
    position: usize,
}

struct Group {
    /// The first member's pointer, and its expansion.
    leader: Value,
    address: Polynomial,
    /// For each product in the members' index terms, a divisor of all its coefficients.
    units: SmallVec<[(Product, i64); 1]>,
    /// The mode that serves the whole loop, once chosen.
    mode: Option<Mode>,
}

/// A member's address is its group's, plus these.
#[derive(Clone, Copy)]
struct Member {
    group: usize,
    index: Option<Term>,
    offset: i64,
}

/// `base + index * scale + offset` is a group's address.
#[derive(Clone, Copy)]
struct Mode {
    base: Value,
    index: Option<(Value, u8)>,
    offset: i64,
}

struct Counter {
    value: Value,
    start: Polynomial,
    step: Polynomial,
}

impl Addresses<'_> {
    /// Rewrites the accesses of an innermost loop, or of one block outside any.
    fn rewrite(&mut self, positions: RangeInclusive<usize>, inner: Option<&Loop>) {
        let (mut groups, mut members, mut last_base) = (Vec::new(), Vec::new(), None);
        self.recent.clear();
        for position in positions.clone() {
            let block = self.func.layout[position];
            for index in 0..self.func.blocks[block].insts.len() {
                let inst = &self.func.insts[self.func.blocks[block].insts[index]];
                if matches!(inst.op, Op::Memory { .. }) && !self.func.blocks[block].cold {
                    let base = inst.args[0];
                    // Neighbours often differ only in their offsets.
                    let member = match members.last() {
                        Some(&same) if last_base == Some(base) => same,
                        _ => self.join_group(&mut groups, base, inner),
                    };
                    members.push(member);
                    last_base = Some(base);
                }
            }
        }
        if members.is_empty() {
            return;
        }
        let mut steps = Vec::new();
        if let Some(inner) = inner {
            let counters = self.counters(inner).unwrap_or_default();
            for group in &mut groups {
                group.mode = self.loop_mode(group, inner, &counters, &mut steps);
            }
        }
        let mut members = members.into_iter();
        for position in positions {
            let block = self.func.layout[position];
            self.position = position;
            for value in std::mem::take(&mut self.func.blocks[block].insts) {
                if matches!(self.func.insts[value].op, Op::Memory { .. })
                    && !self.func.blocks[block].cold
                    && let Some(member) = members.next()
                {
                    self.rewrite_access(value, &member, &groups[member.group], inner);
                }
                self.func.blocks[block].insts.push(value);
            }
        }
        self.func.blocks[self.func.layout[self.position]].insts.extend(steps);
    }

    fn join_group(&mut self, groups: &mut Vec<Group>, base: Value, inner: Option<&Loop>) -> Member {
        let address = self.expander.expand(self.func, base);
        for (rank, &group) in self.recent.iter().enumerate() {
            let offset = address.constant.wrapping_sub(groups[group].address.constant);
            let mut distance = address.terms_beyond(&groups[group].address);
            let index = match (distance.next(), distance.next()) {
                _ if i32::try_from(offset).is_err() => continue,
                (None, _) => None,
                (Some(term), None) if self.has_index() && !self.varies(term, inner) => Some(term),
                _ => continue,
            };
            drop(distance);
            if let Some(Term { product, coefficient }) = index {
                let units = &mut groups[group].units;
                match units.iter_mut().find(|(known, _)| *known == product) {
                    Some((_, unit)) => *unit = common_divisor(*unit, coefficient),
                    None => units.push((product, coefficient)),
                }
            }
            self.recent[..=rank].rotate_right(1);
            return Member { group, index, offset };
        }
        self.recent.truncate(GROUPS_SEARCHED - 1);
        self.recent.insert(0, groups.len());
        groups.push(Group { leader: base, address, units: SmallVec::new(), mode: None });
        Member { group: groups.len() - 1, index: None, offset: 0 }
    }

    /// A mode that needs no address arithmetic in the loop but one of `steps` at its end.
    fn loop_mode(
        &mut self,
        group: &Group,
        inner: &Loop,
        counters: &[Counter],
        steps: &mut Vec<Value>,
    ) -> Option<Mode> {
        self.position = inner.preheader?;
        let (varying, mut fixed) = self.split(&group.address, inner);
        let offset = take_offset(&mut fixed);
        if varying.is_empty() {
            return Some(Mode { base: self.sum(&fixed), index: None, offset });
        }
        if let [term] = varying[..]
            && let [index] = term.product.factors().collect::<Values>()[..]
            && matches!(term.coefficient, 1 | 2 | 4 | 8)
            && self.has_index()
            && group.units.is_empty()
            && !fixed.terms.is_empty()
        {
            let index = Some((index, term.coefficient as u8));
            return Some(Mode { base: self.sum(&fixed), index, offset });
        }
        if steps.len() == MAX_NEW_COUNTERS {
            return None;
        }
        let (mut start, mut step) = (fixed, Polynomial::default());
        for term in varying {
            let mut inside = term.product.factors().filter(|&f| self.is_inside(f, inner));
            let value = inside.next().filter(|_| inside.next().is_none())?;
            let counter = counters.iter().find(|counter| counter.value == value)?;
            start = start.plus(1, &term.substitute(value, &counter.start)?);
            step = step.plus(1, &term.substitute(value, &counter.step)?);
        }
        let (start, step) = (self.sum(&start), self.sum(&step));
        let pointer = self.push(Op::Param, smallvec![], inner.first);
        let next = self.push(Op::Binary(Binary::Add), smallvec![pointer, step], inner.last);
        steps.push(next);
        let header = self.func.layout[inner.first];
        self.func.blocks[header].params.push(pointer);
        for (position, arg) in [(self.position, start), (inner.last, next)] {
            let edges = self.func.blocks[self.func.layout[position]].exit.edges_mut();
            edges.iter_mut().filter(|edge| edge.to == header).for_each(|edge| edge.args.push(arg));
        }
        Some(Mode { base: pointer, index: None, offset })
    }

    /// The parameters of the loop that grow by an invariant amount.
    fn counters(&mut self, inner: &Loop) -> Option<SmallVec<[Counter; 2]>> {
        let (func, header) = (&*self.func, self.func.layout[inner.first]);
        let edges = |positions: RangeInclusive<usize>| {
            let edges = positions.flat_map(|at| func.blocks[func.layout[at]].exit.edges());
            edges.filter(|edge| edge.to == header).collect::<SmallVec<[_; 1]>>()
        };
        let entry = edges(inner.preheader?..=inner.preheader?)[0];
        let [back] = edges(inner.first..=inner.last)[..] else { return None };
        let mut counters = SmallVec::new();
        for (index, &value) in func.blocks[header].params.iter().enumerate() {
            if func.ty(value) == Type::I64 {
                let next = self.expander.expand(func, back.args[index]);
                let step = next.plus(-1, &Polynomial::opaque(value));
                if step.terms.iter().all(|&term| !self.varies(term, Some(inner))) {
                    let start = self.expander.expand(func, entry.args[index]);
                    counters.push(Counter { value, start, step });
                }
            }
        }
        Some(counters)
    }

    fn rewrite_access(
        &mut self,
        value: Value,
        member: &Member,
        group: &Group,
        inner: Option<&Loop>,
    ) {
        // For Cranelift, a pointer is computed again rather than kept alive from another block.
        let is_at_hand =
            self.isa.backend == Backend::Wide || self.homes[group.leader] as usize == self.position;
        let mut mode = group.mode.unwrap_or_else(|| {
            if inner.is_none() && is_at_hand {
                return Mode { base: group.leader, index: None, offset: 0 };
            }
            let mut address = group.address.clone();
            let offset = take_offset(&mut address);
            Mode { base: self.sum(&address), index: None, offset }
        });
        if let Some(term) = member.index {
            let unit = group.units.iter().find(|(product, _)| *product == term.product);
            let multiple = unit.map_or(1, |&(_, unit)| term.coefficient.wrapping_div(unit));
            let log_scale = multiple.trailing_zeros().min(3);
            let index = self.term(Term { coefficient: term.coefficient >> log_scale, ..term });
            mode.index = Some((index, 1 << log_scale));
        }
        let (index, new_scale) = mode.index.unwrap_or((self.func.insts[value].args[1], 1));
        let inst = &mut self.func.insts[value];
        if let Op::Memory { scale, offset, .. } = &mut inst.op
            && let Ok(total) = i32::try_from(i64::from(*offset) + mode.offset + member.offset)
        {
            (*scale, *offset, inst.args[0], inst.args[1]) = (new_scale, total, mode.base, index);
        }
    }

    /// AArch64 has no mode with both an index and an offset, and it has registers to spare.
    fn has_index(&self) -> bool {
        !self.isa.aarch64
    }

    fn is_inside(&self, value: Value, inner: &Loop) -> bool {
        self.homes[value] as usize >= inner.first
    }

    fn varies(&self, term: Term, inner: Option<&Loop>) -> bool {
        inner.is_some_and(|inner| term.product.factors().any(|f| self.is_inside(f, inner)))
    }

    /// The terms that vary in the loop, and the rest.
    fn split(&self, address: &Polynomial, inner: &Loop) -> (SmallVec<[Term; 4]>, Polynomial) {
        let (varying, terms) =
            address.terms.iter().copied().partition(|&t| self.varies(t, Some(inner)));
        (varying, Polynomial { terms, constant: address.constant })
    }

    /// Computes a polynomial, the outermost terms first so that their sum leaves the most loops.
    fn sum(&mut self, polynomial: &Polynomial) -> Value {
        let mut values: Values = polynomial.terms.iter().map(|&term| self.term(term)).collect();
        if polynomial.constant != 0 || values.is_empty() {
            values.push(self.constant(polynomial.constant));
        }
        values.sort_by_key(|&value| self.homes[value]);
        values[1..].iter().fold(values[0], |sum, &value| self.binary(Binary::Add, value, sum))
    }

    fn term(&mut self, term: Term) -> Value {
        let mut factors: Values = term.product.factors().collect();
        factors.sort_by_key(|&value| self.homes[value]);
        let scaled = match term.coefficient {
            1 => factors[0],
            power if power.count_ones() == 1 => {
                let log = self.constant(power.trailing_zeros().into());
                self.binary(Binary::Shl, factors[0], log)
            }
            coefficient => {
                let coefficient = self.constant(coefficient);
                self.binary(Binary::Mul, factors[0], coefficient)
            }
        };
        factors[1..].iter().fold(scaled, |product, &f| self.binary(Binary::Mul, product, f))
    }

    fn constant(&mut self, number: i64) -> Value {
        self.numbered(Op::Const(number as u64), smallvec![], 0)
    }

    fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let defined = self.homes[a].max(self.homes[b]);
        let home =
            hoisting_target(self.loops, self.position, defined, self.isa).unwrap_or(self.position);
        let args = if self.func.constant(a).is_some() { smallvec![b, a] } else { smallvec![a, b] };
        self.numbered(Op::Binary(op), args, home)
    }

    fn numbered(&mut self, op: Op, args: Values, home: usize) -> Value {
        let key = (digest(op, Type::I64, &args), home as u32);
        if let Some(&known) = self.made.get(&key)
            && self.func.insts[known].is(op, Type::I64, &args)
        {
            return known;
        }
        let value = self.push(op, args, home);
        if !op.is_constant() {
            self.func.blocks[self.func.layout[home]].insts.push(value);
        }
        self.made.insert(key, value);
        value
    }

    fn push(&mut self, op: Op, args: Values, home: usize) -> Value {
        let value = self.func.insts.push(Inst { op, ty: Type::I64, args });
        self.homes[value] = home as u32;
        value
    }
}

/// Removes the constant if an addressing mode can hold it.
fn take_offset(address: &mut Polynomial) -> i64 {
    if i16::try_from(address.constant).is_ok() { std::mem::take(&mut address.constant) } else { 0 }
}

fn common_divisor(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { common_divisor(b, a.wrapping_rem(b)) }
}
