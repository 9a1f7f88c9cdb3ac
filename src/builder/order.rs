//! The order in which an einsum multiplies its operands, two at a time.
//!
//! A step costs the product of the extents of its letters. Up to [`MAX_SEARCHED`] operands, the
//! cheapest order is found over all subsets, in 3^n steps. Before that, the cheapest pair goes first.

/// Letters, as bits.
pub(super) type Letters = u128;

const MAX_SEARCHED: usize = 9;

/// Returns the two operands to multiply next, the lower index first.
pub(super) fn next_pair(operands: &[Letters], output: Letters, extents: &[f64]) -> (usize, usize) {
    let volume = |letters: Letters| -> f64 {
        (0..extents.len()).filter(|bit| letters >> bit & 1 == 1).map(|bit| extents[bit]).product()
    };
    let count = operands.len();
    if count > MAX_SEARCHED {
        let pairs = (0..count).flat_map(|b| (0..b).map(move |a| (a, b)));
        // An outer product only makes later steps dearer.
        let key = |&(a, b): &(usize, usize)| {
            (operands[a] & operands[b] == 0, volume(operands[a] | operands[b]) as u128)
        };
        return pairs.min_by_key(key).unwrap_or((0, 1));
    }

    let all = (1usize << count) - 1;
    let union = |set: usize| {
        (0..count).filter(|i| set >> i & 1 == 1).fold(0, |letters, i| letters | operands[i])
    };
    // What the product of a set still has: the letters that anything outside it needs.
    let kept: Vec<Letters> =
        (0..=all).map(|set| union(set) & (output | union(all & !set))).collect();
    // For each set, its cost and one of the two parts that it is best made from.
    let mut best = vec![(0.0, 0); all + 1];
    for set in (1..=all).filter(|set| !set.is_power_of_two()) {
        let parts = std::iter::successors(Some(set), |part| {
            Some((part - 1) & set).filter(|&part| part != 0)
        });
        let cost = |part: usize| {
            (best[part].0 + best[set & !part].0 + volume(kept[part] | kept[set & !part]), part)
        };
        best[set] = parts
            .filter(|&part| part < set & !part)
            .map(cost)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .unwrap_or((0.0, 0));
    }
    let mut set = all;
    while set.count_ones() > 2 {
        let part = best[set].1;
        set = if part.is_power_of_two() { set & !part } else { part };
    }
    (set.trailing_zeros() as usize, set.ilog2() as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_starts_at_its_thin_end() {
        let chain = [0b0011, 0b0110, 0b1100];
        assert_eq!(next_pair(&chain, 0b1001, &[100.0, 100.0, 100.0, 1.0]), (1, 2));
        assert_eq!(next_pair(&chain, 0b1001, &[1.0, 100.0, 100.0, 100.0]), (0, 1));
    }

    #[test]
    fn a_long_chain_takes_no_outer_product() {
        let chain: Vec<Letters> = (0..20).map(|bit| 0b11 << bit).collect();
        let (a, b) = next_pair(&chain, 1 | 1 << 20, &[8.0; 21]);
        assert_eq!(a + 1, b);
    }
}
