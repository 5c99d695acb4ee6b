#include "artifact/weights/recipe_json.h"

#include <charconv>

namespace ingot {
namespace {

constexpr std::array step_names{"source", "view",  "join",        "map",   "multiply", "fold",
                                "pick",   "bound", "reinterpret", "scale", "round",    "regroup"};
static_assert(step_names.size() == std::variant_size_v<Recipe::Step>);

// As text, since JSON has no infinity.
Json real_json(double x) { return fmt::to_string(x); }
double parse_real(const Json& json) {
  const auto& text = json.get_ref<const std::string&>();
  double x = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), x).ec != std::errc())
    fail("{} is no number", json.dump());
  return x;
}

Json instruction_json(const Instruction& instruction) {
  Json json{{"dtype", to_string(instruction.dtype)}};
  if (instruction.kind == Instruction::Kind::input) {
    json["input"] = instruction.input;
  } else if (instruction.kind == Instruction::Kind::constant) {
    const auto* real = std::get_if<double>(&instruction.number);
    json["constant"] = real ? real_json(*real) : Json(std::get<int64_t>(instruction.number));
  } else {
    json["call"] =
        instruction.kind == Instruction::Kind::cast ? "cast" : describe(instruction.fn).name;
    json["arguments"] = instruction.arguments;
  }
  return json;
}

Json program_json(const ScalarProgram& program) {
  Json json{{"inputs", Json::array()}, {"instructions", Json::array()}};
  for (const DType dtype : program.input_types()) json["inputs"].push_back(to_string(dtype));
  for (const Instruction& instruction : program.instructions())
    json["instructions"].push_back(instruction_json(instruction));
  return json;
}

ScalarProgram parse_program(const Json& json) {
  ScalarBuilder builder;
  std::vector<Register> inputs, results;
  for (const Json& dtype : json.at("inputs"))
    inputs.push_back(builder.input(dtype_from_json(dtype)));
  const auto pick = [](const std::vector<Register>& registers, size_t number) {
    if (number >= registers.size()) fail("a program reads what it has not computed");
    return registers[number];
  };
  const auto add = [&](const Json& instruction) {
    const DType dtype = dtype_from_json(instruction.at("dtype"));
    if (instruction.contains("input")) return pick(inputs, instruction.at("input"));
    if (const auto number = instruction.find("constant"); number != instruction.end())
      return builder.constant(
          number->is_string() ? Number(parse_real(*number)) : Number(number->get<int64_t>()),
          dtype);
    std::vector<Register> arguments;
    for (const size_t argument : instruction.at("arguments"))
      arguments.push_back(pick(results, argument));
    const std::string name = instruction.at("call");
    if (name == "cast") return builder.cast(pick(arguments, 0), dtype);
    const auto function = std::ranges::find(scalar_functions(), name, &ScalarFunction::name);
    if (function == scalar_functions().end()) fail("there is no function {}", in_quotes(name));
    return builder.call(function->fn, arguments);
  };
  for (const Json& instruction : json.at("instructions")) results.push_back(add(instruction));
  return builder.finish(pick(results, results.size() - 1));
}

Json fields_of(const Recipe::Step& step) {
  if (const auto* view = std::get_if<Recipe::View>(&step))
    return {{"strides", view->strides}, {"offset", view->offset}};
  if (const auto* join = std::get_if<Recipe::Join>(&step)) return {{"axis", join->axis}};
  if (const auto* map = std::get_if<Recipe::Map>(&step)) return program_json(map->program);
  if (const auto* fold = std::get_if<Recipe::Fold>(&step)) return {{"kind", to_string(fold->kind)}};
  if (const auto* bound = std::get_if<Recipe::Bound>(&step))
    return {{"least", real_json(bound->least)}, {"limit", real_json(bound->limit)}};
  if (const auto* scale = std::get_if<Recipe::Scale>(&step))
    return {{"format", to_string(scale->format)}};
  if (const auto* round = std::get_if<Recipe::Round>(&step))
    return {{"format", to_string(round->format)}};
  return Json::object();
}

Recipe::Step parse_step(const Json& json) {
  const Json& name = json.at("step");
  if (name == "view") return Recipe::View{json.at("strides"), json.at("offset")};
  if (name == "join") return Recipe::Join{json.at("axis")};
  if (name == "map") return Recipe::Map{parse_program(json)};
  if (name == "multiply") return Recipe::Multiply{};
  if (name == "pick") return Recipe::Pick{};
  if (name == "reinterpret") return Recipe::Reinterpret{};
  if (name == "bound")
    return Recipe::Bound{static_cast<float>(parse_real(json.at("least"))),
                         static_cast<float>(parse_real(json.at("limit")))};
  if (name == "regroup") return Recipe::Regroup{};
  using enum CodeFormat;
  for (const CodeFormat format : {int4, int7, int8, fp8}) {
    if (json.value("format", "") != to_string(format)) continue;
    if (name == "scale") return Recipe::Scale{format};
    if (name == "round") return Recipe::Round{format};
  }
  using enum Reduce::Kind;
  for (const Reduce::Kind kind : {sum, mean, prod, max, min}) {
    if (name == "fold" && json.at("kind") == to_string(kind)) return Recipe::Fold{kind};
  }
  fail("there is no such step as {}", name.dump());
}

}  // namespace

size_t RecipeWriter::add(const Recipe& recipe) {
  if (const auto known = numbers_.find(recipe.identity()); known != numbers_.end())
    return known->second;
  Json operands = Json::array();
  for (const Recipe& operand : recipe.operands()) operands.push_back(add(operand));
  Json step{{"step", step_names.at(recipe.step().index())},
            {"dtype", to_string(recipe.dtype())},
            {"shape", recipe.shape()},
            {"operands", operands}};
  const auto* source = std::get_if<Recipe::Source>(&recipe.step());
  step.update(source ? describe_source_(*source) : fields_of(recipe.step()));
  steps_.push_back(std::move(step));
  return numbers_[recipe.identity()] = steps_.size() - 1;
}

Recipe RecipeReader::at(size_t number) {
  std::set<size_t> needed;
  for (std::vector pending{number}; !pending.empty();) {
    const size_t next = pending.back();
    pending.pop_back();
    if (built_.contains(next) || !needed.insert(next).second) continue;
    for (const size_t operand : steps_.at(next).at("operands")) {
      if (operand >= next) fail("step {} comes before its operand", next);
      pending.push_back(operand);
    }
  }
  for (const size_t next : needed) {
    const Json& json = steps_.at(next);
    std::vector<Recipe> operands;
    for (const size_t operand : json.at("operands")) operands.push_back(built_.at(operand));
    built_.emplace(
        next, Recipe(json.at("step") == "source" ? find_source_(json).step() : parse_step(json),
                     dtype_from_json(json.at("dtype")), json.at("shape").get<Extents>(), operands));
  }
  return built_.at(number);
}

}  // namespace ingot
