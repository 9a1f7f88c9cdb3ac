//! Runs families of kernels on the interpreter before and after the schedule. The targets' caches
//! are tiny, so that small sizes reach every kind of block, and the interpreter checks each access.

mod layers;
mod pipelines;
mod text;

use veclift_dice::{Dice, for_each_seed};
use veclift_interp::{Array, Data, Host, Interpreter};
use veclift_ir::cost::Costs;
use veclift_ir::{Arch, Feature, Module, Number, Remarks, Rewriter, Target};

use crate::nest::collapse;
use crate::nest::vectorize::{Request, vectorize};
use crate::{Options, bufferize, expand, hoist};
use text::Text;

const CASES: usize = 14;

const MULTIPLY_ADD: &str = "t = arith.mulf x0, x1; y = arith.addf a0, t";
const SUM: &str = "y = arith.addf a0, x0";
const BIAS_RELU: &str = "t = arith.addf x0, x1; t0 = arith.constant 0.0; y = arith.maximumf t, t0";

#[test]
fn matrix_products_in_every_layout() {
    check("f32", "as a contraction", |text, pick| {
        text.loops("mnk", 34).fill("c[m,n]", "1.0");
        let operands = ["p[m,k] q[k,n]", "p[k,m] q[k,n]", "p[m,k] q[n,k]", "p[k,m] q[n,k]"];
        text.op(operands[pick % 4], "c[m,n]", MULTIPLY_ADD).returning("c")
    });
}

#[test]
fn products_that_add_to_their_output() {
    check("f64", "as a contraction", |text, _| {
        text.loops("b", 3).loops("mnk", 18).argument("c[m,b,n]");
        text.op("p[b,m,k] q[k,b,n]", "c[m,b,n]", MULTIPLY_ADD).returning("c")
    });
}

#[test]
fn products_with_a_start_a_finish_and_constant_weights() {
    check("f32", "packed at compile time", |text, pick| {
        let weights = ["w[k,n]", "w[n,k]"][pick % 2];
        text.loops("b", 3).loops("m", 9).loops("nk", 35).constant(weights);
        text.op(["s[n]", "s[b,m,n]"][pick / 2 % 2], "c[b,m,n]", "y = arith.negf x0");
        text.op(&format!("p[b,m,k] {weights}"), "c[b,m,n]", MULTIPLY_ADD);
        text.op("c[b,m,n] bias[n]", ["d[b,m,n]", "d[n,b,m]"][pick / 4 % 2], BIAS_RELU)
            .returning("d")
    });
}

