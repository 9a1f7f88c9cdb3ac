//! The sets of patterns that `transform.apply_patterns` names.

use veclift_ir::dialect::require;
use veclift_ir::*;

use super::{combine, contract, rank, rearrange, reduce, slices, transfers, unit_dims};
use crate::simplify::{Rule, apply_rules, canonicalize};
use crate::transform::settings::{Read, Settings};
use crate::{expand, fuse};

/// One `transform.apply_patterns.NAME` op.
#[derive(Clone, Copy)]
pub struct PatternSet<'a> {
    pub name: &'a str,
    pub options: &'a Attributes,
}

/// The rules of some sets, with their settings.
pub struct Patterns(Vec<Box<Pattern>>);

/// A [`Rule`] that may hold a setting.
type Pattern = dyn Fn(&mut Rewriter, OpId) -> Option<()>;

impl Patterns {
    pub fn of(sets: &[PatternSet]) -> Result<Self, String> {
        let mut patterns = Self(Vec::new());
        for &PatternSet { name, options } in sets {
            Settings::read(options, |settings| patterns.add_set(name, settings))
                .map_err(|message| format!("the set `{name}`: {message}"))?;
        }
        Ok(patterns)
    }

    /// Applies them together, until none matches. Says whether any did.
    pub fn apply(&self, rw: &mut Rewriter, root: OpId) -> bool {
        apply_rules(rw, root, &|rw, op| self.0.iter().find_map(|rule| rule(rw, op)))
    }

    fn add(&mut self, rule: impl Fn(&mut Rewriter, OpId) -> Option<()> + 'static) {
        self.0.push(Box::new(rule));
    }

    fn add_set(&mut self, name: &str, settings: &mut Settings) -> Read<()> {
        let strategy = match name {
            "vector.lower_contraction" => settings.choice("lowering_strategy", "contraction")?,
            "vector.lower_multi_reduction" => {
                settings.choice("lowering_strategy", "multi_reduction")?
            }
            "vector.lower_transpose" => settings.choice("lowering_strategy", "transpose")?,
            "vector.split_transfer_full_partial" => {
                settings.choice("split_transfer_strategy", "split")?
            }
            _ => None,
        };
        rules(name, strategy)?.iter().for_each(|rule| self.add(rule));
        match name {
            "vector.lower_transfer" => {
                let rank = settings.optional("max_transfer_rank")?.unwrap_or(1);
                self.add(move |rw, op| transfers::to_load_or_store(rw, op, rank));
            }
            "vector.transfer_to_scf" => {
                let rank = settings.optional("max_transfer_rank")?.unwrap_or(1);
                settings.moot::<bool>("full_unroll")?;
                self.add(move |rw, op| transfers::to_rows(rw, op, rank));
            }
            "tensor.fold_tensor_empty" => {
                let must_be_alone: bool = settings.or_default("fold_single_use_only")?;
                self.add(move |rw, op| {
                    let &source = rw.operands(op).first()?;
                    require(!must_be_alone || rw.users(source).nth(1).is_none())?;
                    slices::view_of_empty(rw, op)
                });
            }
            "vector.lower_transpose" => settings.moot::<bool>("avx2_lowering_strategy")?,
            "tensor.rewrite_as_constant" => settings.moot::<bool>("aggressive")?,
            "linalg.fold_pack_unpack_into_empty" => {
                settings.moot::<bool>("fold_single_use_only")?
            }
            "memref.alloc_to_alloca" => settings.moot::<i64>("size_limit")?,
            _ => {}
        }
        Ok(())
    }
}

/// The rules of a set that have no settings of their own.
fn rules(set: &str, strategy: Option<&str>) -> Read<&'static [Rule]> {
    let row = SETS.iter().find(|(key, _)| match key.split_once(':') {
        Some((name, own)) => name == set && strategy.is_none_or(|wanted| wanted == own),
        None => *key == set,
    });
    row.map(|row| row.1).ok_or_else(|| match strategy {
        Some(strategy) => format!("the strategy `{strategy}` is not supported"),
        None => "it is not supported".into(),
    })
}

