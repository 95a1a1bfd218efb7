#include "config/sources/file.h"

#include <iterator>
#include <set>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "config/sources/file_lines.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/text/suggest.h"
#include "config/values/foreign_words.h"
#include "config/values/scalars.h"

namespace foster {
namespace {

// With more than this, it is not a config file, and reading on only takes time.
constexpr size_t kMostFileErrors = 100;

absl::Status Misplaced(const Setting& setting, unsigned scopes) {
  if (setting.scopes != kFileJobScope) {
    return Error(setting.key, " belongs in ",
                 scopes == kInitScope ? "[Main] or [Job NAME]" : "[Init]");
  }
  return Error(setting.key, " belongs in [Job NAME]; ",
               AdviceForMainKey(setting.key));
}

absl::StatusOr<const Setting*> FindKey(absl::string_view key, unsigned scopes) {
  std::vector<std::string> known;
  for (const Setting& setting : SettingsTable()) {
    if (*setting.key == '\0' ||
        (setting.scopes & (kJobScope | kFileJobScope | kInitScope)) == 0) {
      continue;
    }
    if (absl::EqualsIgnoreCase(key, setting.key)) {
      if ((setting.scopes & scopes) != 0) return &setting;
      return Misplaced(setting, scopes);
    }
    known.emplace_back(setting.key);
  }
  if (const absl::string_view advice = AdviceForSystemdKey(key);
      !advice.empty()) {
    return Error("foster lacks systemd's key ", Quoted(key), "; ", advice);
  }
  if (const absl::string_view advice = AdviceForSupervisordKey(key);
      !advice.empty()) {
    return Error("foster lacks supervisord's key ", Quoted(key), "; ", advice);
  }
  return Error("unknown key ", Quoted(key), DidYouMean(key, known));
}

// The value of a key that is not split into words: without its quotes.
absl::StatusOr<absl::string_view> PlainValue(absl::string_view value) {
  if (value.size() >= 2 && (value[0] == '"' || value[0] == '\'') &&
      value.find(value[0], 1) == value.size() - 1) {
    return value.substr(1, value.size() - 2);
  }
  for (const absl::string_view comment : {" #", "\t#", " ;", "\t;"}) {
    if (absl::StrContains(value, comment)) {
      return Error(
          "a comment needs a line of its own; put the value in quotes "
          "if ",
          Quoted(value), " is all of it");
    }
  }
  return value;
}

absl::Status UnknownSection(absl::string_view line, absl::string_view kind) {
  absl::string_view advice = AdviceForSystemdSection(kind);
  if (advice.empty()) advice = AdviceForSupervisordSection(kind);
  return Error("the section ", Quoted(line),
               " is not [Init], [Main] or [Job NAME]",
               advice.empty() ? DidYouMean(kind, {"Init", "Main", "Job"})
                              : absl::StrCat("; ", advice));
}

absl::Status OutsideSections(absl::string_view line) {
  const absl::string_view name = line.substr(0, line.find(':'));
  if (name != line && CheckJobName(name).ok()) {
    return Error("this is a Procfile's line; write [Job ", name,
                 "], or [Main] for the server, and below it "
                 "ExecStart=sh -c 'exec COMMAND'");
  }
  return Error("put [Init], [Main] or [Job NAME] above ", Quoted(line));
}

class FileParser {
 public:
  void AddLine(const FileLine& line, const std::string& place) {
    absl::Status status =
        line.text[0] == '[' ? BeginSection(line.text, place) : absl::OkStatus();
    if (!line.flaw.empty()) status = Error(line.flaw);
    if (!status.ok()) {
      status = Error(place, ": ", status.message());
    } else if (line.text[0] != '[' && scopes_ != 0) {
      status = AddKey(line.text, place);
    }
    if (status.ok()) return;
    file_.errors.emplace_back(status.message());
    if (section_ != nullptr) section_->whole = false;
  }

  bool has_given_up() const { return file_.errors.size() >= kMostFileErrors; }
  ConfigFile Finish() && { return std::move(file_); }

