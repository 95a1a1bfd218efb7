#include "tests/guest/transcript.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace foster {
namespace {

// The rest of each line that starts with `prefix`.
std::string LinesAfter(const std::string& text, const std::string& prefix) {
  std::string found;
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::ConsumePrefix(&line, prefix)) absl::StrAppend(&found, line, "\n");
  }
  return found;
}

}  // namespace

std::string GuestTest::Name(const testing::TestParamInfo<GuestCase>& info) {
  const auto& [machine, who, hang] = info.param;
  return absl::StrReplaceAll(
      absl::StrCat(hang, hang.empty() ? "" : "_", machine, "_", who),
      {{"-", "_"}, {".", "_"}});
}

void GuestTest::SetUp() {
  const std::string& machine = std::get<0>(GetParam());
  transcript_ = Slurp(absl::StrCat(BUILD_DIRECTORY "/guest/", machine, ".txt"));
  SKIP_UNLESS(!transcript_.empty(), "boot.sh has not run for " + machine);
}

void GuestTest::TearDown() {
  if (HasFailure() && !prefix_.empty())
    std::cout << LinesAfter(transcript_, prefix_);
}

void GuestTest::Recall(const std::string& scene) {
  prefix_ = absl::StrCat(who(), "/", scene, "/");
  EXPECT_NE(LinesAfter(transcript_, prefix_), "") << "nothing of " << prefix_;
}

std::string GuestTest::File(const std::string& name) const {
  return LinesAfter(transcript_, absl::StrCat(prefix_, name, "\t"));
}

int GuestTest::Number(const std::string& name) const {
  int number = -1;
  EXPECT_TRUE(absl::SimpleAtoi(File(name), &number)) << name;
  return number;
}

std::vector<Json::Value> GuestTest::Events(const std::string& kind) const {
  std::vector<Json::Value> events;
  for (const absl::string_view line :
       absl::StrSplit(File("events"), '\n', absl::SkipEmpty())) {
    const Json::Value event = ReadJson(std::string(line));
    if (event["event"] == kind) events.push_back(event);
  }
  return events;
}

std::vector<std::string> FindingsIn(const Json::Value& explanation) {
  std::vector<std::string> findings;
  for (const Json::Value& process : explanation["processes"]) {
    for (const std::string& cause : Strings(process["causes"]))
      findings.push_back(absl::StrCat(process["comm"].asString(), ":", cause));
  }
  return findings;
}

}  // namespace foster
