// Looks users and groups up in the text of /etc/passwd and /etc/group. A
// static binary has no name service.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace foster {

struct Account {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  bool lost_groups = false;  // /etc/group has the user in more than these.
  std::string home = "/";
  std::string name;  // Empty if /etc/passwd has no entry for it.
  bool operator==(const Account&) const = default;
};

struct AccountFiles {
  std::string passwd;
  std::string group;
};

// Both fail with NotFound for what the files lack.
absl::StatusOr<gid_t> FindGroup(const AccountFiles& files,
                                absl::string_view group);

// `user` is a name or a number. `gid` replaces the user's own groups.
absl::StatusOr<Account> FindAccount(const AccountFiles& files,
                                    absl::string_view user,
                                    std::optional<gid_t> gid);

}  // namespace foster
