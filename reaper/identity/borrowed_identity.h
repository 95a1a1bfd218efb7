// Lets foster look at files as a job would, for the length of a scope.
#pragma once

#include <optional>
#include <vector>

#include "reaper/identity/identity.h"
#include "reaper/os/privileges.h"

namespace foster {

// The real and saved ids stay, so the job gains no right to signal or trace
// foster meanwhile. Where foster may not switch, it stays as it is.
class BorrowedIdentity {
 public:
  enum class Extent {
    kFiles,
    kSocketPeers,  // They see the effective ids, so those change too.
  };

  explicit BorrowedIdentity(const Identity& identity,
                            Extent extent = Extent::kFiles);
  BorrowedIdentity(const BorrowedIdentity&) = delete;
  BorrowedIdentity& operator=(const BorrowedIdentity&) = delete;
  ~BorrowedIdentity();

 private:
  std::optional<Privileges> privileges_;  // Unset: nothing was changed.
  bool switched_effective_ = false;
  uid_t user_ = 0;
  gid_t group_ = 0;
  std::vector<gid_t> groups_;
  int dumpable_ = 0;
  int parent_death_signal_ = 0;
};

}  // namespace foster
