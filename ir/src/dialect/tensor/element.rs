//! Single elements and sizes.

use crate::dialect::prelude::*;

op_struct! {
    /// Reads one element.
    pub struct Extract = "tensor.extract" {
        pub source: Value,
        pub indices: Values,
    }
    syntax "$source[$indices] $attrs : $type(source) => $element(source)"
}

impl Definition for Extract {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Read(self.source));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        v.expect_result(&v.tensor(self.source)?.element())?;
        v.indices(self.source, &self.indices)
    }

    simplify!(folds: [of_known_element]);
}

op_struct! {
    /// `dest` with one element replaced.
    pub struct Insert = "tensor.insert" {
        pub value: Value,
        pub dest: Value,
        pub indices: Values,
    }
    syntax "$value into $dest[$indices] $attrs : $type(dest) => $type(dest)"
}

impl Definition for Insert {
    destination!(dest);

    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Write(self.dest));
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        let dest = v.tensor(self.dest)?;
        v.same("the value", v.ty(self.value), &dest.element())?;
        v.indices(self.dest, &self.indices)?;
        v.expect_result(dest)
    }

    simplify!(rewrites: [onto_cast]);
}

op_struct! {
    /// The size of one dimension.
    pub struct Dim = "tensor.dim" {
        pub source: Value,
        pub index: Value,
    }
    syntax "$attrs $source, $index : $type(source) => index"
}

impl Definition for Dim {
    fn verify(&self, v: &Verifier) -> Result<()> {
        v.dimension(v.any_tensor(self.source)?, self.index)
    }

    simplify!(folds: [of_known_size]);
}

op_struct! {
    /// The number of dimensions.
    pub struct Rank = "tensor.rank" {
        pub source: Value,
    }
    syntax "$source $attrs : $type(source) => index"
}

impl Definition for Rank {
    fn verify(&self, v: &Verifier) -> Result<()> {
        v.any_tensor(self.source)?;
        v.expect_result(&Type::INDEX)
    }

    simplify!(folds: [of_ranked]);
}
