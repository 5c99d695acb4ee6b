#include "backends/source/c_interface.h"

#include "backends/source/cpp_text.h"
#include "graph/embedded_files.h"

namespace ingot {
namespace {

struct Export {
  std::string_view comment, result, name, parameters, forwards_to;
};

constexpr std::array<Export, 12> exports{{
    {"The inputs and outputs, in the order that the other calls take them.",
     "const ingot_signature*", "signature", "void", "api.base.signature"},
    {"Loads the weights. Close a model after its contexts are destroyed.", "ingot_status", "open",
     "const ingot_model_options* options, ingot_model** model, ingot_error* error",
     "api.base.open(options, model, error)"},
    {"", "void", "close", "ingot_model* model", "api.base.close(model)"},
    {"Makes a context. Use one per thread that calls the model.", "ingot_status", "create_context",
     "ingot_model* model, const ingot_context_options* options, ingot_context** context, "
     "ingot_error* error",
     "api.base.create_context(model, options, context, error)"},
    {"", "void", "destroy_context", "ingot_context* context", "api.base.destroy_context(context)"},
    {"The shape of each output for these inputs, whose data is not read.", "ingot_status",
     "output_shapes",
     "ingot_context* context, const ingot_input* inputs, ingot_shape* shapes, ingot_error* error",
     "api.base.output_shapes(context, inputs, shapes, error)"},
    {"Grows the workspace for inputs of these shapes, so that a run need not.", "ingot_status",
     "reserve", "ingot_context* context, const ingot_input* inputs, ingot_error* error",
     "api.base.reserve(context, inputs, error)"},
    {"On a CPU, computes the outputs. On CUDA, enqueues that on the context's stream.",
     "ingot_status", "run",
     "ingot_context* context, const ingot_input* inputs, const ingot_output* outputs, ingot_error* "
     "error",
     "api.base.run(context, inputs, outputs, error)"},
    {"Like a run, into outputs that the context holds. It serves those whose shapes depend on "
     "data.",
     "ingot_status", "run_held",
     "ingot_context* context, const ingot_input* inputs, ingot_result* results, ingot_error* error",
     "api.run_held(context, inputs, results, error)"},
    {"From any thread: the run that is under way fails at the next turn of a loop.", "void", "stop",
     "ingot_context* context", "api.stop(context)"},
    {"Returns when the enqueued runs are done, with the errors that depend on data.",
     "ingot_status", "wait", "ingot_context* context, ingot_error* error",
     "api.base.wait(context, error)"},
    {"All of the above as a table, for `version` 1. It grows at its end; see ingot_api_2.",
     "const ingot_api*", "api", "uint32_t version",
     "version <= INGOT_API_VERSION ? &api.base : nullptr"},
}};

std::string signature(const std::string& name, const Export& function) {
  return fmt::format("{} {}_{}({})", function.result, name, function.name, function.parameters);
}

std::string list_ports(std::string_view role, const std::vector<Port>& ports) {
  std::string text;
  for (int i = 0; const Port& port : ports)
    text += fmt::format(" * {} {}: {}\n", role, i++,
                        cpp_comment(fmt::format("{} {}", port.name, port.type)));
  return text;
}

}  // namespace

std::string c_header(const std::string& name, const Plan& plan) {
  std::string declarations;
  for (const Export& function : exports) {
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
                     name, list_ports("input", plan.inputs), list_ports("output", plan.outputs),
                     embedded_files().at("runtime/interface.h"), declarations);
}

std::vector<std::string> c_symbols(const std::string& name) {
  std::vector<std::string> symbols;
  symbols.reserve(exports.size());
  for (const Export& function : exports)
    symbols.push_back(fmt::format("{}_{}", name, function.name));
  return symbols;
}

std::string c_exports(const std::string& name) {
  std::string definitions;
  for (const Export& function : exports)
    definitions +=
        fmt::format("{} {{\n  return {};\n}}\n\n", signature(name, function), function.forwards_to);
  return fmt::format(R"(// The library's only visible symbols. Emitted by ingot.
#include "runtime/api.h"

using ingot::rt::api;

#pragma GCC visibility push(default)
extern "C" {{

{}}}
#pragma GCC visibility pop
)",
                     definitions);
}

}  // namespace ingot