/// Each set with its rules. A lowering strategy follows a colon, and the first is the default.
#[rustfmt::skip]
const SETS: &[(&str, &[Rule])] = &[
    ("canonicalization", &[all_folds]),
    ("linalg.tiling_canonicalization", &[all_folds]),
    ("scf.for_loop_canonicalization", &[all_folds]),
    ("vector.lower_contraction:outerproduct", &[contract::unmask, contract::to_outer_products]),
    ("vector.lower_contraction:llvmintr", &[contract::unmask, contract::to_outer_products]),
    ("vector.lower_contraction:dot", &[contract::unmask, contract::to_dots]),
    ("vector.lower_contraction:parallelarith", &[contract::unmask, contract::to_arith]),
    ("vector.lower_multi_reduction:innerparallel", &[reduce::unmask, reduce::to_elementwise]),
    ("vector.lower_multi_reduction:innerreduction", &[reduce::unmask, reduce::to_reductions]),
    ("vector.lower_transpose:eltwise", &[rearrange::transpose_to_inserts]),
    ("vector.lower_transpose:shuffle_1d", &[rearrange::transpose_to_shuffle]),
    ("vector.lower_transpose:shuffle_16x16", &[rearrange::transpose_to_shuffle]),
    ("vector.lower_transpose:llvmintr", &[rearrange::transpose_to_shuffle]),
    ("vector.lower_outerproduct", &[contract::unmask, contract::outer_product_to_rows]),
    ("vector.lower_scan", &[reduce::scan_to_elementwise]),
    ("vector.lower_broadcast", &[rearrange::broadcast_to_inserts]),
    ("vector.lower_shape_cast", &[rearrange::shape_cast_to_inserts]),
    ("vector.lower_create_mask", &[rearrange::mask_to_rows, rearrange::constant_mask_to_constant]),
    ("vector.lower_masks", &[rearrange::mask_to_rows, rearrange::constant_mask_to_constant]),
    ("vector.materialize_masks", &[rearrange::mask_to_comparison]),
    ("vector.interleave_to_shuffle", &[rearrange::interleave_to_shuffle]),
    ("vector.lower_interleave", &[rank::interleave_to_rows]),
    ("vector.lower_bitcast", &[rank::bitcast_to_rows]),
    ("vector.lower_gather", &[rank::gather_to_rows]),
    ("vector.unroll_from_elements", &[rank::from_elements_to_rows]),
    ("vector.unroll_to_elements", &[rank::to_elements_to_rows]),
    ("vector.lower_masked_transfers", &[transfers::unmask]),
    ("vector.lower_transfer", &[transfers::unmask]),
    ("vector.transfer_to_scf", &[transfers::unmask]),
    ("vector.transfer_permutation_patterns", &[transfers::to_minor_identity]),
    ("vector.split_transfer_full_partial:linalg-copy", &[transfers::split_by_bounds]),
    ("vector.split_transfer_full_partial:vector-transfer", &[transfers::split_by_bounds]),
    ("vector.split_transfer_full_partial:none", &[]),
    ("vector.cast_away_vector_leading_one_dim",
        &[unit_dims::leading_of_arith, unit_dims::leading_of_contract, unit_dims::leading_of_transfer]),
    ("vector.drop_unit_dims_with_shape_cast",
        &[unit_dims::all_of_arith, unit_dims::all_of_transpose]),
    ("vector.rank_reducing_subview_patterns", &[unit_dims::all_of_memref]),
    ("vector.drop_inner_most_unit_dims_from_xfer_ops", &[unit_dims::trailing_of_memref]),
    ("vector.reduction_to_contract",
        &[combine::reduction_to_contract, combine::contract_of_rearranged]),
    ("vector.fold_arith_extension", &[combine::contract_of_extended]),
    ("vector.elementwise_to_vector", &[combine::product_to_outer_product]),
    ("vector.sink_ops", &[combine::arith_before_rearranging]),
    ("vector.sink_mem_ops", &[combine::extract_of_load, combine::store_of_one_lane]),
    ("tensor.fold_tensor_subset_ops_into_vector_transfers",
        &[slices::access_of_slice, insertion_folds]),
    ("tensor.fold_tensor_subset_ops",
        &[slices::access_of_slice, insertion_folds, slices::insert_of_rank_expansion]),
    ("tensor.merge_consecutive_insert_extract_slice",
        &[slices::slice_of_slice, slices::insert_of_rank_expansion]),
    ("tensor.drop_redundant_insert_slice_rank_expansion",
        &[slices::insert_of_rank_expansion, slices::slice_of_rank_expansion]),
    ("tensor.reassociative_reshape_folding",
        &[slices::insert_of_rank_expansion, slices::expansion_of_slice]),
    ("linalg.pad_vectorization", &[slices::read_of_pad]),
    ("tensor.fold_tensor_empty", &[]),
    ("tensor.rewrite_as_constant", &[slices::generate_of_constant]),
    ("tensor.decompose_concat", &[decompose_concat]),
    ("linalg.decompose_pad", &[decompose_pad]),
    ("linalg.decompose_pack_unpack", &[decompose_packing]),
    ("linalg.erase_unnecessary_inputs", &[without_unneeded_operands]),
    ("linalg.fold_unit_extent_dims_via_reshapes", &[without_unit_loops]),
    ("linalg.fold_unit_extent_dims_via_slices", &[without_unit_loops]),
    ("memref.fold_memref_alias_ops",
        &[slices::access_of_subview, slices::access_of_reshape, slices::subview_of_subview]),

    // These prepare for a lowering that veclift does not use, or the default pipeline does their
    // work. Scripts may name them all the same.
    ("linalg.fold_add_into_dest", &[]),
    ("linalg.fold_pack_unpack_into_empty", &[]),
    ("memref.alloc_to_alloca", &[]),
    ("memref.expand_ops", &[]),
    ("memref.expand_strided_metadata", &[]),
    ("memref.extract_address_computations", &[]),
    ("memref.resolve_ranked_shaped_type_result_dims", &[]),
    ("tensor.bubble_up_extract_slice", &[]),
    ("tensor.fold_into_pack_and_unpack", &[]),
    ("vector.rewrite_narrow_types", &[]),
];

