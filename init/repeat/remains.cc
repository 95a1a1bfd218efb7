#include "init/repeat/remains.h"

#include "config/text/printable.h"
#include "config/values/time_span.h"
#include "init/repeat/scratch.h"
#include "reaper/os/files.h"
#include "reaper/os/safe_path.h"

namespace foster {
namespace {

absl::Status KeepRun(const RunRemains& remains, const std::string& keep,
                     const RunRecord& record) {
  // A run that an earlier `repeat` kept may be the only one of its kind.
  const std::string first = absl::StrCat(keep, "/run-", record.number);
  std::string path = first;
  for (int copy = 2; !MakeDirectory(path, 0777); ++copy) {
    if (errno != EEXIST) return SystemError("cannot make ", Quoted(path));
    path = absl::StrCat(first, ".", copy);
  }
  RETURN_IF_ERROR(WriteFile(path + "/output.txt", remains.output));
  RETURN_IF_ERROR(WriteFile(
      path + "/explanation.txt",
      absl::StrCat(
          "run ", record.number, ", delay ", FormatTimeSpan(record.delay), ": ",
          ResultName(record.result), " (", record.causes, ")\n",
          record.explanation,
          remains.pauses.empty() ? "" : "The last pauses of --chaos:\n",
          remains.pauses)));
  if (!remains.stop_log.empty())
    RETURN_IF_ERROR(WriteFile(path + "/stop.txt", remains.stop_log));
  return MoveTree(remains.directory, path + "/files");
}

}  // namespace

void TidyUp(const RunRemains& remains, const std::string& keep,
            RunRecord& record) {
  absl::Status status;
  if (!keep.empty() && record.IsWorthTelling())
    status = KeepRun(remains, keep, record);
  const Fd directory = Open(remains.directory, kDirectoryNoLink);
  if (!directory || !ListDirectory(directory).empty())
    status.Update(RemoveTree(remains.directory));
  record.warning = std::string(status.message());
}

}  // namespace foster
