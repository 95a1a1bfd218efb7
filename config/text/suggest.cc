#include "config/text/suggest.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace foster {
namespace {

size_t EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      const bool same =
          absl::ascii_tolower(letter) == absl::ascii_tolower(b[i - 1]);
      const size_t best =
          std::min({row[i] + 1, row[i - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

}  // namespace

std::string DidYouMean(absl::string_view word,
                       const std::vector<std::string>& known) {
  constexpr size_t kLongestWord = 64;
  if (word.empty() || word.size() > kLongestWord) return "";
  size_t best_distance = std::max<size_t>(3, word.size() / 3 + 1);
  const std::string* best = nullptr;
  for (const std::string& candidate : known) {
    const bool cut_short =
        word.size() > 3 && absl::StartsWithIgnoreCase(candidate, word);
    const size_t distance = cut_short ? 1 : EditDistance(word, candidate);
    if (distance < best_distance && distance < candidate.size()) {
      best_distance = distance;
      best = &candidate;
    }
  }
  return best == nullptr ? "" : absl::StrCat("; did you mean ", *best, "?");
}

}  // namespace foster
