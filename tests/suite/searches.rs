//! An argmax and its kin give what scalar code gives, with ties, NaNs and signed zeros.

use veclift::{Jit, Tensor, View};
use veclift_dice::{Dice, for_each_seed};

use crate::support::{BACKENDS, numbers};

const ROWS: usize = 6;
const FLOAT_KEYS: [&str; 4] = ["f32", "f32", "f64", "f16"];
const INTEGER_KEYS: [&str; 3] = ["i8", "i32", "i64"];

/// The lines that make `%next_best` and `%takes` from `%key`, `%best`, `%here` and `%where`.
fn random_step(dice: &mut Dice, ty: &str) -> String {
    let is_float = FLOAT_KEYS.contains(&ty);
    let (more, less) = dice.pick(&[("g", "l"), ("l", "g")]);
    let order = dice.pick(if is_float { &["o", "o", "u"][..] } else { &["s", "u"] });
    let (compare, equal) = if is_float { ("arith.cmpf", "oeq") } else { ("arith.cmpi", "eq") };
    let strictness = dice.pick(&["t", "t", "e"]);
    let mut lines = vec![match dice.flip() {
        true => format!("%beats = {compare} {order}{more}{strictness}, %key, %best : {ty}"),
        false => format!("%beats = {compare} {order}{less}{strictness}, %best, %key : {ty}"),
    }];
    let besides = match dice.below(6) {
        0 if is_float => format!("arith.cmpf uno, %key, %key : {ty}"),
        1 if is_float => format!("math.isnan %best : {ty}"),
        2 | 3 => {
            let predicate = dice.pick(&["slt", "sgt", "ne"]);
            lines.push(format!("%ties = {compare} {equal}, %key, %best : {ty}"));
            lines.push(format!("%sooner = arith.cmpi {predicate}, %here, %where : i32"));
            "arith.andi %ties, %sooner : i1".into()
        }
        // Rarely the body is no search for an extremum at all.
        4 if dice.flip() => "arith.cmpi eq, %where, %seven : i32".into(),
        _ => "arith.constant false".into(),
    };
    lines.push(format!("%besides = {besides}"));
    lines.push("%takes = arith.ori %beats, %besides : i1".into());
    let extreme = if (more == "g") != dice.one_in(8) { "max" } else { "min" };
    lines.push(match dice.below(4) {
        0 => format!("%next_best = arith.select %beats, %key, %best : {ty}"),
        1 => format!("%next_best = arith.select %takes, %key, %best : {ty}"),
        _ => {
            let suffixes = if is_float { ["imumf", "numf"] } else { ["si", "ui"] };
            let suffix = suffixes[usize::from((order == "u") != dice.one_in(4))];
            format!("%next_best = arith.{extreme}{suffix} %key, %best : {ty}")
        }
    });
    lines.join("\n")
}

/// Keys come from a short table, so that they tie. It ends with the troublesome ones.
fn table(ty: &str) -> &'static str {
    match ty {
        "f32" => "-3.0, -1.0, -0.0, 0.0, 2.0, 5.0, 0xFF800000, 0x7F800000, 0x7FC00000",
        "f16" => "-3.0, -1.0, -0.0, 0.0, 2.0, 5.0, 0xFC00, 0x7C00, 0x7E00",
        "f64" => {
            "-3.0, -1.0, -0.0, 0.0, 2.0, 5.0, 0xFFF0000000000000, 0x7FF0000000000000, \
             0x7FF8000000000000"
        }
        _ => "-3, -1, 0, 0, 2, 5, -128, 127, -1",
    }
}

