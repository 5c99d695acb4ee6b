#include "graph/verifier.h"

#include "graph/dim_terms.h"
#include "graph/leaves.h"

namespace ingot {
namespace {

std::set<std::string> used_symbols(const Graph& graph) {
  std::set<std::string> used, parts;
  const auto note = [&](const Dim::Atom& atom) {
    if (atom.kind == Dim::Atom::Kind::symbol) used.insert(atom.key);
  };
  bool reads_sizes = false;
  for (const Value node : graph.nodes()) {
    for (const Dim& dim : node.shape()) visit_atoms(dim, parts, note);
    reads_sizes |= !node.as<Input>() && node.op().reads_sizes();
  }
  // An op does not tell which sizes it reads, so any of them may be needed.
  for (const auto& [name, range] : graph.dims()) {
    if (reads_sizes && range.min != range.max) used.insert(name);
  }
  return used;
}

}  // namespace

void check_complete(const Graph& graph) {
  if (graph.outputs().empty()) fail("the graph has no outputs");
  for (const std::vector<NamedValue>& ports : {graph.inputs(), graph.outputs()}) {
    for (const auto& [name, value] : ports) {
      if (value.dtype() == DType::f8)
        fail("{} is {}, but no input or output can hold 8-bit floats", in_quotes(name),
             value.type());
    }
  }
  std::set<std::string> given;
  for (const NamedValue& input : graph.inputs()) {
    for (const Dim& dim : input.value.shape()) given.merge(dim.symbols());
  }
  for (const Dim& late : graph.late_dims()) given.merge(late.symbols());
  for (const std::string& symbol : used_symbols(graph)) {
    if (!given.contains(symbol))
      fail("dimension {} is used, but is the size of no input", in_quotes(symbol));
  }
}

void verify_graph(const Graph& graph) {
  // nodes() itself throws on a cycle.
  for (const Value node : graph.nodes()) {
    const auto broken = [&](std::string_view why) {
      bug(fmt::format("node %{} ({}) is broken: {}", node.id(), to_string(node.op()), why));
    };
    const std::vector<Type> operands = node.operand_types();
    if (const Validity validity = node.op().validate(operands); !validity)
      broken(validity.reason());
    if (const Type type = node.op().infer(operands); type != node.type()) {
      broken(fmt::format("its type is {}, but its operands imply {}", node.type(), type));
    }
    if (!operands.empty() && node.origins().empty()) broken("it has lost its origins");
  }
}

}  // namespace ingot
