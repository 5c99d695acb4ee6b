#include "frontends/npy.h"

#include <charconv>

#include "frontends/file_kind.h"
#include "frontends/stored_elements.h"
#include "runtime/element_types.h"

namespace ingot {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

void skip_any_of(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

/// The header, which is a Python dict, from the value of `key` on.
std::string_view header_value(std::string_view header, std::string_view key) {
  const size_t start = header.find(key);
  if (start == std::string_view::npos) fail("the header has no '{}'", key);
  header.remove_prefix(start + key.size());
  skip_any_of(header, "'\"");
  skip_any_of(header, ": ");
  return header;
}

/// Reads a text such as `'<f4'`.
StoredType parse_type(std::string_view text) {
  using enum StoredType::Kind;
  static const std::map<char, StoredType::Kind> kinds{
      {'f', real}, {'i', signed_integer}, {'u', unsigned_integer}, {'b', boolean}};
  text = text.substr(0, text.find(','));
  if (text.size() < 5 || !kinds.contains(text[2]) || text[4] != text[0] ||
      std::string_view("1248").find(text[3]) == std::string_view::npos) {
    fail("the element type {} is not supported; save floats, integers or booleans",
         printable(text));
  }
  return {kinds.at(text[2]), text[3] - '0', text[1] == '>'};
}

/// Reads a text such as `(2, 3)`.
Extents parse_shape(std::string_view text) {
  Extents shape;
  for (skip_any_of(text, "( "); !text.starts_with(')'); skip_any_of(text, "L, ")) {
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), shape.emplace_back());
    if (error != std::errc()) fail("the shape in the header is not a tuple of sizes");
    if (shape.size() > max_rank) fail("the rank is above the limit of {}", max_rank);
    text.remove_prefix(end - text.data());
  }
  return shape;
}

/// Removes the first `count` bytes, and returns them.
std::string_view take(std::string_view& bytes, size_t count) {
  if (bytes.size() < count) fail("the header is truncated");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

}  // namespace

Tensor parse_npy(std::string_view bytes) {
  if (bytes.starts_with("PK"))
    fail("this is a zip archive; name it .npz, or save one array with numpy.save");
  if (!bytes.starts_with(magic)) {
    refuse_mistaken_file(bytes);
    fail("this is not a .npy file; write it with numpy.save");
  }
  const int version = static_cast<unsigned char>(take(bytes, magic.size() + 2)[magic.size()]);
  if (version < 1 || version > 3) fail("format {} is not supported, only 1 to 3", version);
  const StoredType length_type{StoredType::Kind::unsigned_integer, version == 1 ? 2 : 4};
  const Tensor length = decode_elements(take(bytes, length_type.size), length_type, {});
  const std::string_view header = take(bytes, length.to_vector<int64_t>()[0]);

  const StoredType type = parse_type(header_value(header, "descr"));
  Extents shape = parse_shape(header_value(header, "shape"));
  if (!header_value(header, "fortran_order").starts_with("True"))
    return decode_elements(bytes, type, shape);
  Axes order = axis_range(0, static_cast<int>(shape.size()));
  std::ranges::reverse(order);
  std::ranges::reverse(shape);
  return decode_elements(bytes, type, shape).transposed(order);
}

Tensor read_exact_npy(const fs::path& path) {
  const std::string bytes = read_file(path);
  return in_context(path.string(), [&] { return parse_npy(bytes); });
}

Tensor read_npy(const fs::path& path) { return without_narrow_integers(read_exact_npy(path)); }

NpyBytes::NpyBytes(const Tensor& tensor)
    : stored_(traits(tensor.dtype()).npy ? tensor : tensor.cast(DType::f32)) {
  constexpr size_t alignment = 64, prefix_size = magic.size() + 4;
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 traits(stored_.dtype()).npy, fmt::join(stored_.shape(), ", "),
                                 stored_.rank() == 1 ? "," : "");
  text.append(alignment - 1 - (prefix_size + text.size()) % alignment, ' ') += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size() % 256),
                                       static_cast<char>(text.size() / 256)};
  header_ = std::string(magic) + version_and_length + text;
}

std::vector<std::string_view> NpyBytes::parts() const {
  const auto data = stored_.bytes();
  return {header_, {reinterpret_cast<const char*>(data.data()), data.size()}};
}

void write_npy(const fs::path& path, const Tensor& tensor) {
  write_file(path, NpyBytes(tensor).parts());
}

}  // namespace ingot
