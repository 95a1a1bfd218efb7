#include "init/repeat/report.h"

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
constexpr size_t kMostMessagesShown = 10;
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
  for (const Result result : kResults) {
    const int64_t count = tally.count(result);
    const auto [low, high] = WilsonInterval(count, tally.runs());
    const bool known = tally.knows(result);
    rows.push_back({std::string(ResultName(result)),
                    known ? absl::StrCat(count) : "?",
                    known ? Percent(Share(count, tally.runs())) : "?",
                    known ? absl::StrCat(Percent(low), " to ", Percent(high))
                          : "cannot tell"});
  }
  return Columns(rows, "  ");
}

std::string NoFailureText(const Tally& tally) {
  const double high = WilsonInterval(0, tally.runs()).second;
  return absl::StrCat(
      tally.knows(Result::kLeak) ? "No run was bad." : "No run hung or failed.",
      " A failure rate of up to ", Percent(high), " (1 run in ",
      static_cast<int64_t>(1 / high),
      ") is still compatible\nwith that; more runs lower the bound.\n");
}

std::string TimesText(absl::string_view what, const TimeSummary& times) {
  const std::optional<absl::Duration> median = times.Median();
  if (!median) return "";
  return absl::StrCat(what, ": median ", FormatTimeSpan(*median), ", longest ",
                      RoughTimeSpan(times.longest()), ".\n");
}

std::string MessagesText(const Tally::Group& group) {
  if (group.messages.size() == 1 && group.messages[0].text().empty()) return "";
  std::string text;
  for (const Tally::Message& one :
       absl::MakeSpan(group.messages).subspan(0, kMostMessagesShown)) {
    absl::StrAppend(&text, "  ", one.count, " x ",
                    one.text().empty() ? "(no output)" : one.text(), " (run ",
                    one.example.number, ")\n");
  }
  return group.messages.size() > kMostMessagesShown ? text + "  and more\n"
                                                    : text;
}

std::string ExampleText(const RunRecord& run) {
  const auto& [test, lines] = run.symptoms[0];
  if (lines.empty() && run.last_output.empty()) return run.explanation;
  return absl::StrCat(
      Indented(run.explanation, ""),
      lines.empty() ? "Its output ended with" : "It printed of " + test, ":\n",
      Indented(lines.empty() ? run.last_output : lines, "> "));
}

std::string ParallelText(const Tally& tally, const RepeatSettings& repeat) {
  if (repeat.parallel == 1 || tally.runs() < 2 || tally.bad() == 0 ||
      tally.bad_alone())
    return "";
  if (!tally.IsBadOnlyInParallel())
    return "\nOther runs were under way; -j 1 shows whether that matters.\n";
  return absl::StrCat(
      "\nRuns go wrong only beside each other: ", tally.runs_alone(),
      " more ran alone, and all passed.\nThey may share a file or a port, or "
      "be short of processors. Give each its files\n"
      "in $FOSTER_RUN_DIR and its ports with --private-network, or use -j "
      "1.\n");
}

std::string GroupJson(const Tally::Group& group) {
  std::vector<std::string> messages;
  messages.reserve(group.messages.size());
  for (const Tally::Message& one : group.messages) {
    messages.push_back(JsonObject()
                           .String("message", one.text())
                           .Int("count", one.count)
                           .Int("run", one.example.number)
                           .String("lines", one.example.symptoms[0].lines)
                           .Text());
  }
  Words causes;
  for (const absl::string_view cause : absl::StrSplit(
           group.example().causes, kCauseSeparator, absl::SkipEmpty())) {
    causes.emplace_back(cause);
  }
  return JsonObject()
      .String("result", ResultName(group.example().result))
      .Int("count", group.count)
      .Strings("causes", causes)
      .Raw("messages", JsonArray(messages))
      .String("example", ExampleText(group.example()))
      .Text();
}

