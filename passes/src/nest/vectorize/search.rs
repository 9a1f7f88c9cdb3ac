//! Finds the steps of a search that can change its result, so that only those are taken in turn.
//!
//! Each lane keeps its own best key and the position where it met that:
//!
//! ```text
//! for i in steps of 64:
//!   where = key[i..] > best ? i : where
//!   best  = key[i..] > best ? key[i..] : best
//! first = min(best == max(best) ? where + lane : none)
//! ```
//!
//! The body itself then runs on that one step. A NaN makes every step count, so whatever the body
//! does with one comes out exactly as in scalar code.

use veclift_ir::dialect::arith::{ArithOp, Flags};
use veclift_ir::dialect::{CombiningKind, FloatPredicate, IntPredicate, vector};
use veclift_ir::*;

use super::tile::{Axis, Tile};
use super::tiling::Coverage;
use crate::nest::Stage;
use crate::nest::extremum::{Extremum, Ties};

/// What each lane has met. A position is that of the lane's strip.
#[derive(Clone, Copy)]
struct Lanes {
    best: Value,
    first: Value,
    last: Value,
    /// The sum of float keys, which is the cheapest way to notice a NaN.
    sum: Value,
}

impl Lanes {
    fn values(self) -> Values {
        Values::from_slice(&[self.best, self.first, self.last, self.sum])
    }

    fn of(values: &[Value]) -> Self {
        Self { best: values[0], first: values[1], last: values[2], sum: values[3] }
    }
}

pub(super) struct Sieve<'a> {
    coverage: Coverage<'a>,
    extremum: Extremum,
    /// Computes the key, and makes the checks of the steps that are skipped.
    stage: Stage,
    /// One strip, with all its lanes.
    tile: Tile,
    /// The types that lanes hold keys and positions in.
    key: Scalar,
    position: Scalar,
}

impl<'a> Sieve<'a> {
    pub fn new(module: &Module, coverage: Coverage<'a>, extremum: Extremum, tile: &Tile) -> Self {
        let main = &coverage.nest.main;
        let (ops, _) = main.split_by_outputs(module);
        let yields = Values::from_slice(&[extremum.key]);
        let stage = Stage { ops, yields, outputs: Vec::new(), ..main.clone() };
        let written = module.scalar(extremum.key);
        let key = if written.is_float() && written.bits() < 32 { Scalar::F32 } else { written };
        let position = if key.bits() > 32 { Scalar::I64 } else { Scalar::I32 };
        Self { coverage, extremum, stage, tile: tile.clone(), key, position }
    }

    /// The range of the steps that can change the result, if the best key starts as `held`.
    pub fn range(&self, rw: &mut Rewriter, held: Value) -> [Mixed; 2] {
        let Axis { dim, lanes: width, .. } = self.tile.axes[0];
        let extent = self.coverage.nest.extents[dim];
        let lanes = self.scan(rw);

        let best = self.reduce(rw, self.extremum.kind, lanes.best);
        let is_float = self.key.is_float();
        let equal = match is_float {
            true => ArithOp::CmpF(FloatPredicate::Oeq),
            false => ArithOp::CmpI(IntPredicate::Eq),
        };
        let everywhere = self.tile.spread(rw, best);
        let is_best = rw.arith(equal, &[lanes.best, everywhere]);
        let first = self.outermost(rw, CombiningKind::MinSI, is_best, lanes.first);
        let last = self.outermost(rw, CombiningKind::MaxSI, is_best, lanes.last);
        let (begin, last) = match self.extremum.ties {
            Ties::First => (first, first),
            Ties::Last => (last, last),
            Ties::All => (first, last),
        };

        let most = i64::from(i32::MAX) - width;
        let mut doubts = vec![rw.compare_indices(IntPredicate::Sgt, extent, most)];
        if is_float {
            let sum = self.reduce(rw, CombiningKind::Add, lanes.sum);
            doubts.push(rw.arith(ArithOp::IsNan, &[sum]));
        }
        if self.extremum.nan_start_differs {
            doubts.push(rw.arith(ArithOp::IsNan, &[held]));
        }
        if self.extremum.zeros_differ {
            let zero = rw.number(Number::zero(self.key));
            doubts.push(rw.arith(equal, &[best, zero]));
        }
        let takes_all = doubts.into_iter().reduce(|a, b| rw.arith(ArithOp::OrI, &[a, b]));
        let takes_all = takes_all.expect("the extent is always tested");
        // Without steps, the positions are those that the lanes started from.
        let begin = rw.max(begin, 0);
        let end = rw.add(last, 1);
        let end = rw.min(end, extent);
        [(0.into(), begin), (extent, end)].map(|(all, some): (Mixed, Mixed)| {
            let [all, some] = [all, some].map(|bound| rw.index(bound));
            rw.select(takes_all, all, some).into()
        })
    }

