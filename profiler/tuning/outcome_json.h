// An Outcome as JSON, for the database and for the pipe from the measuring process.
#pragma once

#include "artifact/json.h"
#include "profiler/tuning/search.h"

namespace ingot {

inline Json outcome_json(const Outcome& outcome) {
  Json trials = Json::array();
  for (const Outcome::Trial& trial : outcome.trials)
    trials.push_back({{"config", trial.config},
                      {"microseconds", trial.microseconds},
                      {"failure", trial.failure}});
  return {{"size", outcome.size}, {"winner", outcome.winner}, {"trials", trials}};
}

inline Outcome read_outcome(const Json& json) {
  Outcome outcome{json.at("size"), json.at("winner"), {}};
  for (const Json& trial : json.at("trials"))
    outcome.trials.push_back({trial.at("config"), trial.at("microseconds"), trial.at("failure")});
  return outcome;
}

/// On one line, whatever bytes its texts hold.
inline std::string json_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace ingot
