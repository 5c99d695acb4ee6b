// The source that holds several variants of a model in one library.
#pragma once

#include "backends/emitted.h"

namespace ingot {

/// Keeps the files and the symbols of a variant apart from those of the others. The first has the
/// runtime's namespace, and each other one of its own: the same template compiles to other
/// instructions there, and the linker must not take one for the other.
class VariantNames {
 public:
  VariantNames(const DeviceProfile& profile, bool is_first);

  std::string file(const std::string& name) const {
    return own_.empty() ? name : own_ + '_' + name;
  }
  std::string name_space() const { return own_.empty() ? "ingot" : "ingot_" + own_; }
  /// Goes before the first include of each of its files.
  std::string preamble() const;

 private:
  std::string own_;
};

/// A variant whose kernels are written.
struct WrittenVariant : Variant {
  bool has_code = true;                          ///< Otherwise the variant before it serves.
  std::string missing_instructions = "nullptr";  ///< An expression; see runtime/variant.h.
};

/// Defines `rt::variants`. There is an arrangement for each variant that has code.
std::string variants_source(const std::vector<WrittenVariant>& variants,
                            const std::vector<Arrangement>& arrangements,
                            const std::string& processor_header);

}  // namespace ingot
