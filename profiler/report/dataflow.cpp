#include "profiler/report/dataflow.h"

#include <set>

#include "runtime/program.h"

namespace ingot::profiling {

std::vector<Edge> fused_graph(const Manifest& manifest) {
  std::vector<Edge> edges;
  std::map<std::string, std::vector<std::string>> writers;
  for (size_t i = 0; i < manifest.steps.size(); ++i) {
    const std::string kernel = fmt::format("kernel {}", i);
    std::set<std::string> sources;
    for (const std::string& read : manifest.steps[i].reads) {
      if (read.starts_with("input ")) sources.insert(read);
      sources.insert(writers[read].begin(), writers[read].end());
    }
    for (const std::string& source : sources) edges.push_back({source, kernel});
    for (const std::string& written : manifest.steps[i].writes) {
      writers[written].push_back(kernel);
      if (written.starts_with("output ")) edges.push_back({kernel, written});
    }
  }
  return edges;
}

Workspace lay_out_workspace(const Manifest& manifest, const Sizes& sizes) {
  constexpr int64_t alignment = rt::Arena::alignment;
  Workspace workspace;
  std::vector<int64_t> ends;
  std::map<int, int64_t> cells;
  for (const Manifest::Buffer& buffer : manifest.buffers) {
    // The cells come last, and each begins with its largest buffer.
    int64_t offset =
        buffer.cell ? cells.try_emplace(*buffer.cell, workspace.bytes).first->second : 0;
    for (const int lower : buffer.below) {
      if (lower < 0 || lower >= std::ssize(ends))
        fail("the manifest is damaged: buffer {} lies on buffer {}", ends.size(), lower);
      offset = std::max(offset, ends[lower]);
    }
    const int64_t bytes = std::max<int64_t>(buffer.bytes.evaluate(sizes), 0);
    workspace.buffers.push_back({offset, bytes, buffer.first_step, buffer.last_step});
    ends.push_back((offset + bytes + alignment - 1) / alignment * alignment);
    workspace.bytes = std::max(workspace.bytes, ends.back());
  }
  return workspace;
}

int64_t touched_bytes(const Manifest& manifest, const Sizes& sizes) {
  std::map<std::string, int64_t> unread;  // Of each input and weight.
  for (size_t i = 0; i < manifest.inputs.size(); ++i)
    unread[fmt::format("input {}", i)] = manifest.inputs[i].port.bytes(sizes);
  constexpr std::string_view weight = "weight ";
  std::set<int64_t> starts{manifest.weight_bytes};
  for (const Manifest::Step& step : manifest.steps) {
    for (const std::string& place : step.reads) {
      if (place.starts_with(weight))
        starts.insert(std::strtoll(&place[weight.size()], nullptr, 10));
    }
  }
  for (auto start = starts.begin(); std::next(start) != starts.end(); ++start)
    unread[fmt::format("{}{}", weight, *start)] = *std::next(start) - *start;

  int64_t bytes = lay_out_workspace(manifest, sizes).bytes;
  for (const Port& output : manifest.outputs) bytes += output.bytes(sizes);
  for (const Manifest::Step& step : manifest.steps) {
    // A step reaches no more than it moves.
    for (int64_t left = step.bytes.evaluate(sizes); const std::string& place : step.reads) {
      const int64_t read = std::min(unread[place], left);
      unread[place] -= read;
      left -= read;
      bytes += read;
    }
  }
  return bytes;
}

}  // namespace ingot::profiling
