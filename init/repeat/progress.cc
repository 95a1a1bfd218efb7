#include "init/repeat/progress.h"

#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "init/repeat/report.h"
#include "reaper/os/clock.h"
#include "reaper/output/log.h"

namespace foster {
namespace {

constexpr absl::string_view kClearLine = "\r\x1b[K";
constexpr absl::Duration kTerminalPeriod = absl::Milliseconds(200);
constexpr absl::Duration kLogPeriod = absl::Seconds(30);

absl::string_view OpeningLine(absl::string_view text) {
  return text.substr(0, text.find('\n'));
}

}  // namespace

Progress::Progress(const Tally& tally, std::optional<int> planned)
    : tally_(tally),
      planned_(planned),
      began_(Now()),
      redraw_([this] { Show(); }) {
  if (isatty(STDERR_FILENO) != 0)
    terminal_.emplace(STDERR_FILENO, FdWriter::Sharing::kShared);
  terminal_ ? Show() : redraw_.Set(began_ + kLogPeriod);
}

Progress::~Progress() {
  if (terminal_) terminal_->Write(kClearLine);
}

void Progress::TellOf(const RunRecord& run) const {
  if (terminal_ || run.result == Result::kUnfinished) return;
  const std::string& message = run.symptoms[0].message;
  Log(Level::kWarning, "run ", run.number, ": ", ResultName(run.result),
      message.empty()
          ? ""
          : " (" + message + (run.symptoms.size() > 1 ? " and more)" : ")"),
      ": ", OpeningLine(run.explanation));
}

void Progress::TellOfStuck(int64_t number,
                           absl::string_view explanation) const {
  if (terminal_) return;
  Log(Level::kWarning, "run ", number,
      ": unfinished: ", OpeningLine(explanation));
}

void Progress::Show() {
  const std::string line = absl::StrCat(
      tally_.runs(), planned_ ? absl::StrCat("/", *planned_) : "", " runs, ",
      absl::ToInt64Seconds(Now() - began_), "s: ", CountsText(tally_));
  if (terminal_) {
    terminal_->Write(absl::StrCat(kClearLine, line));
  } else {
    LogText(Level::kWarning, line);
  }
  redraw_.Set(Now() + (terminal_ ? kTerminalPeriod : kLogPeriod));
}

}  // namespace foster
