#include "passes/pipeline.h"

#include "graph/verifier.h"
#include "passes/passes.h"

namespace ingot {

void optimize(Graph& graph, std::optional<DType> precision, const PassObserver& observe,
              bool keeps_weights_replaceable, const Narrowing& narrowing) {
  using Passes = std::vector<std::pair<std::string_view, std::function<void(Graph&)>>>;
  const auto apply_precision = [&](Graph& g) {
    // Products that narrow their operands then find the caches so; f32 would widen them again.
    if (precision == DType::f32) set_precision(g, *precision);
    narrow_caches(g);
    if (precision && precision != DType::f32) set_precision(g, *precision);
    if (g.states().empty()) return;
    if (narrowing.kernels.widens_weights) read_narrow_keys(g);
    remove_duplicates(g);
  };
  const auto quantize = [&narrowing, convolutions = convolution_names(graph)](Graph& g) {
    quantize_weights(g, narrowing, convolutions);
  };
  const auto lower = [&](Graph& g) { lower_quantized(g, narrowing.kernels); };
  // Views go first, so that a transposed weight is a layout, not a copy.
  const Passes tidying{{"fold_views", fold_views}, {"fold_constants", fold_constants}};
  const Passes opening{{"remove_dead_code", remove_dead_code}, {"tie_weights", tie_weights}};
  const Passes recovery{
      {"remove_duplicates", remove_duplicates}, {"recover_attention", recover_attention},
      {"recover_gelu", recover_gelu},           {"recover_group_norms", recover_group_norms},
      {"sink_transposes", sink_transposes},     {"simplify_convolutions", simplify_convolutions},
      {"nest_concats", nest_concats},           {"expand_pads", expand_pads},
      {"recover_norms", recover_norms}};
  const Passes selection{{"push_selections", push_selections}};
  const Passes products{{"hoist_elementwise", hoist_elementwise},
                        {"form_addmm", form_addmm},
                        {"split_gated_products", split_gated_products},
                        {"merge_products", merge_products}};
  const Passes arithmetic{{"quantize_weights", quantize},
                          {"specialize_gemm", specialize_gemm},
                          {"set_precision", apply_precision},
                          {"lower_quantized", lower},
                          {"expand_pads", expand_pads}};
  const Passes fusion{
      {"fuse_elementwise", fuse_elementwise},   {"split_by_parts", split_by_parts},
      {"hoist_elementwise", hoist_elementwise}, {"fuse_elementwise", fuse_elementwise},
      {"fuse_epilogues", fuse_epilogues},       {"fuse_lookups", fuse_lookups},
      {"merge_gathers", merge_gathers},         {"tabulate_images", tabulate_images}};
  const Passes sharing{{"decode_remaining_weights", decode_remaining_weights},
                       {"remove_duplicates", remove_duplicates},
                       {"share_kernels", share_kernels}};

  const auto run = [&](const Passes& passes) {
    for (const auto& [name, pass] : passes) {
      // A rebuilt node asks again what the model's own did, but outside its branch or loop.
      const size_t checks = graph.checks().size();
      pass(graph);
      graph.drop_checks(checks);
      if (observe) observe(name, graph);
      verify_graph(graph);
    }
  };
  for (const auto& [name, weight] : graph.weights()) {
    if (!keeps_weights_replaceable) graph.fix_weight(name);
  }
  if (observe) observe("input", graph);
  for (const Passes* phase : {&opening, &recovery, &selection, &products, &arithmetic, &fusion}) {
    run(*phase);
    run(tidying);
  }
  run(sharing);
}

}  // namespace ingot
