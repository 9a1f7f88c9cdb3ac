//! Views with another type.

use crate::dialect::prelude::*;

op_struct! {
    /// The same view under a type that says more or less.
    pub struct Cast = "memref.cast" {
        pub source: Value,
    }
    syntax "$source $attrs : $type(source) to $result"
}

impl Definition for Cast {
    view_source!(source);
    sizes!(Like(source));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.any_memref(self.source)?, v.any_memref(v.result_value()?)?);
        if let (Some(from), Some(to)) = (source.as_memref(), result.as_memref())
            && from.layout != to.layout
        {
            let (from, to) = (v.strided(source)?, v.strided(result)?);
            let mut dims =
                from.strides.iter().zip(&to.strides).zip(source.shape().iter().zip(result.shape()));
            let agree =
                dims.all(|((&a, &b), sizes)| may_agree(a, b) || *sizes.0 == 1 || *sizes.1 == 1);
            ensure!(
                v,
                agree && may_agree(from.offset, to.offset),
                "the layouts {from} and {to} disagree"
            );
        }
        v.compatible(source, result)
    }

    simplify!(folds: [of_cast]);
}

op_struct! {
    /// Any strided view of the source's root buffer.
    pub struct ReinterpretCast = "memref.reinterpret_cast" {
        pub source: Value,
        /// One offset, which counts from the root buffer's start.
        pub slice: Slice,
    }
}

impl ReinterpretCast {
    const LABELS: [&str; 3] = [" offset", ", sizes", ", strides"];
}

impl Definition for ReinterpretCast {
    view_source!(source);
    sizes!(Listed(slice.sizes));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }

    fn parse(&mut self, p: &mut Parser) -> Result<()> {
        p.format(self, "$source to")?;
        let Slice { offsets, sizes, strides } = &mut self.slice;
        for (labels, list) in Self::LABELS.into_iter().zip([offsets, sizes, strides]) {
            labels.split_whitespace().try_for_each(|token| p.expect(token))?;
            p.expect(":")?;
            *list = p.list("[", "]", Parser::mixed)?;
        }
        p.format(self, "$attrs : $type(source) to $result")
    }

    fn print(&self, p: &mut Printer) {
        p.format(self, "$source to");
        let Slice { offsets, sizes, strides } = &self.slice;
        for (label, list) in Self::LABELS.into_iter().zip([offsets, sizes, strides]) {
            write!(p, "{label}: [");
            list.print(p, label);
            p.text("]");
        }
        p.format(self, " $attrs : $type(source) to $result");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.any_memref(self.source)?, v.memref(v.result_value()?)?);
        let Slice { offsets, sizes, strides } = &self.slice;
        v.count("offset", offsets.len(), 1)?;
        v.count("strides", strides.len(), result.rank())?;
        v.mixed(offsets)?;
        v.mixed(strides)?;
        v.listed_shape(sizes, result)?;
        v.same_element(result, source)?;
        let known = |&entry: &Mixed| v.known(entry).unwrap_or(DYNAMIC);
        v.view_layout(
            result,
            &Strided { offset: known(&offsets[0]), strides: strides.iter().map(known).collect() },
        )
    }
}

op_struct! {
    /// A typed view of a buffer of bytes.
    pub struct View = "memref.view" {
        pub source: Value,
        pub byte_shift: Value,
        pub sizes: Values,
    }
    syntax "$source[$byte_shift][$sizes] $attrs : $type(source) to $result"
}

impl Definition for View {
    view_source!(source);
    sizes!(Requested(sizes));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.memref(self.source)?, v.memref(v.result_value()?)?);
        let is_bytes = source.rank() == 1 && source.element() == Scalar::I8.into();
        ensure!(v, is_bytes, "expected one dimension of `i8`, found `{source}`");
        v.row_major(source)?;
        v.row_major(result)?;
        v.index(&[self.byte_shift])?;
        v.dynamic_sizes(result, &self.sizes)
    }
}

op_struct! {
    /// The same view, claimed to be aligned.
    pub struct AssumeAlignment = "memref.assume_alignment" {
        pub source: Value,
        pub alignment: i64,
    }
    syntax "$source, $alignment $attrs : $type(source) => $type(source)"
}

impl Definition for AssumeAlignment {
    view_source!(source);
    sizes!(Like(source));

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Partial);
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let is_power = u32::try_from(self.alignment).is_ok_and(u32::is_power_of_two);
        ensure!(v, is_power, "expected a power of two, found {}", self.alignment);
        v.expect_result(v.any_memref(self.source)?)
    }
}

op_struct! {
    /// The same view in another memory space.
    pub struct MemorySpaceCast = "memref.memory_space_cast" {
        pub source: Value,
    }
    syntax "$source $attrs : $type(source) to $result"
}

impl Definition for MemorySpaceCast {
    view_source!(source);
    sizes!(Like(source));

    fn verify(&self, v: &Verifier) -> Result<()> {
        let (source, result) = (v.any_memref(self.source)?, v.any_memref(v.result_value()?)?);
        let anywhere =
            |ty: &Type| ty.as_memref().map(|memref| MemRefType { space: None, ..memref.clone() });
        ensure!(
            v,
            anywhere(source) == anywhere(result),
            "`{source}` and `{result}` differ in more than their space"
        );
        v.same_element(result, source)
    }
}
