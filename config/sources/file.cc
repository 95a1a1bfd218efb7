#include "config/sources/file.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "config/sources/file_lines.h"
#include "config/text/printable.h"
#include "config/text/status.h"
#include "config/text/suggest.h"
#include "config/values/scalars.h"
#include "config/values/systemd_words.h"

namespace foster {
namespace {

absl::StatusOr<const Setting*> FindKey(absl::string_view key, Scope scope) {
  std::vector<std::string> known;
  for (const Setting& setting : SettingsTable()) {
    if (*setting.key == '\0' ||
        (setting.scopes & (kJobScope | kInitScope)) == 0) {
      continue;
    }
    if (absl::EqualsIgnoreCase(key, setting.key)) {
      if ((setting.scopes & scope) != 0) return &setting;
      return Error(setting.key, " belongs in ",
                   scope == kJobScope ? "[Init]" : "[Main] or [Job NAME]");
    }
    known.emplace_back(setting.key);
  }
  if (const absl::string_view advice = AdviceForSystemdKey(key);
      !advice.empty()) {
    return Error("foster lacks systemd's key ", Quoted(key), "; ", advice);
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
  const absl::string_view advice = AdviceForSystemdSection(kind);
  return Error("the section ", Quoted(line),
               " is not [Init], [Main] or [Job NAME]",
               advice.empty() ? DidYouMean(kind, {"Init", "Main", "Job"})
                              : absl::StrCat("; ", advice));
}

class FileParser {
 public:
  absl::Status AddLine(absl::string_view line, const std::string& place) {
    const absl::Status status =
        line[0] == '[' ? BeginSection(line, place) : ReadKey(line, place);
    if (!status.ok()) return Error(place, ": ", status.message());
    if (line[0] == '[') return absl::OkStatus();
    return AddUnsplit(std::move(assignment_), *section_);
  }

  ConfigFile Finish() && { return std::move(file_); }

 private:
  absl::Status BeginSection(absl::string_view line, const std::string& place) {
    absl::string_view title = line.substr(1);
    if (!absl::ConsumeSuffix(&title, "]")) {
      return Error(Quoted(line), " must end at its ]");
    }
    title = absl::StripAsciiWhitespace(title);
    const absl::string_view kind = title.substr(0, title.find_first_of(" \t"));
    const absl::string_view name =
        absl::StripAsciiWhitespace(title.substr(kind.size()));
    const bool is_init = absl::EqualsIgnoreCase(title, "Init");
    scope_ = is_init ? kInitScope : kJobScope;
    if (is_init || absl::EqualsIgnoreCase(title, "Main")) {
      section_ = &file_.init_and_main;
      return absl::OkStatus();
    }
    if (!absl::EqualsIgnoreCase(kind, "Job")) {
      return UnknownSection(line, kind);
    }
    RETURN_IF_ERROR(CheckJobName(name));
    if (name == kMainJobName) return Error("write [Main] for the main job");
    if (!names_.emplace(name).second) {
      return Error("there is a [Job ", name, "] already; rename one");
    }
    file_.jobs.push_back({std::string(name), place, {}});
    section_ = &file_.jobs.back().assignments;
    return absl::OkStatus();
  }

  absl::Status ReadKey(absl::string_view line, const std::string& place) {
    const size_t equals = line.find('=');
    if (equals == absl::string_view::npos) {
      return Error(Quoted(line),
                   " is not Key=Value; to continue the line "
                   "before, end that one with \\");
    }
    if (section_ == nullptr) {
      return Error("put [Init], [Main] or [Job NAME] above ", Quoted(line));
    }
    ASSIGN_OR_RETURN(
        const Setting* const setting,
        FindKey(absl::StripAsciiWhitespace(line.substr(0, equals)), scope_));
    absl::string_view value =
        absl::StripAsciiWhitespace(line.substr(equals + 1));
    if (setting->form == Form::kPlain || setting->form == Form::kSwitch) {
      ASSIGN_OR_RETURN(value, PlainValue(value));
    }
    assignment_ = {setting, std::string(value),
                   absl::StrCat(place, ": ", setting->key)};
    return absl::OkStatus();
  }

  ConfigFile file_;
  std::set<std::string> names_;
  Assignments* section_ = nullptr;
  Scope scope_ = kInitScope;
  Assignment assignment_{};
};

}  // namespace

absl::StatusOr<ConfigFile> ParseConfigFile(absl::string_view file_name,
                                           absl::string_view text) {
  const auto lines = LogicalLines(file_name, text);
  if (!lines.ok()) return lines.status();
  FileParser parser;
  for (const FileLine& line : *lines) {
    RETURN_IF_ERROR(
        parser.AddLine(line.text, absl::StrCat(file_name, ":", line.number)));
  }
  return std::move(parser).Finish();
}

}  // namespace foster
