#include "reaper/identity/identity.h"

#include <grp.h>
#include <linux/securebits.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "config/validate.h"
#include "reaper/os/files.h"
#include "reaper/os/privileges.h"

namespace foster {
namespace {

absl::Status NotFoundAt(const JobSettings& job, absl::string_view key,
                        const absl::Status& cause) {
  const absl::string_view problem =
      job.user_from_variable
          ? "its variables name no user or group that exists; add that, or "
            "give two numbers, as in 1000:1000"
          : cause.message();
  return absl::NotFoundError(SettingError(job.origins, key, problem).message());
}

// Nothing if foster is that user already.
[[gnu::noinline]] absl::StatusOr<std::optional<Account>> ResolveAccount(
    const JobSettings& job) {
  constexpr size_t kLongestFile = 64 << 20;
  const AccountFiles files = {
      ReadFile("/etc/passwd", kLongestFile).value_or(""),
      ReadFile("/etc/group", kLongestFile).value_or("")};
  std::optional<gid_t> gid;
  if (!job.group.empty()) {
    const absl::Status found = Store(FindGroup(files, job.group), gid);
    if (!found.ok()) {
      return NotFoundAt(job, job.origins.contains("Group") ? "Group" : "User",
                        found);
    }
  }
  const std::string self = absl::StrCat(geteuid());
  const std::string& user = job.user.empty() ? self : job.user;
  const bool same_group = gid.value_or(getegid()) == getegid();
  if (user == self && same_group) return std::nullopt;
  absl::StatusOr<Account> account = FindAccount(files, user, gid);
  if (!account.ok()) return NotFoundAt(job, "User", account.status());
  const bool same_user = account->uid == geteuid();
  if (same_user && same_group) return std::nullopt;
  const Privileges own = Privileges::Current();
  if (!own.Has(CAP_SETGID) || (!same_user && !own.Has(CAP_SETUID))) {
    return SettingError(
        job.origins, "User",
        absl::StrCat("foster runs as ", self, " and cannot become ",
                     account->uid, ":", account->gid,
                     " without CAP_SETUID and CAP_SETGID; add them, or start "
                     "the container as that user"));
  }
  return *std::move(account);
}

// Where foster may not shrink the bounding set, no_new_privs stands in for it.
bool LimitBoundingSet(CapabilitySet keep) {
  if (!Privileges::Current().Has(CAP_SETPCAP)) {
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
  }
  for (cap_value_t capability = 0; capability < cap_max_bits(); ++capability) {
    if ((keep & CapabilityBit(capability)) == 0 &&
        cap_drop_bound(capability) != 0) {
      return false;
    }
  }
  return true;
}

// Only ambient capabilities survive the exec of a user who is not root.
bool KeepAcrossExec(CapabilitySet keep) {
  if (!Privileges{keep, keep, keep}.Apply()) return false;
  for (cap_value_t capability = 0; capability < cap_max_bits(); ++capability) {
    if ((keep & CapabilityBit(capability)) != 0 &&
        cap_set_ambient(capability, CAP_SET) != 0) {
      return false;
    }
  }
  return true;
}

absl::Status SwitchTo(const Account& account) {
  // This may be locked off, which matters only to a job that is to keep some
  // capabilities. Setting those fails then.
  prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0);
  if (setgroups(account.groups.size(), account.groups.data()) != 0 ||
      setresgid(account.gid, account.gid, account.gid) != 0 ||
      setresuid(account.uid, account.uid, account.uid) != 0) {
    return SystemError("cannot become user ", account.uid, ":", account.gid);
  }
  return absl::OkStatus();
}

absl::Status CannotKeep(CapabilitySet keep) {
  const int error = errno;
  const unsigned bits = cap_get_secbits();
  const bool forbidden =
      (bits & SECBIT_NO_CAP_AMBIENT_RAISE) != 0 ||
      (bits & (SECBIT_KEEP_CAPS | SECBIT_KEEP_CAPS_LOCKED)) ==
          SECBIT_KEEP_CAPS_LOCKED;
  return ErrorFromErrno(
      error,
      absl::StrCat("cannot set the capabilities to ", CapabilityNames(keep),
                   forbidden ? ", as the securebits that foster inherited "
                               "forbid keeping any; clear them, or drop "
                               "--capabilities"
                             : ""));
}

}  // namespace

absl::StatusOr<Identity> ResolveIdentity(const JobSettings& job) {
  Identity identity = {.capabilities = job.capabilities,
                       .no_new_privileges = job.no_new_privileges};
  const CapabilitySet lacking =
      job.capabilities ? *job.capabilities & ~Privileges::Current().permitted
                       : 0;
  if (lacking != 0) {
    return SettingError(
        job.origins, "Capabilities",
        absl::StrCat(
            "foster itself lacks ", CapabilityNames(lacking),
            "; give it to the container (--cap-add), or leave it out"));
  }
  if (!job.user.empty() || !job.group.empty()) {
    ASSIGN_OR_RETURN(identity.account, ResolveAccount(job));
  }
  return identity;
}

CapabilitySet CapabilitiesOf(const Identity& identity) {
  if (identity.capabilities) return *identity.capabilities;
  return LeavesRoot(identity) ? 0 : Privileges::Current().permitted;
}

absl::Status AssumeIdentity(const Identity& identity) {
  if (identity.capabilities && !LimitBoundingSet(*identity.capabilities)) {
    return SystemError("cannot drop capabilities");
  }
  if (identity.account) RETURN_IF_ERROR(SwitchTo(*identity.account));
  if ((identity.capabilities || LeavesRoot(identity)) &&
      !KeepAcrossExec(CapabilitiesOf(identity))) {
    return CannotKeep(CapabilitiesOf(identity));
  }
  if (identity.no_new_privileges &&
      prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) {
    return SystemError("cannot set NoNewPrivileges");
  }
  return absl::OkStatus();
}

}  // namespace foster