/// A product of `x0` and `x1` with any signs and widths, less zero points that are constant or `x2`
/// and `x3`.
fn narrow_multiply_add(text: &mut Text) -> ([&'static str; 2], String) {
    let types = [(); 2].map(|()| text.dice.pick(&["i8", "i8", "i8", "i8", "i16"]));
    let mut body = "tz = arith.constant -77; ".to_owned();
    for (side, ty) in types.iter().enumerate() {
        let cast = text.dice.pick(&["extsi", "extui"]);
        let zero_point = text.dice.pick(&["", "", "subi t?, x!", "subi t?, tz", "addi t?, x!"]);
        let statements = match zero_point {
            "" => format!("tf? = arith.{cast} x? : {ty} to i32; "),
            _ => format!("t? = arith.{cast} x? : {ty} to i32; tf? = arith.{zero_point}; "),
        };
        body += &statements.replace('?', &side.to_string()).replace('!', &(side + 2).to_string());
    }
    (types, body.replace(',', " ,") + "t = arith.muli tf0 , tf1; y = arith.addi t, a0")
}

#[test]
fn products_of_narrow_integers() {
    check_seeds(3 * CASES, "i32", "as a contraction", |text, pick| {
        let ([p, q], body) = narrow_multiply_add(text);
        text.loops("b", 2).loops("mn", 19).loops("k", 99).fill("c[b,m,n]", "5");
        let left = ["p[b,m,k]", "p[k,b,m]"][pick % 2];
        let right = format!("{}:{q}", ["q[k,n]", "q[n,k]", "q[b,k,n]"][pick / 2 % 3]);
        if pick / 6 == 0 {
            text.constant(&right);
        }
        let row_zeros = text.dice.pick(&["u[]", "u[m]", "u[b,m]", "u[k]"]);
        let column_zeros = text.dice.pick(&["v[]", "v[n]", "v[n]"]);
        text.op(&format!("{left}:{p} {right} {row_zeros} {column_zeros}"), "c[b,m,n]", &body)
            .returning("c")
    });
}

#[test]
fn permuted_contractions_whose_columns_span_several_loops() {
    check("f32", "packed over several loops", |text, pick| {
        text.fixed_loops("ab", 11).loops("mn", 4).loops("kl", 6).fill("o[m,n,b,a]", "1.0");
        let operands = ["p[l,b,k,a] q[n,k,m,l]", "p[a,b,l,k] q[m,n,k,l]"];
        text.op(operands[pick % 2], "o[m,n,b,a]", MULTIPLY_ADD);
        let bias = ["s[m]", "s[b,a]", "s[a]"][pick / 2 % 3];
        text.op(&format!("o[m,n,b,a] {bias}"), "d[m,n,b,a]", BIAS_RELU).returning("d")
    });
}

#[test]
fn permuted_contractions_whose_factor_lies_along_another_loop() {
    check("f64", "packed over several loops", |text, pick| {
        text.loops("ad", 19).loops("b", 3).loops("c", 5).loops("k", 13).argument("o[d,c,b,a]");
        let operands = ["p[a,k,b,d] q[c,k]", "p[k,b,a,d] q[k,c]", "p[b,a,k,d] q[d,c,k]"];
        text.op(operands[pick % 3], "o[d,c,b,a]", MULTIPLY_ADD).returning("o")
    });
}

#[test]
fn convolutions_along_the_rows_of_a_small_image() {
    check("f32", "packed over several loops", |text, pick| {
        text.fixed_loops("dhw", 6).fixed_loops("rs", 2).loops("c", 7).loops("f", 5);
        let (operands, output) = [
            ("p[c,h+r,w+s] q[f,c,r,s]", "o[f,h,w]"),
            ("p[c,2*h+r,2*w+s] q[f,c,r,s]", "o[f,h,w]"),
            ("p[c,d+r,h+s,2*w] q[f,c,r,s]", "o[f,d,h,w]"),
        ][pick % 3];
        text.fill(output, "0.0").op(operands, output, MULTIPLY_ADD).returning("o")
    });
}

#[test]
fn products_whose_left_factor_is_transposed_first() {
    check("f64", "transposed ahead", |text, pick| {
        text.loops("m", 18).loops("b", 2).loops("k", 9).loops("l", 4).long_loop('n', 56);
        let operands = ["p[b,k,l,m] q[b,k,l,n]", "p[l,k,b,m] q[k,l,n]", "p[b,m,k,l] q[n,l,k]"];
        text.fill("o[b,m,n]", "1.0").op(operands[pick % 3], "o[b,m,n]", MULTIPLY_ADD).returning("o")
    });
}

#[test]
fn images_that_are_summed_row_by_row() {
    check("f64", "sums each row", |text, pick| {
        text.loops("n", 2).fixed_loops("h", 4).long_loop('w', 16).long_loop('c', 8);
        text.op("p[n,h,w,c]", "t[n,h,w,c]", "y = arith.negf x0");
        let sums = ["s[n,c]", "s[c,n]"][pick % 2];
        match pick / 2 % 3 {
            0 => text.argument(sums),
            _ => text.fill(sums, "1.0"),
        };
        // The other two would be wrong if they ran on the sums of the rows.
        let body = [SUM, SUM, "y = arith.subf a0, x0", "y = math.fma x0, x0, a0"][pick / 6];
        text.op("t[n,h,w,c]", sums, body).returning("s")
    });
}

#[test]
fn records_in_the_order_of_the_output() {
    check("f32", "flat tiles", |text, pick| {
        text.loops("i", 70).fixed_loops("cjk", 3);
        let (operands, output) = [
            ("p[i+k,c] q[k,c]", "o[i,c]"),
            ("p[2*i+k,c] q[i,k]", "o[i,c]"),
            ("p[i,j,k] q[i,k,c]", "o[i,j,c]"),
            ("p[i,k] q[c,k]", "o[i,c]"),
        ][pick % 4];
        text.fill(output, "1.0").op(operands, output, MULTIPLY_ADD).returning("o")
    });
}

#[test]
fn records_taken_apart() {
    check("f32", "planar tiles", |text, pick| {
        text.loops("i", 90).fixed_loops("c", 5);
        match pick % 4 {
            0 => text.op("p[i,c] q[i,0]", "o[c,i]", "y = arith.subf x0, x1"),
            1 => text.op("p[c,i]", "o[i,c]", "y = arith.negf x0"),
            2 => text.fill("o[c]", "0.0").op("p[i,c]", "o[c]", SUM),
            _ => text.fill("s[i]", "0.0").op("p[i,c]", "s[i]", SUM).op(
                "p[i,c] s[i]",
                "o[i,c]",
                BIAS_RELU,
            ),
        };
        text.returning("o")
    });
}

#[test]
fn dynamic_extents_that_turn_out_tiny() {
    check("f32", "; else", |text, pick| {
        let distance = "t0 = arith.subf x0, x1; t = arith.mulf t0, t0; y = arith.addf a0, t";
        text.loops("ijk", [4, 8, 12][pick / 8]);
        match pick % 4 {
            3 => text.loops("b", 3).fill("o[b,i,j]", "1.0").op(
                "p[b,i,k] q[b,k,j]",
                "o[b,i,j]",
                MULTIPLY_ADD,
            ),
            0 => text.fill("o[i,j]", "0.0").op("p[i,k] q[j,k]", "o[i,j]", distance),
            1 => text.fill("o[i]", "0.0").op("p[i,k]", "o[i]", SUM),
            _ => text.op("p[i,k] q[k]", "o[i,k]", BIAS_RELU),
        };
        text.returning("o")
    });
}

#[test]
fn convolutions() {
    check("f32", "as a contraction", |text, pick| {
        text.loops("hw", 4).loops("rs", 3).loops("c", 7).loops("f", 17);
        let (operands, output) = [
            ("p[h+r,w+s,c] q[r,s,c,f]", "o[h,w,f]"),
            ("p[c,2*h+r,2*w+s] q[f,c,r,s]", "o[f,h,w]"),
            ("p[c,h+2*r,f+s] q[w,c,r,s]", "o[w,h,f]"),
        ][pick % 3];
        if pick % 2 == 1 {
            text.constant(operands.split(' ').next_back().unwrap());
        }
        text.fill(output, "0.0").op(operands, output, MULTIPLY_ADD).returning("o")
    });
}

#[test]
fn bytes_that_are_read_in_place() {
    check_seeds(20, "i32", "the other read in place", |text, pick| {
        text.loops("hw", 4)
            .loops("r", 2)
            .loops("f", 9)
            .loop_of_quads('c', 72)
            .fill("o[h,w,f]", "0");
        let (image, weights) = [("p[h,w,c]", "q[c,f]:i8"), ("p[h+r,w,c]", "q[f,r,c]:i8")][pick % 2];
        if pick % 3 > 0 {
            text.constant(weights);
        }
        // Which sign needs no flip depends on the target.
        let cast = ["extui", "extui", "extsi"][pick / 8];
        let body = format!(
            "t0 = arith.{cast} x0 : i8 to i32; t1 = arith.extsi x1 : i8 to i32; \
             t2 = arith.subi t0 , x2; t = arith.muli t2 , t1; y = arith.addi t, a0"
        );
        text.op(&format!("{image}:i8 {weights} u[h]"), "o[h,w,f]", &body).returning("o")
    });
}

#[test]
fn convolutions_of_narrow_integers() {
    check("i32", "as a contraction", |text, pick| {
        let ([p, q], body) = narrow_multiply_add(text);
        text.loops("hw", 4).loops("rs", 2).loops("c", 13).loops("f", 17).fill("o[h,w,f]", "0");
        let weights = format!("q[r,s,c,f]:{q}");
        if pick % 2 == 0 {
            text.constant(&weights);
        }
        text.op(&format!("p[h+r,w+s,c]:{p} {weights} u[] v[f]"), "o[h,w,f]", &body).returning("o")
    });
}

#[test]
fn depthwise_convolutions() {
    check("f32", "vectorized in tiles", |text, pick| {
        text.loops("hw", 5).loops("rs", 3).loops("c", 19);
        let (operands, output) =
            [("p[h+r,w+s,c] q[r,s,c]", "o[h,w,c]"), ("p[w,h+r,2*c+s] q[w,r,s]", "o[w,h,c]")]
                [pick % 2];
        text.fill(output, "0.0").op(operands, output, MULTIPLY_ADD);
        text.op(&format!("{output} bias[c]"), &output.replace('o', "d"), BIAS_RELU).returning("d")
    });
}

#[test]
fn sums_along_any_dimensions() {
    check("f32", "one accumulator for each lane", |text, pick| {
        let output = ["s[b,i]", "s[b,j]", "s[j]", "s[]", "s[i]", "s[b,0,j]"][pick % 6];
        text.loops("b", 2).loops("i", 21).loops("j", 70).fill(output, "2.0");
        text.op("p[b,i,j]", output, SUM).returning("s")
    });
}

#[test]
fn sums_that_go_block_by_block() {
    check("f32", "vectorized", |text, pick| {
        match pick % 3 {
            0 => text.loops("ij", 3).long_loop('k', 4200).fill("s[i,j]", "2.0").op(
                "p[i,k] q[k,j]",
                "s[i,j]",
                MULTIPLY_ADD,
            ),
            1 => text
                .loops("b", 2)
                .loops("j", 70)
                .long_loop('k', 260)
                .fill("s[j]", "2.0")
                .op("p[k,b,j]", "s[j]", SUM),
            _ => text
                .loops("j", 3)
                .long_loop('k', 20_000)
                .fill("s[]", "2.0")
                .op("p[j,k]", "s[]", SUM),
        }
        .returning("s")
    });
}

#[test]
fn the_position_of_a_maximum() {
    check("f32", "vectorized in tiles", |text, _| {
        text.loops("i", 3).loops("j", 90).fill("m[i]", "-9.0").op(
            "",
            "at[i]:i32",
            "y = arith.constant 0 : i32",
        );
        let body = "t = linalg.index 1 : index; t0 = arith.index_cast t : index to i32; \
            t1 = arith.cmpf ogt, x0, a0; y0 = arith.maximumf x0, a0; y1 = arith.select t1, t0, a1 : i32";
        text.op("p[i,j]", "m[i] at[i]:i32", body).returning("m at")
    });
}

#[test]
fn transposes_and_broadcasts() {
    check("f32", "vectorized in tiles", |text, pick| {
        let operands =
            ["p[b,j,i] q[j]", "p[j,b,i] q[b,i,j]", "p[b,i,j] q[b,i,j]", "p[b,i,2*j] q[b,0]"];
        text.loops("b", 2)
            .loops("ij", 35)
            .op(operands[pick % 4], "o[b,i,j]", BIAS_RELU)
            .returning("o")
    });
}

#[test]
fn chains_that_work_row_by_row() {
    check("f32", "rows at a time", |text, _| {
        text.loops("b", 2).loops("i", 13).loops("j", 21).fill("m[b,i]", "-9.0");
        text.op("p[b,i,j]", "m[b,i]", "y = arith.maximumf a0, x0");
        text.op("p[b,i,j] m[b,i]", "e[b,i,j]", "y = arith.subf x0, x1");
        text.fill("s[b,i,0]", "0.0").op("e[b,i,j]", "s[b,i,0]", SUM);
        text.op("e[b,i,j] s[b,i,0]", "o[b,i,j]", "y = arith.mulf x0, x1").returning("o")
    });
}

#[test]
fn contractions_with_kernels_between_them() {
    check("f64", "block of rows by block of rows", |text, pick| {
        text.long_loop('h', 8).long_loop('i', 16).loops("j", 12).loops("de", 3);
        text.fill("s[h,i,j]", "0.0").op("q[h,i,d] k[h,j,d]", "s[h,i,j]", MULTIPLY_ADD);
        if pick % 3 > 0 {
            text.fill("m[h,i]", "-9.0").op("s[h,i,j]", "m[h,i]", "y = arith.maximumf a0, x0");
            let by_row = "t = linalg.index 1 : index; t0 = arith.index_cast t : index to i32; \
                t1 = arith.sitofp t0 : i32 to f64; t2 = arith.subf x0, x1; y = arith.addf t1, t2";
            text.op("s[h,i,j] m[h,i]", "w[h,i,j]", by_row);
        }
        let operands = if pick % 3 > 0 { "w[h,i,j] v[h,j,e]" } else { "s[h,i,j] v[j,e]" };
        let output = ["o[h,i,e]", "o[i,h,e]", "o[h,e,i]"][pick / 3 % 3];
        text.fill(output, "0.0").op(operands, output, MULTIPLY_ADD);
        if pick % 4 == 2 {
            return text.op(output, "t[i,h,e]", "y = arith.negf x0").returning("t");
        }
        text.returning(if pick % 6 == 1 { "o w" } else { "o" })
    });
}

#[test]
fn products_under_a_mask() {
    check("f32", "skip masked tiles", |text, pick| {
        text.loops("ij", 24).long_loop('d', 32).fill("s[i,j]", "1.0");
        text.op("q[i,d] k[j,d]", "s[i,j]", MULTIPLY_ADD);
        let tests = [
            "ti = linalg.index 0 : index; tj = linalg.index 1 : index; \
             t = arith.cmpi sge, ti, tj : index",
            "tz = arith.constant 4.0; t = arith.cmpf ogt, x1, tz",
        ];
        // The last of these shows the sum under either outcome.
        let choices = [
            "y = arith.select t, x0, x1",
            "t0 = arith.negf x0; y = arith.select t, x1, t0",
            "t0 = arith.select t, x0, x1; y = arith.addf t0, x0",
        ];
        let body = format!("{}; {}", tests[pick % 2], choices[pick / 2 % 3]);
        text.op("s[i,j] b[i]", "w[i,j]", &body).returning("w")
    });
}

#[test]
fn a_nest_that_is_bound_by_memory_is_shared_at_every_vector_width() {
    for machine in [Target::NEON, Target::AVX2, Target::AVX512] {
        for (size, is_shared) in [(10_000, false), (200_000, true)] {
            let source = format!(
                "!t = tensor<{size}xf32>
                 func.func @main(%a: !t, %b: !t) -> !t {{
                   %empty = tensor.empty() : !t
                   %sum = linalg.add ins(%a, %b : !t, !t) outs(%empty : !t) -> !t
                   return %sum : !t
                 }}"
            );
            let mut module = veclift_ir::parse(&source).unwrap();
            let target = Target { threads: 2, ..machine.clone() };
            schedule(&mut Rewriter::new(&mut module), &Options::default(), &target);
            let text = veclift_ir::print(&module);
            assert_eq!(text.contains("scf.forall"), is_shared, "{target:?}\n{text}");
        }
    }
}

/// Checks a family of programs, of which some must get a remark that contains `expected`.
fn check(element: &'static str, expected: &str, family: impl Fn(&mut Text, usize) -> String) {
    check_seeds(CASES, element, expected, family);
}

fn check_seeds(
    seeds: usize,
    element: &'static str,
    expected: &str,
    family: impl Fn(&mut Text, usize) -> String,
) {
    let remarks = for_each_seed(seeds, |dice| {
        let variant = dice.below(24);
        let mut text = Text::new(dice, element);
        let source = family(&mut text, variant);
        let arguments = text.arguments;
        let arguments: Vec<_> =
            arguments.iter().map(|(_, shape, ty)| random(dice, shape, ty)).collect();
        let module =
            veclift_ir::parse(&source).unwrap_or_else(|fault| panic!("{fault:?}\n{source}"));
        let wanted = results(&module, &arguments, &source);
        let (target, options) = setting(dice);
        let compare = |name: &str, pass: &dyn Fn(&mut Rewriter)| {
            let mut module = module.clone();
            pass(&mut Rewriter::new(&mut module));
            let story = format!("{name}, {target:?}, {options:?}\n{source}");
            assert!(results(&module, &arguments, &story) == wanted, "wrong result: {story}");
        };
        let listener = Remarks::default();
        compare("schedule", &|rw| schedule(&mut rw.with_listener(&listener), &options, &target));
        match dice.below(3) {
            0 => compare("collapse", &|rw| collapse::run(rw, rw.root())),
            1 => compare("strips", &|rw| super::vectorize(rw, rw.root(), &options, &target)),
            _ => compare("whole", &vectorize_whole),
        }
        listener.into_vec()
    });
    let has_expected = remarks.iter().flatten().any(|remark| remark.message.contains(expected));
    assert!(has_expected || remarks.len() < CASES, "{remarks:#?}");
}

fn schedule(rw: &mut Rewriter, options: &Options, target: &Target) {
    let (root, entry) = (rw.root(), rw.symbol("main").unwrap());
    expand::inline(rw, entry);
    if !options.strict_fp {
        crate::nest::sums::loosen_all(rw, root);
    }
    bufferize::run(rw, root, Some(entry)).unwrap();
    super::run(rw, root, options, target);
    hoist::hoist(rw, root);
}

/// Vectorizes the ops whose extents are static.
fn vectorize_whole(rw: &mut Rewriter) {
    for op in rw.nested(rw.root()) {
        if !rw.is_erased(op) {
            _ = vectorize(rw, op, Request::default());
        }
    }
}

fn setting(dice: &mut Dice) -> (Target, Options) {
    let machine = dice.pick(&[Target::NEON, Target::AVX2, Target::AVX2, Target::AVX512]);
    let extensions: &[Feature] = match machine.arch {
        Arch::X86_64 => &[Feature::AvxVnni, Feature::Avx512Vnni],
        Arch::AArch64 => &[Feature::DotProd, Feature::I8mm],
    };
    let machine = extensions[..dice.below(3)].iter().copied().fold(machine, Target::with);
    let l1_bytes = dice.pick(&[256, 1024, 4096]);
    let threads = dice.between(1, 3);
    let costs = Costs { task: 50.0, ..machine.costs };
    let target = Target { l1_bytes, l2_bytes: 8 * l1_bytes, threads, costs, ..machine };
    let mut usually = || dice.below(8) > 0;
    let options = Options {
        fuse: usually(),
        collapse: usually(),
        vectorize: usually(),
        strict_fp: !usually(),
        ..Options::default()
    };
    (target, options)
}

/// Small whole numbers, so that sums are exact in any order.
fn random(dice: &mut Dice, shape: &[i64], element: &str) -> Data {
    if element == "size" {
        return Data::Number(Number::index(shape[0]));
    }
    let ty = veclift_ir::parse_type(element).unwrap();
    let scalar = ty.scalar().unwrap();
    let most = if scalar.is_float() { 7 } else { (1 << (scalar.bits().min(16) - 1)) - 1 };
    let numbers =
        (0..shape.iter().product()).map(|_| Number::int(scalar, dice.integer(-most - 1..=most)));
    let bytes =
        numbers.flat_map(|number| number.bits().to_le_bytes().into_iter().take(scalar.bytes()));
    Data::Array(Array::row_major(ty, shape, bytes.collect()))
}

fn results(module: &Module, arguments: &[Data], story: &str) -> Vec<(Vec<i64>, Vec<u8>)> {
    let fail = |fault| -> ! { panic!("{fault:?}: {story}\n{}", veclift_ir::print(module)) };
    veclift_ir::verify(module).unwrap_or_else(|fault| fail(fault));
    let entry = module.symbol("main").unwrap();
    let outcome = Interpreter::default().call(module, entry, &mut arguments.to_vec(), &mut Silent);
    let contents = |data| match data {
        Data::Array(array) => (array.shape.to_vec(), array.bytes),
        Data::Number(_) => unreachable!("every result is a tensor"),
    };
    outcome.unwrap_or_else(|fault| fail(fault)).into_iter().map(contents).collect()
}

struct Silent;

impl Host for Silent {
    fn print_number(&mut self, _: Number) {}

    fn print_text(&mut self, _: &str) {}

    fn external(&mut self, name: &str, _: &mut [Data]) -> Result<Vec<Data>, String> {
        Err(format!("no function {name}"))
    }
}
