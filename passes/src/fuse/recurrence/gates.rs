//! Joins the products of one factor with neighbouring slices of another, as a cell's gates are.
//!
//! One product is worth threads where each of several is not, and one walk over the weights can
//! start where the last one ended.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use veclift_ir::dialect::arith::{Arith, ArithOp, Flags};
use veclift_ir::dialect::tensor::ExtractSlice;
use veclift_ir::dialect::{IteratorKind, require};
use veclift_ir::*;

use crate::build::{cast_to, sizes_of};
use crate::fuse::remark;
use crate::nest::slices::rebuild;
use crate::query::*;

pub fn join(rw: &mut Rewriter, products: &[OpId]) {
    let mut families = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
    for &op in products {
        let found = (0..2).find_map(|position| Gate::of(rw, op, position));
        if let Some((family, gate)) = found {
            families.entry(family).or_default().push(gate);
        }
    }
    for (family, mut gates) in families {
        gates.sort_by_key(|gate| gate.start);
        let neighbours = gates.chunk_by(|a, b| a.start + a.size == b.start);
        for gates in neighbours.filter(|gates| gates.len() > 1) {
            build(rw, &family, gates);
        }
    }
}

/// A product that takes `size` columns of the weights, from `start` on.
struct Gate {
    op: OpId,
    start: i64,
    size: i64,
}

/// All that gates must have in common.
#[derive(PartialEq, Eq, Hash)]
struct Family {
    factor: Value,
    weights: Value,
    /// That of the weights among the two inputs.
    position: usize,
    /// The dimension of the weights that is cut, and the result's that runs with it.
    cut: usize,
    column: usize,
    maps: Vec<AffineMap>,
    start: Value,
    iterators: Vec<IteratorKind>,
    body: Vec<Step>,
}

impl Gate {
    fn of(module: &Module, op: OpId, position: usize) -> Option<(Family, Self)> {
        let fields = structured(module, op);
        require(fields.inputs.len() == 2 && fields.outputs.len() == 1)?;
        let part = fields.inputs[position];
        let ExtractSlice { source, slice } = module.defined_by(part)?;
        require(has_fixed_window(module, module.defining_op(part)?))?;
        require(slice.strides.iter().all(|&stride| stride == Mixed::Static(1)))?;
        let (whole, shape) = (module.ty(*source).shape(), module.ty(part).shape());
        require(whole.len() == shape.len() && !whole.contains(&DYNAMIC))?;
        let mut cuts = (0..shape.len()).filter(|&dim| whole[dim] != shape[dim]);
        let cut = cuts.next().filter(|_| cuts.next().is_none())?;

        let dim = fields.maps[position].results()[cut].as_dim()?;
        require(fields.maps.iter().all(|map| map.projected_permutation().is_some()))?;
        require(!fields.maps[1 - position].uses_dim(dim) && !fields.is_reduction(dim))?;
        let is_given = |dim| fields.maps[..2].iter().any(|map| map.uses_dim(dim));
        require((0..fields.loop_count()).all(is_given))?;
        let family = Family {
            factor: fields.inputs[1 - position],
            weights: *source,
            position,
            cut,
            column: fields.maps[2].position_of(dim)?,
            maps: fields.maps.to_vec(),
            start: filled_with(module, fields.outputs[0])?,
            iterators: fields.iterators.clone(),
            body: formula(module, module.body(op))?,
        };
        let gate = Self { op, start: slice.offsets[cut].in_type(), size: shape[cut] };
        Some((family, gate))
    }
}

/// An op of a body, with the type of its result and the numbers of its operands.
type Step = (ArithOp, Flags, Type, Vec<usize>);

/// A body that yields the last of a few steps on its arguments, in a form that can be compared.
fn formula(module: &Module, body: Block) -> Option<Vec<Step>> {
    const MOST_STEPS: usize = 8;
    let mut values = module.arguments(body).to_vec();
    let mut steps = Vec::new();
    for op in module.ops(body).take_while(|&op| op != module.terminator(body)).take(MOST_STEPS) {
        let (Arith { op: kind, flags, args, .. }, &[result]) =
            (module.get(op)?, module.results(op))
        else {
            return None;
        };
        let numbers = args.iter().map(|arg| values.iter().position(|value| value == arg));
        steps.push((*kind, *flags, module.ty(result).clone(), numbers.collect::<Option<_>>()?));
        values.push(result);
    }
    (values.last() == module.yielded(body).first()).then_some(steps)
}

fn build(rw: &mut Rewriter, family: &Family, gates: &[Gate]) {
    let ops = gates.iter().map(|gate| gate.op);
    let first = ops.reduce(|a, b| if rw.is_before(a, b) { a } else { b }).expect("some gates");
    let columns = Mixed::Static(gates.iter().map(|gate| gate.size).sum());
    let mut fields = structured(rw, first).clone();

    // The family's weights may have been another gate's result, which is replaced by now.
    let part = rw.defined_by::<ExtractSlice>(fields.inputs[family.position]);
    let weights = part.expect("a slice").source;
    let mut window = Slice::corner(rw.before(first).sizes(weights));
    (window.offsets[family.cut], window.sizes[family.cut]) = (gates[0].start.into(), columns);
    fields.inputs[family.position] = rw.window(weights, window);
    let mut sizes = sizes_of(rw, fields.outputs[0]);
    sizes[family.column] = columns;
    let empty = rw.empty(&sizes, rw.ty(family.start).clone());
    let fill = rw.fill(family.start, empty);
    fields.outputs[0] = rw.result(fill);
    let joint = rebuild(rw, first, fields);
    remark(rw, joint, true, || format!("joins {} products of neighbouring slices", gates.len()));

    let all = rw.result(joint);
    for gate in gates {
        let mut share = Slice::corner(sizes.clone());
        share.offsets[family.column] = (gate.start - gates[0].start).into();
        share.sizes[family.column] = gate.size.into();
        let share = rw.before(gate.op).window(all, share);
        let ty = rw.ty(rw.result(gate.op)).clone();
        let share = cast_to(rw, share, &ty);
        rw.replace(gate.op, &[share]);
    }
}
