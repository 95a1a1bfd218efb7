// What foster was given at its start, and passes on to jobs.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include <optional>
#include <string>

#include "config/sources/environment.h"

namespace foster {

struct Answer;
struct Question;
// It runs in a helper process, so it may block, crash or grow.
using Explainer = Answer (*)(const Question& question);

struct Origin {
  pid_t pid = 0;
  std::string directory;    // "" if it has no name, having been removed.
  Environment environment;  // Without foster's settings.
  std::string control;      // The FIFO that foster serves, if any.
  absl::Duration stop_within = absl::InfiniteDuration();
  std::optional<rlimit> descriptor_limit;  // Set if foster raised its own.
  bool several_jobs = false;  // More than one may write to its streams.
  Explainer explainer = nullptr;

  static Origin Capture(const Environment& environment, Explainer explainer);

  // foster holds a descriptor for each job; jobs keep the limit it was given.
  void RaiseDescriptorLimit();

  // `path`, as it was meant in the starting directory.
  std::string Resolve(const std::string& path) const;
};

}  // namespace foster
