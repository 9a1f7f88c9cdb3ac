//! The transform ops, one row each. `syntax.rs` explains the formats.

/// What a transform op does with the payload of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Leaves every handle valid.
    Keeps,
    /// Invalidates the first operand, and every other handle to the same or to nested ops.
    Consumes,
}

macro_rules! table {
    ($($kind:ident = $name:literal, $access:ident, $format:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Kind {
            /// A set of patterns, by its position in [`PATTERN_SETS`].
            Patterns(usize),
            $($kind,)*
        }

        impl Kind {
            pub fn all() -> impl Iterator<Item = Self> {
                [$(Self::$kind,)*].into_iter().chain((0..PATTERN_SETS.len()).map(Self::Patterns))
            }

            pub fn name(self) -> &'static str {
                match self {
                    Self::Patterns(set) => PATTERN_SETS[set],
                    $(Self::$kind => concat!("transform.", $name),)*
                }
            }

            pub fn access(self) -> Access {
                match self {
                    Self::Patterns(_) => Access::Keeps,
                    $(Self::$kind => Access::$access,)*
                }
            }

            pub(super) fn format(self) -> &'static str {
                match self {
                    Self::Patterns(_) => "$settings $attrs",
                    $(Self::$kind => $format,)*
                }
            }
        }
    };
}

/// One handle to any results.
const UNARY: &str = "% $attrs : $signature";
/// One handle, and no results.
const IN_PLACE: &str = "% $attrs : $types";
const APPLY_TO: &str = "to % $attrs : $types";

