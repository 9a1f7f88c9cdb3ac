//! Scatters. As in PyTorch, a negative index counts from the end, and one outside is an error.
//!
//! torch-mlir writes most scatters as a flat list of single elements, each with all its coordinates.
//! [`columns`] finds the tensors that were flattened, and [`course`] the coordinates that merely
//! count along their last dimensions. Those are the core op's windows again:
//!
//! ```text
//! for n < 8 * 64:                                  =>    for h < 8:
//!   cache[n / 64, position, n % 64] = new[n]               cache[h, position, :] = new[h, :]
//! ```

mod columns;
mod course;

use crate::prelude::*;
use columns::{origin, reshaped, without_last};
use course::{Course, Courses};

/// The starts of all windows along one dimension of the destination.
struct Column {
    dim: usize,
    starts: Value,
}

/// A window's size along one dimension of the destination.
#[derive(Clone, Copy)]
struct Extent {
    dim: usize,
    size: Mixed,
}

pub fn translate(rw: &mut Rewriter, op: &ForeignOp) -> Result<Values> {
    let (&[updates, indices], &[dest]) = ins_and_outs(op)? else {
        return Err(op.error("expected updates, indices and one output"));
    };
    let ty = rw.ty(dest).clone();
    let element = ty.element();
    let index_dims = op.dims("dimension_map", ty.rank())?;
    // The updates are applied in order whatever this promises.
    op.flag("unique_indices")?;
    op.expect_type(&rw.ty(updates).element(), &element)?;
    op.expect_region(rw, 0, &[element.clone(), element.clone()], &[element.clone()][..])?;
    let (count, mut window) = split_updates(rw, op, &index_dims)?;
    expect_indices(op, &op.inputs[1])?;
    let depth = index_dims.len() as i64;
    let has_depth = matches!(op.shape(1), [_, size] if *size == depth);
    ensure!(op, has_depth, "expected rows of {depth} indices, found `{}`", op.inputs[1]);
    expect_sizes(rw, op, indices, &[count, depth.into()])?;
    if op.shape(0).contains(&0) || op.shape(1)[0] == 0 {
        return Ok(smallvec![dest]);
    }

    let mut columns = Vec::new();
    for (position, &dim) in index_dims.iter().enumerate() {
        let column = columns::column(rw, indices, position);
        columns.push(Column { dim, starts: origin(rw, column) });
    }
    let counters = widen_window(rw, &mut columns, &mut window, ty.shape());
    let moved = counters.len();
    let richest = columns.iter().max_by_key(|it| rw.ty(it.starts).rank()).or(counters.last());
    let mut list = richest.map_or(vec![count], |column| shape_of(rw, column.starts));
    list.truncate(list.len() - moved);

    let bounds = shape_of(rw, dest);
    for &Extent { dim, size } in &window {
        let message = format!("a window of {{0}} does not fit dimension {dim} of size {{1}}");
        compare_sizes(rw, op, IntPredicate::Sle, [size, bounds[dim]], &message)?;
    }
    let mut starts = Values::new();
    for column in &columns {
        let listed = without_last(rw, column.starts, moved);
        let listed = reshaped(rw, listed, &list);
        let extent = window.iter().find(|extent| extent.dim == column.dim).map(|it| it.size);
        starts.push(checked(rw, listed, column.dim, bounds[column.dim], extent));
    }
    list.extend(window.iter().map(|extent| extent.size));
    let updates = origin(rw, updates);
    let fields = veclift::Scatter {
        updates: smallvec![reshaped(rw, updates, &list)],
        dests: smallvec![dest],
        indices: starts,
        index_dims: columns.iter().map(|column| column.dim as i64).collect(),
        window_dims: window.iter().map(|extent| extent.dim as i64).collect(),
    };
    Ok(with_body(rw, fields, &[ty], &[element.clone(), element], |rw, arguments| {
        smallvec![apply_region(rw, op, &[arguments[1], arguments[0]])]
    }))
}

