#include "artifact/json.h"
#include "artifact/manifest.h"
#include "frontends/json_reading.h"

namespace ingot {
namespace {

template <class Items, class Convert>
Json array_of(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

class ManifestReader {
 public:
  Manifest read(const Json& json) && {
    if (const int version = json.at("format_version"); version != Manifest::format_version) {
      fail(
          "the artifact has format version {}, but this ingot reads version {}; use a newer ingot, "
          "or compile again",
          version, Manifest::format_version);
    }
    manifest_.name = json.at("name");
    if (!is_identifier(manifest_.name))
      fail("the name {} is no identifier", in_quotes(manifest_.name));
    manifest_.compiler_version = json.at("compiler_version");
    manifest_.target = parse_profile(json.at("target").at("profile").get<std::string>());
    manifest_.target.variant = json.value("variant", "");
    for (const Json& member : json.value("family", Json::array())) add_to_family(member);
    manifest_.target.uses_tf32 = json.value("tf32", false);
    if (!json.at("precision").is_null())
      manifest_.precision = dtype_from_json(json.at("precision"));
    for (const auto& [name, range] : json.at("dims").items())
      manifest_.dims[name] = {range.at("min"), range.at("max")};
    for (const Json& late : json.value("late_dims", Json::array())) {
      parts_[late.at("name")] = manifest_.late_dims.emplace_back(
          Dim::symbol(late.at("name"), {late.at("min"), late.at("max")}));
      if (manifest_.late_dims.back().is_static()) fail("a late dimension has only one size");
    }
    manifest_.has_flow = json.value("flow", false);
    for (const Json& part : json.value("parts", Json::array()))
      parts_[part.at("name")] = dim(part.at("formula"));
    for (const Json& any_of : json.value("checks", Json::array())) {
      ShapeCheck& check = manifest_.checks.emplace_back();
      for (const Json& one : any_of)
        check.any_of.push_back({dim(one.at(0)), dim(one.at(2)), one.at(1) == "<="});
    }
    for (const Json& one : json.at("inputs")) manifest_.inputs.push_back(input(one));
    json.value("constant_inputs", Json::array()).get_to(manifest_.constant_inputs);
    for (const Json& output : json.at("outputs")) manifest_.outputs.push_back(port(output));
    for (const Json& state : json.value("states", Json::array())) add_state(state);
    if (!json.value("cache_type", Json()).is_null())
      manifest_.cache_type = dtype_from_json(json.at("cache_type"));
    json.value("keep", Json::array()).get_to(manifest_.keep);
    if (const std::string mode = json.value("quantize", ""); !mode.empty()) {
      manifest_.quantize = parse_quantization(mode);
      if (!manifest_.quantize) fail("{} is no mode of quantisation", in_quotes(mode));
    }
    json.value("keep_float", Json::array()).get_to(manifest_.keep_float);
    manifest_.calibration = json.value("calibration", "");
    manifest_.calibration_hash = json.value("calibration_hash", "");
    json.value("last", Json::object()).get_to(manifest_.last);
    manifest_.is_replaceable = json.value("replaceable", false);
    for (const Json& weight : json.value("weights", Json::array()))
      manifest_.weights.push_back({port(weight), weight.at("replaceable")});
    manifest_.weight_bytes = json.at("weight_bytes");
    manifest_.weights_file = json.value("weights_file", "");
    for (const Json& buffer : json.at("buffers"))
      manifest_.buffers.push_back(
          {dim(buffer.at("bytes")), buffer.at("first_step"), buffer.at("last_step"),
           buffer.at("below"),
           buffer.contains("cell") ? std::optional<int>(buffer.at("cell")) : std::nullopt});
    for (const Json& kernel : json.at("kernels")) manifest_.steps.push_back(step(kernel));
    for (const Json& fusion : json.at("declined_fusions"))
      manifest_.declined.push_back(
          {fusion.at("producer"), fusion.at("consumer"), fusion.at("reason")});
    json.at("files").get_to(manifest_.files);
    return std::move(manifest_);
  }

 private:
  void add_to_family(const Json& json) {
    DeviceProfile& profile =
        manifest_.family.emplace_back(parse_profile(json.at("profile").get<std::string>()));
    profile.variant = json.at("name");
    if (profile.backend != "cpu" || profile.variant.find('/') != std::string::npos)
      fail("{} is no variant", in_quotes(profile.variant));
    if (manifest_.variants.empty() || json.at("has_code"))
      manifest_.variants.push_back(profile.variant);
  }

  Dim dim(const Json& json) const {
    if (json.is_number()) return json.get<int64_t>();
    return parse_dim(json.get<std::string>(), [&](const std::string& name) {
      const auto range = manifest_.dims.find(name);
      if (range != manifest_.dims.end()) return Dim::symbol(name, range->second);
      const auto part = parts_.find(name);
      if (part == parts_.end()) fail("dimension {} is not declared", in_quotes(name));
      return part->second;
    });
  }

  Shape dims(const Json& json) const {
    Shape sizes;
    for (const Json& size : json) sizes.push_back(dim(size));
    if (sizes.size() > max_rank) fail("a rank is above the limit of {}", max_rank);
    return sizes;
  }

  Type type(const Json& json) const {
    return {dtype_from_json(json.at("dtype")), dims(json.at("shape"))};
  }
  Port port(const Json& json) const { return {json.at("name"), type(json)}; }

  Manifest::Input input(const Json& json) const {
    Manifest::Input read{port(json), std::nullopt};
    if (json.contains("index_limit")) read.index_limit = dim(json.at("index_limit"));
    if (json.contains("pinned")) read.pinned = json.at("pinned").get<Extents>();
    return read;
  }

  void add_state(const Json& json) {
    const int rank = manifest_.inputs.emplace_back(input(json.at("input"))).port.type.rank();
    manifest_.outputs.push_back(port(json.at("output")));
    Manifest::State& state = manifest_.states.emplace_back();
    state.first_shape = dims(json.at("first_shape"));
    if (!json.at("axis").is_null()) state.axis = normalize_axis(json.at("axis").get<int>(), rank);
  }

  Manifest::Result step_result(const Json& json) const {
    const bool is_output = json.contains("output");
    Manifest::Result result{is_output, json.at(is_output ? "output" : "buffer"), type(json),
                            dim(json.at("offset")), dims(json.at("strides"))};
    const size_t count = is_output ? manifest_.outputs.size() : manifest_.buffers.size();
    if (static_cast<size_t>(result.number) >= count ||
        result.strides.size() != result.type.shape.size())
      fail("a kernel's result lies nowhere: {}", json.dump());
    return result;
  }

  Manifest::Step step(const Json& json) const {
    Manifest::Step result{json.at("name"),       json.at("config"),  json.at("dims"),
                          json.at("operations"), json.at("origins"), dim(json.at("flops")),
                          dim(json.at("bytes")), json.at("reads"),   json.at("writes")};
    if (json.contains("product")) {
      const Json& product = json.at("product");
      for (const char* size : {"batch", "m", "n", "k"})
        result.product.push_back(dim(product.at(size)));
      result.arithmetic = dtype_from_json(product.at("dtype"));
    }
    if (json.contains("arithmetic")) result.arithmetic = dtype_from_json(json.at("arithmetic"));
    if (json.contains("result")) result.result = step_result(json.at("result"));
    for (const Json& trial : json.value("trials", Json::array())) {
      result.trials.push_back({trial.at("range"), trial.at("dims"), trial.at("config"),
                               trial.at("microseconds"), trial.at("chosen"), trial.at("failure")});
    }
    return result;
  }

  Manifest manifest_;
  std::map<std::string, Dim> parts_;
};

/// Only ingot reads these, so their parts are never written out.
Json check_json(const ShapeCheck& check) {
  return array_of(check.any_of, [](const Comparison& c) {
    return Json::array({to_string(c.left), c.or_less ? "<=" : "==", to_string(c.right)});
  });
}

Json parts_json(const Manifest& manifest) {
  DimParts parts;
  const auto add = [&](const Shape& dims) {
    for (const Dim& dim : dims) parts.add(dim);
  };
  for (const ShapeCheck& check : manifest.checks) {
    for (const Comparison& c : check.any_of) add({c.left, c.right});
  }
  for (const Manifest::Input& input : manifest.inputs) parts.add(input.index_limit.value_or(0));
  for (const Port& output : manifest.outputs) add(output.type.shape);
  for (const Manifest::Buffer& buffer : manifest.buffers) parts.add(buffer.bytes);
  for (const Manifest::Step& step : manifest.steps) {
    add(joined(step.product, Shape{step.flops, step.bytes}));
    if (!step.result) continue;
    add(joined(step.result->type.shape, step.result->strides));
    parts.add(step.result->offset);
  }
  return array_of(parts.list(), [](const DimParts::Part& part) {
    return Json{{"name", part.name},
                {"formula", fmt::format("{}({}, {})", part.function, part.left, part.right)}};
  });
}

Json trial_json(const Manifest::Trial& trial) {
  return {{"range", trial.range},      {"dims", trial.sizes},
          {"config", trial.config},    {"microseconds", trial.microseconds},
          {"chosen", trial.is_chosen}, {"failure", trial.failure}};
}

Json result_json(const Manifest::Result& result) {
  return {{result.is_output ? "output" : "buffer", result.number},
          {"dtype", to_string(result.type.dtype)},
          {"shape", array_of(result.type.shape, dim_json)},
          {"offset", dim_json(result.offset)},
          {"strides", array_of(result.strides, dim_json)}};
}

Json step_json(const Manifest::Step& step) {
  Json json{{"name", step.kernel},
            {"operations", step.operations},
            {"dims", step.dims},
            {"config", step.config},
            {"origins", step.origins},
            {"flops", dim_json(step.flops)},
            {"bytes", dim_json(step.bytes)},
            {"arithmetic", to_string(step.arithmetic)},
            {"reads", step.reads},
            {"writes", step.writes}};
  if (step.result) json["result"] = result_json(*step.result);
  if (const Shape& sizes = step.product; !sizes.empty()) {
    json["product"] = {{"batch", dim_json(sizes[0])},
                       {"m", dim_json(sizes[1])},
                       {"n", dim_json(sizes[2])},
                       {"k", dim_json(sizes[3])},
                       {"dtype", to_string(step.arithmetic)}};
  }
  if (!step.trials.empty()) json["trials"] = array_of(step.trials, trial_json);
  return json;
}

}  // namespace

std::string to_json(const Manifest& manifest) {
  Json dims = Json::object();
  for (const auto& [name, range] : manifest.dims)
    dims[name] = {{"min", range.min}, {"max", range.max}};
  const auto input_json = [](const Manifest::Input& input) {
    Json json = port_json(input.port);
    if (input.index_limit) json["index_limit"] = dim_json(*input.index_limit);
    if (input.pinned) json["pinned"] = *input.pinned;
    return json;
  };
  const auto weight_json = [](const Manifest::Weight& weight) {
    Json json = port_json(weight.port);
    json["replaceable"] = weight.is_replaceable;
    return json;
  };
  const auto buffer_json = [](const Manifest::Buffer& buffer) {
    Json json{{"bytes", dim_json(buffer.bytes)},
              {"first_step", buffer.first_step},
              {"last_step", buffer.last_step},
              {"below", buffer.below}};
    if (buffer.cell) json["cell"] = *buffer.cell;
    return json;
  };
  const auto late_json = [](const Dim& late) {
    return Json{{"name", to_string(late)}, {"min", late.range().min}, {"max", late.range().max}};
  };
  const auto declined_json = [](const DeclinedFusion& fusion) {
    return Json{
        {"producer", fusion.producer}, {"consumer", fusion.consumer}, {"reason", fusion.reason}};
  };
  const auto member_json = [&](const DeviceProfile& member) {
    return Json{{"name", member.variant},
                {"has_code", std::ranges::count(manifest.variants, member.variant) > 0},
                {"profile", to_yaml(member)}};
  };
  Json states = Json::array();
  for (size_t i = 0; i < manifest.states.size(); ++i) {
    const auto& [axis, first_shape] = manifest.states[i];
    states.push_back({{"input", input_json(manifest.state_inputs()[i])},
                      {"output", port_json(manifest.state_outputs()[i])},
                      {"axis", axis ? Json(*axis) : Json()},
                      {"first_shape", array_of(first_shape, dim_json)}});
  }
  const DeviceProfile& target = manifest.target;
  Json target_json{{"name", target.name}, {"backend", target.backend}};
  if (!target.triton.device.empty()) target_json["device"] = target.triton.device;
  target_json["profile"] = to_yaml(target);
  return json_text({
      {"format", "ingot artifact"},
      {"format_version", Manifest::format_version},
      {"compiler_version", manifest.compiler_version},
      {"name", manifest.name},
      {"target", target_json},
      {"variant", target.variant},
      {"family", array_of(manifest.family, member_json)},
      {"precision", manifest.precision ? Json(to_string(*manifest.precision)) : Json()},
      {"tf32", target.uses_tf32},
      {"dims", dims},
      {"late_dims", array_of(manifest.late_dims, late_json)},
      {"flow", manifest.has_flow},
      {"parts", parts_json(manifest)},
      {"checks", array_of(manifest.checks, check_json)},
      {"inputs", array_of(manifest.call_inputs(), input_json)},
      {"constant_inputs", manifest.constant_inputs},
      {"outputs", array_of(manifest.call_outputs(), port_json)},
      {"states", states},
      {"cache_type", manifest.cache_type ? Json(to_string(*manifest.cache_type)) : Json()},
      {"keep", manifest.keep},
      {"last", manifest.last},
      {"quantize", manifest.quantize ? to_string(*manifest.quantize) : ""},
      {"keep_float", manifest.keep_float},
      {"calibration", manifest.calibration},
      {"calibration_hash", manifest.calibration_hash},
      {"replaceable", manifest.is_replaceable},
      {"weights", array_of(manifest.weights, weight_json)},
      {"weight_bytes", manifest.weight_bytes},
      {"weights_file", manifest.weights_file},
      {"kernels", array_of(manifest.steps, step_json)},
      {"buffers", array_of(manifest.buffers, buffer_json)},
      {"declined_fusions", array_of(manifest.declined, declined_json)},
      {"files", manifest.files},
  });
}

Manifest parse_manifest(std::string_view json) try {
  return ManifestReader().read(parse_json<Json>(json));
} catch (const Json::exception& error) {
  fail("this is no manifest of ingot's, or it is damaged: {}", printable(error.what()));
}

}  // namespace ingot
