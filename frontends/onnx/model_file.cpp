#include "frontends/onnx/model_file.h"

#include <fcntl.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/wire_format_lite.h>

#include <limits>

#include "frontends/file_kind.h"
#include "frontends/onnx/large_tensors.h"
#include "graph/error.h"

namespace ingot {
namespace {

using google::protobuf::internal::WireFormatLite;

/// Calls `visit` with the number of each field that is a message or a text, while the stream is
/// limited to that field. Stops where the data is damaged, which the real parser then reports.
template <class Visit>
void for_each_field(google::protobuf::io::CodedInputStream& stream, Visit visit) {
  while (const uint32_t tag = stream.ReadTag()) {
    if (WireFormatLite::GetTagWireType(tag) != WireFormatLite::WIRETYPE_LENGTH_DELIMITED) {
      if (!WireFormatLite::SkipField(&stream, tag)) return;
      continue;
    }
    const auto outer = stream.ReadLengthAndPushLimit();
    visit(WireFormatLite::GetTagFieldNumber(tag));
    const bool is_whole = stream.Skip(stream.BytesUntilLimit());
    stream.PopLimit(outer);
    if (!is_whole) return;
  }
}

/// Before parsing, since an entry of two bytes in the file takes hundreds in memory.
void check_entry_counts(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  google::protobuf::io::FileInputStream bytes(file);
  bytes.SetCloseOnDelete(true);
  google::protobuf::io::CodedInputStream stream(&bytes);
  size_t nodes = 0, others = 0;
  const auto count = [&](bool is_node) {
    if (is_node && ++nodes > max_onnx_nodes)
      fail("the model has more than {} nodes", max_onnx_nodes);
    if (!is_node && ++others > 4 * max_onnx_nodes)
      fail("the model declares more than {} tensors", 4 * max_onnx_nodes);
  };
  for_each_field(stream, [&](int section) {
    count(false);
    if (section == onnx::ModelProto::kGraphFieldNumber)
      for_each_field(stream,
                     [&](int field) { count(field == onnx::GraphProto::kNodeFieldNumber); });
    if (section == onnx::ModelProto::kFunctionsFieldNumber)
      for_each_field(stream,
                     [&](int field) { count(field == onnx::FunctionProto::kNodeFieldNumber); });
  });
}

}  // namespace

onnx::ModelProto read_onnx_file(const fs::path& path) {
  if (std::error_code no_size;
      fs::file_size(path, no_size) > std::numeric_limits<int>::max() && !no_size) {
    fail("an ONNX file holds at most 2 GB; save the model with its weights as external data");
  }
  std::error_code unknown;
  const bool can_seek = fs::is_regular_file(path, unknown);
  if (can_seek) check_entry_counts(path);
  const std::optional<std::string> bytes =
      can_seek ? read_without_large_tensors(path) : read_file(path);
  onnx::ModelProto model;
  if (bytes && model.ParseFromString(*bytes) && model.has_graph()) return model;
  refuse_mistaken_file(can_seek ? read_file(path) : *bytes);
  fail("the file is truncated or damaged, or it is not an ONNX model");
}

}  // namespace ingot
