#include "init/explain/proc/title.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "init/explain/proc/task_text.h"

namespace foster {
namespace {

using Arguments = std::vector<absl::string_view>;

struct Interpreter {
  const char* names;    // Without a version.
  const char* no_file;  // The options after which no argument is a script.
  const char* valued;   // The options that take a value.
  const char* module;   // The option whose value is what it runs.
};

constexpr Interpreter kInterpreters[] = {
    {"python pypy", "c", "WX", "m"},
    {"node nodejs", "ep", "rC", ""},
    {"sh ash bash dash ksh mksh zsh", "cs", "oO", ""},
    {"perl", "eE", "IMm", ""},
    {"ruby", "e", "CEIr", ""},
    {"php", "rBREFa", "cdStz", "f"},
};

absl::string_view LastPart(absl::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// Addresses and assignments are where passwords are found.
bool MayHoldSecret(absl::string_view word) {
  return word.find_first_of("=@") != absl::string_view::npos ||
         absl::StrContains(word, "://");
}

bool LooksLikeScript(absl::string_view path) {
  return absl::StrContains(path, "bin/") ||
         IsOneOf(path.substr(std::min(path.rfind('.'), path.size())),
                 ".js .cjs .mjs .ts .py .sh .pl .rb .php");
}

// Reads one-letter options, such as `-eo pipefail`, and moves `at` to their
// last argument. Returns the script if they settle it, which may be as "".
std::optional<absl::string_view> ReadLetters(const Interpreter& interpreter,
                                             const Arguments& arguments,
                                             size_t& at) {
  absl::string_view letters = arguments[at].substr(1);
  if (letters.empty()) return "";  // The script comes from stdin.
  while (!letters.empty()) {
    const char letter = letters[0];
    letters.remove_prefix(1);
    if (absl::StrContains(interpreter.no_file, letter)) return "";
    const bool is_module = absl::StrContains(interpreter.module, letter);
    if (!is_module && !absl::StrContains(interpreter.valued, letter)) continue;
    // A shell reads on: in `-oc pipefail CODE`, the c is an option too.
    if (absl::StrContains(interpreter.valued, 'o') && !letters.empty())
      return "";
    if (letters.empty() && ++at < arguments.size()) letters = arguments[at];
    if (is_module) return letters;
    break;
  }
  return std::nullopt;
}

absl::string_view FindScript(const Interpreter& interpreter,
                             const Arguments& arguments) {
  bool may_be_value = false;  // Of a long option that is not known here.
  for (size_t at = 1; at < arguments.size(); ++at) {
    const absl::string_view word = arguments[at];
    if (IsOneOf(word.substr(0, word.find('=')), "--eval --print --run")) break;
    // For php, what follows `--` is for a script that comes from stdin.
    if (word == "--" && absl::StartsWith(interpreter.names, "php")) break;
    if (IsOneOf(word, "--require --import --loader --rcfile")) {
      ++at;
    } else if (absl::StartsWith(word, "--")) {
      may_be_value = !absl::StrContains(word, '=');
    } else if (word.find_first_of("-+") != 0) {
      return !may_be_value || LooksLikeScript(word) ? word : "";
    } else if (const auto script = ReadLetters(interpreter, arguments, at)) {
      return *script;
    }
  }
  return "";
}

// The main class, the module or the jar.
absl::string_view FindJavaMain(const Arguments& arguments) {
  for (size_t at = 1; at < arguments.size(); ++at) {
    absl::string_view word = arguments[at];
    if (absl::ConsumePrefix(&word, "--module=")) return word;
    // A file of arguments may name the main class, so `@file` ends the search.
    if (absl::StartsWith(word, "@")) break;
    if (!absl::StartsWith(word, "-")) return word;
    if (IsOneOf(word,
                "-cp -classpath -p --class-path --module-path --add-modules "
                "--add-opens --add-exports --add-reads --patch-module "
                "--source")) {
      ++at;
    }
  }
  return "";
}

// A server writes its title over its arguments, as "NAME: WHAT IT DOES". Some
// append their command line, so this stops at what looks like the start of one.
std::string OwnTitle(const Arguments& words) {
  std::string title(words[0]);
  const absl::string_view name = absl::StripSuffix(words[0], ":");
  for (size_t at = 1; at < words.size(); ++at) {
    const absl::string_view word = words[at];
    if (MayHoldSecret(word) || absl::StrContains("-/.(", word[0])) break;
    absl::StrAppend(&title, " ", word);
    // nginx's command line follows these words, and can start with its name.
    if (absl::EndsWith(title, "master process")) break;
  }
  return title.size() > name.size() + 1 ? title : "";
}

absl::string_view FindProgram(const Arguments& arguments) {
  absl::string_view name = LastPart(arguments[0]);
  name = name.substr(0, name.find_first_of("0123456789"));
  if (name == "java") return FindJavaMain(arguments);
  for (const Interpreter& interpreter : kInterpreters) {
    if (IsOneOf(name, interpreter.names)) {
      return FindScript(interpreter, arguments);
    }
  }
  return "";
}

}  // namespace

std::string FindTitle(absl::string_view comm, absl::string_view cmdline) {
  if (cmdline.empty()) return "";
  const Arguments arguments = SplitAt(cmdline, '\0');
  const Arguments words = SplitFields(arguments[0]);
  std::string title;
  if (words.size() > 1 && absl::EndsWith(words[0], ":")) {
    if (!MayHoldSecret(words[0])) title = OwnTitle(words);
  } else {
    // Of a title in another form, only the first word is sure to be a name.
    const bool is_titled =
        words.size() > 1 && !absl::StrContains(words[0], '/');
    title =
        std::string(is_titled ? words[0] : LastPart(FindProgram(arguments)));
    constexpr size_t kLongestComm = 15;
    if (MayHoldSecret(title) || title.substr(0, kLongestComm) == comm ||
        (is_titled && absl::StartsWith(comm, title))) {
      return "";
    }
  }
  if (title.size() > kLongestTitle) title.replace(kLongestTitle - 3, -1, "...");
  return title;
}

}  // namespace foster
