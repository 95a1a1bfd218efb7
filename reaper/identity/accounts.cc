#include "reaper/identity/accounts.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/text/suggest.h"
#include "config/values/scalars.h"

namespace foster {
namespace {

using Row = std::vector<absl::string_view>;

// The columns that both files share, then each file's own.
constexpr size_t kName = 0;
constexpr size_t kId = 2;
constexpr size_t kMembers = 3;
constexpr size_t kPrimaryGroup = 3;
constexpr size_t kHome = 5;

std::optional<uint32_t> ParseId(absl::string_view text) {
  uint32_t id = 0;
  // To the kernel, -1 means "leave it as it is".
  if (absl::SimpleAtoi(text, &id) && id != UINT32_MAX) return id;
  return std::nullopt;
}

std::vector<Row> Rows(absl::string_view text, size_t columns) {
  std::vector<Row> rows;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    Row row = absl::StrSplit(absl::StripAsciiWhitespace(line), ':');
    row.resize(columns);
    if (absl::StartsWith(row[kName], "#")) continue;
    if (ParseId(row[kId])) rows.push_back(std::move(row));
  }
  return rows;
}

absl::Status Unknown(absl::string_view kind, absl::string_view name,
                     absl::string_view file, const std::vector<Row>& rows) {
  std::vector<std::string> names;
  names.reserve(rows.size());
  for (const Row& row : rows) names.emplace_back(row[kName]);
  const std::string hint = DidYouMean(name, names);
  return absl::NotFoundError(absl::StrCat(
      "there is no ", kind, " ", Quoted(name), " in ", file,
      hint.empty() ? "; add it, or give numbers, as in 1000:1000" : hint));
}

std::vector<gid_t> GroupsOf(const AccountFiles& files, absl::string_view user,
                            gid_t primary) {
  std::vector<gid_t> groups = {primary};
  for (const Row& row : Rows(files.group, kMembers + 1)) {
    const gid_t gid = ParseId(row[kId]).value_or(primary);
    if (gid != primary &&
        absl::c_linear_search(SplitList(row[kMembers]), user)) {
      groups.push_back(gid);
    }
  }
  return groups;
}

}  // namespace

absl::StatusOr<gid_t> FindGroup(const AccountFiles& files,
                                absl::string_view group) {
  if (const auto id = ParseId(group)) return *id;
  const std::vector<Row> rows = Rows(files.group, kMembers + 1);
  for (const Row& row : rows) {
    if (row[kName] == group) return *ParseId(row[kId]);
  }
  return Unknown("group", group, "/etc/group", rows);
}

absl::StatusOr<Account> FindAccount(const AccountFiles& files,
                                    absl::string_view user,
                                    std::optional<gid_t> gid) {
  const std::optional<uint32_t> number = ParseId(user);
  const std::vector<Row> rows = Rows(files.passwd, kHome + 1);
  for (const Row& row : rows) {
    const std::optional<gid_t> primary = ParseId(row[kPrimaryGroup]);
    if (!primary ||
        (number ? ParseId(row[kId]) != number : row[kName] != user)) {
      continue;
    }
    const std::vector<gid_t> own =
        GroupsOf(files, row[kName], gid.value_or(*primary));
    return Account{
        .uid = *ParseId(row[kId]),
        .gid = gid.value_or(*primary),
        .groups = gid ? std::vector{*gid} : own,
        .lost_groups = gid && own.size() > 1,
        .home = row[kHome].empty() ? "/" : std::string(row[kHome]),
        .name = std::string(row[kName]),
    };
  }
  if (!number) return Unknown("user", user, "/etc/passwd", rows);
  if (!gid) {
    return absl::NotFoundError(
        absl::StrCat("user ", *number,
                     " has no entry in /etc/passwd, so it has no group; write ",
                     *number, ":GROUP"));
  }
  return Account{.uid = *number, .gid = *gid, .groups = {*gid}};
}

}  // namespace foster
