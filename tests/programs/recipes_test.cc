// The code blocks of docs/recipes.md, as they are written.
#include <filesystem>

#include "absl/algorithm/container.h"
#include "tests/support/foster_test.h"
#include "tests/support/manual.h"
#include "tests/support/situations.h"

namespace foster {
namespace {

class Recipes : public FosterTest {
 protected:
  void SetUp() override {
    SKIP_UNLESS(IsRoot(), "some of the servers change their user");
    const std::string missing = MissingProgram();
    SKIP_UNLESS(missing.empty(), missing + " is not installed");
    options_.private_network = true;
  }

  static std::string Recipe(const std::string& heading,
                            const std::string& language) {
    return CodeBlock("docs/recipes.md", heading, language);
  }

  static Situation Titled(const std::string& title) {
    const std::vector<Situation> all = Situations();
    return *absl::c_find_if(
        all, [&](const Situation& one) { return one.title == title; });
  }

  void UseConfig(const std::string& heading) {
    home_.Write("app.conf", Recipe(heading, "ini"));
  }

  void WriteScript(const std::string& name, const std::string& body) {
    home_.Write(name, "#!/bin/sh\n" + body + "\n", 0755);
  }

  // Makes a database. Returns the start of a command that runs as its owner,
  // with PostgreSQL's programs and variables set up.
  std::string PrepareDatabase() {
    std::filesystem::permissions(home_.path(), std::filesystem::perms::all);
    WriteScript("as-owner", R"sh(
      PATH=$(ls -d /usr/lib/postgresql/*/bin | tail -n 1):$PATH
      export PGDATA=$PWD/data PGHOST=$PWD PGDATABASE=postgres
      exec setpriv --reuid 65534 --regid 65534 --clear-groups "$@")sh");
    Complete("./as-owner initdb --no-sync");
    home_.Write("data/postgresql.conf",
                SlurpSource("tests/programs/apps/postgresql.conf"));
    return "./as-owner ";
  }
};

TEST_F(Recipes, EntrypointScriptLetsTheServerDrainAndReload) {
  const std::string script =
      home_.Write("entrypoint.sh", Recipe("An entrypoint script", "sh"), 0755);
  for (const char* title :
       {"gunicorn with a subprocess, TERM", "gunicorn, HUP"}) {
    EXPECT_EQ(
        PlaySituation(Titled(title), {.command = "foster -c -- " + script}),
        absl::OkStatus())
        << title;
  }
}

TEST_F(Recipes, DaemonIsFollowedReloadedAndDrained) {
  const Contender init = {
      .command =
          Replaced(Recipe("A program that daemonises", "sh"), " nginx\n", "")};
  for (Situation situation : {Titled("nginx, QUIT"), Titled("nginx, HUP")}) {
    Server& nginx = situation.server;
    nginx.start = Replaced(nginx.start, "daemon off", "daemon on");
    if (situation.signal == "QUIT") situation.signal = "TERM";
    EXPECT_EQ(PlaySituation(situation, init), absl::OkStatus())
        << situation.signal;
  }
}

TEST_F(Recipes, ServerHasItsDatabaseFromFirstToLast) {
  UseConfig("Waiting for a dependency");
  WriteScript("server", R"(
      trap 'psql -XAtc "select 6 * 7"; kill $!; exit 0' TERM
      sleep 600 &
      psql -XAtc "select 1 + 1" || exit
      wait)");
  Sandbox& foster = Launch(PrepareDatabase() + "foster --config app.conf");
  ASSERT_TRUE(foster.AwaitOut("2\n"));
  EXPECT_EQ(foster.Stop(), 0);
  EXPECT_EQ(foster.out(), "2\n42\n");
  EXPECT_THAT(foster.err(), HasSubstr("database system is shut down"));
}

TEST_F(Recipes, ServerWaitsForADatabaseElsewhereButNotForEver) {
  const std::string config = Recipe("Waiting for another container", "ini");
  const std::string as_owner = PrepareDatabase();
  WriteScript("server", "psql -XAtc \"select 'served'\"");

  home_.Write("app.conf", Replaced(config, "=60s", "=300ms"));
  EXPECT_THAT(Complete(as_owner + "foster --config app.conf", 125).out(),
              Not(HasSubstr("served")));

  home_.Write("app.conf", config);
  Sandbox& foster = Launch(as_owner + "foster --config app.conf");
  ASSERT_TRUE(foster.AwaitOut("no response"));
  Sandbox& database = Launch(as_owner + "postgres");
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_EQ(database.Stop(), 0);
  EXPECT_THAT(foster.out(), HasSubstr("served"));
}

TEST_F(Recipes, OneshotJobRunsFirstAndItsFailureEndsTheStart) {
  UseConfig("In place of ExecStartPre=");
  WriteScript("server", "echo serving");
  WriteScript("migrate", "sleep 0.2; echo migrated");
  EXPECT_EQ(Complete("foster --config app.conf").out(), "migrated\nserving\n");
  WriteScript("migrate", "exit 3");
  EXPECT_EQ(Complete("foster --config app.conf", 3).out(), "");
}

TEST_F(Recipes, CrashOfAnEssentialJobEndsTheContainerWithItsStatus) {
  UseConfig("In place of Restart=");
  WriteScript("server", "exec " + kSlow);
  Sandbox& foster = Launch("foster --config app.conf");
  ASSERT_TRUE(foster.AwaitOut("\nup\n"));
  ASSERT_THAT(foster.Named("redis-server"), SizeIs(1));
  kill(foster.Named("redis-server")[0].pid, SIGKILL);
  EXPECT_EQ(foster.Wait(), 128 + SIGKILL);
  EXPECT_THAT(foster.out(), HasSubstr("slow"));
  EXPECT_THAT(foster.err(), HasSubstr("cache"));
}

TEST_F(Recipes, ShellReadsTheEnvironmentFileAndBecomesTheServer) {
  UseConfig("In place of EnvironmentFile=");
  WriteScript("server", "echo \"$GREETING, from under $PPID\"");
  home_.Write("app.env", "# A comment.\nGREETING='hello there'\n");
  EXPECT_EQ(Complete("foster --config app.conf").out(),
            "hello there, from under 1\n");
}

}  // namespace
}  // namespace foster
