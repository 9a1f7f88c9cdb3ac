//! What an IR value becomes, and its flat form for block parameters and captures.

use std::rc::Rc;

use smallvec::SmallVec;
use veclift_ir::{self as ir, DYNAMIC, Mixed, Strided};

use super::function::Lowering;
use super::number::Element;
use super::vector::{Bounds, Dims, Grid, Registers, Vector};
use crate::lir::{Lane, Type, Value, Values};

#[derive(Clone, Default)]
pub enum Lowered {
    #[default]
    Missing,
    /// A scalar, or a vector of one element.
    Scalar(Value),
    Vector(Box<Vector>),
    Rectangle(Box<Bounds>),
    MemRef(Rc<Descriptor>),
    /// The descriptor in memory is never written again.
    Unranked {
        rank: Value,
        descriptor: Value,
    },
}

/// The fields of [`veclift_runtime::abi::descriptor`], each an `I64`.
#[derive(Clone)]
pub struct Descriptor {
    pub root: Value,
    pub extent: Value,
    pub writable: Value,
    pub offset: Value,
    pub sizes: Values,
    pub strides: Values,
}

impl Descriptor {
    /// In the order of their slots.
    pub fn fields(&self) -> impl Iterator<Item = Value> + '_ {
        let dims = self.sizes.iter().chain(&self.strides).copied();
        [self.root, self.extent, self.writable, self.offset].into_iter().chain(dims)
    }

    pub fn from_fields(fields: &[Value]) -> Descriptor {
        let (&[root, extent, writable, offset], dims) =
            fields.split_first_chunk().expect("a descriptor has four fixed fields");
        let (sizes, strides) = dims.split_at(dims.len() / 2);
        Descriptor { root, extent, writable, offset, sizes: sizes.into(), strides: strides.into() }
    }
}

/// What a memref type says of each field of its descriptor: a number or [`DYNAMIC`].
pub fn static_fields(ty: &ir::Type) -> SmallVec<[i64; 12]> {
    let Strided { offset, strides } = strided(ty);
    let dims = ty.shape().iter().copied().chain(strides);
    [DYNAMIC, DYNAMIC, DYNAMIC, offset].into_iter().chain(dims).collect()
}

/// A layout that has no strides can only be observed through indices, so it is stored row-major.
pub fn strided(ty: &ir::Type) -> Strided {
    ty.strided().unwrap_or_else(|| Strided::row_major(ty.shape()))
}

pub fn dims(shape: &[i64]) -> Dims {
    shape.iter().map(|&size| size as usize).collect()
}

pub fn element_of(ty: &ir::Type) -> Element {
    ty.scalar().expect("a type that holds numbers").into()
}

/// The size of one element of a memref.
pub fn element_bytes(ty: &ir::Type) -> usize {
    ty.element_bytes()
}

impl Lowering<'_, '_> {
    pub fn element(&self, value: ir::Value) -> Element {
        element_of(self.module.ty(value))
    }

    /// The shape of a vector or a scalar.
    pub fn shape(&self, value: ir::Value) -> Dims {
        dims(self.module.ty(value).shape())
    }

    pub fn lowered(&self, value: ir::Value) -> &Lowered {
        &self.program.values[value]
    }

    pub fn scalar(&self, value: ir::Value) -> Value {
        match self.lowered(value) {
            Lowered::Scalar(scalar) => *scalar,
            _ => unreachable!("{value} is not a scalar that was lowered"),
        }
    }

    /// An integer scalar as an `I64`.
    pub fn word(&mut self, value: ir::Value, signed: bool) -> Value {
        let (scalar, element) = (self.scalar(value), self.element(value));
        self.e.widen(scalar, element, signed)
    }

    pub fn scalars(&self, values: &[ir::Value]) -> Values {
        values.iter().map(|&value| self.scalar(value)).collect()
    }

    pub fn mixed(&mut self, index: Mixed) -> Value {
        match index {
            Mixed::Static(number) => self.e.i64(number),
            Mixed::Dynamic(value) => self.scalar(value),
        }
    }

    pub fn all_mixed(&mut self, indices: &[Mixed]) -> Values {
        indices.iter().map(|&index| self.mixed(index)).collect()
    }

    /// A vector or a scalar.
    pub fn vector(&mut self, value: ir::Value) -> Vector {
        self.vector_beside(value, Element::BOOL.lane())
    }

    /// Like [`Lowering::vector`], but a rectangle is built with lanes as wide as `lane`.
    pub fn vector_beside(&mut self, value: ir::Value, lane: Lane) -> Vector {
        match &self.program.values[value] {
            Lowered::Scalar(scalar) => Vector::scalar(&self.e, self.element(value), *scalar),
            Lowered::Vector(vector) => (**vector).clone(),
            Lowered::Rectangle(bounds) => {
                let shape = self.shape(value);
                self.e.mask_of_bounds(&shape, bounds, lane)
            }
            _ => unreachable!("{value} is not a vector that was lowered"),
        }
    }

