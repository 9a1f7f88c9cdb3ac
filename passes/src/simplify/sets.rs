//! The sets of patterns that `transform.apply_patterns` names.

use veclift_ir::dialect::require;
use veclift_ir::*;

use super::{Rule, apply_rules, canonicalize, slices};
use crate::vector::{combine, contract, rank, rearrange, reduce, transfers, unit_dims};
use crate::{bufferize, graph};

/// One `transform.apply_patterns.NAME` op.
#[derive(Clone, Copy)]
pub struct PatternSet<'a> {
    pub name: &'a str,
    pub options: &'a Attributes,
}

/// Applies the sets together, until none of their patterns matches.
pub fn apply_sets(rw: &mut Rewriter, root: OpId, sets: &[PatternSet]) -> Result<bool, String> {
    let mut rules = Vec::<Box<dyn Fn(&mut Rewriter, OpId) -> Option<()>>>::new();
    for set in sets {
        rules.extend(set.rules()?.iter().map(|rule| Box::new(rule) as _));
        let rank = set.max_rank();
        match set.name {
            "vector.lower_transfer" => {
                rules.push(Box::new(move |rw, op| transfers::to_load_or_store(rw, op, rank)))
            }
            "vector.transfer_to_scf" => {
                rules.push(Box::new(move |rw, op| transfers::to_rows(rw, op, rank)))
            }
            _ => {}
        }
    }
    Ok(apply_rules(rw, root, &|rw, op| rules.iter().find_map(|rule| rule(rw, op))))
}

impl PatternSet<'_> {
    fn max_rank(&self) -> usize {
        self.options.get("max_transfer_rank").and_then(Attribute::as_int).unwrap_or(1) as usize
    }

    fn rules(&self) -> Result<&'static [Rule], String> {
        let strategy = self.options.get("lowering_strategy").and_then(Attribute::as_keyword);
        Ok(match (self.name, strategy) {
            (
                "canonicalization"
                | "linalg.tiling_canonicalization"
                | "scf.for_loop_canonicalization",
                _,
            ) => &[all_folds],

            ("vector.lower_contraction", None | Some("outerproduct" | "llvmintr")) => {
                &[contract::unmask, contract::to_outer_products]
            }
            ("vector.lower_contraction", Some("dot")) => &[contract::unmask, contract::to_dots],
            ("vector.lower_contraction", Some("parallelarith")) => {
                &[contract::unmask, contract::to_arith]
            }
            ("vector.lower_multi_reduction", None | Some("innerparallel")) => {
                &[reduce::unmask, reduce::to_elementwise]
            }
            ("vector.lower_multi_reduction", Some("innerreduction")) => {
                &[reduce::unmask, reduce::to_reductions]
            }
            ("vector.lower_transpose", None | Some("eltwise")) => {
                &[rearrange::transpose_to_inserts]
            }
            ("vector.lower_transpose", Some("shuffle_1d" | "shuffle_16x16" | "llvmintr")) => {
                &[rearrange::transpose_to_shuffle]
            }
            (name, Some(strategy)) => return Err(format!("`{name}` has no strategy `{strategy}`")),

            ("vector.lower_outerproduct", _) => {
                &[contract::unmask, contract::outer_product_to_rows]
            }
            ("vector.lower_scan", _) => &[reduce::scan_to_elementwise],
            ("vector.lower_broadcast", _) => &[rearrange::broadcast_to_inserts],
            ("vector.lower_shape_cast", _) => &[rearrange::shape_cast_to_inserts],
            ("vector.lower_create_mask" | "vector.lower_masks", _) => {
                &[rearrange::mask_to_rows, rearrange::constant_mask_to_constant]
            }
            ("vector.materialize_masks", _) => &[rearrange::mask_to_comparison],
            ("vector.interleave_to_shuffle", _) => &[rearrange::interleave_to_shuffle],
            ("vector.lower_interleave", _) => &[rank::interleave_to_rows],
            ("vector.lower_bitcast", _) => &[rank::bitcast_to_rows],
            ("vector.lower_gather", _) => &[rank::gather_to_rows],
            ("vector.unroll_from_elements", _) => &[rank::from_elements_to_rows],
            ("vector.unroll_to_elements", _) => &[rank::to_elements_to_rows],
            (
                "vector.lower_masked_transfers"
                | "vector.lower_transfer"
                | "vector.transfer_to_scf",
                _,
            ) => &[transfers::unmask],
            ("vector.transfer_permutation_patterns", _) => &[transfers::to_minor_identity],
            ("vector.split_transfer_full_partial", _) => &[transfers::split_by_bounds],
            ("vector.cast_away_vector_leading_one_dim", _) => &[
                unit_dims::leading_of_arith,
                unit_dims::leading_of_contract,
                unit_dims::leading_of_transfer,
            ],
            ("vector.drop_unit_dims_with_shape_cast", _) => {
                &[unit_dims::all_of_arith, unit_dims::all_of_transpose]
            }
            ("vector.rank_reducing_subview_patterns", _) => &[unit_dims::all_of_memref],
            ("vector.drop_inner_most_unit_dims_from_xfer_ops", _) => {
                &[unit_dims::trailing_of_memref]
            }
            ("vector.reduction_to_contract", _) => {
                &[combine::reduction_to_contract, combine::contract_of_rearranged]
            }
            ("vector.fold_arith_extension", _) => &[combine::contract_of_extended],
            ("vector.elementwise_to_vector", _) => &[combine::product_to_outer_product],
            ("vector.sink_ops", _) => &[combine::arith_before_rearranging],
            ("vector.sink_mem_ops", _) => &[combine::extract_of_load, combine::store_of_one_lane],

            ("tensor.fold_tensor_subset_ops_into_vector_transfers", _) => {
                &[slices::access_of_slice, insertion_folds]
            }
            ("tensor.fold_tensor_subset_ops", _) => {
                &[slices::access_of_slice, insertion_folds, slices::insert_of_rank_expansion]
            }
            ("tensor.merge_consecutive_insert_extract_slice", _) => {
                &[slices::slice_of_slice, slices::insert_of_rank_expansion]
            }
            ("tensor.drop_redundant_insert_slice_rank_expansion", _) => {
                &[slices::insert_of_rank_expansion, slices::slice_of_rank_expansion]
            }
            ("tensor.reassociative_reshape_folding", _) => {
                &[slices::insert_of_rank_expansion, slices::expansion_of_slice]
            }
            ("linalg.pad_vectorization", _) => &[slices::read_of_pad],
            ("tensor.fold_tensor_empty", _) => &[slices::view_of_empty],
            ("tensor.rewrite_as_constant", _) => &[slices::generate_of_constant],
            ("tensor.decompose_concat", _) => {
                &[|rw, op| decompose(rw, op, |op| matches!(op, Op::Concat(_)))]
            }
            ("linalg.decompose_pad", _) => {
                &[|rw, op| decompose(rw, op, |op| matches!(op, Op::Pad(_)))]
            }
            ("linalg.decompose_pack_unpack", _) => {
                &[|rw, op| decompose(rw, op, |op| matches!(op, Op::Pack(_) | Op::Unpack(_)))]
            }
            ("linalg.erase_unnecessary_inputs", _) => {
                &[|rw, op| of_generic(rw, op, graph::simplify_operands)]
            }
            (
                "linalg.fold_unit_extent_dims_via_reshapes"
                | "linalg.fold_unit_extent_dims_via_slices",
                _,
            ) => &[|rw, op| of_generic(rw, op, graph::drop_unit_loops)],
            ("memref.fold_memref_alias_ops", _) => {
                &[slices::access_of_subview, slices::access_of_reshape, slices::subview_of_subview]
            }
            (name, _) if DONE_BY_THE_PIPELINE.contains(&name) => &[],
            (name, _) => return Err(format!("there is no set of patterns `{name}`")),
        })
    }
}

