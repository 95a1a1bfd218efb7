#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "init/explain/proc/task_text.h"

namespace foster {
namespace {

using Arguments = std::vector<absl::string_view>;
using KindOf = absl::FunctionRef<FileKind(absl::string_view)>;

constexpr char kInterpreters[] =
    "python pypy node nodejs sh ash bash dash ksh mksh zsh perl ruby php";
constexpr char kScriptEndings[] =
    ".js .cjs .mjs .ts .py .sh .bash .pl .t .rb .php";

// These write a title over their arguments. It can hold users, queries and the
// command line, so only the words below are taken from it.
constexpr char kServers[] =
    "postgres: nginx: php-fpm: gunicorn: puma: puma sidekiq";
constexpr char kFixedWords[] =
    "master worker process pool cluster cache manager loader is shutting down "
    "checkpointer background writer walwriter autovacuum launcher logical "
    "replication idle in transaction waiting SELECT INSERT UPDATE DELETE COPY "
    "TRUNCATE LOCK CREATE ALTER DROP VACUUM TABLE INDEX DATABASE";

absl::string_view LastPart(absl::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

bool HasOnlyLettersDigitsAnd(absl::string_view marks, absl::string_view word) {
  return absl::c_all_of(word, [marks](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains(marks, c);
  });
}

// The first argument that is a script's file. A word that follows an option may
// be its value, and is passed over unless it looks like code.
absl::string_view FindScript(const Arguments& arguments, KindOf kind_of) {
  for (size_t at = 1; at < arguments.size(); ++at) {
    const absl::string_view word = arguments[at];
    const absl::string_view before = arguments[at - 1];
    if (IsOneOf(before, "-r --require --import --loader")) continue;
    if (!absl::StartsWith(word, "-")) {
      const FileKind kind = kind_of(word);
      const bool is_named_so = IsOneOf(
          word.substr(std::min(word.rfind('.'), word.size())), kScriptEndings);
      if (kind == FileKind::kExecutable ||
          (kind == FileKind::kPlain && (is_named_so || at == 1)))
        return LastPart(word);
      if (!absl::StartsWith(before, "-")) break;
    }
    if (word == "-" || !HasOnlyLettersDigitsAnd("-_=.,:/", word)) break;
  }
  return "";
}

// What follows Python's -m, if nothing but options comes before that.
absl::string_view FindModule(const Arguments& arguments) {
  for (size_t at = 1; at + 1 < arguments.size(); ++at) {
    absl::string_view word = arguments[at];
    if (IsOneOf(arguments[at - 1], "-W -X") ||
        IsOneOf(word.substr(0, 2), "-W -X"))
      continue;
    if (word == "-" || !absl::ConsumePrefix(&word, "-")) break;
    word.remove_prefix(
        std::min(word.find_first_not_of("bBEIOPqsSuv"), word.size()));
    if (absl::ConsumePrefix(&word, "m"))
      return word.empty() ? arguments[at + 1] : word;
    if (!word.empty()) break;
  }
  return "";
}

// The main class, the module or the jar.
absl::string_view FindJavaMain(const Arguments& arguments, KindOf kind_of) {
  for (size_t at = 1; at < arguments.size(); ++at) {
    absl::string_view word = arguments[at];
    if (IsOneOf(word,
                "-cp -classpath -p --class-path --module-path --add-modules "
                "--add-opens --add-exports --add-reads --patch-module "
                "--source")) {
      ++at;
    } else if (absl::ConsumePrefix(&word, "--module=") ||
               !absl::StartsWith(word, "-")) {
      const bool is_file =
          arguments[at - 1] == "-jar" || absl::EndsWith(word, ".java");
      return (is_file ? kind_of(word) != FileKind::kNone
                      : HasOnlyLettersDigitsAnd("._$/", word))
                 ? LastPart(word)
                 : "";
    }
  }
  return "";
}

std::string ServerTitle(const Arguments& words) {
  std::string title(words[0]);
  for (const absl::string_view word : words) {
    if (IsOneOf(word, kFixedWords)) absl::StrAppend(&title, " ", word);
  }
  return title;
}

absl::string_view FindProgram(const Arguments& arguments, KindOf kind_of) {
  absl::string_view name = LastPart(arguments[0]);
  name = name.substr(0, name.find_first_of("0123456789"));
  if (name == "java") return FindJavaMain(arguments, kind_of);
  if (!IsOneOf(name, kInterpreters)) return "";
  const absl::string_view module =
      IsOneOf(name, "python pypy") ? FindModule(arguments) : "";
  if (module.empty()) return FindScript(arguments, kind_of);
  return HasOnlyLettersDigitsAnd("._", module) ? module : "";
}

}  // namespace

std::string FindTitle(absl::string_view comm, absl::string_view cmdline,
                      KindOf kind_of) {
  constexpr size_t kLongestComm = 15;
  if (cmdline.empty()) return "";
  const Arguments arguments = SplitAt(cmdline, '\0');
  const Arguments words = SplitFields(arguments[0]);
  std::string title = words.size() > 1 && IsOneOf(words[0], kServers)
                          ? ServerTitle(words)
                          : std::string(FindProgram(arguments, kind_of));
  if (title.substr(0, kLongestComm) == comm) return "";
  if (title.size() > kLongestTitle) title.replace(kLongestTitle - 3, -1, "...");
  return title;
}

}  // namespace foster
