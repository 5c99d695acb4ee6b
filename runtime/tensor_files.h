// The names of tensors' files, for ingot and for an artifact's runner.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ingot {
namespace tensor_files {

inline bool is_plain(unsigned char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
         c == '.' || c == '-';
}

/// No two names give the same text.
inline std::string escaped(std::string_view name) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string text;
  for (const unsigned char c : name) {
    if (c >= 0x80 || is_plain(c))
      text += static_cast<char>(c);
    else
      text += {'%', digits[c / 16], digits[c % 16]};
  }
  return text;
}

}  // namespace tensor_files

/// `<name>.npy`, with `_` for each character outside `[A-Za-z0-9_.-]`.
inline std::string tensor_file_name(std::string_view name) {
  std::string file;
  bool in_wide_character = false;
  for (const unsigned char c : name) {
    // One character of UTF-8 is a byte 11xxxxxx and some bytes 10xxxxxx.
    if (in_wide_character && c >> 6 == 0b10) continue;
    in_wide_character = c >> 6 == 0b11;
    file += tensor_files::is_plain(c) ? static_cast<char>(c) : '_';
  }
  return file + ".npy";
}

/// The file of each tensor of a folder. Names that would share one keep their characters beyond
/// ASCII, and have `%XX` for the other ones outside `[A-Za-z0-9_.-]`.
inline std::map<std::string, std::string> tensor_file_names(const std::vector<std::string>& names) {
  std::map<std::string, int> claims;
  for (const std::string& name : names) ++claims[tensor_file_name(name)];
  std::map<std::string, std::string> files;
  for (const std::string& name : names) {
    const std::string usual = tensor_file_name(name);
    files[name] = claims[usual] == 1 ? usual : tensor_files::escaped(name) + ".npy";
  }
  return files;
}

}  // namespace ingot