/// The number of updates, and the window that each one is. That lies along the destination's last
/// dimensions, and leaves out those in which an index picks one element.
fn split_updates(
    rw: &mut Rewriter,
    op: &ForeignOp,
    index_dims: &[usize],
) -> Result<(Mixed, Vec<Extent>)> {
    let (updates, dest) = (&op.inputs[0], &op.inputs[2]);
    let is_list = (1..=dest.rank() + 1).contains(&updates.rank());
    ensure!(op, is_list, "`{updates}` is no list of windows of `{dest}`");
    let first = dest.rank() + 1 - updates.rank();
    if let Some(dim) = (0..first).find(|dim| !index_dims.contains(dim)) {
        return Err(op.error(format!("neither indices nor windows cover dimension {dim}")));
    }
    let sizes = shape_of(rw, op.operands[0]);
    let mut window: Vec<_> =
        (first..).zip(&sizes[1..]).map(|(dim, &size)| Extent { dim, size }).collect();
    window.retain(|extent| extent.size != Mixed::Static(1) || !index_dims.contains(&extent.dim));
    Ok((sizes[0], window))
}

/// Moves the list's last dimensions into the window, while one column counts along each and the
/// others stay the same. Returns those columns, which it takes out.
fn widen_window(
    module: &Module,
    columns: &mut Vec<Column>,
    window: &mut Vec<Extent>,
    bounds: &[i64],
) -> Vec<Column> {
    let mut courses = Courses::new(module);
    let mut counters = Vec::new();
    while let Some((counter, size)) = counting_column(&mut courses, columns, counters.len()) {
        let dim = columns[counter].dim;
        let fits = bounds[dim] == DYNAMIC || size <= bounds[dim];
        if !fits || window.first().is_some_and(|first| first.dim <= dim) {
            break;
        }
        counters.push(columns.remove(counter));
        window.insert(0, Extent { dim, size: size.into() });
    }
    counters
}

/// The only column that varies along a dimension of the list, if it counts along it, with the static
/// size of that dimension. `behind` dimensions follow it.
fn counting_column(
    courses: &mut Courses,
    columns: &[Column],
    behind: usize,
) -> Option<(usize, i64)> {
    let mut counter = None;
    let mut common_size = None;
    for (position, column) in columns.iter().enumerate() {
        let shape = courses.module.ty(column.starts).shape();
        let dim = shape.len().checked_sub(behind + 1)?;
        if shape[dim] < 1 || *common_size.get_or_insert(shape[dim]) != shape[dim] {
            return None;
        }
        match courses.along(column.starts, dim) {
            Course::Constant => {}
            Course::Counting if counter.is_none() => counter = Some(position),
            _ => return None,
        }
    }
    counter.zip(common_size)
}

/// The starts as indices from 0, which end the call unless their windows lie inside. Only that of a
/// single element may be negative.
fn checked(
    rw: &mut Rewriter,
    starts: Value,
    dim: usize,
    bound: Mixed,
    extent: Option<Mixed>,
) -> Value {
    let overhang = rw.sub(extent.unwrap_or(1.into()), 1);
    let places = rw.sub(bound, overhang);
    let [bound, places, zero] = [bound, places, 0.into()].map(|size| rw.index(size));
    let what = if extent.is_some() { "the window at" } else { "index" };
    let message = format!("{what} {{0}} is out of bounds for dimension {dim} of size {{1}}");
    let sizes = shape_of(rw, starts);
    let output = rw.empty(&sizes, Type::INDEX);
    map_into(rw, &[(starts, AffineMap::identity(sizes.len()))], output, |rw, elements| {
        let given = rw.cast(ArithOp::IndexCast, elements[0], Scalar::Index);
        let mut start = given;
        if extent.is_none() {
            let is_negative = rw.compare(IntPredicate::Slt, given, zero);
            let from_end = rw.arith(ArithOp::AddI, &[given, bound]);
            start = rw.select(is_negative, from_end, given);
        }
        let condition = rw.compare(IntPredicate::Ult, start, places);
        let values = smallvec![given, bound];
        rw.create(veclift::Check { condition, values, message: message.into() }, &[]);
        start
    })
}
