use veclift::Jit;

use super::{Generic, ORDERED};

const SUM: &str = "%r = arith.addi %x, %y : i32";

fn lanes(sizes: &str) -> String {
    format!("transform.structured.vectorize %op vector_sizes {sizes} : !any")
}

/// From `%a0` to `%a1`, both of a dynamic size.
fn map(size: usize, values: &[i64]) -> Generic {
    let input = Generic::over("i").argument("tensor<?xi32>", &[size]).holding(values).read("i");
    input.argument("tensor<?xi32>", &[size]).written("i")
}

/// Folds 100 numbers into one.
fn fold(body: &str) -> Generic {
    let input = Generic::over("I").argument("tensor<100xi32>", &[100]).read("i");
    input.argument("tensor<i32>", &[]).written("").body(body)
}

#[test]
fn an_output_that_is_read_elsewhere_is_written_in_order() {
    let square = Generic::over("ij").argument("memref<9x9xi32>", &[9, 9]);
    let square = square.read("j, i").written("i, j").body(SUM);
    square.keeps_its_meaning();
    square.scheduled(&lanes("[9, 9]")).is_refused("at other places too");

    let op = Generic::over("i").argument("memref<40xi32>", &[40]).read("i").written("i").body(
        "%c1 = arith.constant 1 : index
         %i = linalg.index 0 : index
         %later = arith.maxui %i, %c1 : index
         %before = arith.subi %later, %c1 : index
         %previous = memref.load %a0[%before] : memref<40xi32>
         %r = arith.addi %x, %previous : i32",
    );
    op.keeps_its_meaning();
}

#[test]
fn an_input_that_is_the_accumulator_sees_each_step() {
    let op = Generic::over("iJ").argument("memref<9xi32>", &[9]).read("i").written("i");
    let op = op.argument("memref<9x20xi32>", &[9, 20]).read("i, j");
    op.body("%r = arith.addi %x, %w : i32").keeps_its_meaning();
}

#[test]
fn two_outputs_in_one_buffer_see_each_other() {
    let op = Generic::over("iJ").argument("memref<9x20xi32>", &[9, 20]).read("i, j");
    let op = op.argument("memref<9xi32>", &[9]).written("i").written("i");
    op.body("%r = arith.addi %x, %y : i32\n%s = arith.subi %y, %x : i32").keeps_its_meaning();
}

#[test]
fn an_output_with_gaps_stays_scalar() {
    let op = Generic::over("i").argument("tensor<20xi32>", &[20]).read("i");
    op.argument("tensor<40xi32>", &[40]).written("2 * i").body(SUM).keeps_its_meaning();
}

#[test]
fn outputs_may_be_reduced_along_different_loops() {
    let op = Generic::over("IJ").argument("tensor<9x20xi32>", &[9, 20]).read("i, j");
    let op = op.argument("tensor<9xi32>", &[9]).written("i");
    let op = op.argument("tensor<20xi32>", &[20]).written("j");
    op.body("%r = arith.addi %x, %y : i32\n%s = arith.addi %x, %z : i32").keeps_its_meaning();
}

#[test]
fn a_body_with_vectors_regions_or_effects_stays_scalar() {
    let with_vectors = "%pair = arith.constant dense<[3, 4]> : vector<2xi32>
                        %seven = vector.reduction <add>, %pair : vector<2xi32> into i32
                        %r = arith.addi %x, %seven : i32";
    let with_a_region = "%r = scf.execute_region -> i32 {
                           %sum = arith.addi %x, %y : i32
                           scf.yield %sum : i32
                         }";
    for body in [with_vectors, with_a_region] {
        map(20, &[1, 2, 3]).body(body).keeps_its_meaning();
    }
    let counting = map(20, &[1]).argument("memref<i32>", &[]).body(
        "%one = arith.constant 1 : i32
         %r = memref.atomic_rmw addi %one, %a2[] : (i32, memref<i32>) -> i32",
    );
    counting.keeps_its_meaning();
}

#[test]
fn an_empty_op_does_nothing() {
    let op = map(0, &[]).argument("tensor<?xi32>", &[0]).body(
        "%c0 = arith.constant 0 : index
         %r = tensor.extract %a2[%c0] : tensor<?xi32>",
    );
    op.scheduled(&lanes("[4]")).keeps_its_meaning();

    let op = Generic::over("i").argument("tensor<?x?xi32>", &[0, 0]).read("2 * i, 7");
    let op = op.argument("tensor<?xi32>", &[0]).written("i").body(SUM);
    op.scheduled(&lanes("[4]")).keeps_its_meaning();
}

#[test]
fn lanes_that_do_not_count_do_no_harm() {
    let divides = map(3, &[7, -2, 5]).body("%r = arith.divsi %y, %x : i32");
    let looks_up = map(3, &[1, 2, 3]).argument("tensor<3xi32>", &[3]).body(
        "%one = arith.constant 1 : i32
         %less = arith.subi %x, %one : i32
         %at = arith.index_cast %less : i32 to index
         %r = tensor.extract %a2[%at] : tensor<3xi32>",
    );
    for op in [divides, looks_up] {
        op.scheduled(&lanes("[8]")).keeps_its_meaning();
    }
    let claims = map(3, &[1]).body("%r = arith.subi %x, %y overflow<nuw> : i32");
    assert!(!claims.scheduled(&lanes("[8]")).after("transform").unwrap().contains("nuw"));
}