    pub fn descriptor(&self, value: ir::Value) -> Rc<Descriptor> {
        match self.lowered(value) {
            Lowered::MemRef(descriptor) => descriptor.clone(),
            _ => unreachable!("{value} is not a ranked memref that was lowered"),
        }
    }

    pub fn define(&mut self, value: ir::Value, lowered: Lowered) {
        self.program.values[value] = lowered;
    }

    pub fn define_vector(&mut self, value: ir::Value, mut vector: Vector) {
        if vector.grid.is_scalar() {
            return self.define(value, Lowered::Scalar(vector.registers[0]));
        }
        // An index must not be checked as read once and used as read again: threads may race.
        if !vector.element.is_float() && self.module.uses(value).len() > 1 {
            vector.forget_memory();
            vector.registers.iter().for_each(|&register| self.e.forbid_reload(register));
        }
        self.program.listed_registers += vector.registers.len();
        self.define(value, Lowered::Vector(Box::new(vector)));
    }

    /// What the value's type says replaces what `descriptor` computes.
    pub fn define_memref(&mut self, value: ir::Value, descriptor: &Descriptor) {
        let computed: SmallVec<[Value; 12]> = descriptor.fields().collect();
        self.define_fields(value, |_, field| computed[field]);
    }

    /// Defines a ranked memref, asking `dynamic` for each field that its type leaves open.
    pub fn define_fields(
        &mut self,
        value: ir::Value,
        mut dynamic: impl FnMut(&mut Self, usize) -> Value,
    ) {
        let known = static_fields(self.module.ty(value)).into_iter().enumerate();
        let fields: SmallVec<[Value; 12]> = known
            .map(
                |(field, known)| {
                    if known == DYNAMIC { dynamic(self, field) } else { self.e.i64(known) }
                },
            )
            .collect();
        let mut descriptor = Descriptor::from_fields(&fields);
        // A dimension of size 1 may come with any stride, but an access may run on past it.
        if self.module.ty(value).as_memref().is_some_and(|ty| ty.layout == ir::Layout::Identity) {
            descriptor.strides = self.dense_strides(&descriptor.sizes);
        }
        self.define(value, Lowered::MemRef(Rc::new(descriptor)));
    }

    /// The LIR values that stand for `values`, without what their types say.
    pub fn flatten(&mut self, values: &[ir::Value]) -> Registers {
        let mut flat = Registers::new();
        for &value in values {
            match self.lowered(value) {
                Lowered::Scalar(scalar) => flat.push(*scalar),
                Lowered::Unranked { rank, descriptor } => flat.extend([*rank, *descriptor]),
                Lowered::MemRef(descriptor) => {
                    let fields = descriptor.fields().zip(static_fields(self.module.ty(value)));
                    flat.extend(
                        fields.filter(|&(_, known)| known == DYNAMIC).map(|(field, _)| field),
                    );
                }
                _ => {
                    let vector = self.vector(value);
                    flat.extend(self.e.with_mask_lane(&vector, Element::BOOL.lane()).registers);
                }
            }
        }
        flat
    }

    /// The types of what [`Lowering::flatten`] gives.
    pub fn flat_types(&self, values: &[ir::Value]) -> Vec<Type> {
        let mut types = Vec::new();
        for &value in values {
            match self.module.ty(value) {
                ir::Type::UnrankedMemRef(_) => types.extend([Type::I64; 2]),
                ty @ ir::Type::MemRef(_) => {
                    let dynamic = static_fields(ty).into_iter().filter(|&known| known == DYNAMIC);
                    types.extend(dynamic.map(|_| Type::I64));
                }
                _ => types.extend(self.grid(value).cells().map(|cell| cell.ty)),
            }
        }
        types
    }

    /// The inverse of [`Lowering::flatten`].
    pub fn unflatten(&mut self, values: &[ir::Value], flat: &[Value]) {
        let mut flat = flat.iter().copied();
        let mut next = || flat.next().expect("a value for each part");
        for &value in values {
            match self.module.ty(value) {
                ir::Type::UnrankedMemRef(_) => {
                    self.define(value, Lowered::Unranked { rank: next(), descriptor: next() });
                }
                ir::Type::MemRef(_) => self.define_fields(value, |_, _| next()),
                _ => {
                    let grid = self.grid(value);
                    let registers = grid.cells().map(|_| next()).collect();
                    self.define_vector(value, Vector::new(self.element(value), grid, registers));
                }
            }
        }
    }

    pub fn grid(&self, value: ir::Value) -> Grid {
        Grid::new(self.e.isa(), &self.shape(value), self.element(value).lane())
    }
}
