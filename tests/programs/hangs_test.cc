// Hangs that need a runtime or a server. Each file says what the right answer
// is.
#include "tests/support/hangs.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace foster {
namespace {

TEST_P(Hangs, FirstLineLeadsToTheRightAnswer) { ExpectTheRightAnswer(); }

INSTANTIATE_TEST_SUITE_P(, Hangs, Hangs::InEachStanding(HeavyHangs()),
                         Hangs::Name);

INSTANTIATE_TEST_SUITE_P(
    Current, Hangs,
    testing::Combine(testing::ValuesIn(HangsOfCurrentRuntimes()),
                     testing::Values(Standing::kCurrentRuntime)),
    Hangs::Name);

using DatabaseHang = FosterTest;

TEST_F(DatabaseHang, TitlesTellTheWaiterFromTheIdleTransaction) {
  const std::string programs(absl::StripAsciiWhitespace(
      Shell("ls -d /usr/lib/postgresql/*/bin 2> /dev/null | tail -1").output));
  SKIP_UNLESS(HasProgram(programs + "/postgres"),
              "postgresql is not installed");
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  options_.private_network = true;
  options_.environment = {
      absl::StrCat("PATH=", home_ / "bin:", programs, ":/usr/bin:/bin"),
      "PGDATA=" + home_ / "db/data", "PGHOST=127.0.0.1"};
  home_.Write("test.sh", R"(set -e; cd db
initdb --no-sync > init.log && pg_ctl -w -l log -o "-k $PWD -c fsync=off" start
psql -c 'create table t(i int)'
( { echo 'begin; select * from t;'; sleep 600; } | psql > leaked & )
until grep -qs rows leaked; do sleep 0.1; done
echo truncating; psql -c 'truncate t'; :)");
  Complete("install -d -o postgres db");
  Sandbox& foster = Serve("--user postgres -- sh test.sh");
  foster.set_patience(absl::Minutes(2));
  ASSERT_TRUE(foster.AwaitOut("truncating"));
  std::string text;
  EXPECT_TRUE(Eventually([&] {
    text = Do("explain main")["text"].asString();
    return absl::StrContains(text.substr(0, text.find('\n')),
                             "TRUNCATE TABLE waiting") &&
           absl::StrContains(text, "idle in transaction)");
  })) << text;
}

}  // namespace
}  // namespace foster