fn all_folds(rw: &mut Rewriter, op: OpId) -> Option<()> {
    require(canonicalize(rw, op))
}

fn insertion_folds(rw: &mut Rewriter, op: OpId) -> Option<()> {
    require(matches!(rw.op(op), Op::InsertSlice(_)) && canonicalize(rw, op))
}

fn decompose_concat(rw: &mut Rewriter, op: OpId) -> Option<()> {
    matches!(rw.op(op), Op::Concat(_)).then(|| expand::expand_op(rw, op))
}

fn decompose_pad(rw: &mut Rewriter, op: OpId) -> Option<()> {
    matches!(rw.op(op), Op::Pad(_)).then(|| expand::expand_op(rw, op))
}

fn decompose_packing(rw: &mut Rewriter, op: OpId) -> Option<()> {
    matches!(rw.op(op), Op::Pack(_) | Op::Unpack(_)).then(|| expand::expand_op(rw, op))
}

fn without_unneeded_operands(rw: &mut Rewriter, op: OpId) -> Option<()> {
    require(is_generic_on_tensors(rw, op) && fuse::simplify_operands(rw, op))
}

fn without_unit_loops(rw: &mut Rewriter, op: OpId) -> Option<()> {
    require(is_generic_on_tensors(rw, op) && fuse::drop_unit_loops(rw, op))
}

fn is_generic_on_tensors(module: &Module, op: OpId) -> bool {
    module.op(op).name() == "linalg.generic"
        && !module.operands(op).iter().any(|&operand| module.ty(operand).is_memref())
}
