#pragma once

#include <atomic>

#include "artifact/manifest.h"
#include "artifact/model.h"
#include "runtime/tools.h"

namespace ingot {

/// An artifact's library, opened through its entry table, with a model and a context.
class Session {
 public:
  Session(const fs::path& artifact, const LoadOptions& options);
  /// With the same weights, and a context of its own.
  Session sibling() const;

  const Manifest& manifest() const { return manifest_; }
  const ingot_api& api() const { return *api_; }
  /// Only of a library that is new enough, as one with flow is.
  const ingot_api_2& api_2() const { return *reinterpret_cast<const ingot_api_2*>(api_); }
  /// Likewise, as one with state is.
  const ingot_api_3& api_3() const { return *reinterpret_cast<const ingot_api_3*>(api_); }
  const ingot_tools& tools() const { return *api_->tools; }
  /// Whether a run only queues its work on a device.
  bool is_queued() const { return !backend_of(manifest_.target).runs_on_host(); }
  ingot_context* context() const { return context_.get(); }

  /// Calls an entry that takes the context first and an error last. Throws the error.
  template <class Entry, class... Args>
  void call(Entry entry, Args... args) const {
    ingot_error error;
    if (entry(context(), args..., &error) != INGOT_OK) throw Error(error.message);
  }

  /// The device's clock. On a GPU both are events in the stream, and the stop waits for its own.
  void start_timer() const { call(tools().start_timer); }
  double stop_timer() const {
    double microseconds = 0;
    call(tools().stop_timer, &microseconds);
    return microseconds;
  }

 private:
  void create_context();

  Manifest manifest_;
  LoadOptions options_;
  std::shared_ptr<std::atomic<uint64_t>> last_seed_ =
      std::make_shared<std::atomic<uint64_t>>(options_.seed);  // Of all siblings.
  std::shared_ptr<void> library_;
  const ingot_api* api_ = nullptr;
  std::shared_ptr<ingot_model> model_;
  std::shared_ptr<ingot_context> context_;
};

}  // namespace ingot
