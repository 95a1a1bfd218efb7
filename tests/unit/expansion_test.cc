// Variables in settings, the refusal of shell syntax, and env files.
#include <gmock/gmock.h>

#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "config/sources/env_file.h"
#include "config/variables/expander.h"

namespace foster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// The words of `line`, or its error as the only word.
Words Expanded(const std::string& line,
               const Environment& environment = {
                   "A=a", "TWO=1 '2 3'", "E=", "SH=/bin/bash", "CODE=$A;x"}) {
  const absl::StatusOr<CommandLine> command = ParseCommandLine("run " + line);
  const absl::StatusOr<Words> words =
      command.ok() ? Expander(environment).Expand(*command) : command.status();
  if (!words.ok()) return {absl::StrCat("error: ", words.status().message())};
  return Words(words->begin() + 1, words->end());
}

TEST(Expansion, FollowsTheTableOfTheManual) {
  const std::pair<const char*, Words> cases[] = {
      {"${A} x${A}y --p=$A $A/b \"$A\"b $A'b'",
       {"a", "xay", "--p=a", "a/b", "ab", "ab"}},
      {"${TWO} \"$TWO\" '${TWO}'", Words(3, "1 '2 3'")},
      {"$TWO $E $NONE", {"1", "2 3"}},
      {"${E} ${E:-d} ${NONE:-d} ${A:-d} ${NONE:-}", {"", "d", "d", "a", ""}},
      {"${NONE:-${A}/x} ${A:-${NONE}}} \"${NONE:-b c}\"", {"a/x", "a}", "b c"}},
      {"${CODE} $CODE", {"$A;x", "$A;x"}},
      {"$$A $${A} '$$' $$$A \\x24A", {"$A", "${A}", "$", "$a", "$A"}},
  };
  for (const auto& [line, words] : cases)
    EXPECT_EQ(Expanded(line), words) << line;
}

TEST(Expansion, LeavesOrdinaryTextAlone) {
  for (const std::string word :
       {"+%Y-%m-%d", "%(h)s", "http://h/?a=1&b=2", "x>=1", "--map=a>b", "a|b",
        "a->b", "^a$", "$1", "${1}", "-Dp=${user.home}", "*.log", "a;b",
        "K=V"}) {
    EXPECT_THAT(Expanded(word), ElementsAre(word));
  }
  for (const std::string word : {"{print $NF}", "$NF", "$(CC)", "${PORT:80}",
                                 "&&", "a > b", "daemon off;", "~/x", "`a`"}) {
    EXPECT_THAT(Expanded("'" + word + "'"), ElementsAre(word));
  }
}

TEST(Expansion, RefusesWhatItCannotFillIn) {
  const std::pair<const char*, const char*> cases[] = {
      {"${NONE}", "variable NONE has no value"},
      {"--p=$NONE", "variable NONE has no value"},
      {"\"$NONE\"", "variable NONE has no value"},
      {"${E:-$NONE}", "variable NONE has no value"},
      {"${A-x}", "write ${A} or"},
      {"${A:?x}", "write ${A} or"},
      {"${A", "write ${A} or"},
      {"${A:-b c}", "lacks its }"},
      {"\"$(date)\"", "no shell reads $("},
      {"sh -c ${CODE}", "never becomes a script"},
      {"sh -c $CODE", "never becomes a script"},
  };
  for (const auto& [line, error] : cases)
    EXPECT_THAT(Expanded(line), ElementsAre(HasSubstr(error))) << line;
}

TEST(Expansion, LeavesAScriptToItsShell) {
  for (const std::string shell :
       {"sh -c", "/bin/bash -euo pipefail -c", "gosu app dash -ec",
        "busybox ash -c -e", "bash --norc -lc --", "${SH} -c", "su app -c",
        "su -s /bin/x - app -c", "runuser -l app --command",
        "flock -w 5 /l -c"}) {
    const Words words = Expanded(shell + " \"d=1; rm ${d}$A ${A%x} $$\" ${A}");
    ASSERT_GE(words.size(), 2) << words[0];
    EXPECT_EQ(words.end()[-2], "d=1; rm ${d}$A ${A%x} $") << shell;
    EXPECT_EQ(words.back(), "a") << shell;
  }
  EXPECT_EQ(Expanded("su app '--command=a ${d}'").back(), "--command=a ${d}");
  for (const std::string other :
       {"nginx -c", "sh run.sh -c", "sh -e", "flock /l nginx -c",
        "runuser -u app -- nginx -c", "su -c x", "sh -c x"}) {
    EXPECT_EQ(Expanded(other + " /${A}").back(), "/a") << other;
  }
}

TEST(Expansion, HasALimit) {
  const std::string big = "A=" + std::string(kMostExpandedBytes / 2, 'x');
  EXPECT_THAT(Expanded("${A} $A", {big.c_str()}), testing::SizeIs(2));
  EXPECT_THAT(Expanded("${A} $A ${A}", {big.c_str()}),
              ElementsAre(HasSubstr("limit of 1 MiB")));
}