/// Sets that prepare for a lowering that veclift does not use, or whose work the light folds or
/// the default pipeline do anyway. Scripts may name them, and they add no pattern.
const DONE_BY_THE_PIPELINE: &[&str] = &[
    "linalg.fold_add_into_dest",
    "linalg.fold_pack_unpack_into_empty",
    "memref.alloc_to_alloca",
    "memref.expand_ops",
    "memref.expand_strided_metadata",
    "memref.extract_address_computations",
    "memref.resolve_ranked_shaped_type_result_dims",
    "tensor.bubble_up_extract_slice",
    "tensor.fold_into_pack_and_unpack",
    "vector.rewrite_narrow_types",
];

fn all_folds(rw: &mut Rewriter, op: OpId) -> Option<()> {
    require(canonicalize(rw, op))
}

fn insertion_folds(rw: &mut Rewriter, op: OpId) -> Option<()> {
    require(matches!(rw.op(op), Op::InsertSlice(_)) && canonicalize(rw, op))
}

fn decompose(rw: &mut Rewriter, op: OpId, is_chosen: fn(&Op) -> bool) -> Option<()> {
    is_chosen(rw.op(op)).then(|| bufferize::expand_op(rw, op))
}

fn of_generic(rw: &mut Rewriter, op: OpId, rewrite: fn(&mut Rewriter, OpId) -> bool) -> Option<()> {
    let has_memref = rw.operands(op).iter().any(|&operand| rw.ty(operand).is_memref());
    require(rw.op(op).name() == "linalg.generic" && !has_memref && rewrite(rw, op))
}
