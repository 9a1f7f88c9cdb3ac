//! Which byte, or larger unit, a shuffle puts where.

use smallvec::SmallVec;

/// For each unit of the result, the unit of `a` followed by `b` that it takes, if that matters.
#[derive(Clone)]
pub struct Pattern(pub Sources);

type Sources = SmallVec<[Option<u8>; 64]>;

impl Pattern {
    pub fn len(&self) -> u8 {
        self.0.len() as u8
    }

    /// The pairs of a position and its source.
    pub fn entries(&self) -> impl Iterator<Item = (u8, u8)> + '_ {
        (0..).zip(&self.0).filter_map(|(position, source)| Some((position, (*source)?)))
    }

    pub fn all(&self, holds: impl Fn(u8, u8) -> bool) -> bool {
        self.entries().all(|(position, source)| holds(position, source))
    }

    pub fn map(&self, change: impl Fn(u8, u8) -> Option<u8>) -> Pattern {
        Pattern((0..).zip(&self.0).map(|(position, &source)| change(position, source?)).collect())
    }

    /// The same pattern in units that are `size` times as large.
    pub fn grouped(&self, size: u8) -> Option<Pattern> {
        let mut groups = Sources::from_elem(None, usize::from(self.len() / size));
        self.entries()
            .all(|(position, source)| {
                let group = groups[usize::from(position / size)].get_or_insert(source / size);
                *group == source / size && position % size == source % size
            })
            .then_some(Pattern(groups))
    }

    /// The pattern of one block, if this one in bytes does the same within each block.
    pub fn within_blocks(&self) -> Option<Pattern> {
        let mut block = Sources::from_elem(None, 16);
        self.entries()
            .all(|(position, source)| {
                let local = source % 16 + source / self.len() * 16;
                let agrees = *block[usize::from(position % 16)].get_or_insert(local) == local;
                agrees && source % self.len() / 16 == position / 16
            })
            .then_some(Pattern(block))
    }

    /// An immediate with a field of `bits` for each unit.
    pub fn immediate(&self, bits: u8, field: impl Fn(u8) -> u8) -> u8 {
        self.entries().map(|(position, source)| field(source) << (position * bits)).sum()
    }

    pub fn exchanged(&self) -> Pattern {
        self.map(|_, source| Some(source ^ self.len()))
    }
}