// The expected words are those of systemd 252's replace_env_argv.
TEST(Expansion, SplitsAValueWithoutEscapes) {
  const std::pair<std::string, Words> cases[] = {
      {R"(a\tb)", {"atb"}},      {R"('a\tb' c\ d)", {"atb", "c d"}},
      {"it's a b", {"its a b"}}, {R"(a\)", {"a"}},
      {R"("a\"b")", {"a\"b"}},
  };
  for (const auto& [value, words] : cases)
    EXPECT_EQ(Expanded("$V", {("V=" + value).c_str()}), words);
}

std::string RandomValue(std::mt19937& random) {
  constexpr const char* kParts[] = {"$", "$$", "${V}", "$V", "{", "}", ":-",
                                    "'", "\"", "\\",   " ",  "#", ";", "&",
                                    "=", "\n", "`",    "é",  "x", "n", "("};
  std::string value;
  for (size_t left = random() % 8; left > 0; --left)
    value += kParts[random() % std::size(kParts)];
  return value;
}

TEST(Expansion, AnyValueArrivesAsItIsAndNeverInAScript) {
  std::mt19937 random(20260101);
  for (int round = 0; round < 2000; ++round) {
    const std::string value = RandomValue(random);
    const std::string text = RandomValue(random);
    const std::string entry = "V=" + value;
    const std::string escaped =
        QuoteWord(absl::StrReplaceAll(text, {{"$", "$$"}}));
    ASSERT_THAT(Expanded(absl::StrCat("${V} \"$V\" x$V ${N:-${V}} ${V:-d}",
                                      escaped, " ", ThroughShell("a " + text)),
                         {entry.c_str()}),
                ElementsAre(value, value, "x" + value, value,
                            (value.empty() ? "d" : value) + text,
                            testing::EndsWith("sh"), "-c", "a " + text));
  }
}

TEST(EnvFile, IsReadAsPeopleWriteIt) {
  const std::pair<const char*, Words> cases[] = {
      {"A=1\n\n# note\n; note\n  B = two words \t\nC=",
       {"A=1", "B=two words", "C="}},
      {"\xef\xbb\xbf"
       "A=1\r\nB='x\r\ny'\rC=3",
       {"A=1", "B=x\ny", "C=3"}},
      {"export A=1\nexport\tB=2\nexport=3", {"A=1", "B=2", "export=3"}},
      {"A=a #c\nB=#fff\nC= # c\nD=\"a #b\" # c",
       {"A=a", "B=#fff", "C=", "D=a #b"}},
      {R"(A="a\n\"\$\\\d")", {"A=a\n\"$\\\\d"}},
      {R"(A='a\n'\''s'"'")", {"A=a\\n's'"}},
      {"A=$B${C}$$\nB=it's\nC={\"a\":1}\nD=C:\\new",
       {"A=$B${C}$$", "B=it's", "C={\"a\":1}", "D=C:\\new"}},
      {"node.name-x=a=b", {"node.name-x=a=b"}},
      {"", {}},
  };
  for (const auto& [text, entries] : cases)
    EXPECT_EQ(ParseEnvFile("f", text).value(), entries) << text;
}

TEST(EnvFile, MistakeIsRefusedWithItsLineAndWithoutItsText) {
  const std::pair<std::string, const char*> cases[] = {
      {"A='\n'\nsecret", "f:3: this line is not NAME=VALUE"},
      {"A: secret", "f:1: this line is not"},
      {"A=1\n-b=secret", "f:2: this line is not"},
      {"A=\"secret\nB=1", "f:1: a \" is not closed"},
      {"A='secret", "f:1: a ' is not closed"},
      {"A=\"a\"secret", "f:1: text follows"},
      {"A=\u201csecret\u201d", "curly"},
      {std::string("A=secret\0", 9), "NUL"},
      {std::string("\xff\xfe"
                   "A\0=\0",
                   6),
       "UTF-16"},
      {std::string((1 << 20) + 1, '\n'), "1 MiB"},
  };
  for (const auto& [text, error] : cases) {
    const std::string message(ParseEnvFile("f", text).status().message());
    EXPECT_THAT(message, HasSubstr(error));
    EXPECT_THAT(message, testing::Not(HasSubstr("secret")));
  }
}

TEST(EnvFile, AnyQuotedValueIsReadBack) {
  std::mt19937 random(20260102);
  for (int round = 0; round < 2000; ++round) {
    const std::string value = RandomValue(random);
    const std::string text = absl::StrCat(
        "export A='", absl::StrReplaceAll(value, {{"'", "'\\''"}}), "'\nB=\"",
        absl::StrReplaceAll(value, {{"\\", "\\\\"}, {"\"", "\\\""}}),
        "\" # c\n");
    ASSERT_THAT(
        ParseEnvFile("f", absl::StrReplaceAll(
                              text, {{"\n", round % 2 == 0 ? "\r\n" : "\n"}}))
            .value(),
        ElementsAre("A=" + value, "B=" + value));
  }
}

}  // namespace
}  // namespace foster
