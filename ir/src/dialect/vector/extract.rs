//! Reading a part of a vector.

use super::*;
use crate::dialect::prelude::*;

op_struct! {
    /// The scalar or the vector at leading indices.
    pub struct Extract = "vector.extract" {
        pub source: Value,
        /// -1 is poison.
        pub position: Vec<Mixed> = "static_position",
    }
    syntax "$source[$position] $attrs : $result from $type(source)"
}

impl Definition for Extract {
    fn verify(&self, v: &Verifier) -> Result<()> {
        let source = rules::vector(v, self.source)?;
        rules::position_in(v, &self.position, v.ty(self.source))?;
        let (rest, found) = (&source.shape[self.position.len()..], v.result()?);
        if rest.is_empty() && *found == Type::vector(&[1], source.element) {
            return Ok(());
        }
        v.same("the result", found, &build::vector_or_scalar(rest, source.element))
    }

    simplify!(rewrites: [with_constant_position], folds: [as_one_lane_vector, anywhere, at_static_position]);
}

impl Extract {
    fn with_constant_position(&self, rw: &mut Rewriter, op: OpId) -> Option<()> {
        let position = more_static_position(rw, &self.position, self.source)?;
        set_fields(rw, op, Self { position, ..*self })
    }

    /// MLIR lets a single lane come out as a `vector<1xT>`. The other folds need not know.
    fn as_one_lane_vector(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        require(ty.is_vector() && self.position.len() == rw.ty(self.source).rank())?;
        let lane = rw.value(self.clone(), ty.element());
        Some(rw.broadcast(lane, &[1]))
    }

    fn anywhere(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        if rw.ty(self.source) == ty {
            return Some(self.source);
        }
        if self.position.contains(&Mixed::Static(-1)) {
            return Some(build::poison(rw, ty));
        }
        match rw.op(rw.defining_op(self.source)?) {
            Op::VectorExtract(outer) if outer.position.len() < rw.ty(outer.source).rank() => {
                let position = [&outer.position[..], &self.position].concat();
                Some(rw.value(Self { source: outer.source, position }, ty.clone()))
            }
            Op::Broadcast(broadcast) => Some(self.of_broadcast(rw, broadcast.source, ty)),
            Op::VectorTranspose(transpose) => self.of_transpose(rw, &transpose.clone(), ty),
            _ => uniform(rw, self.source, ty),
        }
    }

    fn of_broadcast(&self, rw: &mut Rewriter, source: Value, ty: &Type) -> Value {
        let (shape, scalar) = (rw.ty(source).shape(), rw.scalar(source));
        let added = rw.ty(self.source).rank() - shape.len();
        let indices = self.position.iter().skip(added).zip(shape);
        let position: Vec<_> =
            indices.map(|(&at, &size)| if size == 1 { 0.into() } else { at }).collect();
        let part_type = build::vector_or_scalar(&shape[position.len()..], scalar);
        let is_whole = part_type == *rw.ty(source);
        let part = if is_whole { source } else { rw.value(Self { source, position }, part_type) };
        if ty.is_scalar() { part } else { rw.broadcast(part, ty.shape()) }
    }

    fn of_transpose(&self, rw: &mut Rewriter, transpose: &Transpose, ty: &Type) -> Option<Value> {
        let count = self.position.len();
        require(transpose.permutation.iter().zip(0..).skip(count).all(|(&from, to)| from == to))?;
        let mut position = self.position.clone();
        for (&index, &dim) in self.position.iter().zip(&transpose.permutation) {
            position[dim as usize] = index;
        }
        Some(rw.value(Self { source: transpose.source, position }, ty.clone()))
    }

