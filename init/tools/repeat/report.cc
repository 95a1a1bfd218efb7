#include "init/tools/repeat/report.h"

#include <cmath>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "config/text/columns.h"
#include "config/text/json_writer.h"
#include "config/text/printable.h"
#include "config/values/time_span.h"

namespace foster {
namespace {

constexpr size_t kMostGroupsShown = 6;
constexpr int kBarWidth = 40;

double Share(int64_t count, int64_t total) {
  return total == 0 ? 0
                    : static_cast<double>(count) / static_cast<double>(total);
}

std::string Percent(double share) {
  const int decimals = share > 0 && share < 0.0001 ? 4
                       : share > 0 && share < 0.01 ? 2
                                                   : 1;
  return Decimal(share * 100, decimals) + "%";
}

std::string Indented(absl::string_view text, absl::string_view indent) {
  std::string out;
  for (const absl::string_view line :
       absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    absl::StrAppend(&out, indent, line, "\n");
  }
  return out;
}

std::string ShellWord(absl::string_view word) {
  if (QuoteWord(word) == word) return std::string(word);
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", "'\\''"}}), "'");
}

std::string RatesText(const Tally& tally) {
  std::vector<Words> rows = {{"", "runs", "rate", "95% interval"}};
  const auto add = [&](absl::string_view name, int64_t count) {
    const auto [low, high] = WilsonInterval(count, tally.runs());
    rows.push_back({std::string(name), absl::StrCat(count),
                    Percent(Share(count, tally.runs())),
                    absl::StrCat(Percent(low), " to ", Percent(high))});
  };
  for (const Result result : kResults)
    add(ResultName(result), tally.count(result));
  return Columns(rows, "  ");
}

std::string NoFailureText(const Tally& tally) {
  const double high = WilsonInterval(0, tally.runs()).second;
  return absl::StrCat(
      "No run was bad. A failure rate of up to ", Percent(high), " (1 run in ",
      static_cast<int64_t>(1 / high),
      ") is still compatible\nwith that; more runs lower the bound.\n");
}

std::string GroupText(const Tally::Group& group, bool has_delay) {
  const RunRecord& run = group.example;
  std::string text = absl::StrCat(
      "\n", group.count, " x ", ResultName(run.result),
      run.causes.empty() ? "" : ": ", absl::StrJoin(run.causes, ", "),
      "\n  For example, run ", run.number,
      has_delay ? " (delay " + FormatTimeSpan(run.delay) + ")" : "", ":\n",
      Indented(run.explanation, "    "));
  if (!run.last_output.empty()) {
    absl::StrAppend(&text, "    Its output ended with:\n",
                    Indented(run.last_output, "    > "));
  }
  return text;
}

std::string PlotText(const Tally& tally) {
  std::vector<Words> rows;
  for (const Tally::DelayBin& bin : tally.delay_bins()) {
    const double share = Share(bin.bad, bin.runs);
    std::string bar(static_cast<size_t>(std::ceil(share * kBarWidth)), '#');
    bar.resize(kBarWidth, ' ');
    rows.push_back({"from " + FormatTimeSpan(bin.from),
                    absl::StrCat("|", bar, "|"),
                    bin.runs == 0 ? "" : Percent(share),
                    absl::StrCat(bin.bad, " of ", bin.runs)});
  }
  return "\nBad runs by delay:\n" + Columns(rows, "  ");
}

// The same number and delay, until the race goes the same way.
std::string RetryCommand(const Tally& tally, const RunRecord& run,
                         const Flags& flags) {
  constexpr absl::string_view kReplaced[] = {
      "-n", "--for", "--until-failure", "--seed", "--json", "--delay"};
  Words words = {"foster", "repeat", "-n", absl::StrCat(tally.runs()),
                 "--until-failure"};
  for (const Assignment& flag : flags.assignments) {
    const std::string name = flag.setting->FlagName();
    if (absl::c_linear_search(kReplaced, name) ||
        absl::StartsWith(flag.value, "FOSTER_RUN=")) {
      continue;
    }
    if (!flag.setting->IsSwitch()) {
      words.insert(words.end(), {name, flag.value});
    } else {
      words.push_back(
          flag.value == "yes" ? name : absl::StrCat(name, "=", flag.value));
    }
  }
  if (run.delay > absl::ZeroDuration()) {
    words.insert(words.end(), {"--delay", FormatTimeSpan(run.delay)});
  }
  words.insert(words.end(),
               {"--env", absl::StrCat("FOSTER_RUN=", run.number), "--"});
  words.insert(words.end(), flags.rest.begin(), flags.rest.end());
  for (std::string& word : words) word = ShellWord(word);
  return absl::StrJoin(words, " ");
}

std::string BadRunsText(const Tally& tally, const RepeatSettings& repeat,
                        const Flags& flags) {
  const std::vector<Tally::Group> groups = tally.Groups();
  std::string text;
  for (size_t i = 0; i < std::min(groups.size(), kMostGroupsShown); ++i) {
    text += GroupText(groups[i], repeat.delay_most > absl::ZeroDuration());
  }
  if (groups.size() > kMostGroupsShown) {
    absl::StrAppend(&text, "\nAnd ", groups.size() - kMostGroupsShown,
                    " more groups; --json lists them all.\n");
  }
  if (!tally.delay_bins().empty()) text += PlotText(tally);
  if (!repeat.keep.empty()) {
    absl::StrAppend(&text,
                    "\nThe output and explanation of each bad run are in ",
                    Quoted(repeat.keep), ".\n");
  }
  const RunRecord& first = groups[0].example;
  return absl::StrCat(text, "\nTo try run ", first.number, " again:\n  ",
                      RetryCommand(tally, first, flags), "\n");
}

}  // namespace

std::string ReportText(const Tally& tally, const RepeatSettings& repeat,
                       const Flags& flags, absl::Duration elapsed) {
  if (tally.runs() == 0) return "No run finished.\n";
  std::string text = absl::StrCat(
      tally.bad(), " of ", tally.runs(), " runs went wrong, in ",
      RoughTimeSpan(elapsed),
      tally.delay_bins().empty()
          ? ""
          : absl::StrCat(" (--seed ", repeat.seed.value_or(0), ")"),
      ".\n", RatesText(tally));
  if (const std::optional<absl::Duration> median =
          tally.MedianSignalToEmpty()) {
    absl::StrAppend(&text, "From the signal to no process left",
                    tally.count(Result::kHang) > 0 ? ", hangs aside" : "",
                    ": median ", FormatTimeSpan(*median), ", longest ",
                    RoughTimeSpan(tally.longest_signal_to_empty()), ".\n");
  }
  return text + (tally.bad() == 0 ? NoFailureText(tally)
                                  : BadRunsText(tally, repeat, flags));
}

std::string ReportJson(const Tally& tally, const RepeatSettings& repeat) {
  constexpr int kDecimals = 9;
  JsonObject json;
  json.Int("runs", tally.runs());
  for (const Result result : kResults)
    json.Int(ResultName(result), tally.count(result));
  std::vector<std::string> groups;
  for (const Tally::Group& group : tally.Groups()) {
    groups.push_back(JsonObject()
                         .String("result", ResultName(group.example.result))
                         .Int("count", group.count)
                         .Strings("causes", group.example.causes)
                         .Text());
  }
  const auto [low, high] = WilsonInterval(tally.bad(), tally.runs());
  return json
      .Raw("interval",
           JsonArray({Decimal(low, kDecimals), Decimal(high, kDecimals)}))
      .Int("seed", repeat.seed.value_or(0))
      .Raw("groups", JsonArray(groups))
      .Line();
}

std::string CountsText(const Tally& tally) {
  return absl::StrJoin(
      kResults, ", ", [&tally](std::string* out, Result result) {
        absl::StrAppend(out, tally.count(result), " ", ResultName(result));
      });
}

}  // namespace foster
