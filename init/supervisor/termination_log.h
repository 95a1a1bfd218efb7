// The file from which Kubernetes takes a container's last message. The job may
// write there too, and its words come first.
#pragma once

#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace foster {

class TerminationLog {
 public:
  // Make it before any job starts. With an empty path it does nothing.
  explicit TerminationLog(std::string path);

  // Puts `reason` after what the job has written, in place of the last one. The
  // kubelet may kill foster at any moment, so a reason can come early.
  void Write(absl::string_view reason);
  // The last reason. If it is empty, any earlier one is taken back.
  void Close(absl::string_view reason);

 private:
  // What the file holds, and when it was written.
  struct Version {
    std::string text;
    int64_t written_ns = 0;
    bool operator==(const Version&) const = default;
  };

  std::optional<Version> Read() const;
  void TakeInJobsWords();
  void Replace(absl::string_view text);

  std::string path_;
  bool is_file_ = true;  // If not, it can be neither read nor taken back.
  std::optional<Version> at_start_;
  std::optional<Version> known_;  // As foster last saw or left it.
  std::string jobs_words_;
  std::string own_words_;  // As they stand in the file.
};

}  // namespace foster
