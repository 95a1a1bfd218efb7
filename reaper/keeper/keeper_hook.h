// Lets a job's owner put code of its own in the keeper, beside the engine.
// There it has the job's clock and namespaces, and waits for no other job.
#pragma once

#include <functional>
#include <memory>

#include "reaper/job/engine.h"

namespace foster {

class KeeperHook {
 public:
  virtual ~KeeperHook() = default;

  // Called before the job starts, which an error prevents. `engine` outlives
  // the hook.
  virtual absl::Status Prepare(Engine& engine) = 0;
  // Gets the owner's commands, in place of the engine.
  virtual void Obey(const Command& command) = 0;
  // Sees each report on its way to the owner. It must not call the engine.
  virtual void OnReport(Report& report) = 0;
};

// Called in the keeper for each job. It may adapt `spec` to the job's id.
using HookMaker = std::function<std::unique_ptr<KeeperHook>(JobSpec& spec)>;

}  // namespace foster
