//! One allocation that static buffers share by lifetime.

use std::ops::Range;

use rustc_hash::FxHashMap;
use veclift_ir::dialect::memref::View;
use veclift_ir::*;

/// The most gaps that one buffer tries, from the lowest up.
const MAX_TRIES: usize = 64;

/// A buffer, and the ops of the area's block between which it lives.
#[derive(Clone, Copy)]
pub struct Tenant {
    pub alloc: OpId,
    pub bytes: i64,
    pub first: OpId,
    pub last: OpId,
}

/// Makes views of one allocation in `block` of all the tenants, and returns that.
pub fn share(rw: &mut Rewriter, block: Block, tenants: &[Tenant]) -> Option<Tenant> {
    if let [only] = tenants {
        if rw.block_of(only.alloc) != Some(block) {
            rw.move_to(only.alloc, Cursor::Before(only.first));
        }
        return Some(*only);
    }
    let mut arrivals = FxHashMap::<OpId, Vec<usize>>::default();
    let mut departures = arrivals.clone();
    for (index, tenant) in tenants.iter().enumerate() {
        arrivals.entry(tenant.first).or_default().push(index);
        departures.entry(tenant.last).or_default().push(index);
    }
    let (mut space, mut offsets) = (Space::default(), vec![0; tenants.len()]);
    let (mut first, mut last) = (None, None);
    for op in rw.ops(block) {
        for &index in arrivals.get(&op).into_iter().flatten() {
            offsets[index] = space.take(tenants[index].bytes);
            first = first.or(Some(op));
        }
        for &index in departures.get(&op).into_iter().flatten() {
            space.give_back(offsets[index]..offsets[index] + tenants[index].bytes);
            last = Some(op);
        }
    }
    let (first, last) = first.zip(last)?;
    let source = rw.before(first).alloc(&[space.size.into()], Scalar::I8.into());

    for (tenant, offset) in tenants.iter().zip(offsets) {
        let (byte_shift, ty) =
            (rw.before(tenant.first).index(offset), rw.ty(rw.result(tenant.alloc)).clone());
        let view = rw.value(View { source, byte_shift, sizes: Values::new() }, ty);
        rw.replace_value(rw.result(tenant.alloc), view);
    }
    let area = Tenant { alloc: rw.defining_op(source)?, bytes: space.size, first, last };
    tenants.iter().for_each(|tenant| rw.erase(tenant.alloc));
    Some(area)
}

/// First fit, in a space that grows at its end.
#[derive(Default)]
struct Space {
    size: i64,
    /// Sorted, with no two adjacent.
    gaps: Vec<Range<i64>>,
}

impl Space {
    fn take(&mut self, bytes: i64) -> i64 {
        let fitting = self.gaps.iter().take(MAX_TRIES).position(|gap| gap.end - gap.start >= bytes);
        let at_end =
            self.gaps.last().filter(|gap| gap.end == self.size).map(|_| self.gaps.len() - 1);
        let start = match fitting.or(at_end) {
            Some(index) => {
                let gap = &mut self.gaps[index];
                gap.start += bytes;
                if gap.is_empty() {
                    self.gaps.remove(index).start - bytes
                } else {
                    gap.start - bytes
                }
            }
            None => self.size,
        };
        self.size = self.size.max(start + bytes);
        start
    }

    fn give_back(&mut self, mut gap: Range<i64>) {
        let index = self.gaps.partition_point(|other| other.start < gap.start);
        if self.gaps.get(index).is_some_and(|next| next.start == gap.end) {
            gap.end = self.gaps.remove(index).end;
        }
        match self.gaps[..index].last_mut() {
            Some(previous) if previous.end == gap.start => previous.end = gap.end,
            _ => self.gaps.insert(index, gap),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn live_ranges_never_overlap_and_memory_is_reused() {
        let mut random = fastrand::Rng::with_seed(7);
        let (mut space, mut live) = (Space::default(), Vec::<Range<i64>>::new());
        for _ in 0..2000 {
            if live.len() > random.usize(..10) {
                space.give_back(live.swap_remove(random.usize(..live.len())));
                continue;
            }
            let bytes = random.i64(1..100);
            let start = space.take(bytes);
            assert!(live.iter().all(|other| other.end <= start || start + bytes <= other.start));
            assert!(start + bytes <= space.size);
            live.push(start..start + bytes);
        }
        assert!(space.size < 1500, "{} bytes for at most ten buffers", space.size);
    }
}
