#include "frontends/onnx/large_tensors.h"

#include <fcntl.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/wire_format_lite.h>
#include <onnx/onnx_pb.h>

#include <map>
#include <utility>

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

class Copier {
 public:
  Copier(io::CodedInputStream& in, std::string file) : in_(in), file_(std::move(file)) {}

  /// Nothing if the message is damaged.
  std::optional<std::string> copy_message(Message kind) {
    std::string copy;
    {
      io::StringOutputStream text(&copy);
      io::CodedOutputStream out(&text);
      while (in_.BytesUntilLimit() > 0) {
        if (!copy_field(kind, out)) return std::nullopt;
      }
    }
    return skipped_ ? with_skipped_data(copy) : copy;
  }

 private:
  struct Place {
    int offset, length;
  };

  bool copy_field(Message parent, io::CodedOutputStream& out) {
    constexpr int least_large = 1 << 16;
    const uint32_t tag = in_.ReadTag();
    const Message kind = field_of(parent, Wire::GetTagFieldNumber(tag));
    if (kind == Message::other || Wire::GetTagWireType(tag) != Wire::WIRETYPE_LENGTH_DELIMITED)
      return tag != 0 && Wire::SkipField(&in_, tag, &out);
    int length = 0;
    if (!in_.ReadVarintSizeAsInt(&length) || length > in_.BytesUntilLimit()) return false;
    if (kind == Message::raw_data && length >= least_large) {
      skipped_ = {in_.CurrentPosition(), length};
      return in_.Skip(length);
    }
    std::optional<std::string> content{std::in_place};
    const auto outer = in_.PushLimit(length);
    if (length >= least_large) content = copy_message(kind);
    if (!content || (length < least_large && !in_.ReadString(&*content, length))) return false;
    in_.PopLimit(outer);
    out.WriteTag(tag);
    out.WriteVarint64(content->size());
    out.WriteString(*content);
    return true;
  }

  /// The tensor's own fields may speak of a place too, before or after its data.
  std::optional<std::string> with_skipped_data(const std::string& other_fields) {
    const auto [offset, length] = std::exchange(skipped_, std::nullopt).value();
    onnx::TensorProto tensor;
    if (!tensor.ParseFromString(other_fields)) return std::nullopt;
    if (tensor.data_location() == onnx::TensorProto::EXTERNAL) return other_fields;
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    tensor.clear_external_data();
    for (const auto& [key, value] : {std::pair{"location", file_},
                                     {"offset", std::to_string(offset)},
                                     {"length", std::to_string(length)}}) {
      onnx::StringStringEntryProto& entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    return tensor.SerializeAsString();
  }

  io::CodedInputStream& in_;
  std::string file_;
  std::optional<Place> skipped_;  ///< The raw data of the tensor that is being copied.
};

}  // namespace

std::optional<std::string> read_without_large_tensors(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return std::nullopt;
  io::FileInputStream bytes(file);
  bytes.SetCloseOnDelete(true);
  io::CodedInputStream stream(&bytes);
  stream.PushLimit(static_cast<int>(fs::file_size(path)));
  return Copier(stream, path.filename()).copy_message(Message::model);
}

}  // namespace ingot
