// The manual, the man page and the completion say what the settings table does.
#include <gmock/gmock.h>

#include <filesystem>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "config/load.h"
#include "tests/support/host.h"

namespace foster {
namespace {

std::set<std::string> FlagsOf(unsigned scopes) {
  std::set<std::string> flags;
  for (const Setting& setting : SettingsTable()) {
    if ((setting.scopes & scopes) == 0) continue;
    if (*setting.flag != '\0') flags.insert(setting.FlagName());
    if (setting.letter != 0) flags.insert({'-', setting.letter});
  }
  return flags;
}

std::set<std::string> OutputWords(const std::string& command) {
  return absl::StrSplit(Shell(command).output, absl::ByAnyChar(" \n"),
                        absl::SkipEmpty());
}

TEST(Docs, ManPageDescribesExactlyTheFlagsOfTheTable) {
  // The tags of its lists, which follow .TP.
  EXPECT_EQ(OutputWords("grep -A1 '^.TP' " SOURCE_DIRECTORY
                        "/docs/foster.1 | sed 's/\\\\f.//g' | tr -d '\\\\' | "
                        "grep -oE ' --?[a-zA-Z][a-z-]*'"),
            FlagsOf(~0U));
  SKIP_UNLESS(HasProgram("groff"), "groff is not installed");
  EXPECT_EQ(Shell("groff -man -Tutf8 -ww -z " SOURCE_DIRECTORY "/docs/foster.1")
                .output,
            "");
}

TEST(Docs, ManPageAndReferenceNameEveryKeyAndFlag) {
  const std::string man = SlurpSource("docs/foster.1");
  const std::string manual =
      SlurpSource("docs/reference.md") + SlurpSource("docs/flakes.md") +
      SlurpSource("docs/control.md") + SlurpSource("docs/explain.md") +
      SlurpSource("docs/migrating.md") + SlurpSource("docs/repeat.md");
  for (const Setting& setting : SettingsTable()) {
    EXPECT_NE(man.find(setting.key), std::string::npos) << setting.key;
    EXPECT_NE(manual.find(setting.key), std::string::npos) << setting.key;
    EXPECT_NE(manual.find(setting.FlagName()), std::string::npos)
        << setting.FlagName();
  }
}

TEST(Docs, CompletionOffersExactlyTheFlagsOfEachCommand) {
  const auto offers = [](const std::string& line) {
    return OutputWords(absl::StrCat(
        "source " SOURCE_DIRECTORY "/docs/completion.bash; COMP_WORDS=(foster ",
        line,
        "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _foster; echo "
        "' ' ${COMPREPLY[*]}"));
  };
  const std::pair<const char*, unsigned> commands[] = {
      {"", kRunScopes | kCopyScope},
      {"check", kRunScopes},
      {"ctl", kCtlScope | kHelpScope},
      {"explain", kExplainScope | kHelpScope},
      {"repeat --pty -n 5", kRepeatScope | kJobScope | kHelpScope},
      {"ctl --control x spawn a", kJobScope | kSpawnScope | kCtlScope},
      {"ctl signal a WINCH", kSignalScope | kCtlScope},
      {"ctl list", kCtlScope},
      {"ctl close a", kCloseScope | kCtlScope},
  };
  for (const auto& [words, scopes] : commands) {
    EXPECT_EQ(offers(absl::StrCat(words, " -")), FlagsOf(scopes)) << words;
  }
  std::set<std::string> of_run = FlagsOf(kJobScope | kCtlScope);
  of_run.insert({"-c", "--single-child"});
  EXPECT_EQ(offers("ctl run --pty -"), of_run);
  EXPECT_THAT(offers("--kill-mode l"), testing::ElementsAre("leader"));
  EXPECT_THAT(offers("ctl --json sp"), testing::ElementsAre("spawn"));
  // After a switch comes another flag; after any other flag, its value.
  for (const Setting& setting : SettingsTable()) {
    if ((setting.scopes & kRunScopes) == 0 || setting.FlagName().empty())
      continue;
    EXPECT_EQ(offers(setting.FlagName() + " --stri").contains("--strict"),
              setting.IsSwitch())
        << setting.FlagName();
  }
}

TEST(Docs, FileMapNamesEveryFolderOfTheSource) {
  const std::string design = SlurpSource("docs/design.md");
  for (const char* top : {"config", "reaper", "init", "tests"}) {
    for (const auto& entry : std::filesystem::directory_iterator(
             absl::StrCat(SOURCE_DIRECTORY "/", top))) {
      if (!entry.is_directory()) continue;
      EXPECT_NE(
          design.find(absl::StrCat(top, "/", entry.path().filename().string())),
          std::string::npos)
          << entry;
    }
  }
}

}  // namespace
}  // namespace foster
