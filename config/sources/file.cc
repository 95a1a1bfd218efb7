#include "config/sources/file.h"

#include <iterator>
#include <map>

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
               AdviceFor(Foreign::kMainKey, setting.key));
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
  if (const absl::string_view advice = AdviceFor(Foreign::kSystemdKey, key);
      !advice.empty()) {
    return Error("foster lacks systemd's key ", Quoted(key), "; ", advice);
  }
  if (const absl::string_view advice = AdviceFor(Foreign::kSupervisordKey, key);
      !advice.empty()) {
    return Error("foster lacks supervisord's key ", Quoted(key), "; ", advice);
  }
  return Error("unknown key ", Quoted(key), DidYouMean(key, known));
}

// What the setter of a key that is not split into words gets.
absl::StatusOr<std::string> PlainValue(const Setting& setting,
                                       absl::string_view value) {
  if (value.size() >= 2 && (value[0] == '"' || value[0] == '\'') &&
      value.find(value[0], 1) == value.size() - 1) {
    const absl::string_view inner = value.substr(1, value.size() - 2);
    return setting.form == Form::kText && value[0] == '\''
               ? PatternInSingleQuotes(inner)
               : std::string(inner);
  }
  for (const absl::string_view comment : {" #", "\t#", " ;", "\t;"}) {
    if (!absl::StrContains(value, comment)) continue;
    return Error(
        "a comment needs a line of its own; put the value in quotes if that "
        "is a part of it");
  }
  if (setting.Name() == "ConditionEnvironment" &&
      value.find_first_of(" \t,|&$") != absl::string_view::npos) {
    return Error(
        "write one condition to a line, with no $ and no alternatives; all "
        "must hold. For an exact value, put quotes around all of NAME=VALUE");
  }
  return std::string(value);
}

// Refuses what another tool would read as more than text.
absl::Status RefuseForeignValue(const Setting& setting,
                                absl::string_view value) {
  absl::string_view advice = AdviceFor(Foreign::kSupervisordValue, value);
  if (advice.empty() && absl::EndsWith(setting.key, "Output"))
    advice = AdviceFor(Foreign::kOutput, value);
  const bool is_optional =
      setting.Name() == "WorkingDirectory" && absl::StartsWith(value, "-");
  if (setting.form == Form::kText &&
      (is_optional || value == "~" || absl::StartsWith(value, "~/"))) {
    advice = "a path takes no leading - or ~; write ${HOME} for the home";
  }
  return advice.empty() ? absl::OkStatus() : Error(advice);
}

absl::StatusOr<std::string> ReadValue(const Setting& setting,
                                      absl::string_view written) {
  std::string value(written);
  if (setting.form != Form::kCommand && setting.form != Form::kVariables)
    RETURN_IF_ERROR(Store(PlainValue(setting, written), value));
  RETURN_IF_ERROR(RefuseForeignValue(setting, value));
  // The setter would refuse the same, but could not show the line to write.
  if (setting.form == Form::kCommand)
    RETURN_IF_ERROR(ParseCommandLine(written, setting.key).status());
  return value;
}

absl::Status UnknownSection(absl::string_view line, absl::string_view kind) {
  absl::string_view advice = AdviceFor(Foreign::kSystemdSection, kind);
  if (advice.empty()) advice = AdviceFor(Foreign::kSupervisordSection, kind);
  return Error("the section ", Quoted(line),
               " is not [Init], [Main] or [Job NAME]",
               advice.empty() ? DidYouMean(kind, {"Init", "Main", "Job"})
                              : absl::StrCat("; ", advice));
}

absl::Status OutsideSections(absl::string_view line) {
  const absl::string_view name = line.substr(0, line.find(':'));
  if (name == line || !CheckJobName(name).ok())
    return Error("put [Init], [Main] or [Job NAME] above this line");
  return Error(
      "this is a Procfile's line; write [Job ", name, "]",
      name == "release" ? " and Type=oneshot" : ", or [Main] for the server",
      ", and below it ExecStart=",
      ThroughShell(absl::StripAsciiWhitespace(line.substr(name.size() + 1))));
}

class FileParser {
 public:
  void BeginFile() {
    ++file_number_;
    section_ = nullptr;
    scopes_ = kInitScope;
  }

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
    auto& [index, last_file] =
        jobs_.try_emplace(std::string(name), file_.jobs.size(), 0)
            .first->second;
    if (std::exchange(last_file, file_number_) == file_number_)
      return Error("there is a [Job ", name, "] already; rename one");
    if (index == file_.jobs.size())
      file_.jobs.push_back({std::string(name), place});
    section_ = &file_.jobs[index];
    return absl::OkStatus();
  }

  absl::Status AddKey(absl::string_view line, const std::string& place) {
    const absl::StatusOr<const Setting*> setting = ReadKey(line);
    if (!setting.ok()) return Error(place, ": ", setting.status().message());
    const std::string origin = absl::StrCat(place, ": ", (*setting)->key);
    absl::StatusOr<std::string> value = ReadValue(
        **setting, absl::StripAsciiWhitespace(line.substr(line.find('=') + 1)));
    if (!value.ok()) return Error(origin, ": ", value.status().message());
    Assignments added;
    RETURN_IF_ERROR(AddUnsplit({.setting = *setting,
                                .value = *std::move(value),
                                .origin = origin,
                                .file = file_number_},
                               added));
    // Each line is tried alone, so that one bad value does not hide the next.
    Settings trial;
    RETURN_IF_ERROR(Apply(added, trial));
    absl::c_move(added, std::back_inserter(section_->assignments));
    return absl::OkStatus();
  }

  absl::StatusOr<const Setting*> ReadKey(absl::string_view line) const {
    if (section_ == nullptr) return OutsideSections(line);
    const absl::string_view key =
        absl::StripAsciiWhitespace(line.substr(0, line.find('=')));
    // What is no key may be the arguments of the line before.
    if (key == line || !CheckJobName(key).ok() || key[0] == '-') {
      return Error(
          "this line is not Key=Value; to continue the line before, end that "
          "one with \\");
    }
    return FindKey(key, scopes_);
  }

  ConfigFile file_;
  int file_number_ = 0;
  // Each job's place in `file_.jobs`, and the last file that named it.
  std::map<std::string, std::pair<size_t, int>> jobs_;
  FileSection refused_;
  FileSection* section_ = nullptr;
  unsigned scopes_ = kInitScope;  // With none, the section's keys are skipped.
};

}  // namespace

absl::StatusOr<ConfigFile> ParseConfigFiles(
    const std::vector<NamedText>& files) {
  FileParser parser;
  for (const NamedText& file : files) {
    const std::string name = Printable(file.name);
    ASSIGN_OR_RETURN(const auto lines, LogicalLines(name, file.text));
    parser.BeginFile();
    for (const FileLine& line : lines) {
      if (parser.has_given_up()) break;
      parser.AddLine(line, absl::StrCat(name, ":", line.number));
    }
  }
  return std::move(parser).Finish();
}

}  // namespace foster