 private:
  absl::Status BeginSection(absl::string_view line, const std::string& place) {
    absl::string_view title = line.substr(1);
    const bool closed = absl::ConsumeSuffix(&title, "]");
    title = absl::StripAsciiWhitespace(title);
    const absl::string_view kind = title.substr(0, title.find_first_of(" \t"));
    const absl::string_view name =
        absl::StripAsciiWhitespace(title.substr(kind.size()));
    const bool is_job = absl::EqualsIgnoreCase(kind, "Job");
    // Under a bad header, a job's keys are still checked, and others skipped.
    section_ = &refused_;
    scopes_ = is_job || kind == "Service" || absl::StartsWith(kind, "program:")
                  ? kJobScope | kFileJobScope
                  : 0;
    if (!closed) return Error(Quoted(line), " must end at its ]");
    const bool is_init = absl::EqualsIgnoreCase(title, "Init");
    if (is_init || absl::EqualsIgnoreCase(title, "Main")) {
      section_ = &file_.init_and_main;
      scopes_ = is_init ? kInitScope : kJobScope;
      return absl::OkStatus();
    }
    if (!is_job) return UnknownSection(line, kind);
    RETURN_IF_ERROR(CheckJobName(name));
    if (name == kMainJobName) return Error("write [Main] for the main job");
    if (!names_.emplace(name).second) {
      return Error("there is a [Job ", name, "] already; rename one");
    }
    file_.jobs.push_back({std::string(name), place});
    section_ = &file_.jobs.back();
    return absl::OkStatus();
  }

  absl::Status AddKey(absl::string_view line, const std::string& place) {
    absl::StatusOr<Assignment> assignment = ReadKey(line);
    if (!assignment.ok())
      return Error(place, ": ", assignment.status().message());
    assignment->origin = absl::StrCat(place, ": ", assignment->setting->key);
    Assignments added;
    RETURN_IF_ERROR(AddUnsplit(*std::move(assignment), added));
    // Each line is tried alone, so that one bad value does not hide the next.
    Settings trial;
    RETURN_IF_ERROR(Apply(added, trial));
    absl::c_move(added, std::back_inserter(section_->assignments));
    return absl::OkStatus();
  }

  absl::StatusOr<Assignment> ReadKey(absl::string_view line) const {
    if (section_ == nullptr) return OutsideSections(line);
    const size_t equals = line.find('=');
    if (equals == absl::string_view::npos) {
      return Error(Quoted(line),
                   " is not Key=Value; to continue the line "
                   "before, end that one with \\");
    }
    ASSIGN_OR_RETURN(
        const Setting* const setting,
        FindKey(absl::StripAsciiWhitespace(line.substr(0, equals)), scopes_));
    absl::string_view value =
        absl::StripAsciiWhitespace(line.substr(equals + 1));
    // supervisord has this key too, and its list would read as one value.
    if (section_ == &refused_ && setting->form == Form::kVariables &&
        absl::StrContains(value, ',')) {
      return Error(
          "Environment takes spaces between its variables, not commas");
    }
    if (setting->form == Form::kPlain || setting->form == Form::kSwitch) {
      ASSIGN_OR_RETURN(value, PlainValue(value));
    }
    return Assignment{setting, std::string(value)};
  }

  ConfigFile file_;
  std::set<std::string> names_;
  FileSection refused_;
  FileSection* section_ = nullptr;
  unsigned scopes_ = kInitScope;  // With none, the section's keys are skipped.
};

}  // namespace

absl::StatusOr<ConfigFile> ParseConfigFile(absl::string_view file_name,
                                           absl::string_view text) {
  const auto lines = LogicalLines(file_name, text);
  if (!lines.ok()) return lines.status();
  FileParser parser;
  for (const FileLine& line : *lines) {
    const std::string place = absl::StrCat(file_name, ":", line.number);
    parser.AddLine(line, place);
    if (parser.has_given_up()) break;
  }
  return std::move(parser).Finish();
}

}  // namespace foster
