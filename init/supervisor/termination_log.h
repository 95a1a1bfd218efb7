// The file from which Kubernetes takes a container's last message. The job may
// write there too, and its words come first.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "reaper/os/fd.h"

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
  // All that foster remembers of one file. If the job puts another file in its
  // place, none of this may go there: the job may not have been able to read
  // it.
  struct Memory {
    Fd file;  // Held open, so that no other file gets its inode number.
    bool made_here = false;
    Version at_start;
    Version known;  // As foster last saw or left it.
    std::string jobs_words;
    std::string own_words;  // As they stand in the file.
  };

  static Version Read(const Fd& file);
  absl::Status Put(absl::string_view reason, bool may_be_taken_back);
  void TakeInJobsWords(const Version& now);

  std::string path_;
  Memory memory_;
  bool has_written_ = false;
};

}  // namespace foster