#[test]
fn a_position_that_wraps_is_no_longer_a_ramp() {
    let op = map(300, &[1]).body(
        "%i = linalg.index 0 : index
         %c3 = arith.constant 3 : i8
         %low = arith.index_cast %i : index to i8
         %shifted = arith.addi %low, %c3 : i8
         %wide = arith.index_cast %shifted : i8 to index
         %r = arith.index_cast %wide : index to i32",
    );
    op.keeps_its_meaning();
}

#[test]
fn a_lookup_along_a_diagonal_is_a_gather() {
    let op = map(20, &[1]).argument("tensor<20x20xi32>", &[20, 20]);
    let op =
        op.body("%i = linalg.index 0 : index\n%r = tensor.extract %a2[%i, %i] : tensor<20x20xi32>");
    op.scheduled(&lanes("[32]")).keeps_its_meaning();
}

#[test]
fn a_reversed_input_is_not_read_forwards() {
    let op = Generic::over("i").argument("tensor<20xi32>", &[20]).read("19 - i");
    let op = op.argument("tensor<20xi32>", &[20]).written("i").body(SUM);
    op.keeps_its_meaning();
    op.scheduled(&lanes("[32]")).keeps_its_meaning();
}

#[test]
fn only_one_kind_of_step_may_be_reordered() {
    fold(ORDERED).keeps_its_meaning();
    fold("%sum = arith.addi %y, %x : i32\n%r = arith.xori %sum, %x : i32").keeps_its_meaning();

    let running_sums = fold("%r = arith.addi %y, %x : i32\n%s = arith.addi %r, %r : i32");
    running_sums.argument("tensor<100xi32>", &[100]).written("i").keeps_its_meaning();
    let sum_of_sums = fold("%r = arith.addi %y, %x : i32\n%s = arith.addi %z, %r : i32");
    sum_of_sums.argument("tensor<i32>", &[]).written("").keeps_its_meaning();
}

#[test]
fn a_multiply_add_is_a_sum_only_through_its_addend() {
    let op = Generic::over("I").argument("tensor<40xf32>", &[40]).holding(&[1, -1, 1]).read("i");
    let op = op.argument("tensor<f32>", &[]).written("");
    op.body("%r = math.fma %y, %x, %x : f32").keeps_its_meaning();
}

#[test]
fn a_float_sum_keeps_its_order_unless_it_may_change() {
    // In order, each 1 is lost beside the large number.
    let mut values = [1; 64];
    values[0] = 1 << 30;
    values[63] = -(1 << 30);
    let sum = |loops| {
        let op = Generic::over(loops).argument("tensor<64xf32>", &[64]).holding(&values).read("i");
        op.argument("tensor<f32>", &[]).written("").body("%r = arith.addf %x, %y : f32")
    };
    sum("I").keeps_its_meaning_with(Jit::new().strict_fp(true));
    sum("i").keeps_its_meaning();
}

#[test]
fn a_search_takes_its_steps_in_order() {
    // The last of the greatest elements wins, and its position tells.
    let last_maximum = "%i = linalg.index 0 : index
                        %row = arith.index_cast %i : index to i32
                        %wins = arith.cmpi sge, %x, %y : i32
                        %r = arith.select %wins, %x, %y : i32
                        %s = arith.select %wins, %row, %z : i32";
    let mut values = [0; 300];
    (values[30], values[250]) = (1, 1);
    let op = Generic::over("IJ").argument("tensor<3x100xi32>", &[3, 100]).holding(&values);
    let op = op.read("j, i").argument("tensor<i32>", &[]).holding(&[0]).written("");
    op.argument("tensor<i32>", &[]).written("").body(last_maximum).keeps_its_meaning();

    let running_maximum = fold("%r = arith.maxsi %x, %y : i32\n%s = arith.minsi %r, %z : i32");
    let running_maximum = running_maximum.holding(&[-9]).argument("tensor<100xi32>", &[100]);
    running_maximum.holding(&[9]).written("i").keeps_its_meaning();
}

#[test]
fn a_search_tries_no_step_that_could_fail() {
    // In turn, an element and the least one before it never add up to 10. Tried at once, they do.
    let op = Generic::over("I").argument("tensor<100xi32>", &[100]).holding(&[1, 5]).read("i");
    let op = op.argument("tensor<i32>", &[]).holding(&[5]).written("").body(
        "%five = arith.constant 5 : i32
         %ten = arith.constant 10 : i32
         %sum = arith.addi %x, %y : i32
         %distance = arith.subi %sum, %ten : i32
         %quotient = arith.divsi %five, %distance : i32
         %wins = arith.cmpi slt, %quotient, %five : i32
         %least = arith.minsi %x, %y : i32
         %r = arith.select %wins, %least, %y : i32",
    );
    op.keeps_its_meaning();
}
