// The stream of events: one JSON object a line.
#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "config/text/json_writer.h"
#include "reaper/output/outlet.h"

namespace foster {

class EventLog {
 public:
  // `target` is the value of `Events`. Without this call, events go nowhere.
  absl::Status Open(const std::string& target);

  bool enabled() const { return outlet_.has_value(); }

  void Write(std::string line, Priority priority);

  // For events that were dropped before they got here.
  void CountDropped(int64_t count);

  // Writes the `exit` event, gives a lagging reader a moment, and closes.
  void Close(int exit_code, absl::Time deadline);

 private:
  void ReportDrops();
  void Review();

  Fd file_;
  std::optional<Outlet> outlet_;
  int64_t dropped_ = 0;
  bool told_error_ = false;
};

}  // namespace foster