/// Searches each row of `%picks`, which holds positions in the table, from its own start.
fn program(ty: &str, length: &str, step: &str) -> String {
    let table = table(ty);
    let look_up = |name: &str, shape: &str, sizes: &str, source: &str| {
        format!(
            "%{name}_empty = tensor.empty({sizes}) : tensor<{shape}x{ty}>
             %{name} = linalg.map ins({source} : tensor<{shape}xi32>)
                 outs(%{name}_empty : tensor<{shape}x{ty}>) (%pick: i32, %unused: {ty}) {{
               %at = arith.index_cast %pick : i32 to index
               %found = tensor.extract %table[%at] : tensor<9x{ty}>
               linalg.yield %found : {ty}
             }}"
        )
    };
    let sizes = if length == "?" { "%length" } else { "" };
    let keys = look_up("keys", &format!("{ROWS}x{length}"), sizes, "%picks");
    let starts = look_up("starts", &ROWS.to_string(), "", "%start_picks");
    let (row, places) = (format!("tensor<{ROWS}x{ty}>"), format!("tensor<{ROWS}xi32>"));
    format!(
        "func.func @kernel(%picks: tensor<{ROWS}x{length}xi32>, %start_picks: {places},
                           %start_places: {places}) -> ({row}, {places}) {{
           %table = arith.constant dense<[{table}]> : tensor<9x{ty}>
           %seven = arith.constant 7 : i32
           %one = arith.constant 1 : index
           %length = tensor.dim %picks, %one : tensor<{ROWS}x{length}xi32>
           {keys}
           {starts}
           %bests, %places = linalg.generic {{
               indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>,
                                affine_map<(i, j) -> (i)>],
               iterator_types = [\"parallel\", \"reduction\"]}}
               ins(%keys : tensor<{ROWS}x{length}x{ty}>)
               outs(%starts, %start_places : {row}, {places}) {{
           ^bb0(%key: {ty}, %best: {ty}, %where: i32):
             %j = linalg.index 1 : index
             %here = arith.index_cast %j : index to i32
             {step}
             %next_where = arith.select %takes, %here, %where : i32
             linalg.yield %next_best, %next_where : {ty}, i32
           }} -> ({row}, {places})
           return %bests, %places : {row}, {places}
         }}"
    )
}

/// One row's picks: a few kinds of key in the background, and some others here and there.
fn random_row(dice: &mut Dice, length: usize) -> Vec<i32> {
    let background = [0; 2].map(|_| dice.below(8) as i32);
    let mut row: Vec<_> = (0..length).map(|_| dice.pick(&background)).collect();
    for _ in 0..dice.below(5).min(length) {
        row[dice.below(length)] = dice.below(9) as i32;
    }
    row
}

#[test]
fn random_searches() {
    let sieved = for_each_seed(24, |dice| {
        let ty = dice.pick(&[&FLOAT_KEYS[..], &INTEGER_KEYS].concat());
        let is_dynamic = dice.one_in(3);
        let length = dice.pick(&[if is_dynamic { 0 } else { 40 }, 65, 320, 321, 350]);
        let spelt = if is_dynamic { "?".into() } else { length.to_string() };
        let text = program(ty, &spelt, &random_step(dice, ty));
        dice.show(&text);
        let picks: Vec<_> = (0..ROWS).flat_map(|_| random_row(dice, length)).collect();
        let starts = [9, 100].map(|bound| [0; ROWS].map(|_| dice.below(bound) as i32));

        let kernels = BACKENDS.map(|backend| {
            Jit::new().backend(backend).compile(&text).unwrap().function("kernel").unwrap()
        });
        let [expected, found @ ..] = kernels.each_ref().map(|kernel| {
            let arguments = &mut [
                View::new(&picks, &[ROWS, length]).unwrap(),
                View::new(&starts[0], &[ROWS]).unwrap(),
                View::new(&starts[1], &[ROWS]).unwrap(),
            ];
            let results: Vec<Tensor> = kernel.call(&mut arguments[..]).unwrap();
            // As text, NaNs are equal and the two zeros are not.
            format!("{:?}", results.iter().map(numbers).collect::<Vec<_>>())
        });
        found.iter().for_each(|found| assert_eq!(*found, expected));
        kernels[2].report().unwrap().to_string().contains("best key and its position")
    });
    assert!(sieved.iter().filter(|&&is_sieved| is_sieved).count() * 4 >= sieved.len());
}

#[test]
fn a_step_that_is_skipped_is_still_checked() {
    let step = "%takes = arith.cmpf ogt, %key, %best : f32
                %next_best = arith.select %takes, %key, %best : f32";
    let text = program("f32", "200", step);
    let mut picks = vec![0; ROWS * 200];
    (picks[5], picks[150]) = (7, 9);
    for backend in BACKENDS {
        let kernel = Jit::new().backend(backend).compile(&text).unwrap().function("kernel");
        let picks = View::new(&picks, &[ROWS, 200]).unwrap();
        let zeros = vec![0; ROWS];
        let error = kernel.unwrap().call::<Vec<Tensor>>((picks, &zeros, &zeros)).unwrap_err();
        assert!(error.message().contains('9'), "{error}");
    }
}
