//! Sharing of equal values without a table of all of them.

const KEPT: usize = 8;

/// The last few distinct values of a kind whose clones share memory. Neighbouring ops mostly repeat
/// a few types and maps, so a big program then keeps one copy of each in the cache.
#[derive(Clone)]
pub(crate) struct Recent<T> {
    values: [Option<T>; KEPT],
    oldest: usize,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self { values: Default::default(), oldest: 0 }
    }
}

impl<T: Clone + PartialEq> Recent<T> {
    /// An earlier value that equals `value`, or else `value`.
    pub fn share(&mut self, value: T) -> T {
        if let Some(known) = self.values.iter().flatten().find(|&known| *known == value) {
            return known.clone();
        }
        self.values[self.oldest] = Some(value.clone());
        self.oldest = (self.oldest + 1) % KEPT;
        value
    }
}
