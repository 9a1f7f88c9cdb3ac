//! Attention runs on blocks of rows: in little memory, and with the results of the plain form.

use ndarray::{Array1, Array3, ArrayView1, s};
use veclift::{Backend, Function, Jit, Kernel, Reduction, Result, Value};
use veclift_dice::{Dice, for_each_seed};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mask {
    None,
    /// Query `i` sees the keys from `first[i]` to `i`, and the other scores are replaced.
    Chosen,
    /// The same, but -inf is added to them.
    Added,
}

#[derive(Debug)]
struct Attention {
    heads: usize,
    queries: usize,
    keys: usize,
    depth: usize,
    /// The order of the scores' dimensions.
    layout: &'static str,
    mask: Mask,
    is_dynamic: bool,
    /// Each layer takes the results of the last as its queries, and all share one mask.
    layers: usize,
}

/// Queries, keys and values, with the heads inside, and the first key of each query.
struct Inputs([Array3<f32>; 3], Array1<i64>);

impl Attention {
    fn function(&self) -> Result<Function> {
        let mut f = Function::new("attention");
        let size = |name: &str, size: usize| -> veclift::Dim {
            if self.is_dynamic { name.into() } else { size.into() }
        };
        let (queries, keys) = (size("i", self.queries), size("j", self.keys));
        let [mut q, k, v] = [&queries, &keys, &keys]
            .map(|rows| f.input::<f32>([rows.clone(), self.heads.into(), self.depth.into()]));
        let first = f.input::<i64>([queries.clone()]);
        let unset = f.full([queries, keys], false)?;
        let seen = f.generic("i->ij", &[first], &[unset], |first, _, loops| {
            vec![loops.index('j').ge(first[0]) & loops.index('j').le(loops.index('i'))]
        })?;
        for _ in 0..self.layers {
            q = self.layer(&mut f, [q, k, v], seen[0])?;
        }
        Ok(f.returning([q]))
    }

    fn layer(&self, f: &mut Function, [q, k, v]: [Value; 3], seen: Value) -> Result<Value> {
        let all = self.layout;
        let scores = f.einsum(&format!("ihd,jhd->{all}"), [q, k])?;
        let scores = f.map(&format!("{all},ij->{all}"), [scores, seen], |[score, seen]| {
            let hidden = score.constant(f32::NEG_INFINITY);
            match self.mask {
                Mask::None => score,
                Mask::Chosen => seen.select(score, hidden),
                Mask::Added => score + seen.select(score.constant(0.0), hidden),
            }
        })?;
        let (by_row, with_row) = (format!("{all}->hi"), format!("{all},hi->{all}"));
        let maxima = f.reduce(&by_row, scores, Reduction::Max)?;
        let powers = f.map(&with_row, [scores, maxima], |[score, most]| (score - most).exp())?;
        let sums = f.reduce(&by_row, powers, Reduction::Sum)?;
        let weights = f.map(&with_row, [powers, sums], |[power, sum]| power / sum)?;
        // Work of its own stands between the softmax and its product.
        let values = f.elementwise([v], |[value]| value * 0.5)?;
        f.einsum(&format!("{all},jhd->ihd"), [weights, values])
    }

    fn inputs(&self, dice: &mut Dice) -> Inputs {
        let mut random = fastrand::Rng::with_seed(dice.bits());
        let arrays = [self.queries, self.keys, self.keys].map(|rows| {
            Array3::from_shape_simple_fn((rows, self.heads, self.depth), || {
                random.f32() * 2.0 - 1.0
            })
        });
        let last = |query: usize| query.min(self.keys - 1) as i64;
        Inputs(arrays, Array1::from_shape_fn(self.queries, |query| random.i64(0..=last(query))))
    }

    /// One row of the result, by the definition.
    fn row(&self, Inputs([q, k, v], first): &Inputs, query: usize, head: usize) -> Array1<f64> {
        let [k, v] = [k, v].map(|array| array.slice(s![.., head, ..]).mapv(f64::from));
        let mut row = q.slice(s![query, head, ..]).mapv(f64::from);
        for _ in 0..self.layers {
            let mut scores = k.dot(&row);
            for (key, score) in scores.iter_mut().enumerate() {
                match self.mask {
                    _ if (first[query] as usize..=query).contains(&key) => {}
                    Mask::None => {}
                    Mask::Chosen => *score = f64::NEG_INFINITY,
                    Mask::Added => *score += f64::NEG_INFINITY,
                }
            }
            let most = scores.fold(f64::NEG_INFINITY, |most, &score| most.max(score));
            let powers = scores.mapv(|score| (score - most).exp());
            row = (&powers / powers.sum()).dot(&v) * 0.5;
        }
        row
    }

    fn call(&self, kernel: &Kernel, Inputs([q, k, v], first): &Inputs) -> Array3<f32> {
        kernel.call((q, k, v, first)).unwrap_or_else(|error| panic!("{self:?}: {error}"))
    }

    fn check_row(&self, found: ArrayView1<f32>, expected: Array1<f64>) {
        let agree = |(&a, &b): (&f32, &f64)| {
            f64::from(a) == b || (f64::from(a) - b).abs() < 1e-6 || a.is_nan() && b.is_nan()
        };
        assert!(found.iter().zip(&expected).all(agree), "{self:?}: {found} is not {expected}");
    }
}