table! {
    Sequence = "sequence", Keeps,
        "(? %* : $types ?) (? -> $results ?) failures ( failure_propagation_mode:mode ) $attributes $bodies";
    Include = "include", Keeps,
        "target:symbol failures ( failure_propagation_mode:mode ) ( %* ) $attrs : $signature";
    Alternatives = "alternatives", Consumes,
        "(? %* : $types ?) (? -> $results ?) $attributes $bodies";
    Foreach = "foreach", Keeps, "%* with_zip_shortest:flag : $types (? -> $results ?) $bodies $attrs";
    ForeachMatch = "foreach_match", Consumes,
        "restrict_root:flag flatten_results:flag in %* matchers:actions $attrs : $signature";
    CollectMatching = "collect_matching", Keeps, "matcher:symbol in % $attrs : $signature";

    Cast = "cast", Keeps, "% $attrs : $types to $results";
    MergeHandles = "merge_handles", Keeps, "deduplicate:flag %* $attrs : $results";
    SplitHandle = "split_handle", Keeps, UNARY;
    Replicate = "replicate", Keeps, "num ( % ) %* $attrs : $types";
    Select = "select", Keeps, "op_name:any in % $attrs : $signature";
    NumAssociations = "num_associations", Keeps, UNARY;
    ParamConstant = "param.constant", Keeps, "value:any $attrs -> $results";
    GetParentOp = "get_parent_op", Keeps, UNARY;
    GetProducerOfOperand = "get_producer_of_operand", Keeps,
        "% [ operand_number:int ] $attrs : $signature";
    GetConsumersOfResult = "get_consumers_of_result", Keeps,
        "% [ result_number:int ] $attrs : $signature";
    GetDefiningOp = "get_defining_op", Keeps, UNARY;
    GetOperand = "get_operand", Keeps, "% [ raw_position_list:positions ] $attrs : $signature";
    GetResult = "get_result", Keeps, "% [ raw_position_list:positions ] $attrs : $signature";
    GetType = "get_type", Keeps, "elemental:flag % $attrs : $signature";
    MatchOperationName = "match.operation_name", Keeps, "% op_names:any $attrs : $types";
    MatchOperationEmpty = "match.operation_empty", Keeps, IN_PLACE;
    MatchParamCmpI = "match.param.cmpi", Keeps, "predicate:comparison % , % $attrs : $type";
    Match = "structured.match", Keeps,
        "(? ops { ops:any } ?) (? interface { interface:interface } ?) (? attributes op_attrs:any ?) \
         (? filter_result_type = filter_result_type:any ?) \
         (? filter_operand_types = filter_operand_types:any ?) in % $attrs : $signature";

    Annotate = "annotate", Keeps, "% name:any $attrs (? = % ?) : $types";
    Print = "print", Keeps, "%* $attrs (? : $types ?)";
    EmitRemarkAt = "debug.emit_remark_at", Keeps, "% , message:any $attrs : $types";
    EmitParamAsRemark = "debug.emit_param_as_remark", Keeps,
        "% (? , message:any ?) (? at % ?) $attrs : $types";
    Verify = "verify", Keeps, IN_PLACE;

    ApplyPatterns = "apply_patterns", Keeps, "to % $patterns $attrs : $types";
    ApplyCse = "apply_cse", Keeps, APPLY_TO;
    ApplyDce = "apply_dce", Keeps, APPLY_TO;
    ApplyLicm = "apply_licm", Keeps, APPLY_TO;
    ApplyRegisteredPass = "apply_registered_pass", Consumes,
        "pass_name:any (? with options = options:any ?) to % $attrs : $signature";

    Generalize = "structured.generalize", Consumes, UNARY;
    Interchange = "structured.interchange", Consumes,
        "% (? iterator_interchange = iterator_interchange:ints ?) $attrs : $signature";
    FlattenElementwise = "structured.flatten_elementwise", Consumes, UNARY;
    Collapse = "veclift.collapse", Consumes, "% groups = groups:any $attrs : $signature";
    TileUsingFor = "structured.tile_using_for", Consumes,
        "% tile_sizes static_sizes:sizes (? interchange = interchange:ints ?) $attrs : $signature";
    TileUsingForall = "structured.tile_using_forall", Consumes,
        "% (? num_threads static_num_threads:sizes ?) (? tile_sizes static_tile_sizes:sizes ?) \
         (? ( mapping = mapping:any ) ?) $attrs : $signature";
    TileReductionUsingFor = "structured.tile_reduction_using_for", Consumes,
        "% (? reduction_dims = reduction_dims:any ?) by tile_sizes = tile_sizes:any $attrs : $signature";
    SplitReduction = "structured.split_reduction", Consumes, UNARY;
    Fuse = "structured.fuse", Consumes,
        "% (? tile_sizes static_tile_sizes:sizes ?) (? interchange static_tile_interchange:ints ?) \
         $attrs : $signature";
    FuseIntoContainingOp = "structured.fuse_into_containing_op", Consumes,
        "% into % $attrs : $signature";
    Pad = "structured.pad", Consumes,
        "% (? pad_to_multiple_of static_pad_to_multiple_of:sizes ?) use_prescribed_tensor_shapes:flag \
         $attrs : $signature";
    HoistPad = "structured.hoist_pad", Consumes,
        "% by num_loops:int loops (? , transpose by transpose:ints ?) $attrs : $signature";
    Pack = "structured.pack", Consumes,
        "% packed_sizes = static_packed_sizes:sizes $attrs : $signature";
    LowerPack = "structured.lower_pack", Consumes, UNARY;
    LowerUnpack = "structured.lower_unpack", Consumes, UNARY;
    Vectorize = "structured.vectorize", Consumes,
        "% (? vector_sizes static_vector_sizes:sizes ?) $attrs : $types";
    VectorizeChildren = "structured.vectorize_children_and_apply_patterns", Consumes, UNARY;
    HoistTransfers = "structured.hoist_redundant_vector_transfers", Consumes, UNARY;
    HoistBroadcasts = "structured.hoist_redundant_vector_broadcasts", Consumes, UNARY;
    ConvertToLoops = "structured.convert_to_loops", Consumes, UNARY;

    LoopPeel = "loop.peel", Consumes, UNARY;
    LoopUnroll = "loop.unroll", Consumes, IN_PLACE;
    HoistSubsets = "loop.hoist_loop_invariant_subsets", Keeps, IN_PLACE;
    PromoteIfOneIteration = "loop.promote_if_one_iteration", Consumes, IN_PLACE;
    ForallToFor = "loop.forall_to_for", Consumes, UNARY;

    OneShotBufferize = "bufferization.one_shot_bufferize", Consumes,
        "(? layout { function_boundary_type_conversion:layout } ?) % $attrs : $signature";
    EliminateEmptyTensors = "bufferization.eliminate_empty_tensors", Keeps, IN_PLACE;
    EmptyTensorToAllocTensor = "bufferization.empty_tensor_to_alloc_tensor", Consumes, UNARY;
    BufferLoopHoisting = "bufferization.buffer_loop_hoisting", Keeps, IN_PLACE;

    // These are read and printed, and refused when a schedule reaches them.
    Decompose = "structured.decompose", Consumes, UNARY;
    Specialize = "structured.specialize", Consumes, UNARY;
    Promote = "structured.promote", Consumes, UNARY;
    RewriteInDestinationStyle = "structured.rewrite_in_destination_passing_style", Consumes, UNARY;
    PackTranspose = "structured.pack_transpose", Consumes,
        "% with_compute_op ( % ) (? outer_perm = outer_perm:ints ?) (? inner_perm = inner_perm:ints ?) \
         $attrs : $signature";
    TileReductionUsingForall = "structured.tile_reduction_using_forall", Consumes,
        "% (? reduction_dims = reduction_dims:any ?) by (? num_threads = num_threads:ints ?) \
         (? tile_sizes = tile_sizes:ints ?) (? mapping = mapping:any ?) $attrs : $signature";
    LoopUnrollAndJam = "loop.unroll_and_jam", Consumes, IN_PLACE;
    LoopCoalesce = "loop.coalesce", Consumes, UNARY;
    LoopOutline = "loop.outline", Consumes, UNARY;
    LoopPipeline = "loop.pipeline", Consumes, UNARY;
    LoopFuseSibling = "loop.fuse_sibling", Consumes, "% into % $attrs : $signature";
    ForallToParallel = "loop.forall_to_parallel", Consumes, UNARY;
}

