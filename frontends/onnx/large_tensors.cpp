#include "frontends/onnx/large_tensors.h"

#include <fcntl.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>
#include <map>

namespace ingot {
namespace {

namespace io = google::protobuf::io;
using Wire = google::protobuf::internal::WireFormatLite;

/// The messages on the way to a weight.
enum class Message : uint8_t { model, graph, node, attribute, tensor, raw_data, other };

Message field_of(Message parent, int field) {
  static const std::map<std::pair<Message, int>, Message> fields{
      {{Message::model, onnx::ModelProto::kGraphFieldNumber}, Message::graph},
      {{Message::graph, onnx::GraphProto::kInitializerFieldNumber}, Message::tensor},
      {{Message::graph, onnx::GraphProto::kNodeFieldNumber}, Message::node},
      {{Message::node, onnx::NodeProto::kAttributeFieldNumber}, Message::attribute},
      {{Message::attribute, onnx::AttributeProto::kTFieldNumber}, Message::tensor},
      {{Message::tensor, onnx::TensorProto::kRawDataFieldNumber}, Message::raw_data}};
  const auto found = fields.find({parent, field});
  return found == fields.end() ? Message::other : found->second;
}

std::string external_data_fields(const std::string& file, int offset, int length) {
  onnx::TensorProto fields;
  fields.set_data_location(onnx::TensorProto::EXTERNAL);
  for (const auto& [key, value] : {std::pair{"location", file},
                                   {"offset", std::to_string(offset)},
                                   {"length", std::to_string(length)}}) {
    onnx::StringStringEntryProto& entry = *fields.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  return fields.SerializeAsString();
}

std::optional<std::string> copy_message(Message kind, io::CodedInputStream& in,
                                        const std::string& file);

/// False if the field is damaged.
bool copy_field(Message parent, io::CodedInputStream& in, io::CodedOutputStream& out,
                const std::string& file) {
  constexpr int least_large = 1 << 16;
  const uint32_t tag = in.ReadTag();
  const Message kind = field_of(parent, Wire::GetTagFieldNumber(tag));
  if (kind == Message::other || Wire::GetTagWireType(tag) != Wire::WIRETYPE_LENGTH_DELIMITED)
    return tag != 0 && Wire::SkipField(&in, tag, &out);
  int length = 0;
  if (!in.ReadVarintSizeAsInt(&length) || length > in.BytesUntilLimit()) return false;
  if (kind == Message::raw_data && length >= least_large) {
    out.WriteString(external_data_fields(file, in.CurrentPosition(), length));
    return in.Skip(length);
  }
  std::optional<std::string> content{std::in_place};
  const auto outer = in.PushLimit(length);
  if (length >= least_large) content = copy_message(kind, in, file);
  if (!content || (length < least_large && !in.ReadString(&*content, length))) return false;
  in.PopLimit(outer);
  out.WriteTag(tag);
  out.WriteVarint64(content->size());
  out.WriteString(*content);
  return true;
}

std::optional<std::string> copy_message(Message kind, io::CodedInputStream& in,
                                        const std::string& file) {
  std::string copy;
  {
    io::StringOutputStream text(&copy);
    io::CodedOutputStream out(&text);
    while (in.BytesUntilLimit() > 0) {
      if (!copy_field(kind, in, out, file)) return std::nullopt;
    }
  }
  return copy;
}

}  // namespace

std::optional<std::string> read_without_large_tensors(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return std::nullopt;
  io::FileInputStream bytes(file);
  bytes.SetCloseOnDelete(true);
  io::CodedInputStream stream(&bytes);
  stream.PushLimit(static_cast<int>(fs::file_size(path)));
  return copy_message(Message::model, stream, path.filename());
}

}  // namespace ingot