/// Its scores would take 1 GiB. AArch64 is tested under an emulator, where 64 MiB and a bit must do.
#[test]
fn attention_over_16384_tokens_runs_in_64_mib() {
    let attention = Attention {
        heads: 1,
        queries: if cfg!(target_arch = "aarch64") { 1040 } else { 16_384 },
        keys: 16_384,
        depth: 12,
        layout: "hij",
        mask: Mask::Chosen,
        is_dynamic: true,
        layers: 1,
    };
    let jit = Jit::new().threads(2).memory_limit(64 << 20);
    let kernel = jit.build(attention.function().unwrap()).unwrap();
    let inputs = attention.inputs(&mut Dice::seeded(0));
    let result = attention.call(&kernel, &inputs);
    for query in [0, attention.queries / 2 + 7, attention.queries - 1] {
        attention.check_row(result.slice(s![query, 0, ..]), attention.row(&inputs, query, 0));
    }
}

#[test]
fn a_mask_that_many_layers_share_is_not_stored() {
    let attention = Attention {
        heads: 2,
        queries: 1 << 14,
        keys: 1 << 14,
        depth: 4,
        layout: "hij",
        mask: Mask::Added,
        is_dynamic: false,
        layers: 3,
    };
    let program = Jit::new().program(attention.function().unwrap()).unwrap();
    let report = program.function("attention").unwrap().report().unwrap().to_string();
    assert!(report.contains("keep the right factor for the next blocks"), "{report}");
    assert!(program.emit("attention", "expand").unwrap().contains("16384x16384xi1"));
    assert!(!program.emit("attention", "bufferize").unwrap().contains("16384x16384xi1"));
}

#[test]
fn blocks_agree_with_the_plain_form_on_masked_rows_infinities_and_nan() {
    for_each_seed(5, |dice| {
        let attention = Attention {
            heads: dice.between(1, 3),
            queries: dice.between(192, 230),
            keys: dice.between(100, 140),
            depth: dice.pick(&[2, 5, 32]),
            layout: dice.pick(&["hij", "hij", "ihj", "hji", "jih"]),
            mask: dice.pick(&[Mask::None, Mask::Chosen, Mask::Added]),
            is_dynamic: dice.flip(),
            layers: 1,
        };
        let mut inputs = attention.inputs(dice);
        let mut queries = vec![0, attention.queries - 1];
        for special in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            let array = &mut inputs.0[dice.pick(&[0, 0, 1, 2])];
            let place: [_; 3] = std::array::from_fn(|axis| dice.below(array.shape()[axis]));
            array[place] = special;
            // This query sees no key at all.
            let blind = dice.below(attention.queries);
            inputs.1[blind] = blind as i64 + 1;
            queries.extend([place[0], blind, dice.below(attention.queries)]);
        }

        let backend = dice.pick(&[Backend::Auto, Backend::Auto, Backend::Cranelift]);
        let [alone, shared] = [1, 3].map(|threads| {
            let jit = Jit::new().backend(backend).threads(threads);
            jit.build(attention.function().unwrap()).unwrap()
        });
        let report = shared.report().unwrap().to_string();
        assert!(report.contains("block of rows by block of rows"), "{attention:?}\n{report}");
        assert!(report.contains("leaves NaN to the sum"), "{attention:?}\n{report}");
        let [alone, shared] = [alone, shared].map(|kernel| attention.call(&kernel, &inputs));
        assert_eq!(alone.mapv(f32::to_bits), shared.mapv(f32::to_bits), "{attention:?}");
        for (query, head) in queries
            .into_iter()
            .flat_map(|query| (0..attention.heads).map(move |head| (query, head)))
        {
            attention
                .check_row(alone.slice(s![query, head, ..]), attention.row(&inputs, query, head));
        }
    });
}

#[test]
fn a_huge_bias_is_looked_up_and_not_stored() -> Result<()> {
    const LENGTH: usize = 4096;
    let mut f = Function::new("bias");
    let (x, table) = (f.input::<f32>([LENGTH, 4]), f.input::<f32>([8]));
    let unset = f.full([LENGTH, LENGTH], 0i64)?;
    let buckets = f.generic("ij->ij", &[unset], &[unset], |_, _, loops| {
        vec![(loops.index('i') - loops.index('j')).abs().min(7)]
    })?;
    let bias = f.gather(table, 0, buckets[0])?;
    let mut layer = |x: Value| {
        let scores = f.einsum("id,jd->ij", [x, x])?;
        let scores = f.elementwise([scores, bias], |[score, bias]| score + bias)?;
        f.einsum("ij,jd->id", [scores, x])
    };
    let hidden = layer(x)?;
    let result = layer(hidden)?;
    let fused = Jit::new().program(f.returning([result]))?.emit("bias", "bufferize")?;
    let is_square = |line: &&str| line.contains("alloc() : memref<4096x4096");
    assert_eq!(fused.lines().filter(is_square).count(), 2, "only the scores:\n{fused}");
    Ok(())
}
