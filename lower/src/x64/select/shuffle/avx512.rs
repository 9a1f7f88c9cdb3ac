//! Shuffles across the blocks of an AVX-512 register, which can look lanes up by a vector of
//! indices. Looking up single bytes takes VBMI, which is not part of x86-64-v4.

use super::Pattern;
use crate::x64::inst::{Inst, Reg};
use crate::x64::opcodes as op;
use crate::x64::select::Selector;

impl Selector<'_> {
    pub(super) fn look_up_in_two(&mut self, a: Reg, b: Reg, pattern: &Pattern) -> Option<Reg> {
        let (op, indices) = self.lookup_by([op::VPERMT2D, op::VPERMT2W, op::VPERMT2B], pattern)?;
        Some(self.step(pattern, Inst::new(op).src(a).src(indices).rm(b)))
    }

    /// Any shuffle of one source.
    pub(super) fn look_up(&mut self, a: Reg, pattern: &Pattern) -> Reg {
        if let Some(inst) = move_blocks(a, a, &upper_half_from_second(pattern)) {
            return self.step(pattern, inst);
        }
        if let Some((op, indices)) = self.lookup_by([op::VPERMPS, op::VPERMW, op::VPERMB], pattern)
        {
            return self.step(pattern, Inst::new(op).src(indices).rm(a));
        }
        // The even and the odd bytes each fetch the pair that they are in, and pick from that.
        let [even, odd] = [0, 1].map(|parity| {
            let wanted = |at: u8| Some(pattern.0[usize::from(at & !1 | parity)]? & !1 | at & 1);
            let pairs = self.permute(a, &Pattern((0..pattern.len()).map(wanted).collect()));
            let picked = pattern.map(|at, from| (at & 1 == parity).then_some(at & !1 | from & 1));
            self.permute(pairs, &picked)
        });
        self.blend_by(even, odd, &pattern.map(|at, _| Some(at + at % 2 * pattern.len())))
    }

    /// Of the lookups for lanes of 4, 2 and 1 bytes, the first that will do, with its indices.
    fn lookup_by(&mut self, ops: [op::Opcode; 3], pattern: &Pattern) -> Option<(op::Opcode, Reg)> {
        let sizes: &[u8] = if self.out.isa.vbmi { &[4, 2, 1] } else { &[4, 2] };
        let (op, size, units) = (ops.into_iter().zip(sizes.iter().copied()))
            .find_map(|(op, size)| Some((op, size, pattern.grouped(size)?)))?;
        Some((op.bytes(pattern.0.len()), self.indices(&units, size.into())))
    }
}

/// Any blocks of `a` in the lower half, and any of `b` in the upper.
pub fn move_blocks(a: Reg, b: Reg, pattern: &Pattern) -> Option<Inst> {
    let blocks = pattern.grouped(16)?;
    let count = blocks.len();
    blocks.all(|at, source| source / count == at * 2 / count).then(|| {
        let sources = blocks.immediate(count / 2, |source| source % count);
        Inst::new(op::VSHUFF32X4.bytes(pattern.0.len())).src(a).rm(b).imm(sources)
    })
}

fn upper_half_from_second(pattern: &Pattern) -> Pattern {
    let len = pattern.len();
    pattern.map(|at, source| Some(source + at / (len / 2) * len))
}
