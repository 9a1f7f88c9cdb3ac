//! The steps on loops.

use super::{For, Handle, Schedule};

impl Schedule {
    /// Splits off each loop's last iteration if that is partial, so that the others have tiles of
    /// static size. Returns the loops over full tiles, and the rest.
    pub fn peel(&mut self, loops: Handle<For>) -> (Handle<For>, Handle<For>) {
        let loops = self.name(&loops);
        let ty = "!transform.op<\"scf.for\">";
        let typed = self.new_handles(1);
        self.line(format_args!("{typed} = transform.cast {loops} : {} to {ty}", super::ANY_OP));
        let full = self.new_handles(2);
        let rest = full + 1;
        self.line(format_args!(
            "{full}, {rest} = transform.loop.peel {typed} : ({ty}) -> ({0}, {0})",
            super::ANY_OP
        ));
        (Handle::new(full), Handle::new(rest))
    }

    /// Makes each iteration do the work of `factor`.
    pub fn unroll(&mut self, loops: Handle<For>, factor: usize) {
        let loops = self.name(&loops);
        self.in_place(format_args!("loop.unroll {loops} {{factor = {factor}}}"));
    }

    /// Moves invariant ops out of loops, and lets the loops carry the vectors and slices that each
    /// iteration reads and writes back. For a function, that is done in all its loops.
    pub fn hoist<K>(&mut self, ops: &Handle<K>) {
        let ops = self.name(ops);
        self.in_place(format_args!("loop.hoist_loop_invariant_subsets {ops}"));
    }

    /// Moves only the invariant pure ops out of loops.
    pub fn hoist_invariants<K>(&mut self, ops: &Handle<K>) {
        let ops = self.name(ops);
        self.in_place(format_args!("apply_licm to {ops}"));
    }
}
