#include "graph/graph.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/depth_first_search.hpp>
#include <boost/graph/topological_sort.hpp>
#include <deque>
#include <optional>
#include <unordered_set>

#include "graph/control.h"
#include "graph/leaves.h"
#include "graph/states.h"

namespace ingot {

struct GraphStorage {
  struct Node {
    std::optional<Op> op;  ///< Empty once erased, which frees a constant's memory.
    Type type;
    std::vector<std::string> origins;
    int output_count = 0;
  };
  /// An edge leads from a node to an operand; a node's out-edges are in operand order.
  using Edges = boost::adjacency_list<boost::vecS, boost::vecS, boost::bidirectionalS>;

  Graph* owner = nullptr;
  std::deque<Node> nodes;  // References to types must outlive the adding of nodes.
  Edges edges;
  std::vector<std::pair<std::string, int>> inputs, outputs;
  std::vector<StateLink> states;
  std::vector<std::string> constant_inputs;
  std::vector<PinnedInput> pinned_inputs;
  std::map<std::string, Weight> weights;
  std::vector<std::pair<std::string, std::string>> file_parts;
  DimRanges dims;
  Shape late_dims, conditions;
  std::vector<int> definitions;
  std::vector<ShapeCheck> checks;
  std::vector<std::string> current_origins;
  int swept = 0;  ///< Nodes before this one are erased as soon as they lose their last user.

  std::vector<int> operands(int id) const {
    const auto [begin, end] = boost::adjacent_vertices(id, edges);
    return {begin, end};
  }

  void set_operands(int id, const std::vector<int>& operands) {
    boost::clear_out_edges(id, edges);
    for (const int operand : operands) boost::add_edge(id, operand, edges);
  }

  /// Erases `root` if it is unused, then its operands likewise. Returns their origins.
  std::vector<std::string> erase_if_unused(int root) {
    std::vector<std::string> origins;  // Backwards.
    for (std::vector<int> pending{root}; !pending.empty();) {
      const int id = pending.back();
      pending.pop_back();
      Node& node = nodes[id];
      if (!node.op || node.op->as<Input>() || node.output_count > 0 ||
          boost::in_degree(id, edges) > 0)
        continue;
      origins.insert(origins.end(), node.origins.rbegin(), node.origins.rend());
      std::ranges::copy(operands(id), std::back_inserter(pending));
      boost::clear_out_edges(id, edges);
      node.op.reset();
    }
    std::ranges::reverse(origins);
    return origins;
  }