    /// Runs the lanes over all the steps.
    fn scan(&self, rw: &mut Rewriter) -> Lanes {
        let Axis { dim, lanes: width, .. } = self.tile.axes[0];
        let mut lanes = Lanes {
            best: self.splat(rw, self.extremum.kind.neutral(self.key)),
            // A lane that meets nothing better than its start has the best key only if all steps do.
            first: self.splat(rw, Number::zero(self.position)),
            last: self.splat(rw, Number::int(self.position, -width)),
            sum: self.splat(rw, Number::zero(self.key)),
        };
        let extent = self.coverage.nest.extents[dim];
        let full = self.coverage.full_extent(rw, dim);
        for (range, is_full) in [([0.into(), full], true), ([full, extent], false)] {
            let strip = |rw: &mut Rewriter, start: Mixed, lanes| {
                let active = if is_full { width.into() } else { rw.sub(extent, full) };
                self.meet(rw, &self.tile.moved(start, Axis::partial(dim, width, active)), lanes)
            };
            match range {
                [start, end] if start == end => {}
                [start @ Mixed::Static(from), Mixed::Static(to)] if to - from <= width => {
                    lanes = strip(rw, start, lanes);
                }
                [start, end] => {
                    let bounds = [start, end, width.into()];
                    let op = rw.for_loop(bounds, &lanes.values(), |rw, start, carried| {
                        strip(rw, start.into(), Lanes::of(carried)).values()
                    });
                    lanes = Lanes::of(rw.results(op));
                }
            }
        }
        lanes
    }

    /// Takes in the keys of one strip.
    fn meet(&self, rw: &mut Rewriter, tile: &Tile, mut lanes: Lanes) -> Lanes {
        let key = self.stage.evaluate(rw, tile, &[])[0];
        let key = rw.cast(ArithOp::ExtF, key, self.key);
        let mut key = tile.spread(rw, key);
        let mask = tile.mask(rw, |_| true);
        if self.key.is_float() {
            let sum = rw.arith(ArithOp::AddF, &[lanes.sum, key]);
            lanes.sum = mask.map_or(sum, |mask| rw.select(mask, sum, lanes.sum));
        }
        let start = rw.index(tile.point[tile.axes[0].dim]);
        let start = rw.cast(ArithOp::IndexCast, start, self.position);
        let start = tile.spread(rw, start);
        let [beats, reaches] = comparisons(self.extremum.kind);
        if self.extremum.ties != Ties::First {
            let reaches = rw.arith(reaches, &[key, lanes.best]);
            let reaches = rw.all(mask.into_iter().chain([reaches])).expect("a condition");
            lanes.last = rw.select(reaches, start, lanes.last);
        }
        if let Some(mask) = mask {
            key = rw.select(mask, key, lanes.best);
        }
        let beats = rw.arith(beats, &[key, lanes.best]);
        if self.extremum.ties != Ties::Last {
            lanes.first = rw.select(beats, start, lanes.first);
        }
        lanes.best = match self.key.is_float() {
            true => rw.select(beats, key, lanes.best),
            false => rw.arith(self.extremum.kind.op(self.key), &[key, lanes.best]),
        };
        lanes
    }

    /// The least or the greatest position among the chosen lanes.
    fn outermost(
        &self,
        rw: &mut Rewriter,
        kind: CombiningKind,
        chosen: Value,
        starts: Value,
    ) -> Mixed {
        let width = self.tile.axes[0].lanes;
        let lanes: Vec<_> = (0..width).map(|lane| Number::int(self.position, lane)).collect();
        let lanes = rw.dense(Dense::from_numbers(self.tile.ty(self.position), &lanes));
        let positions = rw.arith(ArithOp::AddI, &[starts, lanes]);
        let none = self.splat(rw, kind.neutral(self.position));
        let positions = rw.select(chosen, positions, none);
        let position = self.reduce(rw, kind, positions);
        rw.cast(ArithOp::IndexCast, position, Scalar::Index).into()
    }

    fn splat(&self, rw: &mut Rewriter, number: Number) -> Value {
        rw.splat(&self.tile.ty(number.ty()), number)
    }

    fn reduce(&self, rw: &mut Rewriter, kind: CombiningKind, vector: Value) -> Value {
        let scalar = rw.scalar(vector);
        let flags = match kind {
            _ if !scalar.is_float() => Flags::NONE,
            CombiningKind::Add => Flags::REASSOC,
            // A NaN beats no key, and the best one is only compared.
            _ => Flags::NNAN | Flags::NSZ,
        };
        rw.value(vector::Reduction { vector, acc: None, kind, flags }, scalar.into())
    }
}

/// Whether one key is better than another, and whether it is at least as good.
fn comparisons(kind: CombiningKind) -> [ArithOp; 2] {
    use {FloatPredicate::*, IntPredicate as Int};
    match kind {
        CombiningKind::MaximumF => [Ogt, Oge].map(ArithOp::CmpF),
        CombiningKind::MinimumF => [Olt, Ole].map(ArithOp::CmpF),
        CombiningKind::MaxSI => [Int::Sgt, Int::Sge].map(ArithOp::CmpI),
        CombiningKind::MinSI => [Int::Slt, Int::Sle].map(ArithOp::CmpI),
        CombiningKind::MaxUI => [Int::Ugt, Int::Uge].map(ArithOp::CmpI),
        _ => [Int::Ult, Int::Ule].map(ArithOp::CmpI),
    }
}
