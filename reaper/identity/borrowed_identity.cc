#include "reaper/identity/borrowed_identity.h"

#include <grp.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

namespace foster {

BorrowedIdentity::BorrowedIdentity(const Identity& identity, Extent extent) {
  if (!identity.account && !identity.capabilities) return;
  Privileges reduced = privileges_.emplace(Privileges::Current());
  // The kernel resets these two whenever credentials change.
  dumpable_ = prctl(PR_GET_DUMPABLE, 0, 0, 0, 0);
  prctl(PR_GET_PDEATHSIG, &parent_death_signal_, 0, 0, 0);
  groups_.resize(std::max(getgroups(0, nullptr), 0));
  groups_.resize(
      std::max(getgroups(static_cast<int>(groups_.size()), groups_.data()), 0));
  // An id of -1 changes nothing, and so reads the current one.
  user_ = setfsuid(-1);
  group_ = setfsgid(-1);
  if (const std::optional<Account>& account = identity.account) {
    setgroups(account->groups.size(), account->groups.data());
    // A foster that is not root must not become root, since the kernel clears
    // its capabilities on the way back.
    switched_effective_ =
        extent == Extent::kSocketPeers && (account->uid != 0 || user_ == 0);
    if (switched_effective_) {
      std::ignore = setegid(account->gid);
      std::ignore = seteuid(account->uid);
    }
    setfsgid(account->gid);
    setfsuid(account->uid);
  }
  reduced.effective &= CapabilitiesOf(identity);
  reduced.Apply();
}

BorrowedIdentity::~BorrowedIdentity() {
  if (!privileges_) return;
  const int saved_errno = errno;
  if (switched_effective_) {
    std::ignore = seteuid(user_);
    std::ignore = setegid(group_);
  }
  setfsuid(user_);
  setfsgid(group_);
  privileges_->Apply();
  setgroups(groups_.size(), groups_.data());
  prctl(PR_SET_DUMPABLE, dumpable_, 0, 0, 0);
  prctl(PR_SET_PDEATHSIG, parent_death_signal_, 0, 0, 0);
  errno = saved_errno;
}

}  // namespace foster
