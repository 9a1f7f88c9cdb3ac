//! The loops and the operands of one generic.

use super::{Array, Builder, Kind, Nest, Number, Operand, plain, typed_list};

impl Builder<'_> {
    pub(super) fn nest(&mut self, first: Option<Array>) -> Nest {
        use Kind::*;
        let kind = self.code.dice.pick(&[
            Elementwise,
            Elementwise,
            Elementwise,
            Reduction,
            Reduction,
            ArgMax,
            Contraction,
            Contraction,
            Convolution,
        ]);
        let mut extents = first.as_ref().map_or(Vec::new(), |array| array.shape.clone());
        if self.has_records && first.is_none() {
            let sizes = self.record_sizes();
            let number = self.some_number();
            let records = self.argument(&sizes, number);
            return self.nest(Some(records));
        }
        let (given, least) = (
            extents.len(),
            if matches!(kind, Contraction | Convolution) {
                2
            } else {
                usize::from(kind != Elementwise)
            },
        );
        let wanted = if given > 0 {
            given + usize::from(self.code.dice.one_in(3))
        } else {
            self.code.dice.pick(&[0, 1, 1, 2, 2, 2, 3, 3, 4])
        };
        let wanted = if kind == Contraction && wanted < 5 { wanted + 1 } else { wanted };
        extents.extend((given..wanted.max(least)).map(|_| self.some_size()).collect::<Vec<_>>());
        while extents.iter().map(|&extent| extent.max(1)).product::<usize>() > self.max_points
            && extents[given..].iter().any(|&extent| extent > 1)
        {
            let shrunk = self.code.dice.between(given, extents.len() - 1);
            extents[shrunk] = extents[shrunk].div_ceil(2);
        }
        // Loop `order[i]` gets extent `i`.
        let order = self.some_order((0..extents.len()).collect(), 3);
        let extents: Vec<usize> = (0..order.len())
            .map(|along| extents[order.iter().position(|&at| at == along).unwrap()])
            .collect();
        let mut parallel = self.some_order((0..extents.len()).collect(), 2);
        let count = match kind {
            Elementwise => 0,
            ArgMax => 1,
            _ => self
                .code
                .dice
                .pick(&[1, 1, 1, 2])
                .min(extents.len() - usize::from(kind == Convolution)),
        };
        let mut reduced = parallel.split_off(extents.len() - count);
        parallel.sort();
        reduced.sort();
        let inputs = first.map(|array| (array, plain(&order[..given]))).into_iter().collect();
        Nest { kind, extents, parallel, reduced, inputs }
    }

    fn some_order(&mut self, mut loops: Vec<usize>, rarity: usize) -> Vec<usize> {
        if self.code.dice.one_in(if self.has_records { 2 * rarity } else { rarity }) {
            self.code.dice.shuffle(&mut loops);
        }
        loops
    }

    pub(super) fn add_inputs(&mut self, nest: &mut Nest) {
        let all: Vec<usize> = (0..nest.extents.len()).collect();
        match nest.kind {
            Kind::Contraction => {
                // A parallel loop belongs to one side, or to both as a batch.
                let sides: Vec<usize> =
                    all.iter()
                        .map(|&along| {
                            if self.code.dice.one_in(3) {
                                self.code.dice.below(3)
                            } else {
                                along % 2
                            }
                        })
                        .collect();
                for side in nest.inputs.len()..2 {
                    let is_missing = |along| side == 1 && nest.gives_extent(along).is_none();
                    let loops: Vec<usize> = all
                        .iter()
                        .copied()
                        .filter(|&along| {
                            nest.reduced.contains(&along)
                                || sides[along] != 1 - side
                                || is_missing(along)
                        })
                        .collect();
                    self.add_plain_input(nest, loops);
                }
            }
            Kind::Convolution => {
                self.add_windows(nest);
                let channels: Vec<usize> =
                    nest.parallel.iter().copied().filter(|_| self.code.dice.one_in(3)).collect();
                self.add_plain_input(nest, [nest.reduced.clone(), channels].concat());
            }
            _ => {
                for _ in nest.inputs.len()..self.code.dice.pick(&[0, 1, 1, 2, 2, 3]) {
                    let is_whole = nest.inputs.is_empty() || self.code.dice.one_in(2);
                    let loops = all
                        .iter()
                        .copied()
                        .filter(|_| is_whole || self.code.dice.one_in(2))
                        .collect();
                    if self.code.dice.one_in(5) {
                        self.add_strided_input(nest, loops)
                    } else {
                        self.add_plain_input(nest, loops)
                    }
                }
            }
        }
        while self.has_records && nest.kind != Kind::Contraction && self.code.dice.one_in(2) {
            self.add_other_field(nest);
        }
        if nest.reduced.iter().any(|&along| nest.gives_extent(along).is_none()) {
            self.add_plain_input(nest, nest.reduced.clone());
        }
    }

    /// The first input again, at a fixed, a mirrored or a rotated last index.
    fn add_other_field(&mut self, nest: &mut Nest) {
        let Some((array, mut map)) = nest.inputs.first().cloned() else { return };
        let (Some(index), Some(&size @ 1..)) = (map.last_mut(), array.shape.last()) else { return };
        *index = match self.code.dice.below(4) {
            0 => format!("{} - ({index})", size - 1),
            1 => format!("({index} + 1) mod {size}"),
            _ => self.code.dice.below(size).to_string(),
        };
        nest.inputs.push((array, map));
    }

    fn add_plain_input(&mut self, nest: &mut Nest, loops: Vec<usize>) {
        let loops = self.some_order(loops, 3);
        let (shape, number) = (nest.sizes(&loops), self.some_number());
        let earlier = self.arrays.iter().rfind(|array| array.shape == shape).cloned();
        let array = earlier
            .filter(|_| self.code.dice.one_in(2))
            .unwrap_or_else(|| self.argument(&shape, number));
        self.arrays.push(array.clone());
        nest.inputs.push((array, plain(&loops)));
    }

    fn add_strided_input(&mut self, nest: &mut Nest, loops: Vec<usize>) {
        let mut index = |along: usize| {
            let (extent, by, shift) =
                (nest.extents[along], self.code.dice.between(2, 4), self.code.dice.below(3));
            match self.code.dice.below(7) {
                0 | 1 => (format!("d{along}"), extent),
                2 => (
                    format!("d{along} * {by} + {shift}"),
                    extent.saturating_sub(1) * by + shift + 1,
                ),
                3 => (format!("d{along} + {shift}"), extent + shift),
                4 => (format!("{extent} - d{along}"), extent + 1),
                5 => (format!("{shift}"), shift + 1),
                _ if shift == 0 => (format!("d{along} mod {by}"), by),
                _ => (format!("d{along} floordiv {by}"), extent / by + 1),
            }
        };
        let (map, shape): (Vec<String>, Vec<usize>) = loops.into_iter().map(&mut index).unzip();
        let number = self.some_number();
        nest.inputs.push((self.argument(&shape, number), map));
    }

    /// An input over which each reduced loop slides along a parallel one, as far as those last.
    fn add_windows(&mut self, nest: &mut Nest) {
        let mut unpaired = nest.reduced.clone();
        let (mut map, mut shape) = (Vec::new(), Vec::new());
        for (position, &along) in nest.parallel.iter().enumerate() {
            let is_needed = unpaired.len() >= nest.parallel.len() - position;
            let Some(window) = unpaired.pop_if(|_| is_needed || self.code.dice.one_in(2)) else {
                map.push(format!("d{along}"));
                shape.push(nest.extents[along]);
                continue;
            };
            let (stride, dilation) =
                (self.code.dice.pick(&[1, 1, 2, 3]), self.code.dice.pick(&[1, 1, 2]));
            let [last, reach] = [along, window].map(|at| nest.extents[at].saturating_sub(1));
            map.push(format!("d{along} * {stride} + d{window} * {dilation}"));
            shape.push(last * stride + reach * dilation + 1);
        }
        map.extend(plain(&unpaired));
        shape.extend(nest.sizes(&unpaired));
        let number = self.some_number();
        nest.inputs.push((self.argument(&shape, number), map));
    }

    /// An output, and whether the body may read it.
    pub(super) fn output(&mut self, nest: &Nest, number: Number, is_last: bool) -> (Operand, bool) {
        let loops = self.some_order(nest.parallel.clone(), 5);
        let (shape, map) = (nest.sizes(&loops), plain(&loops));
        let is_filled = nest.kind != Kind::Elementwise && !self.code.dice.one_in(3);
        let in_place = nest
            .inputs
            .iter()
            .find(|(array, indices)| *indices == map && array.number == number && !self.on_memrefs);
        let (mut array, is_defined) = match in_place {
            Some((array, _)) if self.code.dice.one_in(4) => (array.clone(), true),
            _ if is_last && self.on_memrefs
                || self.code.dice.one_in(3)
                || nest.kind != Kind::Elementwise && !is_filled =>
            {
                (self.argument(&shape, number), true)
            }
            _ => (self.new_array(nest, &loops, number), false),
        };
        if is_filled {
            let start = self.code.dice.pick(&[0, 0, 0, 1, -3]);
            let value = self.code.constant(number, start);
            let fill = format!(
                "linalg.fill ins({} : {}) outs({})",
                value.name,
                number.name,
                typed_list(&[&array])
            );
            match self.on_memrefs {
                true => self.code.line(&fill),
                false => array.name = self.code.define(&format!("{fill} -> {}", array.ty)),
            }
            array.bound = value.bound;
        }
        ((array, map), is_defined || is_filled)
    }

    fn new_array(&mut self, nest: &Nest, loops: &[usize], number: Number) -> Array {
        let array = self.array(&nest.sizes(loops), number);
        let dynamic = loops.iter().zip(&array.is_dynamic).filter(|(_, dynamic)| **dynamic);
        let mut size = |along: usize| match nest.gives_extent(along) {
            Some((operand, dim)) => self.dim(operand, dim),
            None => self.scalar_argument(Number::INDEX, nest.extents[along] as i64),
        };
        let sizes: Vec<String> = dynamic.map(|(&along, _)| size(along)).collect();
        let op = if self.on_memrefs { "memref.alloc" } else { "tensor.empty" };
        self.code.line(&format!("{} = {op}({}) : {}", array.name, sizes.join(", "), array.ty));
        array
    }
}
