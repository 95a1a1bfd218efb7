#include "init/repeat/run_output.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "config/text/printable.h"

namespace foster {
namespace {

absl::string_view Last(absl::string_view text, size_t most) {
  return text.substr(text.size() - std::min(text.size(), most));
}

}  // namespace

void RunOutput::Add(absl::string_view bytes) {
  if (!wanted_.empty()) {
    absl::StrAppend(&window_, bytes);
    if (absl::StrContains(window_, wanted_)) wanted_.clear();
    window_ = std::string(Last(window_, wanted_.size()));
  }
  const absl::string_view for_head =
      bytes.substr(0, kKeptAtEachEnd - head_.size());
  absl::StrAppend(&head_, for_head);
  absl::StrAppend(&tail_, bytes.substr(for_head.size()));
  // Trimmed only now and then, so that each byte moves about once.
  if (tail_.size() < 2 * kKeptAtEachEnd) return;
  left_out_ += tail_.size() - kKeptAtEachEnd;
  tail_.erase(0, tail_.size() - kKeptAtEachEnd);
}

std::string RunOutput::Text() const {
  return absl::StrCat(head_,
                      left_out_ == 0 ? ""
                                     : absl::StrCat("\n[foster: ", left_out_,
                                                    " bytes left out]\n"),
                      tail_);
}

std::string RunOutput::LastLines() const {
  constexpr size_t kLines = 5;
  constexpr size_t kLineBytes = 160;
  const std::string text = Text();
  const std::vector<absl::string_view> lines =
      absl::StrSplit(Last(text, 4096), '\n', absl::SkipWhitespace());
  std::string out;
  for (size_t i = lines.size() - std::min(lines.size(), kLines);
       i < lines.size(); ++i) {
    absl::StrAppend(
        &out,
        Printable(
            absl::StripTrailingAsciiWhitespace(lines[i]).substr(0, kLineBytes)),
        "\n");
  }
  return out;
}

}  // namespace foster