    fn at_static_position(&self, rw: &mut Rewriter, ty: &Type) -> Option<Value> {
        let mut at = static_position(&self.position)?;
        let first_lane = lane_number(rw.ty(self.source).shape(), &at);
        let source = match rw.op(rw.defining_op(self.source)?) {
            Op::Constant(_) => {
                return rearranged(rw, self.source, ty, |lane| [&at[..], lane].concat().into());
            }
            Op::Step(_) => return Some(rw.index(first_lane)),
            Op::VectorFromElements(from) => {
                let lanes = &from.elements[first_lane as usize..][..ty.element_count()? as usize];
                let part = FromElements { elements: lanes.into() };
                return Some(if ty.is_scalar() { lanes[0] } else { rw.value(part, ty.clone()) });
            }
            Op::CreateMask(_) | Op::ConstantMask(_) => return self.of_mask(rw, &at, ty),
            Op::VectorInsert(_) | Op::InsertStridedSlice(_) => {
                past_inserts(rw, self.source, &mut at).filter(|&v| v != self.source)?
            }
            &Op::ShapeCast(ShapeCast { source }) => {
                let from = rw.ty(source);
                if from.element_count() == ty.element_count() {
                    return Some(build::reshape(rw, source, ty));
                }
                require(from.shape().ends_with(ty.shape()))?;
                at = lane_position(from.shape(), first_lane);
                at.truncate(from.rank() - ty.rank());
                source
            }
            Op::ExtractStridedSlice(window)
                if rw.ty(window.source).shape().ends_with(ty.shape()) =>
            {
                at.iter_mut().zip(&window.offsets).for_each(|(index, offset)| *index += offset);
                window.source
            }
            Op::Shuffle(shuffle) if rw.ty(shuffle.first).rank() > 0 => {
                let (source, row) = shuffle.origin(rw, *at.first()?)?;
                at[0] = row;
                source
            }
            _ => return None,
        };
        Some(build::extract(rw, source, &at))
    }

    fn of_mask(&self, rw: &mut Rewriter, at: &[i64], ty: &Type) -> Option<Value> {
        let bounds = mask_bounds(rw, self.source)?;
        let (outer, inner) = bounds.split_at(at.len());
        let is_below = |(&index, &bound): (&i64, &Mixed)| Some(index < rw.known(bound)?);
        let inside: Vec<_> = at.iter().zip(outer).map(is_below).collect();
        if inside.contains(&Some(false)) {
            return Some(rw.splat(ty, Number::bool(false)));
        }
        require(!inside.contains(&None))?;
        Some(match inner {
            [] => rw.number(Number::bool(true)),
            _ => build::bounded_mask(rw, inner, ty.shape()),
        })
    }
}

/// Follows the part at `position` back through inserts, for as long as it lies wholly inside or
/// outside what they insert. Gives the vector that it comes from, and its position there.
fn past_inserts(module: &Module, mut vector: Value, position: &mut Shape) -> Option<Value> {
    let mut steps = 0..MAX_CHAIN;
    while let Some(op) = module.defining_op(vector) {
        steps.next()?;
        let (value, dest, offsets) = match module.op(op) {
            Op::VectorInsert(insert) => match static_position(&insert.position) {
                Some(offsets) => (insert.value, insert.dest, offsets),
                None => break,
            },
            Op::InsertStridedSlice(insert) => (insert.value, insert.dest, insert.offsets.clone()),
            _ => break,
        };
        let (inner, outer) = (module.ty(value).shape(), module.ty(dest).shape());
        let leading = outer.len() - inner.len();
        let size = |dim: usize| dim.checked_sub(leading).map_or(1, |dim| inner[dim]);
        let shift = |dim: usize| position[dim] - offsets.get(dim).unwrap_or(&0);
        if (0..position.len()).any(|dim| !(0..size(dim)).contains(&shift(dim))) {
            vector = dest;
        } else if position.len() >= leading && inner.ends_with(&outer[position.len()..]) {
            (vector, *position) = (value, (leading..position.len()).map(shift).collect());
        } else {
            break;
        }
    }
    Some(vector)
}

/// `position` with its constants as numbers, if it has any that lie inside `vector`.
pub(super) fn more_static_position(
    module: &Module,
    position: &[Mixed],
    vector: Value,
) -> Option<Vec<Mixed>> {
    require(position.iter().any(|index| index.as_value().is_some()))?;
    let (mut position, shape) = (position.to_vec(), module.ty(vector).shape());
    make_static(module, &mut position, |dim, at| (0..shape[dim]).contains(&at)).then_some(position)
}
