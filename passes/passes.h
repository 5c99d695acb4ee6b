// The graph passes, one file each, bar those of quantization/. pipeline.cpp has their order.
#pragma once

#include "graph/op.h"

namespace ingot {

/// Erases the nodes that no output needs.
void remove_dead_code(Graph& graph);

/// Merges nodes that have the same op and operands, and equal constants.
void remove_duplicates(Graph& graph);

/// Merges chains of views, and folds views into the ops beside them: transposes into a product's
/// layout, broadcasts into elementwise ops, which then run at their true rank.
void fold_views(Graph& graph);

/// Makes constants of the nodes whose operands are, unless that makes the weights much larger.
void fold_constants(Graph& graph);

/// Finds `softmax(scores(Q x K^T)) x V` in its spellings, and makes it one op.
void recover_attention(Graph& graph);

/// Finds GELU spelt with erf.
void recover_gelu(Graph& graph);

/// Finds layer and RMS norms spelt with means.
void recover_norms(Graph& graph);

/// Finds the group and instance norms of images that lie channels-last, which then stay so.
void recover_group_norms(Graph& graph);

/// Moves slices and gathers up through the ops that treat each row by itself, so that rows which
/// nobody reads are never computed.
void push_selections(Graph& graph);

/// Moves transposes toward the outputs, so that those around convolutions and pools cancel.
void sink_transposes(Graph& graph);

/// Folds zero padding, scales and shifts into convolutions, and makes products of those that are.
void simplify_convolutions(Graph& graph);

/// Builds a concat on the concat of its first parts, so that a growing list is never copied.
void nest_concats(Graph& graph);

/// Spells each remaining pad with concat, slices and gathers.
void expand_pads(Graph& graph);

/// Moves an elementwise op in front of reshapes and transposes, if it then touches a producer
/// that it can fuse with.
void hoist_elementwise(Graph& graph);

/// `gemm(a, b) + bias` becomes `addmm`.
void form_addmm(Graph& graph);

/// A product whose halves are combined elementwise, as in GEGLU, becomes two, so that one can be an
/// operand of the other's epilogue.
void split_gated_products(Graph& graph);

/// Products of one operand with several weights, such as Q, K and V, become slices of one.
void merge_products(Graph& graph);

/// Gives products of special shapes their own ops: dot, gemm_rrr_small_nk, and gemv.
void specialize_gemm(Graph& graph);

/// The `roundable_products` take their operands in `precision`, and all else stays as it is, but
/// values in any other 16-bit type become f32. The model's inputs and outputs keep their types.
void set_precision(Graph& graph, DType precision);

/// Keeps the states that are caches of attention in their `cache_type`. The graph's input and
/// output keep their type, behind casts that the planner leaves out.
void narrow_caches(Graph& graph);

/// Attention reads keys and values of 16 bits as they are, where a cast would widen them.
void read_narrow_keys(Graph& graph);

/// An elementwise op runs on each part by itself where that saves a copy: on the two halves that a
/// rotation swaps, and on the slices that go into a cache.
void split_by_parts(Graph& graph);

/// Merges elementwise ops, and the scalar constants that they read, into single programs.
void fuse_elementwise(Graph& graph);

/// Appends elementwise ops to the epilogue of their producer.
void fuse_epilogues(Graph& graph);

/// A convolution reads an image of bytes itself, through a table of what elementwise ops make of
/// them.
void tabulate_images(Graph& graph);

/// Embedding lookups join the elementwise op that reads them.
void fuse_lookups(Graph& graph);

/// Embedding lookups that are concatenated become one `multi_gather`.
void merge_gathers(Graph& graph);

/// Where many nodes differ only in the numbers of their programs, those are read from a table, so
/// that one kernel serves them all. It comes last, since folding would undo it.
void share_kernels(Graph& graph);

}  // namespace ingot
