//! Reading and writing vectors through a strided window of memory.
//!
//! Transfers, loads and stores and their masked forms all become a [`Window`]. Rectangular masks
//! and out-of-bounds dimensions are bounds on its axes, so they cost a count for each register or
//! a branch for each row. No byte of an inactive element is touched.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Dims, Grid, Origin, Registers, Vector, row_major};
use crate::legalize::emitter::Emitter;
use crate::legalize::number::Element;
use crate::lir::{Address, Binary, IntCond, Value};

#[derive(Clone)]
pub struct Window {
    /// The address of the first element.
    pub start: Address,
    pub element: Element,
    /// One for each dimension of the vector.
    pub axes: SmallVec<[Axis; 4]>,
    /// With the vector's shape: the elements that are accessed, if within the bounds.
    pub mask: Option<Vector>,
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub size: usize,
    /// In bytes; 0 for a broadcast.
    pub stride: Value,
    /// Only indices below this signed number are accessed.
    pub bound: Option<Value>,
}

#[derive(Clone, Copy)]
struct Row {
    start: Address,
    /// A flag, unless the row is always accessed.
    active: Option<Value>,
}

impl Window {
    /// Elements that follow each other in row-major order.
    pub fn dense(e: &mut Emitter, start: Address, element: Element, shape: &[usize]) -> Window {
        let axis = |(&size, stride): (&usize, usize)| Axis {
            size,
            stride: e.i64((stride * element.bytes()) as i64),
            bound: None,
        };
        Window {
            start,
            element,
            axes: shape.iter().zip(row_major(shape)).map(axis).collect(),
            mask: None,
        }
    }

    pub fn shape(&self) -> Dims {
        self.axes.iter().map(|axis| axis.size).collect()
    }

    pub fn lane_axis(&self) -> Option<usize> {
        self.axes.iter().rposition(|axis| axis.size != 1)
    }
}

impl Emitter {
    /// Inactive elements come from `padding`: a scalar, or a vector of the window's shape. Without
    /// it, the window has neither bounds nor a mask.
    pub fn read(&mut self, window: &Window, padding: Option<&Vector>) -> Vector {
        let (element, stored) = (window.element, window.element.in_memory());
        if element != stored {
            let padding = padding.map(|padding| self.resize_int(padding, false, stored));
            let raw = self.read(&Window { element: stored, ..window.clone() }, padding.as_ref());
            return self.resize_int(&raw, false, element);
        }
        if padding.is_none_or(|padding| padding.grid.is_scalar())
            && let Some((swapped, dims)) = self.along_memory(window)
        {
            let vector = self.read(&swapped, padding);
            return self.swap_dims(&vector, &swapped.shape(), dims);
        }
        let shape = window.shape();
        let grid = Grid::new(self.isa(), &shape, element.lane());
        let (rows, lanes) = self.rows(window);
        let mask = window.mask.as_ref().map(|mask| self.with_mask_lane(mask, grid.lane));
        let is_whole =
            mask.is_none() && lanes.bound.is_none() && rows.iter().all(|row| row.active.is_none());
        let padding = padding.filter(|_| !is_whole).map(|padding| match padding.grid.is_scalar() {
            true => self.fill(padding, &shape),
            false => padding.clone(),
        });

        let is_broadcast = self.as_int(lanes.stride) == Some(0);
        let per_row = grid.registers_per_row();
        let mut registers = Registers::with_capacity(rows.len() * per_row);
        let may_repeat = window.axes.iter().any(|axis| self.as_int(axis.stride) == Some(0));
        let mut first_at = FxHashMap::default();
        for (number, row) in rows.iter().enumerate() {
            let address = (row.start.base, row.start.offset);
            let first =
                if may_repeat { *first_at.entry(address).or_insert(number) } else { number };
            for column in grid.columns() {
                let index = registers.len();
                let register = if is_whole && first < number {
                    registers[index - (number - first) * per_row]
                } else if is_whole && is_broadcast && column.start > 0 {
                    self.resized(registers[index - 1], column.ty)
                } else {
                    let mask = mask.as_ref().map(|mask| mask.registers[index]);
                    let run = self.run_of(row.start, lanes, column, element, mask);
                    match &padding {
                        Some(padding) => self.read_run(run, row.active, padding.registers[index]),
                        None => self.read_whole(run),
                    }
                };
                registers.push(register);
            }
        }
        let origin = (is_whole && !grid.is_scalar() && !is_broadcast).then(|| {
            let rows = rows.iter().map(|row| row.start).collect();
            Rc::new(Origin::Memory { epoch: self.epoch(), rows, stride: lanes.stride })
        });
        Vector { element, grid, registers, origin }
    }

