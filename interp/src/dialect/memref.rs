//! Allocation, globals, and the views that only memrefs have.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::prelude::*;
use super::shaped::as_spelt;
use crate::machine::fill_dynamic;
use crate::memory::Buffer;
use crate::view::Lanes;

impl Machine<'_> {
    pub(super) fn allocate(&self, op: OpId, sizes: &[Value], symbols: &[Value]) -> Outcome<Datum> {
        let (ty, shape) = (self.result_type(op), self.result_shape(op, sizes)?);
        let element = Element::of(ty)?;
        element.array_bytes(&shape)?;
        let Some(layout) = ty.as_memref().and_then(|memref| memref.layout.strided(&shape)) else {
            // Such a layout cannot be observed.
            return Ok(self.memory.zeros(&shape, element)?.into());
        };
        let mut symbols = self.indices(symbols)?.into_iter();
        let offset = fill_dynamic(&[layout.offset], &mut symbols)[0];
        let strides = fill_dynamic(&layout.strides, &mut symbols);
        let laid_out =
            self.memory.zeros(&[0], element.clone())?.with_layout(offset, shape, strides);
        let end = if laid_out.is_empty() { 0 } else { laid_out.span().1 + 1 };
        let root = self.memory.zeros(&[end.clamp(0, i64::MAX.into()) as i64], element)?;
        let view = View { buffer: root.buffer, ..laid_out };
        view.ensure_within_root()?;
        Ok(view.into())
    }

    pub(super) fn reallocate(&self, op: OpId, fields: &memref::Realloc) -> Outcome<Datum> {
        let (old, shape) =
            (self.array(fields.source)?, self.result_shape(op, fields.size.as_slice())?);
        let new = self.memory.zeros(&shape, old.element.clone())?;
        let kept = [old.shape[0].min(shape[0])];
        new.window(&[0], &kept).assign(&old.window(&[0], &kept));
        Ok(new.into())
    }

    pub(super) fn global(&mut self, name: &Name) -> Outcome<Datum> {
        if let Some(view) = self.globals.get(name) {
            return Ok(view.clone().into());
        }
        let global = self.symbols.get(name).and_then(|&op| self.module.get::<memref::Global>(op));
        let is_defined = |global: &&memref::Global| {
            global.initial.is_some() || global.visibility.as_deref() == Some("private")
        };
        let Some(global) = global.filter(is_defined) else {
            fail!("the global @{name} is declared but not defined");
        };
        let mut view = self.memory.zeros(global.ty.shape(), Element::of(&global.ty)?)?;
        if let Some(Attribute::Dense(dense)) = &global.initial {
            view.assign(&self.memory.constant(dense)?);
        }
        set_writable(&mut view, !global.constant);
        self.globals.insert(name.clone(), view.clone());
        Ok(view.into())
    }

    pub(super) fn buffer_of(&self, fields: &bufferization::ToBuffer) -> Outcome<Datum> {
        let mut copy = self.memory.copy(&*self.array(fields.tensor)?)?;
        set_writable(&mut copy, !fields.read_only);
        Ok(copy.into())
    }

    pub(crate) fn restore_globals(&mut self, saved: FxHashMap<Name, Vec<u8>>) {
        for (name, bytes) in saved {
            if let Ok(Datum::Array(view)) = self.global(&name)
                && view.extent() == bytes.len()
            {
                view.buffer.bytes.borrow_mut().copy_from_slice(&bytes);
            }
        }
    }

    pub(crate) fn saved_globals(&self) -> FxHashMap<Name, Vec<u8>> {
        let mutable = self.globals.iter().filter(|(_, view)| view.buffer.writable);
        mutable.map(|(name, view)| (name.clone(), view.buffer.bytes.borrow().clone())).collect()
    }

    pub(super) fn atomic_update(&mut self, op: OpId, fields: &memref::AtomicRmw) -> Outcome<Datum> {
        let (dest, value) = (self.destination(op, fields.memref)?, self.number(fields.value)?);
        let position = dest.locate(&self.indices(&fields.indices)?)?;
        let (old, kind) = (dest.number(position), fields.kind.combining_kind());
        dest.set_number(position, kind.map_or(value, |kind| eval::combine(kind, old, value)));
        Ok(old.into())
    }

    pub(super) fn update_by_body(
        &mut self,
        op: OpId,
        fields: &memref::GenericAtomicRmw,
    ) -> Outcome<Datum> {
        let dest = self.destination(op, fields.memref)?;
        let position = dest.locate(&self.indices(&fields.indices)?)?;
        let old = dest.number(position);
        dest.set_number(
            position,
            self.run_region(op, 0, [old.into()].into_iter().collect())?[0].number()?,
        );
        Ok(old.into())
    }

    /// An address that is made up: page-aligned for a whole buffer, and far from every other one.
    pub(super) fn address(&self, source: Value) -> Outcome<Datum> {
        let view = self.array(source)?;
        let identity = Rc::<Buffer>::as_ptr(&view.buffer).addr() as i64;
        Ok((((identity << 28) & (i64::MAX >> 1)) + view.root as i64).into())
    }

    pub(super) fn strided_metadata(&self, op: OpId, source: Value) -> Outcome<Datums> {
        let view = self.array(source)?;
        let mut root = view.with_layout(0, Shape::new(), Shape::new());
        let mut users = self.module.users(self.module.result(op));
        let is_only_reinterpreted =
            users.all(|user| self.module.is::<memref::ReinterpretCast>(user));
        if !is_only_reinterpreted && root.ensure_within_root().is_err() {
            // The root of an empty buffer has no element to load, so it gets one.
            root = self.memory.zeros(&[], view.element.clone())?;
        }
        let numbers =
            [view.offset].into_iter().chain(view.shape.clone()).chain(view.strides.clone());
        Ok([root.into()].into_iter().chain(numbers.map(Datum::from)).collect())
    }

    pub(super) fn transpose_view(&self, op: OpId, fields: &memref::Transpose) -> Outcome<Datum> {
        let view = self.array(fields.source)?.select_dims(fields.permutation.plain_dims());
        view.ensure_type(self.result_type(op))?;
        Ok(as_spelt(view, self.result_type(op)))
    }

    pub(super) fn reinterpret(&self, op: OpId, fields: &memref::ReinterpretCast) -> Outcome<Datum> {
        let (source, Slice { offsets, sizes, strides }) =
            (self.array(fields.source)?, &fields.slice);
        let view = source.with_layout(
            self.index(offsets[0])?,
            self.indices(sizes)?,
            self.indices(strides)?,
        );
        view.ensure_within_root()?;
        ensure!(
            view.is_empty() || !view.buffer.has_gaps,
            "an argument with gaps cannot be reinterpreted"
        );
        view.ensure_type(self.result_type(op))?;
        Ok(as_spelt(view, self.result_type(op)))
    }

    pub(super) fn view_bytes(&self, op: OpId, fields: &memref::View) -> Outcome<Datum> {
        let (source, shift) = (self.array(fields.source)?, self.index(fields.byte_shift)?);
        let (shape, element) =
            (self.result_shape(op, &fields.sizes)?, Element::of(self.result_type(op))?);
        let bytes = element.array_bytes(&shape)?.saturating_sub(element.padding()) as i64;
        let available = source.count();
        ensure!(
            (0..=available - bytes).contains(&shift),
            "a view of {bytes} bytes at byte {shift} does not fit a buffer of {available}"
        );
        let mut view = source.retyped(shift as usize, &shape, element);
        let is_narrow = view.element.vector.is_none() && view.element.scalar.has_spare_bits();
        if is_narrow && self.module.attributes(op).get(vector::UNPACKED).is_none() {
            view.lanes = Lanes::MovedPacked(bytes as usize);
        }
        Ok(view.into())
    }

    pub(super) fn assume_alignment(&self, fields: &memref::AssumeAlignment) -> Outcome<Datum> {
        let (view, alignment) = (self.array(fields.source)?, fields.alignment);
        let first =
            view.offset.wrapping_mul(view.element.bytes as i64).wrapping_add(view.root as i64);
        let is_aligned = view.is_empty() || first.checked_rem(alignment) == Some(0);
        ensure!(is_aligned, "the view is not aligned to {alignment} bytes");
        Ok(Datum::Array(view))
    }
}

/// Decides, while a new buffer has no other view, whether it may be written.
fn set_writable(view: &mut View, writable: bool) {
    if let Some(buffer) = Rc::get_mut(&mut view.buffer) {
        buffer.writable = writable;
    }
}
