// Replaces this process with a command, or says truly why it cannot.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/sources/environment.h"
#include "config/text/words.h"
#include "reaper/os/start_channel.h"

namespace foster {

class Program {
 public:
  Program(Words words, Environment environment);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  const Words& words() const { return words_; }

  // Searches the environment's PATH, as execvp does. Returns only on failure.
  StartFailure Exec() const;

 private:
  std::optional<std::string> TryFile(const std::string& path) const;
  int Execve(const char* path, const std::vector<const char*>& argv) const;

  Words words_;
  absl::string_view search_path_;
  std::vector<const char*> argv_;  // Both end with a null pointer.
  Environment environment_;
};

}  // namespace foster
