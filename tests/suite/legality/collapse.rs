use super::{Generic, ORDERED};

const SUM: &str = "%r = arith.addi %x, %y : i32";

fn groups(groups: &str) -> String {
    format!("%new = transform.veclift.collapse %op groups = {groups} : (!any) -> !any")
}

/// Adds an input to a matrix whose loops could be one.
fn added_to_a_matrix(ty: &str, shape: &[usize], indices: &'static str) -> Generic {
    let input = Generic::over("ij").argument(ty, shape).read(indices);
    input.argument("tensor<2x3xi32>", &[2, 3]).written("i, j").body(SUM)
}

#[test]
fn an_operand_has_the_group_once() {
    added_to_a_matrix("tensor<2x3x3xi32>", &[2, 3, 3], "i, j, j").keeps_its_meaning();
}

#[test]
fn only_a_fixed_dimension_of_size_1_lies_within_a_group() {
    added_to_a_matrix("tensor<2x2x3xi32>", &[2, 2, 3], "i, 0, j").keeps_its_meaning();
    let moving = Generic::over("ikj").argument("tensor<2x1x3xi32>", &[2, 1, 3]).read("i, k, j");
    let moving = moving.argument("tensor<2x3xi32>", &[2, 3]).written("i, j").body(SUM);
    moving.scheduled(&groups("[[0, 2]]")).is_refused("a part of a group");
}

#[test]
fn an_operand_has_the_whole_group() {
    let ends = Generic::over("ijk").argument("tensor<2x4xi32>", &[2, 4]).read("i, k");
    let ends = ends.argument("tensor<2x3x4xi32>", &[2, 3, 4]).written("i, j, k").body(SUM);
    ends.scheduled(&groups("[[0, 1, 2]]")).is_refused("a part of a group");
}

#[test]
fn the_loops_cover_the_dimensions_that_they_merge() {
    // Without its loop of one step, the window looks like a plain index, but into longer rows.
    let op = Generic::over("ijK").argument("memref<4x5xi32>", &[4, 5]).read("i, j + k");
    let op = op.argument("memref<1xi32>", &[1]).read("k");
    op.argument("memref<4x3xi32>", &[4, 3]).written("i, j").body(SUM).keeps_its_meaning();
}

#[test]
fn a_schedule_names_each_loop_once() {
    let op = added_to_a_matrix("tensor<2x3xi32>", &[2, 3], "i, j");
    op.scheduled(&groups("[[0, 1], [1]]")).is_refused("disjoint");
}

#[test]
fn a_group_has_one_kind_of_loop() {
    let op = Generic::over("iJ").argument("tensor<2x3xi32>", &[2, 3]).read("i, j");
    let op = op.argument("tensor<2x3xi32>", &[2, 3]).written("i, j").body(SUM);
    op.scheduled(&groups("[[0, 1]]")).is_refused("mixes kinds");
}

#[test]
fn a_reduction_keeps_its_order() {
    let op = Generic::over("IJ").argument("tensor<3x2xi32>", &[3, 2]).read("j, i");
    let op = op.argument("tensor<i32>", &[]).written("").body(ORDERED);
    op.keeps_its_meaning();
    op.scheduled(&groups("[[1, 0]]")).is_refused("order of a reduction");
}

#[test]
fn a_position_is_not_divided_by_an_empty_extent() {
    let op = Generic::over("ij").argument("tensor<?x?xi32>", &[2, 0]).read("i, j");
    let op = op.argument("tensor<?x?xi32>", &[2, 0]).written("i, j");
    let op = op.body("%i = linalg.index 0 : index\n%r = arith.index_cast %i : index to i32");
    op.keeps_its_meaning();
    assert!(op.after("collapse").unwrap().contains("arith.maxsi"));
}

#[test]
fn an_inner_op_keeps_its_own_positions() {
    let op = added_to_a_matrix("tensor<2x3xi32>", &[2, 3], "i, j").body(
        r#"%last = arith.constant 4 : index
           %empty = tensor.empty() : tensor<5xindex>
           %all = linalg.generic {indexing_maps = [affine_map<(k) -> (k)>], iterator_types = ["parallel"]}
               outs(%empty : tensor<5xindex>) {
           ^bb0(%old: index):
             %k = linalg.index 0 : index
             linalg.yield %k : index
           } -> tensor<5xindex>
           %four = tensor.extract %all[%last] : tensor<5xindex>
           %r = arith.index_cast %four : index to i32"#,
    );
    op.scheduled(&groups("[[0, 1]]")).keeps_its_meaning();
}

#[test]
fn a_dimension_that_turns_out_to_have_size_1_lends_no_stride() {
    let ty = "memref<?x?xi32, strided<[?, 2]>>";
    let op = Generic::over("ij").strided(ty, &[3, 1], &[2, 2]).read("i, j");
    let op = op.argument("memref<?x?xi32>", &[3, 1]).written("i, j").body(SUM);
    op.keeps_its_meaning();
    // MLIR's verifier demands this type.
    assert!(op.after("collapse").unwrap().contains("into memref<?xi32, strided<[?]>>"));
}
