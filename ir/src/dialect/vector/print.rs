//! Printing.

use crate::dialect::prelude::*;

op_struct! {
    /// Prints a scalar, a vector, a string or punctuation.
    pub struct Print = "vector.print" {
        pub source: Option<Value>,
        pub text: Option<Name> = "stringLiteral",
        pub punctuation: Punctuation,
    }
    syntax "{$source : $type(source)}{ str $text}{ punctuation <$punctuation>} $attrs"
}

impl Definition for Print {
    fn effects(&self, report: &mut dyn FnMut(Effect)) {
        report(Effect::Output);
    }

    fn print(&self, p: &mut Printer) {
        p.format(self, "{$source : $type(source)}{ str $text}");
        if self.punctuation != Punctuation::Newline {
            p.format(self, " punctuation <$punctuation>");
        }
        p.format(self, " $attrs");
    }

    fn verify(&self, v: &Verifier) -> Result<()> {
        if let Some(ty) = self.source.map(|source| v.ty(source)) {
            ensure!(
                v,
                ty.is_scalar() || ty.is_vector(),
                "expected a scalar or a vector, found `{ty}`"
            );
        }
        let is_alone = self.source.is_none() && self.punctuation == Punctuation::Newline;
        ensure!(v, self.text.is_none() || is_alone, "a string takes no value and no punctuation");
        Ok(())
    }
}