macro_rules! pattern_sets {
    ($($prefix:literal: $($name:ident)*;)*) => {
        /// The ops that may stand in `transform.apply_patterns`.
        pub const PATTERN_SETS: &[&str] =
            &[$($(concat!("transform.apply_patterns.", $prefix, stringify!($name)),)*)*];
    };
}

pattern_sets! {
    "": canonicalization;
    "scf.": for_loop_canonicalization;
    "linalg.": decompose_pack_unpack decompose_pad erase_unnecessary_inputs fold_add_into_dest
        fold_pack_unpack_into_empty fold_unit_extent_dims_via_reshapes
        fold_unit_extent_dims_via_slices pad_vectorization tiling_canonicalization;
    "memref.": alloc_to_alloca expand_ops expand_strided_metadata extract_address_computations
        fold_memref_alias_ops resolve_ranked_shaped_type_result_dims;
    "tensor.": bubble_up_extract_slice decompose_concat drop_redundant_insert_slice_rank_expansion
        fold_into_pack_and_unpack fold_tensor_empty fold_tensor_subset_ops
        fold_tensor_subset_ops_into_vector_transfers merge_consecutive_insert_extract_slice
        reassociative_reshape_folding rewrite_as_constant;
    "vector.": cast_away_vector_leading_one_dim drop_inner_most_unit_dims_from_xfer_ops
        drop_unit_dims_with_shape_cast elementwise_to_vector fold_arith_extension
        interleave_to_shuffle lower_bitcast lower_broadcast lower_contraction lower_create_mask
        lower_gather lower_interleave lower_masked_transfers lower_masks lower_multi_reduction
        lower_outerproduct lower_scan lower_shape_cast lower_transfer lower_transpose
        materialize_masks rank_reducing_subview_patterns reduction_to_contract rewrite_narrow_types
        sink_mem_ops sink_ops split_transfer_full_partial transfer_permutation_patterns
        transfer_to_scf unroll_from_elements unroll_to_elements;
}