    pub fn write(&mut self, window: &Window, vector: &Vector) {
        let (element, stored) = (window.element, window.element.in_memory());
        if element != stored {
            let raw = self.resize_int(vector, false, stored);
            return self.write(&Window { element: stored, ..window.clone() }, &raw);
        }
        if let Some((swapped, dims)) = self.along_memory(window) {
            let vector = self.swap_dims(vector, &window.shape(), dims);
            return self.write(&swapped, &vector);
        }
        let grid = vector.grid;
        let (rows, lanes) = self.rows(window);
        let mask = window.mask.as_ref().map(|mask| self.with_mask_lane(mask, grid.lane));
        self.memory_may_change();
        if let Some(bound) = lanes.bound {
            // Made before the branches, the masks serve all rows.
            for column in grid.columns() {
                let limit = self.binary_imm(Binary::Sub, bound, column.start as i64);
                self.first_lanes(column.ty, limit);
            }
        }
        for (number, row) in rows.iter().enumerate() {
            self.when(row.active, |e| {
                for (index, column) in (number * grid.registers_per_row()..).zip(grid.columns()) {
                    let mask = mask.as_ref().map(|mask| mask.registers[index]);
                    let run = e.run_of(row.start, lanes, column, element, mask);
                    e.write_run(run, vector.registers[index]);
                }
            });
        }
    }

    /// Writes `vector` to the scratch memory in row-major order, and gives the address.
    pub fn spill(&mut self, vector: &Vector, shape: &[usize]) -> Value {
        let start = self.scratch(vector.grid.elements() * vector.element.bytes());
        let window = Window::dense(self, start.into(), vector.element, shape);
        self.write(&window, vector);
        start
    }

    /// The scalar at `index` of the elements from `start`.
    pub fn read_element(&mut self, start: Value, index: Value, element: Element) -> Value {
        let at = self.step_imm(start, index, element.bytes() as i64);
        let window = Window::dense(self, at.into(), element, &[]);
        self.read(&window, None).registers[0]
    }

    /// The window with two axes exchanged, if that puts its lanes next to each other in memory.
    fn along_memory(&mut self, window: &Window) -> Option<(Window, [usize; 2])> {
        let lanes = window.lane_axis()?;
        let bytes = window.element.bytes() as i64;
        if self.as_int(window.axes[lanes].stride).is_some_and(|s| s == 0 || s == bytes) {
            return None;
        }
        let is_dense = |axis: &Axis| axis.size > 1 && self.as_int(axis.stride) == Some(bytes);
        let dims = [window.axes.iter().position(is_dense)?, lanes];
        let mask = window.mask.as_ref().map(|mask| self.swap_dims(mask, &window.shape(), dims));
        let mut axes = window.axes.clone();
        axes.swap(dims[0], dims[1]);
        Some((Window { axes, mask, ..*window }, dims))
    }

    fn swap_dims(&mut self, vector: &Vector, shape: &[usize], [a, b]: [usize; 2]) -> Vector {
        let (mut strides, mut shape) = (row_major(shape), Dims::from_slice(shape));
        strides.swap(a, b);
        shape.swap(a, b);
        self.view(vector, &shape, 0, &strides)
    }

    /// The rows, and the axis within them, whose bound is absent or between 0 and its size.
    fn rows(&mut self, window: &Window) -> (SmallVec<[Row; 8]>, Axis) {
        let mut rows: SmallVec<[Row; 8]> = smallvec![Row { start: window.start, active: None }];
        let lane_axis = window.lane_axis();
        let mut lanes = None;
        for (dim, &axis) in window.axes.iter().enumerate() {
            let is_tight = |&bound: &Value| self.as_int(bound).is_none_or(|n| n < axis.size as i64);
            let bound = axis.bound.filter(is_tight);
            if Some(dim) == lane_axis {
                let bound = bound.map(|bound| {
                    let bound = self.binary_imm(Binary::Smin, bound, axis.size as i64);
                    self.binary_imm(Binary::Smax, bound, 0)
                });
                lanes = Some(Axis { bound, ..axis });
                continue;
            }
            for row in std::mem::take(&mut rows) {
                for index in 0..axis.size {
                    let inside =
                        bound.map(|bound| self.icmp_imm(IntCond::Sgt, bound, index as i64));
                    let inside = inside.filter(|&flag| self.as_int(flag) != Some(1));
                    let active = self.both(row.active, inside);
                    rows.push(Row { start: self.advance(row.start, axis.stride, index), active });
                }
            }
        }
        let bytes = window.element.bytes() as i64;
        (rows, lanes.unwrap_or_else(|| Axis { size: 1, stride: self.i64(bytes), bound: None }))
    }
}
