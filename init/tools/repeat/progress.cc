#include "init/tools/repeat/progress.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "init/tools/repeat/report.h"
#include "reaper/os/clock.h"

namespace foster {
namespace {

constexpr absl::string_view kClearLine = "\r\x1b[K";

}  // namespace

Progress::Progress(const Tally& tally, std::optional<int> planned)
    : tally_(tally),
      planned_(planned),
      began_(Now()),
      redraw_([this] { Draw(); }) {
  if (isatty(STDERR_FILENO) == 0) return;
  terminal_.emplace(STDERR_FILENO, FdWriter::Sharing::kShared);
  Draw();
}

Progress::~Progress() {
  if (terminal_) terminal_->Write(kClearLine);
}

void Progress::Draw() {
  terminal_->Write(absl::StrCat(kClearLine, tally_.runs(),
                                planned_ ? absl::StrCat("/", *planned_) : "",
                                " runs, ", absl::ToInt64Seconds(Now() - began_),
                                "s: ", CountsText(tally_)));
  redraw_.Set(Now() + absl::Milliseconds(200));
}

}  // namespace foster
