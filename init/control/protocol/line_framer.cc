#include "init/control/protocol/line_framer.h"

#include "absl/strings/ascii.h"
#include "config/text/status.h"
#include "init/control/protocol/replies.h"

namespace foster {

bool LineFramer::Feed(absl::string_view bytes) {
  bool afresh = line_.empty();
  for (const char byte : bytes) {
    if (byte == '\n' || byte == kRecordSeparator) {
      const bool torn = byte == kRecordSeparator && !line_.empty();
      EndLine(torn
                  ? Error("a request was cut off by the next one; send each as "
                          "one line, in one write")
                  : absl::OkStatus());
      afresh = true;
    } else if (!skipping_) {
      line_ += byte;
      if (line_.size() < kLongestRequest) continue;
      EndLine(TooLongRefusal());
      skipping_ = afresh = true;
    }
  }
  return afresh;
}

void LineFramer::Expire() {
  EndLine(Error("a request had no newline after 1s; end each with one"));
}

void LineFramer::EndLine(const absl::Status& flaw) {
  const bool blank = absl::StripAsciiWhitespace(line_).empty();
  if (!blank || absl::IsOutOfRange(flaw)) sink_(line_, flaw);
  line_.clear();
  skipping_ = false;
}

}  // namespace foster