std::string GroupText(const Tally::Group& group, const RepeatSettings& repeat) {
  const RunRecord& run = group.example();
  const bool has_delay = repeat.delay_most > absl::ZeroDuration();
  return absl::StrCat(
      "\n", group.count, " x ", ResultName(run.result),
      run.causes.empty() ? "" : ": ", run.causes, "\n", MessagesText(group),
      "  For example, run ", run.number,
      has_delay ? " (delay " + FormatTimeSpan(run.delay) + ")" : "", ":\n",
      Indented(ExampleText(run), "    "));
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

// The same number, delay and pauses, until the race goes the same way.
std::string RetryCommand(const Tally& tally, const RunRecord& run,
                         const RepeatSettings& repeat, const Flags& flags) {
  constexpr absl::string_view kReplaced[] = {
      "-n", "--for", "--until-failure", "--seed", "--json", "--delay"};
  Words words = {"foster", "repeat", "-n",
                 absl::StrCat(tally.runs() + tally.unfinished()),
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
  if (repeat.chaos)
    words.insert(words.end(), {"--seed", absl::StrCat(*repeat.seed)});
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
  const std::vector<Tally::Group>& groups = tally.groups();
  std::string text = ParallelText(tally, repeat);
  for (size_t i = 0; i < std::min(groups.size(), kMostGroupsShown); ++i) {
    text += GroupText(groups[i], repeat);
  }
  if (groups.size() > kMostGroupsShown) {
    absl::StrAppend(&text, "\nAnd ", groups.size() - kMostGroupsShown,
                    " more groups; --json lists them all.\n");
  }
  if (!tally.delay_bins().empty()) text += PlotText(tally);
  if (!repeat.keep.empty()) {
    absl::StrAppend(
        &text, "\nThe output, explanation and files of each bad run are in ",
        Quoted(repeat.keep), ".\n");
  }
  if (tally.count(Result::kHang) > 0) {
    text +=
        repeat.keep.empty()
            ? "\nEach hang had the step `dump`; --keep DIR saves any stacks.\n"
            : "Any stacks of a hang are in its output.txt or stop.txt.\n";
  }
  const RunRecord& first = groups[0].example();
  return absl::StrCat(text, "\nTo try run ", first.number, " again:\n  ",
                      RetryCommand(tally, first, repeat, flags), "\n");
}

std::string FinishedRunsText(const Tally& tally, const RepeatSettings& repeat,
                             absl::Duration elapsed) {
  if (tally.runs() == 0) return "No run finished.\n";
  return absl::StrCat(
      tally.bad(), " of ", tally.runs(),
      tally.knows(Result::kLeak) ? " runs went wrong" : " runs hung or failed",
      ", in ", RoughTimeSpan(elapsed),
      tally.delay_bins().empty() && !repeat.chaos
          ? ""
          : absl::StrCat(" (--seed ", repeat.seed.value_or(0), ")"),
      tally.knows(Result::kLeak) ? "" : "; it cannot tell whether any leaked",
      ".\n", RatesText(tally), TimesText("A passing run", tally.passing_time()),
      TimesText(tally.count(Result::kHang) > 0
                    ? "From the signal to no process left, hangs aside"
                    : "From the signal to no process left",
                tally.signal_to_empty()));
}

}  // namespace

std::string ReportText(const Tally& tally, const RepeatSettings& repeat,
                       const Flags& flags, absl::Duration elapsed) {
  std::string text = FinishedRunsText(tally, repeat, elapsed);
  if (const int64_t count = tally.unfinished(); count > 0) {
    absl::StrAppend(&text, count, count == 1 ? " run was" : " runs were",
                    " unfinished, and no rate counts ",
                    count == 1 ? "it.\n" : "them.\n");
  }
  if (!tally.groups().empty()) return text + BadRunsText(tally, repeat, flags);
  return tally.runs() == 0 ? text : text + NoFailureText(tally);
}

std::string ReportJson(const Tally& tally, const RepeatSettings& repeat) {
  constexpr int kDecimals = 9;
  JsonObject json;
  json.Int("runs", tally.runs());
  for (const Result result : kResults) {
    json.Raw(ResultName(result),
             tally.knows(result) ? absl::StrCat(tally.count(result)) : "null");
  }
  std::vector<std::string> groups;
  groups.reserve(tally.groups().size());
  for (const Tally::Group& group : tally.groups())
    groups.push_back(GroupJson(group));
  const auto [low, high] = WilsonInterval(tally.bad(), tally.runs());
  return json.Int("unfinished", tally.unfinished())
      .Raw("interval",
           JsonArray({Decimal(low, kDecimals), Decimal(high, kDecimals)}))
      .Bool("only_in_parallel", tally.IsBadOnlyInParallel())
      .Int("seed", repeat.seed.value_or(0))
      .Raw("groups", JsonArray(groups))
      .Line();
}

std::string CountsText(const Tally& tally) {
  return absl::StrJoin(
      kResults, ", ", [&tally](std::string* out, Result result) {
        absl::StrAppend(
            out, tally.knows(result) ? absl::StrCat(tally.count(result)) : "?",
            " ", ResultName(result));
      });
}

}  // namespace foster
