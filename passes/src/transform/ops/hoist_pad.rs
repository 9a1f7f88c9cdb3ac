//! Hoisting of padding: all the padded tiles that some loops will read are made before them.
//!
//! ```text
//! scf.for %i { scf.for %k { %p = tensor.pad %b[%k] ... } }
//!   =>
//! %all = scf.for %k { tensor.insert_slice (tensor.pad %b[%k]) into %all[%k / step] }
//! scf.for %i { scf.for %k { %p = tensor.extract_slice %all[%k / step] ... } }
//! ```

use rustc_hash::FxHashSet;
use veclift_ir::dialect::{scf, tensor};
use veclift_ir::*;

use super::loops::trip_count;
use super::order::complete_permutation;
use super::{Reason, Rules, name_transpose};
use crate::analysis::{Indices, Loop};
use crate::build::map_into;
use crate::guard;
use crate::hoist::runs_anywhere;

struct Packing {
    pad: OpId,
    /// Outermost first.
    levels: Vec<Level>,
    /// The ops inside the loops that the pad needs, and the pad, in the order of the text.
    ops: Vec<OpId>,
    /// Those among them that the loops' bounds need.
    bounds: Vec<OpId>,
    /// For each dimension of a stored tile, that of the pad.
    transpose: Vec<usize>,
    rules: Rules,
}

#[derive(Clone)]
struct Level {
    fields: scf::For,
    variable: Value,
    /// Whether each step has a tile of its own.
    varies: bool,
    always_runs: bool,
}

/// Hoists a `tensor.pad` out of at most `count` loops around it, and returns the new one.
pub fn hoist_pad(
    rw: &mut Rewriter,
    pad: OpId,
    count: usize,
    transpose: &[usize],
    rules: Rules,
) -> Result<OpId, Reason> {
    if !rw.is::<tensor::Pad>(pad) {
        return Err("it is not a `tensor.pad`");
    }
    let loops: Vec<OpId> =
        rw.ancestors(pad).skip(1).take(count).take_while(|&op| rw.is::<scf::For>(op)).collect();
    if loops.is_empty() && count > 0 {
        return Err("no `scf.for` stands directly around it");
    }
    let Some(&outermost) = loops.last() else { return Ok(pad) };
    let plan = Packing::new(rw, pad, &loops, transpose, rules)?;
    Ok(plan.apply(rw, outermost))
}

impl Packing {
    fn new(
        module: &Module,
        pad: OpId,
        loops: &[OpId],
        transpose: &[usize],
        rules: Rules,
    ) -> Result<Self, Reason> {
        let (outermost, ty) = (loops[loops.len() - 1], module.ty(module.result(pad)));
        ty.element_count().ok_or("its padded size is not static")?;
        let transpose = complete_permutation(transpose, ty.rank())?;
        let (ops, arguments) = needed(module, outermost, &[module.result(pad)])?;
        let (mut indices, mut levels) = (Indices::default(), Vec::new());
        for &op in loops.iter().rev() {
            let fields = module.get::<scf::For>(op).expect("a loop").clone();
            if fields.unsigned || *module.ty(fields.lower) != Type::INDEX {
                return Err("a loop does not count in `index`");
            }
            let variable = module.arguments(module.body(op))[0];
            let always_runs =
                Loop::all_of(module, op).all(|it| it.always_runs(module, &mut indices));
            levels.push(Level {
                fields,
                variable,
                varies: arguments.contains(&variable),
                always_runs,
            });
        }
        if arguments.len() > levels.iter().filter(|level| level.varies).count() {
            return Err("it depends on a value that the loops carry");
        }
        levels.retain(|level| level.varies || !level.always_runs);
        let limits = levels
            .iter()
            .flat_map(|Level { fields, .. }| [fields.lower, fields.upper, fields.step]);
        let (bounds, arguments) = needed(module, outermost, &limits.collect::<Values>())?;
        if !arguments.is_empty() {
            return Err("the bounds of one loop depend on another");
        }
        if !bounds.iter().all(|&op| runs_anywhere(module, op)) {
            return Err("the bounds of a loop might not be valid before the outermost");
        }
        Ok(Self { pad, levels, ops, bounds, transpose, rules })
    }

    fn apply(&self, rw: &mut Rewriter, outermost: OpId) -> OpId {
        let mut values = ValueMap::default();
        rw.before(self.pad).set_cursor(Cursor::Before(outermost));
        self.bounds.iter().for_each(|&op| _ = rw.clone_op(op, &mut values));
        let ty = rw.ty(rw.result(self.pad)).clone();
        let mut sizes: Vec<Mixed> = self.varying().map(|level| level.trips(rw, &values)).collect();
        sizes.extend(self.tile_sizes(rw));
        let empty = rw.empty(&sizes, ty.element());
        let source = self.fill(rw, &self.levels, &mut values, empty);
        let hoisted = rw.defining_op(values.get(rw.result(self.pad))).expect("the copy of the pad");

        let slice = self.place(rw.before(self.pad), &ValueMap::default());
        let stored = ty
            .with_shape(&self.tile_sizes(rw).iter().map(|size| size.in_type()).collect::<Shape>());
        let tile = rw.value(tensor::ExtractSlice { source, slice }, stored);
        let back: Vec<usize> = (0..ty.rank())
            .filter_map(|dim| self.transpose.iter().position(|&d| d == dim))
            .collect();
        let tile = transposed(rw, tile, &back);
        rw.replace(self.pad, &[tile]);
        hoisted
    }

