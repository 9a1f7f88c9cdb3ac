//! How a loop nest walks over one operand.

use veclift_ir::{
    AffineExpr, AffineMap, DYNAMIC, Layout, Mixed, Module, Rewriter, Shape, Type, Value,
};

/// What heuristics assume of a size that is known only at run time.
pub const TYPICAL_SIZE: i64 = 256;

pub fn estimate(size: impl Into<Mixed>) -> i64 {
    Some(size.into().in_type()).filter(|&size| size != DYNAMIC).unwrap_or(TYPICAL_SIZE)
}

/// Indices as a function of the loops: `origin + map(point)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Indexing {
    pub map: AffineMap,
    pub origin: Vec<Mixed>,
}

/// How indices change from one step of a loop to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    Still,
    /// One index grows, by a fixed amount.
    Along {
        position: usize,
        step: i64,
    },
    Irregular,
}

impl Indexing {
    pub fn new(map: AffineMap) -> Self {
        Self { origin: vec![Mixed::Static(0); map.results().len()], map }
    }

    pub fn index_at(&self, rw: &mut Rewriter, position: usize, point: &[Mixed]) -> Mixed {
        let index = rw.apply(&self.map.results()[position], point);
        rw.add(self.origin[position], index)
    }

    pub fn at(&self, rw: &mut Rewriter, point: &[Mixed]) -> Vec<Mixed> {
        (0..self.origin.len()).map(|position| self.index_at(rw, position, point)).collect()
    }

    pub fn uses(&self, dim: usize) -> bool {
        self.map.uses_dim(dim)
    }

    /// Whether each index grows evenly along `dim`, so that the loop can start anywhere.
    pub fn is_linear_in(&self, dim: usize) -> bool {
        self.steps(dim).all(|step| step.is_some())
    }

    pub fn motion(&self, dim: usize) -> Motion {
        match self.motion_either_way(dim) {
            Motion::Along { step: ..0, .. } => Motion::Irregular,
            motion => motion,
        }
    }

    /// Like [`Self::motion`], but the step may be negative, which only a plain read can follow.
    pub fn motion_either_way(&self, dim: usize) -> Motion {
        let mut moving = self.steps(dim).enumerate().filter(|(_, step)| *step != Some(0));
        match (moving.next(), moving.next()) {
            (None, _) => Motion::Still,
            (Some((position, Some(step))), None) => Motion::Along { position, step },
            _ => Motion::Irregular,
        }
    }

    /// Lets loop `dim`, in which the indices are linear, begin at `start`.
    pub fn shift(&mut self, rw: &mut Rewriter, dim: usize, start: Mixed) {
        let steps: Shape = self.steps(dim).map(|step| step.expect("a linear index")).collect();
        for (origin, step) in self.origin.iter_mut().zip(steps) {
            let distance = rw.mul(start, step);
            *origin = rw.add(*origin, distance);
        }
    }

    /// For each loop, roughly how many elements of a `ty` apart two steps are.
    pub fn strides(&self, ty: &Type) -> Shape {
        let layout = estimated_strides(ty);
        (0..self.map.dims()).map(|dim| self.stride(&layout, dim)).collect()
    }

    fn stride(&self, layout: &[i64], dim: usize) -> i64 {
        let mut total: i64 = 0;
        for (step, &stride) in self.steps(dim).zip(layout) {
            let distance = step.unwrap_or(TYPICAL_SIZE).saturating_mul(stride);
            total = total.saturating_add(distance.saturating_abs());
        }
        total
    }

    /// By how much each index grows along `dim`.
    pub fn steps(&self, dim: usize) -> impl Iterator<Item = Option<i64>> + '_ {
        self.map.results().iter().map(move |index| match index {
            _ if !index.uses_dim(dim) => Some(0),
            AffineExpr::Dim(_) => Some(1),
            _ => Some(index.linear(self.map.dims())?.coefficients[dim]),
        })
    }
}

/// An operand of a loop nest.
#[derive(Clone, Debug)]
pub struct Operand {
    /// A tensor, a memref or a scalar.
    pub value: Value,
    pub indexing: Indexing,
    /// The body's argument for the current element, if the body reads it.
    pub element: Option<Value>,
    /// Whether a loop that is an index by itself runs over all of that dimension.
    pub is_whole: bool,
    /// In a prologue or an epilogue, the position of the main output that this is.
    pub accumulator: Option<usize>,
    /// Set if the value is a view whose offset is dynamic only because it is one of these.
    pub section: Option<Section>,
}

/// One of several equal parts of a buffer, whose offsets are `offset + stride * index`.
#[derive(Clone, Copy, Debug)]
pub struct Section {
    pub offset: i64,
    pub stride: i64,
    pub index: Mixed,
    pub count: i64,
}

impl Operand {
    pub fn new(value: Value, map: AffineMap) -> Self {
        let is_whole = map.results().iter().all(|index| !matches!(index, AffineExpr::Binary(..)));
        let indexing = Indexing::new(map);
        Self { value, indexing, element: None, is_whole, accumulator: None, section: None }
    }

    pub fn uses(&self, dim: usize) -> bool {
        self.indexing.uses(dim)
    }

    pub fn is_same_place(&self, other: &Self) -> bool {
        self.value == other.value && self.indexing == other.indexing
    }

    /// Whether the type says exactly how far apart two steps of `dim` are.
    pub fn has_static_stride(&self, module: &Module, dim: usize) -> bool {
        module.ty(self.value).strided().is_some_and(|strided| {
            let mut steps = self.indexing.steps(dim).zip(strided.strides);
            steps.all(|(step, stride)| step == Some(0) || step.is_some() && stride != DYNAMIC)
        })
    }

    /// Roughly how many elements apart two steps of `dim` are. Exact where it is 0 or 1.
    pub fn stride(&self, module: &Module, dim: usize) -> i64 {
        if !self.uses(dim) {
            return 0;
        }
        self.indexing.stride(&estimated_strides(module.ty(self.value)), dim)
    }
}

fn estimated_strides(ty: &Type) -> Shape {
    let known = ty.strided().map(|strided| strided.strides);
    let is_view = ty.as_memref().is_some_and(|memref| memref.layout != Layout::Identity);
    let mut strides = Shape::from_elem(0, ty.rank());
    // A dynamic innermost stride is taken to be small, but not 1.
    let mut dense = if ty.is_tensor() { 1 } else { 3 };
    for (dim, &size) in ty.shape().iter().enumerate().rev() {
        let stride = known.as_ref().map(|known| known[dim]).filter(|&stride| stride != DYNAMIC);
        strides[dim] = stride.unwrap_or(dense);
        dense = strides[dim].saturating_mul(estimate(size));
        // The rows of a view may be a few columns of far longer ones.
        if is_view {
            dense = dense.max(TYPICAL_SIZE);
        }
    }
    strides
}
