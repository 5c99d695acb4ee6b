// Configs as the C++ that makes them, and as names for the tuner.
#pragma once

#include <string>

#include "backends/cuda/fold_choices.h"
#include "backends/cuda/product_choices.h"

namespace ingot::cuda {

std::string to_text(const rt::SweepConfig& config);
std::string to_text(const rt::RowFoldConfig& config);
std::string to_text(const rt::ColumnFoldConfig& config);
std::string to_text(const rt::SmallNkConfig& config);
std::string to_text(const rt::NarrowProductConfig& config);
std::string to_text(const rt::TiledProductConfig& config);
std::string to_text(const rt::WarpgroupProductConfig& config);
std::string to_text(const rt::NormalizeConfig& config);
std::string to_text(const rt::AttentionConfig& config);
std::string to_text(const rt::WarpgroupAttentionConfig& config);
std::string to_text(const rt::GroupNormConfig& config);
std::string to_text(const rt::ChainConfig& config);
std::string to_text(RowTask::Kind kind);

// Short names, which tell the rivals of one task apart.
std::string candidate_name(const ProductConfig& config);
std::string candidate_name(const RowFold& fold);
std::string candidate_name(const ColumnFold& fold);

}  // namespace ingot::cuda