  /// Puts origins in front of the heir's own, bar those that a node built for it has claimed.
  void inherit(int heir, std::vector<std::string> origins) {
    std::unordered_set<std::string> wanted(origins.begin(), origins.end());
    std::vector<std::string>& own = nodes[heir].origins;
    std::vector<std::string> shared;
    std::erase_if(own, [&](const std::string& origin) {
      if (!wanted.contains(origin)) return false;
      shared.push_back(origin);
      return true;
    });
    for (int id = swept; id < std::ssize(nodes); ++id) {
      if (!nodes[id].op) continue;
      for (const std::string& claimed : nodes[id].origins) wanted.erase(claimed);
    }
    wanted.insert(shared.begin(), shared.end());
    std::erase_if(origins, [&](const std::string& origin) { return wanted.erase(origin) == 0; });
    own.insert(own.begin(), origins.begin(), origins.end());
  }
};

namespace {

void check_type(const Type& type) {
  if (type.rank() > max_rank) fail("rank {} is above the limit of {}", type.rank(), max_rank);
  Extents least;
  for (const Dim& dim : type.shape) least.push_back(dim.is_static() ? dim.value() : 1);
  element_count(least);
}

void check_new_name(std::string_view role, const std::string& name,
                    const std::vector<std::pair<std::string, int>>& taken) {
  if (name.empty()) fail("an {} needs a name", role);
  if (std::ranges::count(taken, name, &std::pair<std::string, int>::first) > 0) {
    fail("{} {} is defined twice", role, in_quotes(name));
  }
}

std::vector<NamedValue> with_states_last(std::vector<NamedValue> ports,
                                         const std::vector<StateLink>& states,
                                         std::string StateLink::* name) {
  for (const StateLink& state : states) {
    const auto port = std::ranges::find(ports, state.*name, &NamedValue::name);
    if (port != ports.end()) std::rotate(port, port + 1, ports.end());
  }
  return ports;
}

}  // namespace

GraphStorage& Value::storage() const {
  if (!storage_) fail("a value was used before it was given a node");
  return *storage_;
}

Graph& Value::graph() const { return *storage().owner; }
const Type& Value::type() const { return storage().nodes[id_].type; }
bool Value::is_output() const { return storage().nodes[id_].output_count > 0; }
const std::vector<std::string>& Value::origins() const { return storage().nodes[id_].origins; }

const Op& Value::op() const {
  const std::optional<Op>& op = storage().nodes[id_].op;
  if (!op) bug("an erased node was read");
  return *op;
}

bool Value::is_constant() const { return op().is_constant(); }

const Tensor* Value::constant() const {
  const auto* constant = as<Constant>();
  const bool is_known =
      constant && (constant->weight.empty() || storage().weights.at(constant->weight).is_fixed);
  return is_known ? &constant->value : nullptr;
}

std::vector<Value> Value::operands() const {
  std::vector<Value> operands;
  for (const int id : storage().operands(id_)) operands.push_back({storage_, id});
  return operands;
}

std::vector<Type> Value::operand_types() const {
  std::vector<Type> types;
  for (const Value operand : operands()) types.push_back(operand.type());
  return types;
}

std::vector<Value> Value::users() const {
  const auto [begin, end] = boost::inv_adjacent_vertices(id_, storage().edges);
  std::vector<int> ids(begin, end);
  if (!std::ranges::is_sorted(ids)) std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  std::vector<Value> users;
  users.reserve(ids.size());
  for (const int id : ids) users.push_back({storage_, id});
  return users;
}

std::string node_label(Value node) {
  return "node " + in_quotes(node.origins().empty() ? node.op().name() : node.origins().front());
}

std::string PinnedInput::message() const {
  return fmt::format("the input {} must be {}, as the shapes of the outputs declare",
                     printable(name), elements);
}

Graph::Graph() : storage_(std::make_unique<GraphStorage>()) { storage_->owner = this; }

Graph::Graph(const Graph& other) : storage_(std::make_unique<GraphStorage>(*other.storage_)) {
  storage_->owner = this;
}

Graph::Graph(Graph&& other) noexcept : storage_(std::move(other.storage_)) {
  storage_->owner = this;
}

Graph& Graph::operator=(Graph other) noexcept {
  storage_.swap(other.storage_);
  storage_->owner = this;
  return *this;
}

Graph::~Graph() = default;

Dim Graph::dim(const std::string& name) {
  const auto known = storage_->dims.find(name);
  return dim(name, known == storage_->dims.end() ? Range{} : known->second);
}

Dim Graph::dim(const std::string& name, Range range) {
  Dim symbol = Dim::symbol(name, range);
  if (std::ranges::count(storage_->late_dims, name, &Dim::symbol_name) > 0)
    fail("the name {} is taken by a size that depends on data", in_quotes(name));
  const Range& known = storage_->dims.try_emplace(name, range).first->second;
  if (known != range)
    fail("dimension {} already has the range {}:{}", in_quotes(name), known.min, known.max);
  return symbol;
}

Dim Graph::late_dim(std::string_view stem, Range range) {
  std::string name = fmt::format("{}_{}", stem, storage_->late_dims.size());
  while (storage_->dims.contains(name)) name += '_';
  range.max = std::max(range.max, range.min + 1);  // Or it would be no symbol.
  return storage_->late_dims.emplace_back(Dim::symbol(name, range));
}

void Graph::add_definition(Value node) {
  storage_->definitions.push_back(node.id());
  ++storage_->nodes[node.id()].output_count;
}

std::vector<Value> Graph::take_definitions(size_t first) {
  std::vector<Value> taken;
  for (const int id : std::span(storage_->definitions).subspan(first)) {
    --storage_->nodes[id].output_count;
    taken.push_back({storage_.get(), id});
  }
  storage_->definitions.resize(first);
  return taken;
}

void Graph::set_conditions(Shape conditions) { storage_->conditions = std::move(conditions); }
const Shape& Graph::conditions() const { return storage_->conditions; }
const Shape& Graph::late_dims() const { return storage_->late_dims; }
size_t Graph::definition_count() const { return storage_->definitions.size(); }

Value Graph::input(const std::string& name, Shape shape, DType dtype) {
  check_new_name("input", name, storage_->inputs);
  const Type type{dtype, std::move(shape)};
  in_context(fmt::format("input {}", in_quotes(name)), [&] {
    check_type(type);
    for (const Dim& size : type.shape) {
      if (const auto symbol = size.symbol_name()) {
        dim(*symbol, size.range());
      } else if (!size.is_static()) {
        fail("a size must be a number or one dimension, not {}", size);
      }
    }
  });
  const Value value = add(Input{name, type}, {});
  storage_->inputs.emplace_back(name, value.id());
  return value;
}

Value Graph::constant(Tensor value) { return add(Constant{std::move(value)}, {}); }

Value Graph::weight(const std::string& name, Tensor value) {
  // Short lists of integers are shapes, axes and positions.
  constexpr int64_t most_structural_elements = 1024;
  if (name.empty()) fail("a weight needs a name");
  if (storage_->weights.contains(name)) fail("weight {} is defined twice", in_quotes(name));
  const Value node = add(Constant{value, name}, {});
  const bool is_fixed = !is_float(value.dtype()) && value.size() <= most_structural_elements;
  storage_->weights.emplace(name, Weight{std::move(value), is_fixed});
  return node;
}

void Graph::fix_weight(const std::string& name) { storage_->weights.at(name).is_fixed = true; }
const std::map<std::string, Weight>& Graph::weights() const { return storage_->weights; }

void Graph::add_file_part(std::string label, std::string hash) {
  storage_->file_parts.emplace_back(std::move(label), std::move(hash));
}

const std::vector<std::pair<std::string, std::string>>& Graph::file_parts() const {
  return storage_->file_parts;
}

std::vector<NamedValue> Graph::take_outputs() {
  std::vector<NamedValue> taken = outputs();
  for (const auto& [name, id] : std::exchange(storage_->outputs, {}))
    storage_->nodes[id].output_count = 0;
  storage_->swept = 0;
  return taken;
}

void Graph::output(const std::string& name, Value value) {
  check_owns(value);
  check_new_name("output", name, storage_->outputs);
  storage_->outputs.emplace_back(name, value.id());
  ++storage_->nodes[value.id()].output_count;
}

void Graph::state(const std::string& input, const std::string& output) {
  for (const StateLink& other : states()) {
    if (other.input == input && other.output == output) return;
    if (other.input == input || other.output == output)
      fail("{} is in two states", in_quotes(other.input == input ? input : output));
  }
  check_state(*this, input, output);
  storage_->states.push_back({input, output});
}

void Graph::set_cache_type(DType dtype) {
  for (StateLink& state : storage_->states) state.cache_type = dtype;
}

const std::vector<StateLink>& Graph::states() const { return storage_->states; }

Value Graph::add(Op op, const std::vector<Value>& operands) {
  std::vector<Type> types;
  std::vector<int> ids;
  for (const Value operand : operands) {
    check_owns(operand);
    types.push_back(operand.type());
    ids.push_back(operand.id());
  }
  // A front end names the node itself; in the C++ API the op's name is all there is.
  const bool is_named = !storage_->current_origins.empty();
  const auto checked_type = [&] {
    require(op.validate(types));
    Type type = op.infer(types);
    check_type(type);
    // A run refuses a buffer that is too large, but a broadcast needs none.
    if (!late_dims().empty()) {
      const Validity fits = Validity().require_any({at_most(element_count(type.shape), max_size)},
                                                   "its result would be too large");
      if (!fits.checks().empty() && last_late_dim(fits.checks().front(), late_dims()))
        require(fits);
    }
    return type;
  };
  Type type = is_named ? checked_type() : in_context(op.name(), checked_type);

  const auto id = static_cast<int>(boost::add_vertex(storage_->edges));
  std::vector<std::string> origins;
  if (!op.as<Input>() && !op.is_constant()) {
    origins =
        is_named ? storage_->current_origins : std::vector{fmt::format("{}_{}", op.name(), id)};
  }
  storage_->nodes.push_back({std::move(op), std::move(type), std::move(origins)});
  storage_->set_operands(id, ids);
  return {storage_.get(), id};
}

void Graph::require(const Validity& validity) {
  if (!validity) throw Error(validity.reason());
  for (ShapeCheck check : validity.checks()) {
    for (const Dim& condition : storage_->conditions) check.any_of.push_back(at_most(condition, 0));
    if (std::ranges::count(storage_->checks, check.any_of, &ShapeCheck::any_of) > 0) continue;
    if (!storage_->current_origins.empty()) {
      check.message =
          fmt::format("node {}: {}", in_quotes(storage_->current_origins.back()), check.message);
    }
    storage_->checks.push_back(std::move(check));
  }
}

void Graph::excuse_checks(size_t first, const Comparison& excuse) {
  for (ShapeCheck& check : std::span(storage_->checks).subspan(first))
    check.any_of.push_back(excuse);
}

void Graph::drop_checks(size_t first) { storage_->checks.resize(first); }

void Graph::set_origins(std::vector<std::string> origins) {
  storage_->current_origins = std::move(origins);
}

void Graph::add_constant_input(const std::string& name) {
  storage_->constant_inputs.push_back(name);
}

void Graph::pin_input(PinnedInput pinned) { storage_->pinned_inputs.push_back(std::move(pinned)); }

const std::vector<std::string>& Graph::constant_inputs() const { return storage_->constant_inputs; }
const std::vector<PinnedInput>& Graph::pinned_inputs() const { return storage_->pinned_inputs; }

std::vector<NamedValue> Graph::inputs() const {
  std::vector<NamedValue> inputs;
  for (const auto& [name, id] : storage_->inputs) inputs.push_back({name, {storage_.get(), id}});
  return with_states_last(std::move(inputs), states(), &StateLink::input);
}

std::vector<NamedValue> Graph::outputs() const {
  std::vector<NamedValue> outputs;
  for (const auto& [name, id] : storage_->outputs) outputs.push_back({name, {storage_.get(), id}});
  return with_states_last(std::move(outputs), states(), &StateLink::output);
}

const DimRanges& Graph::dims() const { return storage_->dims; }
const std::vector<ShapeCheck>& Graph::checks() const { return storage_->checks; }

std::vector<Value> Graph::nodes() const {
  // Depth first from the outputs: a value is computed close to its first use.
  std::vector<size_t> order;
  std::vector<boost::default_color_type> colors(storage_->nodes.size(), boost::white_color);
  const boost::topo_sort_visitor visitor(std::back_inserter(order));
  const auto visit = [&](int id) {
    if (colors[id] == boost::white_color)
      boost::depth_first_visit(storage_->edges, id, visitor, colors.data());
  };
  for (const auto& [name, id] : storage_->inputs) visit(id);
  std::ranges::for_each(storage_->definitions, visit);
  for (const auto& [name, id] : storage_->outputs) visit(id);
  std::vector<Value> nodes;
  nodes.reserve(order.size());
  for (const size_t id : order) nodes.push_back({storage_.get(), static_cast<int>(id)});
  return nodes;
}

void Graph::replace(Value old, Value replacement) {
  expect(old != replacement && old.type() == replacement.type(), "a replacement of the same type");
  for (const Value user : old.users()) {
    std::vector<int> operands = storage_->operands(user.id());
    std::ranges::replace(operands, old.id(), replacement.id());
    storage_->set_operands(user.id(), operands);
  }
  for (auto& [name, id] : storage_->outputs) {
    if (id == old.id()) id = replacement.id();
  }
  storage_->nodes[replacement.id()].output_count +=
      std::exchange(storage_->nodes[old.id()].output_count, 0);

  std::vector<std::string> inherited = storage_->erase_if_unused(old.id());
  if (replacement.as<Input>() || replacement.is_constant()) return;
  storage_->inherit(replacement.id(), std::move(inherited));
}

void Graph::erase_unused() {
  while (storage_->swept < std::ssize(storage_->nodes))
    storage_->erase_if_unused(storage_->swept++);
}

bool Graph::is_erased(Value value) const { return !storage_->nodes[value.id()].op; }

void Graph::check_owns(Value value) const {
  if (&value.graph() != this) fail("a value of type {} belongs to another graph", value.type());
}

}  // namespace ingot
