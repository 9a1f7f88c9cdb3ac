//! Bound weights of each narrow type stay narrow, and give exact products.

use std::fmt::Write;

use ndarray::{Array2, ArrayD, IxDyn};
use veclift::half::{bf16, f16};
use veclift::{Backend, Jit, Kernel};
use veclift_dice::{Dice, for_each_seed};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    F16,
    Bf16,
    I8,
    I4,
    /// Two to a byte, whose low halves make up the first half of a group.
    Halves,
    /// Two to a byte, which are neighbours.
    Pairs,
    /// Like `Halves`, but each half is taken by an op of its own, and those are concatenated.
    Joined,
    /// The same with signed halves.
    SignedJoined,
}
use Format::*;

const FORMATS: [Format; 8] = [F16, Bf16, I8, I4, Halves, Pairs, Joined, SignedJoined];

/// `x * transpose(w)`, where `w = (stored - zero point) * scale`, with an op for each step.
struct Layer {
    format: Format,
    rows: usize,
    is_dynamic: bool,
    columns: usize,
    groups: usize,
    /// Half the size of a group.
    half: usize,
    /// The loops that scales and zero points move with: `n` for the columns, `g` for the groups.
    scaled: &'static str,
    /// How many products use the weights.
    users: usize,
}

impl Layer {
    fn of(format: Format, rows: usize) -> Self {
        let (columns, groups, half) = (128, 2, 16);
        Self { format, rows, is_dynamic: false, columns, groups, half, scaled: "ng", users: 1 }
    }

    fn depth(&self) -> usize {
        2 * self.groups * self.half
    }

    /// The indices of the stored weights, and those of the unpacked ones.
    fn indices(&self) -> [&'static str; 2] {
        match self.format {
            Halves | Joined | SignedJoined => ["ngk", "nghk"],
            Pairs => ["ngk", "ngkh"],
            _ => ["nghk", "nghk"],
        }
    }

    fn shape(&self, indices: &str) -> Vec<usize> {
        let size = |index| [self.columns, self.groups, 2, self.half]["nghk".find(index).unwrap()];
        indices.chars().map(size).collect()
    }

    fn ty(&self, indices: &str, element: &str) -> String {
        let sizes: String = self.shape(indices).iter().map(|size| format!("{size}x")).collect();
        format!("tensor<{sizes}{element}>")
    }

    /// An elementwise op, whose `body` makes `%r` of `%a0` and `%a1`.
    fn map(&self, result: &str, element: &str, inputs: &[[&str; 3]], body: &str) -> String {
        let all = self.indices()[1];
        let list = |indices: &str| indices.chars().map(String::from).collect::<Vec<_>>().join(", ");
        let map = |indices: &str| format!("affine_map<({}) -> ({})>", list(all), list(indices));
        let (mut maps, mut elements) = (String::new(), String::new());
        for (at, [_, indices, element]) in inputs.iter().enumerate() {
            write!(maps, "{}, ", map(indices)).unwrap();
            write!(elements, "%a{at}: {element}, ").unwrap();
        }
        let names = inputs.iter().map(|input| input[0]).collect::<Vec<_>>().join(", ");
        let types: Vec<_> = inputs.iter().map(|input| self.ty(input[1], input[2])).collect();
        let (types, ty, kinds) = (types.join(", "), self.ty(all, element), ["parallel"; 4]);
        format!(
            "{result}e = tensor.empty() : {ty}
             {result} = linalg.generic {{indexing_maps = [{maps}{}], iterator_types = {kinds:?}}}
               ins({names} : {types}) outs({result}e : {ty}) {{
             ^bb0({elements}%out: {element}):
               {body}
               linalg.yield %r : {element}
             }} -> {ty}\n",
            map(all)
        )
    }

    fn joined_halves(&self) -> String {
        let (bytes, whole) = (self.ty("ngk", "i8"), self.ty("nghk", "i8"));
        let (n, g, k) = (self.columns, self.groups, self.half);
        let part = format!("tensor<{n}x{g}x1x{k}xi8>");
        let [low, high] = match self.format {
            Joined => ["andi %v, %fifteen", "shrui %v, %four"],
            _ => ["shrsi %up, %four", "shrsi %v, %four"],
        };
        format!(
            "%v = tensor.expand_shape %w [[0], [1], [2, 3]] output_shape [{n}, {g}, 1, {k}] : {bytes} into {part}
             %four = arith.constant dense<4> : {part}
             %fifteen = arith.constant dense<15> : {part}
             %up = arith.shli %v, %four : {part}
             %low = arith.{low} : {part}
             %high = arith.{high} : {part}
             %u = tensor.concat dim(2) %low, %high : ({part}, {part}) -> {whole}\n"
        )
    }

