#include "artifact/weights/coff_header.h"

namespace ingot {
namespace {

template <class Number>
std::string fields(std::initializer_list<Number> numbers) {
  return {reinterpret_cast<const char*>(std::data(numbers)), numbers.size() * sizeof(Number)};
}

}  // namespace

std::string coff_header(int64_t weight_bytes) {
  constexpr uint16_t x86_64 = 0x8664, external = 2;
  constexpr uint32_t symbols_offset = 60, data_offset = 256, place_bytes = 256,
                     read_only_and_aligned = 0x40900040;
  const std::string symbol = std::string("ingot_weights_place") + '\0';
  const auto data_bytes = static_cast<uint32_t>(place_bytes + weight_bytes);

  const std::string file =
      fields<uint16_t>({x86_64, 1}) + fields<uint32_t>({0, symbols_offset, 1, 0});
  const std::string section = ".weights" + fields<uint32_t>({0, 0, data_bytes, data_offset, 0, 0, 0,
                                                             read_only_and_aligned});
  // Its name is the first of the strings, which start with their size.
  const std::string symbols = fields<uint32_t>({0, 4, 0}) + fields<uint16_t>({1, 0, external});
  const std::string strings = fields({static_cast<uint32_t>(4 + symbol.size())}) + symbol;

  std::string header = file + section + symbols + strings;
  header.resize(data_offset);
  header += fields<int64_t>({place_bytes, weight_bytes});
  header.resize(data_offset + place_bytes);
  return header;
}

}  // namespace ingot
