#include "config/text/suggest.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace foster {

namespace {

// Two swapped letters count as one edit, since that is the commonest typo.
size_t EditDistance(const std::string& a, const std::string& b) {
  std::vector<size_t> two_back;
  std::vector<size_t> back(b.size() + 1);
  std::iota(back.begin(), back.end(), 0);
  for (size_t i = 0; i < a.size(); ++i) {
    std::vector<size_t> row = {i + 1};
    for (size_t j = 0; j < b.size(); ++j) {
      size_t best = std::min(
          {back[j + 1] + 1, row[j] + 1, back[j] + (a[i] == b[j] ? 0 : 1)});
      if (i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j]) {
        best = std::min(best, two_back[j - 1] + 1);
      }
      row.push_back(best);
    }
    two_back = std::exchange(back, std::move(row));
  }
  return back.back();
}

}  // namespace

const std::string* Nearest(absl::string_view word,
                           const std::vector<std::string>& known,
                           size_t most_edits) {
  constexpr size_t kLongestWord = 64;
  if (word.empty() || word.size() > kLongestWord) return nullptr;
  size_t best_distance = most_edits + 1;
  const std::string* best = nullptr;
  for (const std::string& candidate : known) {
    const bool cut_short =
        word.size() > 3 && absl::StartsWithIgnoreCase(candidate, word);
    const size_t distance =
        cut_short ? 1
                  : EditDistance(absl::AsciiStrToLower(word),
                                 absl::AsciiStrToLower(candidate));
    if (distance < best_distance && distance < candidate.size()) {
      best_distance = distance;
      best = &candidate;
    }
  }
  return best;
}

std::string DidYouMean(absl::string_view word,
                       const std::vector<std::string>& known) {
  const std::string* const best =
      Nearest(word, known, std::max<size_t>(2, word.size() / 3));
  return best == nullptr ? "" : absl::StrCat("; did you mean ", *best, "?");
}

}  // namespace foster