    fn text(&self) -> String {
        let [stored, all] = self.indices();
        let (element, cast) = match self.format {
            F16 => ("f16", "extf"),
            Bf16 => ("bf16", "extf"),
            I8 | I4 | SignedJoined => ("i8", "sitofp"),
            Halves | Pairs | Joined => ("i8", "uitofp"),
        };
        let (mut steps, mut narrow) = (String::new(), ["%w", all, element]);
        if matches!(self.format, Joined | SignedJoined) {
            steps += &self.joined_halves();
            narrow[0] = "%u";
        } else if stored != all {
            let body = "%s = arith.shrui %a0, %a1 : i8  %r = arith.andi %s, %mask : i8";
            steps += &self.map("%u", "i8", &[["%w", stored, "i8"], ["%shifts", "h", "i8"]], body);
            narrow[0] = "%u";
        } else if self.format == I4 {
            steps += &self.map("%u", "i4", &[narrow], "%r = arith.trunci %a0 : i8 to i4");
            narrow = ["%u", all, "i4"];
        }
        let body = format!("%r = arith.{cast} %a0 : {} to f32", narrow[2]);
        steps += &self.map("%f", "f32", &[narrow], &body);
        let inputs = [["%f", all, "f32"], ["%zero", self.scaled, "f32"]];
        steps += &self.map("%c", "f32", &inputs, "%r = arith.subf %a0, %a1 : f32");
        let inputs = [["%c", all, "f32"], ["%scale", self.scaled, "f32"]];
        steps += &self.map("%d", "f32", &inputs, "%r = arith.mulf %a0, %a1 : f32");

        let (n, k) = (self.columns, self.depth());
        let m = if self.is_dynamic { "?".into() } else { self.rows.to_string() };
        let [x, y, w, t] = [(&m, k), (&m, n), (&n.to_string(), k), (&k.to_string(), n)]
            .map(|(rows, columns)| format!("tensor<{rows}x{columns}xf32>"));
        let product = |at: usize| {
            format!(
                "%y{} = linalg.matmul ins(%x, %t : {x}, {t}) outs(%y{at} : {y}) -> {y}\n",
                at + 1
            )
        };
        let products: String = (0..self.users).map(product).collect();
        let (stored, scales) = (self.ty(stored, element), self.ty(self.scaled, "f32"));
        format!(
            "func.func @f(%x: {x}, %y0: {y}, %w: {stored}, %zero: {scales}, %scale: {scales}) -> {y} {{
               %mask = arith.constant 15 : i8
               %shifts = arith.constant dense<[0, 4]> : tensor<2xi8>
               {steps}
               %m = tensor.collapse_shape %d [[0], [1, 2, 3]] : {} into {w}
               %e = tensor.empty() : {t}
               %t = linalg.transpose ins(%m : {w}) outs(%e : {t}) permutation = [1, 0]
               {products}
               return %y{} : {y}
             }}",
            self.ty(all, "f32"),
            self.users
        )
    }

    /// Binds random weights and checks the product, whose sums are all exact.
    fn check(&self, jit: &Jit, dice: &mut Dice) -> Kernel {
        let text = self.text();
        dice.show(&text);
        let mut random = |shape: &[usize], most: i64| {
            ArrayD::from_shape_simple_fn(IxDyn(shape), || dice.integer(-most - 1..=most) as i8)
        };
        let stored = random(&self.shape(self.indices()[0]), 127);
        let zeros = random(&self.shape(self.scaled), 3).mapv(f32::from);
        let scales = random(&self.shape(self.scaled), 1).mapv(|power| 2f32.powi(power.into()));
        let x = random(&[self.rows, self.depth()], 3).mapv(f32::from);
        let x: Array2<f32> = x.into_dimensionality().unwrap();

        let (group, bytes) = (2 * self.half, stored.as_slice().unwrap());
        let weights = Array2::from_shape_fn((self.depth(), self.columns), |(k, n)| {
            let at = n * self.depth() + k;
            let nibble = |byte: usize, half: usize| (bytes[byte] >> (4 * half)) & 15;
            let in_halves =
                || nibble(at / group * self.half + at % self.half, at % group / self.half);
            let number = match self.format {
                Halves | Joined => in_halves(),
                SignedJoined => in_halves() << 4 >> 4,
                Pairs => nibble(at / 2, at % 2),
                I4 => bytes[at] << 4 >> 4,
                _ => bytes[at],
            };
            let place = &[n, k / group][..self.scaled.len()];
            (f32::from(number) - zeros[place]) * scales[place]
        });

        let kernel = jit.compile(&text).unwrap().function("f").unwrap();
        let (halves, brains) = (stored.mapv(f16::from), stored.mapv(bf16::from));
        let narrow = match self.format {
            F16 => halves.view().into(),
            Bf16 => brains.view().into(),
            _ => stored.view().into(),
        };
        let bound =
            kernel.bind_all([(2, narrow), (3, zeros.view().into()), (4, scales.view().into())]);
        let bound = bound.unwrap();
        let start = Array2::<f32>::zeros((self.rows, self.columns));
        let product: Array2<f32> = bound.call((&x, &start)).unwrap();
        assert_eq!(product, x.dot(&weights) * self.users as f32, "{:?}", self.format);
        bound
    }
}

