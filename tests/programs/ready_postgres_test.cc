// ReadyExec against real PostgreSQL, with docs/examples/postgres.conf.
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "tests/support/foster_test.h"

namespace foster {
namespace {

using ReadyPostgres = FosterTest;

TEST_F(ReadyPostgres, MigrationFindsItReadyTwentyTimesOfTwenty) {
  const std::string programs(absl::StripAsciiWhitespace(
      Shell("ls -d /usr/lib/postgresql/*/bin 2> /dev/null | tail -1").output));
  SKIP_UNLESS(HasProgram(programs + "/postgres"),
              "postgresql is not installed");
  SKIP_UNLESS(IsRoot(), "changing the user needs root");
  options_.private_network = true;
  options_.environment = {
      absl::StrCat("PATH=", home_ / "bin:", programs, ":/usr/bin:/bin"),
      "PGDATA=" + home_ / "db/data", "PGHOST=" + home_ / "db"};
  Complete("install -d -o postgres db");
  Sandbox& initdb = Launch("foster --user postgres -- initdb --no-sync");
  initdb.set_patience(absl::Minutes(2));
  ASSERT_EQ(initdb.Wait(), 0);
  home_.Write("conf", SlurpSource("docs/examples/postgres.conf"));
  for (int start = 1; start <= 20; ++start) {
    Sandbox& foster = Launch(
        "foster --config conf --strict --user postgres -- psql -qAt -c 'INSERT "
        "INTO starts VALUES (now()); SELECT count(*) FROM starts'");
    ASSERT_EQ(foster.Wait(), 0) << start;
    EXPECT_EQ(foster.out(), absl::StrCat(start, "\n"));
    EXPECT_THAT(foster.err(), Not(HasSubstr("foster:")));
    EXPECT_THAT(foster.Processes(), IsEmpty());
  }
}

}  // namespace
}  // namespace foster
