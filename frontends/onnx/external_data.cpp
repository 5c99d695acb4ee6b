#include "frontends/onnx/external_data.h"

#include <algorithm>
#include <charconv>

#include "frontends/file_kind.h"
#include "frontends/stored_elements.h"
#include "graph/error.h"

namespace ingot {
namespace {

int64_t parse_byte_count(const std::string& key, const std::string& text) {
  int64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size() || count < 0)
    fail("the {} of the external data is {}, not a count of bytes", key, in_quotes(text));
  return count;
}

bool is_inside(const fs::path& file, const fs::path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

/// A model may not make us read other files of the user's. But a model hub's cache holds the model
/// and its data as links into one folder of blobs, so that folder counts as the model's too.
fs::path find_confined(const fs::path& location, const fs::path& model_path) {
  constexpr std::string_view outside = "it lies outside the model's folder, which is not allowed";
  if (location.empty()) fail("no file is named");
  if (location.is_absolute() || *location.lexically_normal().begin() == "..") fail(outside);
  std::error_code error;
  const fs::path folder = fs::canonical(fs::absolute(model_path).parent_path(), error);
  const fs::path real_folder = fs::canonical(model_path, error).parent_path();
  fs::path file = fs::canonical(folder / location, error);
  if (error) file = fs::canonical(real_folder / location, error);
  if (error) fail("{}; the file must lie beside the model", error.message());
  if (!is_inside(file, folder) && (real_folder.empty() || !is_inside(file, real_folder)))
    fail(outside);
  return file;
}

void check_holds(const fs::path& file, int64_t offset, int64_t size) {
  constexpr int64_t largest_mistaken_file = 1 << 20;
  std::error_code error;
  const auto available = static_cast<int64_t>(fs::file_size(file, error));
  if (error) fail("{}", error.message());
  if (size > 0 && size > available - offset) {
    if (available <= largest_mistaken_file) refuse_mistaken_file(read_file(file));
    fail("the file is truncated: it has {} bytes, but the tensor takes {} from offset {}",
         available, size, offset);
  }
}

}  // namespace

void ExternalData::set(const std::string& key, const std::string& value) {
  if (key == "location") location_ = value;
  if (key == "offset") offset_ = parse_byte_count(key, value);
  if (key == "length") length_ = parse_byte_count(key, value);
}

Tensor ExternalData::read(const fs::path& model_path, DType dtype, const Extents& shape) const {
  const int64_t size = element_count(shape) * size_of(dtype);
  return in_context("external data " + in_quotes(location_), [&] {
    if (length_ && *length_ != size)
      fail("its length is given as {} bytes, but the tensor takes {}", *length_, size);
    const fs::path file = find_confined(location_, model_path);
    check_holds(file, offset_, size);
    return read_elements(file, offset_, size, stored_type(dtype), shape);
  });
}

}  // namespace ingot
