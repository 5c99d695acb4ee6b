#include "backends/source/c_interface.h"

#include "backends/source/cpp_text.h"
#include "graph/embedded_files.h"

namespace ingot {
namespace {

struct Export {
  std::string_view comment, result, name, parameters, forwards_to;
};

constexpr std::array<Export, 12> common_exports{{
    {"The inputs and outputs, in the order that the other calls take them.",
     "const ingot_signature*", "signature", "void", "api.base.base.base.signature"},
    {"Loads the weights. Close a model after its contexts are destroyed.", "ingot_status", "open",
     "const ingot_model_options* options, ingot_model** model, ingot_error* error",
     "api.base.base.base.open(options, model, error)"},
    {"", "void", "close", "ingot_model* model", "api.base.base.base.close(model)"},
    {"Makes a context. Use one per thread that calls the model.", "ingot_status", "create_context",
     "ingot_model* model, const ingot_context_options* options, ingot_context** context, "
     "ingot_error* error",
     "api.base.base.base.create_context(model, options, context, error)"},
    {"", "void", "destroy_context", "ingot_context* context",
     "api.base.base.base.destroy_context(context)"},
    {"The shape of each output for these inputs, whose data is not read.", "ingot_status",
     "output_shapes",
     "ingot_context* context, const ingot_input* inputs, ingot_shape* shapes, ingot_error* error",
     "api.base.base.base.output_shapes(context, inputs, shapes, error)"},
    {"Grows the workspace for inputs of these shapes, so that a run need not.", "ingot_status",
     "reserve", "ingot_context* context, const ingot_input* inputs, ingot_error* error",
     "api.base.base.base.reserve(context, inputs, error)"},
    {"On a CPU, computes the outputs. On CUDA, enqueues that on the context's stream.",
     "ingot_status", "run",
     "ingot_context* context, const ingot_input* inputs, const ingot_output* outputs, ingot_error* "
     "error",
     "api.base.base.base.run(context, inputs, outputs, error)"},
    {"Like a run, into outputs that the context holds. It serves those whose shapes depend on "
     "data.",
     "ingot_status", "run_held",
     "ingot_context* context, const ingot_input* inputs, ingot_result* results, ingot_error* error",
     "api.base.base.run_held(context, inputs, results, error)"},
    {"From any thread: the run that is under way fails at the next turn of a loop.", "void", "stop",
     "ingot_context* context", "api.base.base.stop(context)"},
    {"Returns when the enqueued runs are done, with the errors that depend on data.",
     "ingot_status", "wait", "ingot_context* context, ingot_error* error",
     "api.base.base.base.wait(context, error)"},
    {"All of the above as a table, for `version` 1. It grows at its end; see ingot_api_4.",
     "const ingot_api*", "api", "uint32_t version",
     "version <= INGOT_API_VERSION ? &api.base.base.base : nullptr"},
}};

/// Other models leave these names to their clients.
constexpr std::array<Export, 8> state_exports{{
    {"The inputs that a context keeps as its state, and the outputs that replace them in a run.",
     "const ingot_signature*", "states", "void", "api.base.states"},
    {"Makes the state as it starts: empty, or zeros.", "void", "reset", "ingot_context* context",
     "api.base.reset(context)"},
    {"Cuts the states that grow back to their first positions.", "ingot_status", "rewind",
     "ingot_context* context, int64_t positions, ingot_error* error",
     "api.base.rewind(context, positions, error)"},
    {"Gives those room for so many positions, from the first run on.", "ingot_status",
     "reserve_state", "ingot_context* context, int64_t positions, ingot_error* error",
     "api.base.reserve_state(context, positions, error)"},
    {"The positions that they hold.", "int64_t", "state_length", "ingot_context* context",
     "api.base.state_length(context)"},
    {"These three take an array of all states, whose tensors are in the host's memory. In "
     "set_state, a "
     "rank of -1 leaves one as it is.",
     "ingot_status", "state_shapes",
     "ingot_context* context, ingot_shape* shapes, ingot_error* error",
     "api.base.state_shapes(context, shapes, error)"},
    {"", "ingot_status", "get_state",
     "ingot_context* context, const ingot_output* states, ingot_error* error",
     "api.base.get_state(context, states, error)"},
    {"", "ingot_status", "set_state",
     "ingot_context* context, const ingot_input* states, ingot_error* error",
     "api.base.set_state(context, states, error)"},
}};

constexpr Export variant_export{"The name of the variant that `open` chose for this processor.",
                                "const char*", "variant", "const ingot_model* model",
                                "api.variant(model)"};

std::vector<Export> exports(bool has_state, bool is_family) {
  std::vector all(common_exports.begin(), common_exports.end());
  if (has_state) all.insert(all.end() - 1, state_exports.begin(), state_exports.end());
  if (is_family) all.insert(all.end() - 1, variant_export);
  return all;
}

std::string signature(const std::string& name, const Export& function) {
  return fmt::format("{} {}_{}({})", function.result, name, function.name, function.parameters);
}

std::string list_ports(std::string_view role, std::span<const Port> ports) {
  std::string text;
  for (int i = 0; const Port& port : ports)
    text += fmt::format(" * {} {}: {}\n", role, i++,
                        cpp_comment(fmt::format("{} {}", port.name, port.type)));
  return text;
}

}  // namespace

std::string c_header(const std::string& name, const Plan& plan, bool is_family) {
  const std::span inputs(plan.inputs), outputs(plan.outputs);
  const size_t states = plan.states.size();
  std::string declarations;
  for (const Export& function : exports(!plan.states.empty(), is_family)) {
    if (!function.comment.empty()) declarations += fmt::format("\n/* {} */\n", function.comment);
    declarations += signature(name, function) + ";\n";
  }
  return fmt::format(R"(/* The C interface of the model '{0}'. Emitted by ingot.
 *
{1}{2} */
#ifndef INGOT_MODEL_{0}_H
#define INGOT_MODEL_{0}_H

{3}
#ifdef __cplusplus
extern "C" {{
#endif
{4}
#ifdef __cplusplus
}}
#endif

#endif
)",
                     name, list_ports("input", inputs.first(inputs.size() - states)),
                     list_ports("output", outputs.first(outputs.size() - states)) +
                         list_ports("state", inputs.last(states)),
                     embedded_files().at("runtime/interface.h"), declarations);
}

std::vector<std::string> c_symbols(const std::string& name) {
  std::vector<std::string> symbols;
  symbols.reserve(common_exports.size() + state_exports.size() + 1);
  for (const Export& function : exports(true, true))
    symbols.push_back(fmt::format("{}_{}", name, function.name));
  return symbols;
}

std::string c_exports(const std::string& name, const Plan& plan, bool is_family) {
  std::string definitions;
  for (const Export& function : exports(!plan.states.empty(), is_family))
    definitions += fmt::format("VISIBLE {} {{\n  return {};\n}}\n\n", signature(name, function),
                               function.forwards_to);
  return fmt::format(R"(// The library's only visible symbols. Emitted by ingot.
#include "runtime/api.h"

using ingot::rt::api;

#ifdef _WIN32
#define VISIBLE __declspec(dllexport)
#else
#define VISIBLE [[gnu::visibility("default")]]
#endif

extern "C" {{

{}}}
)",
                     definitions);
}

}  // namespace ingot
