// Fields that only libonnx 1.14 or 1.16 and later declare. An older one keeps them as unknown.
#pragma once

#include <google/protobuf/unknown_field_set.h>
#include <onnx/onnx_pb.h>

#include <string>
#include <vector>

#include "graph/error.h"

namespace ingot {

template <class Message>
std::vector<std::string> unknown_strings(const Message& message, int number) {
  std::vector<std::string> strings;
  for (int i = 0; i < message.unknown_fields().field_count(); ++i) {
    const google::protobuf::UnknownField& field = message.unknown_fields().field(i);
    if (field.number() == number && field.type() == field.TYPE_LENGTH_DELIMITED)
      strings.emplace_back(field.length_delimited());
  }
  return strings;
}

/// Of a node or a function.
template <class Message>
std::string overload_of(const Message& message) {
  if constexpr (requires { message.overload(); }) {
    return message.overload();
  } else {
    constexpr int number = std::is_same_v<Message, onnx::NodeProto> ? 8 : 13;
    const std::vector<std::string> written = unknown_strings(message, number);
    return written.empty() ? "" : written.back();
  }
}

template <class Function>
std::vector<onnx::AttributeProto> attribute_defaults(const Function& function) {
  if constexpr (requires { function.attribute_proto(); }) {
    return {function.attribute_proto().begin(), function.attribute_proto().end()};
  } else {
    constexpr int number = 11;
    std::vector<onnx::AttributeProto> defaults;
    for (const std::string& bytes : unknown_strings(function, number)) {
      if (!defaults.emplace_back().ParseFromString(bytes))
        fail("the default of an attribute is damaged");
    }
    return defaults;
  }
}

}  // namespace ingot
