//! The `vector` dialect.

mod access;
mod lanes;
mod reduce;

use super::prelude::*;

impl Machine<'_> {
    pub(super) fn evaluate_vector(&mut self, op: OpId) -> Outcome<Datum> {
        match self.module.op(op) {
            Op::TransferRead(x) => self.transfer_read(op, x),
            Op::TransferWrite(x) => self.transfer_write(op, x),
            Op::VectorLoad(x) => self.vector_load(op, x.base, &self.indices(&x.indices)?),
            Op::VectorStore(x) => {
                self.vector_store(op, x.value, x.base, &self.indices(&x.indices)?)
            }
            Op::MaskedLoad(_) | Op::ExpandLoad(_) | Op::VectorGather(_) => self.masked_load(op),
            Op::MaskedStore(_) | Op::CompressStore(_) | Op::VectorScatter(_) => {
                self.masked_store(op)
            }
            Op::TypeCast(x) => self.type_cast(op, x.source),

            Op::Contract(x) => self.contract(x),
            Op::OuterProduct(x) => self.outer_product(op, x),
            Op::Reduction(x) => self.reduction(x),
            Op::MultiReduction(x) => self.multi_reduction(x),

            Op::CreateMask(x) => self.box_mask(op, &self.indices(&x.bounds)?),
            Op::ConstantMask(x) => self.box_mask(op, &x.bounds),
            Op::VectorExtract(x) => self.extract(op, x),
            Op::VectorInsert(x) => self.insert(op, x),
            Op::ExtractStridedSlice(x) => self.extract_window(op, x),
            Op::InsertStridedSlice(x) => self.insert_window(op, x),
            Op::Broadcast(x) => self.broadcast(op, x.source),
            Op::Step(_) => self.vector(op, |lane| Ok(Number::index(lane[0]))),
            Op::VectorFromElements(x) => self.collect_elements(op, &x.elements),
            Op::Shuffle(x) => self.shuffle(op, x),
            Op::Interleave(x) => self.interleave(op, x),
            Op::VectorTranspose(x) => self.transpose(x),
            Op::ShapeCast(x) => self.shape_cast(op, x.source),
            Op::VectorBitCast(x) => self.bitcast_lanes(op, x.source),
            other => fail!("`{}` cannot be run", other.name()),
        }
    }

    /// The result of `op`, with the number that `at` gives in each lane.
    fn vector(&self, op: OpId, at: impl FnMut(&[i64]) -> Outcome<Number>) -> Outcome<Datum> {
        let scalar = self.module.scalar(self.module.result(op));
        Ok(self.memory.generate(self.result_type(op).shape(), scalar, at)?.into())
    }

    /// Whether the enclosing `vector.mask`, if there is one, lets a lane take part.
    fn is_active(&self, lane: &[i64]) -> bool {
        self.mask.as_ref().is_none_or(|mask| mask.is_set(lane))
    }

    pub(super) fn masked(&mut self, op: OpId, fields: &vector::Mask) -> Outcome<Datums> {
        let mask = self.array(fields.mask)?;
        self.mask = Some(mask.clone());
        let mut results = self.run_region(op, 0, Datums::new())?;
        self.mask = None;
        if let Some(pass_thru) = self.optional_array(fields.pass_thru)? {
            let active = results[0].array()?;
            let blend =
                |lane: &[i64]| Ok(if mask.is_set(lane) { active } else { &pass_thru }.at(lane));
            results[0] = self.vector(op, blend)?;
        }
        Ok(results)
    }

    pub(super) fn print(&self, fields: &vector::Print) -> Outcome {
        if let Some(text) = &fields.text {
            self.host.borrow_mut().print_text(text);
            return Ok(());
        }
        match fields.source.map(|source| self.get(source)).transpose()? {
            Some(Datum::Number(number)) => self.host.borrow_mut().print_number(*number),
            Some(Datum::Array(view)) if view.shape.is_empty() => {
                self.print_lanes(&view.reshaped(&[1]))
            }
            Some(Datum::Array(view)) => self.print_lanes(view),
            None => {}
        }
        self.punctuate(fields.punctuation);
        Ok(())
    }

    fn print_lanes(&self, view: &View) {
        let Some(&size) = view.shape.first() else {
            return self.host.borrow_mut().print_number(view.at(&[]));
        };
        for at in 0..size {
            self.punctuate(if at == 0 { Punctuation::Open } else { Punctuation::Comma });
            self.print_lanes(&view.inner(&[at]));
        }
        self.punctuate(Punctuation::Close);
    }

    fn punctuate(&self, punctuation: Punctuation) {
        let text = match punctuation {
            Punctuation::None => return,
            Punctuation::Newline => "\n",
            Punctuation::Comma => ", ",
            Punctuation::Open => "( ",
            Punctuation::Close => " )",
        };
        self.host.borrow_mut().print_text(text);
    }
}