    /// Builds the loops that put each tile into `dest`. One that does not matter runs at most once.
    fn fill(
        &self,
        rw: &mut Rewriter,
        levels: &[Level],
        values: &mut ValueMap,
        dest: Value,
    ) -> Value {
        let Some((level, inner)) = levels.split_first() else {
            for &op in &self.ops {
                let copy = rw.clone_op(op, values);
                // The checks that stood before the op stay behind in the loops.
                if self.rules.guarded {
                    for op in rw.nested(copy).into_iter().chain([copy]) {
                        rw.at(rw.cursor(), |rw| guard::protect(rw, op));
                    }
                }
            }
            let source = transposed(rw, values.get(rw.result(self.pad)), &self.transpose);
            let slice = self.place(rw, values);
            return rw.updated(tensor::InsertSlice { source, dest, slice }, dest);
        };
        let [lower, mut upper, step] = level.bounds(values);
        if !level.varies {
            let second = rw.add(lower, 1);
            upper = rw.min(upper, second);
        }
        let filled = rw.for_loop([lower, upper, step], &[dest], |rw, position, carried| {
            values.insert(level.variable, position);
            Values::from_slice(&[self.fill(rw, inner, values, carried[0])])
        });
        if self.rules.guarded {
            guard::protect(rw, filled);
        }
        rw.result(filled)
    }

    /// Where the tile of the present iteration is stored.
    fn place(&self, rw: &mut Rewriter, values: &ValueMap) -> Slice {
        let iteration = |level: &Level| {
            let [lower, _, step] = level.bounds(values);
            let distance = rw.sub(values.get(level.variable), lower);
            rw.div(distance, step)
        };
        let mut offsets: Vec<Mixed> = self.varying().map(iteration).collect();
        let sizes = [vec![Mixed::Static(1); offsets.len()], self.tile_sizes(rw)].concat();
        offsets.resize(sizes.len(), 0.into());
        Slice::new(offsets, sizes)
    }

    fn varying(&self) -> impl Iterator<Item = &Level> {
        self.levels.iter().filter(|level| level.varies)
    }

    fn tile_sizes(&self, module: &Module) -> Vec<Mixed> {
        let shape = module.ty(module.result(self.pad)).shape();
        self.transpose.iter().map(|&dim| shape[dim].into()).collect()
    }
}

impl Level {
    fn bounds(&self, values: &ValueMap) -> [Mixed; 3] {
        [self.fields.lower, self.fields.upper, self.fields.step]
            .map(|bound| values.get(bound).into())
    }

    fn trips(&self, rw: &mut Rewriter, values: &ValueMap) -> Mixed {
        trip_count(rw, self.bounds(values))
    }
}

/// The ops inside `scope` that compute `roots`, in order, and the block arguments that they use.
fn needed(
    module: &Module,
    scope: OpId,
    roots: &[Value],
) -> Result<(Vec<OpId>, FxHashSet<Value>), Reason> {
    let (mut ops, mut arguments, mut pending) =
        (FxHashSet::default(), FxHashSet::default(), roots.to_vec());
    while let Some(value) = pending.pop() {
        match module.defining_op(value) {
            _ if !module.is_defined_inside(value, scope) => {}
            None => _ = arguments.insert(value),
            Some(op) if !module.is_pure(op) => return Err("it depends on an op with effects"),
            Some(op) if ops.insert(op) => {
                pending.extend(module.operands(op).iter().chain(&module.captures(op)))
            }
            Some(_) => {}
        }
    }
    Ok((module.nested(scope).into_iter().filter(|op| ops.contains(op)).collect(), arguments))
}

/// A tensor of static shape whose dimension `i` is the source's `order[i]`.
fn transposed(rw: &mut Rewriter, source: Value, order: &[usize]) -> Value {
    if order.is_sorted() {
        return source;
    }
    let ty = rw.ty(source).clone();
    let sizes: Vec<Mixed> = order.iter().map(|&dim| ty.shape()[dim].into()).collect();
    let map =
        AffineMap::projection(order.len(), order.iter().copied()).inverse().expect("a permutation");
    let empty = rw.empty(&sizes, ty.element());
    let result = map_into(rw, &[(source, map)], empty, |_, elements| elements[0]);
    name_transpose(rw, rw.defining_op(result).expect("a new op"));
    result
}