#[test]
fn products_with_narrow_weights() {
    for_each_seed(8, |dice| {
        let is_deep = dice.one_in(4);
        let layer = Layer {
            format: dice.pick(&FORMATS),
            rows: dice.pick(&[1, 2, 5, 13, 45]),
            is_dynamic: dice.one_in(3),
            columns: dice.between(1, if is_deep { 30 } else { 110 }),
            groups: dice.between(1, 5) * if is_deep { 40 } else { 1 },
            half: dice.pick(&[1, 3, 8, 16]),
            scaled: dice.pick(&["", "n", "ng"]),
            users: dice.between(1, 2),
        };
        let backend = dice.pick(&[Backend::Auto, Backend::Auto, Backend::Cranelift]);
        layer.check(&Jit::new().backend(backend).threads(dice.between(1, 2)), dice);
    });
}

#[test]
fn each_format_is_packed_narrow() {
    for format in FORMATS {
        let layer = Layer { users: 2, ..Layer::of(format, 40) };
        let kernel = layer.check(&Jit::new().threads(1), &mut Dice::seeded(1));
        let report = kernel.report().unwrap().to_string();
        assert_eq!(report.matches("widened in blocks").count(), 2, "{format:?}: {report}");
    }
}

#[test]
fn products_share_a_constant_that_they_pack_alike() {
    let digits: String = (0..64 * 64).map(|at| format!("{:02X}3C", at % 251)).collect();
    let (x, w) = ("tensor<32x64xf32>", "tensor<64x64xf16>");
    for (second, copies) in [("k, n", 1), ("n, k", 2)] {
        let maps = ["m, k", second, "m, n"].map(|map| format!("affine_map<(m, n, k) -> ({map})>"));
        let text = format!(
            "func.func @f(%x: {x}, %y: {x}) -> {x} {{
               %w = arith.constant dense<\"0x{digits}\"> : {w}
               %p = linalg.matmul ins(%x, %w : {x}, {w}) outs(%y : {x}) -> {x}
               %q = linalg.matmul indexing_maps = [{}] ins(%p, %w : {x}, {w}) outs(%y : {x}) -> {x}
               return %q : {x}
             }}",
            maps.join(", ")
        );
        let scheduled =
            Jit::new().threads(1).compile(&text).unwrap().emit("f", "schedule").unwrap();
        let is_packed = |line: &&str| line.contains("memref.global") && line.contains(".packed");
        let packed: Vec<_> = scheduled.lines().filter(is_packed).collect();
        assert_eq!(packed.len(), copies);
        assert!(packed.iter().all(|global| global.contains("xf16>")));
    }
}

#[test]
fn look_ups_and_slices_dequantize_only_their_parts() {
    let (bytes, table) = ("tensor<96x32xi8>", "tensor<96x32xf32>");
    let (row, x, y) = ("tensor<32xf32>", "tensor<4x48xf32>", "tensor<4x32xf32>");
    let text = format!(
        "func.func @f(%token: index, %x: {x}, %y: {y}, %q: {bytes}) -> (f32, {row}, {y}) {{
           %three = arith.constant 3 : index
           %half = arith.constant dense<0.5> : {table}
           %f = arith.sitofp %q : {bytes} to {table}
           %w = arith.mulf %f, %half : {table}
           %one = tensor.extract %w[%token, %three] : {table}
           %row = tensor.extract_slice %w[%token, 0] [1, 32] [1, 1] : {table} to {row}
           %low = tensor.extract_slice %w[48, 0] [48, 32] [1, 1] : {table} to tensor<48x32xf32>
           %p = linalg.matmul ins(%x, %low : {x}, tensor<48x32xf32>) outs(%y : {y}) -> {y}
           return %one, %row, %p : f32, {row}, {y}
         }}"
    );
    let stored = Array2::from_shape_fn((96, 32), |(i, j)| (i * 5 + j * j) as i8);
    let weights = stored.mapv(|byte| f32::from(byte) / 2.0);
    let kernel = Jit::new().compile(&text).unwrap().function("f").unwrap();
    let kernel = kernel.bind(3, &stored).unwrap();
    let report = kernel.report().unwrap().to_string();
    assert!(
        report.contains("only the parts") && report.contains("widened in registers"),
        "{report}"
    );

    let x = Array2::from_shape_fn((4, 48), |(i, j)| (i + j) as f32);
    let y = Array2::<f32>::zeros((4, 32));
    let call = |token: usize| kernel.call::<(f32, Vec<f32>, Array2<f32>)>((token, &x, &y));
    let product = x.dot(&weights.slice(ndarray::s![48.., ..]));
    assert_eq!(call(95).unwrap(), (weights[[95, 3]], weights.row(95).to_vec(), product));
    assert!(call(96).is_err());
}
