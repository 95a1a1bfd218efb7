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

TEST_F(Recipes, DaemonIsFollowedReloadedAndDrained) {
  const std::string init =
      Replaced(Recipe("A program that daemonises", "sh"), " nginx\n", "");
  for (Situation situation : {Titled("nginx, QUIT"), Titled("nginx, HUP")}) {
    Server& nginx = situation.server;
    nginx.start = Replaced(nginx.start, "daemon off", "daemon on");
    if (situation.signal == "QUIT") situation.signal = "TERM";
    EXPECT_EQ(PlaySituation(situation, init), absl::OkStatus())
        << situation.signal;
  }
}

TEST_F(Recipes, ServerHasItsDatabaseFromFirstToLast) {
  UseConfig("A database and a migration");
  WriteScript("migrate", "psql -XAqc 'create table two as select 2'");
  WriteScript("server", R"(
      trap 'psql -XAtc "select 6 * 7"; kill $!; exit 0' TERM
      sleep 600 &
      psql -XAtc "table two" || exit
      wait)");
  const std::string command = PrepareDatabase() + "foster --config app.conf";
  Sandbox& foster = Launch(command);
  ASSERT_TRUE(foster.AwaitOut("2\n"));
  EXPECT_EQ(foster.Stop(), 0);
  EXPECT_EQ(foster.out(), "2\n42\n");
  EXPECT_THAT(foster.err(), HasSubstr("database system is shut down"));

  // The table is there now, so the migration fails.
  EXPECT_EQ(Complete(command, 1).out(), "");
}

TEST_F(Recipes, ServerWaitsForADatabaseElsewhereButNotForEver) {
  const std::string config = Recipe("Waiting for another container", "ini") +
                             "[Main]\nExecStart=./server\n";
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

TEST_F(Recipes, EveryJobHasTheEnvFileAndTheSecret) {
  home_.Write("start", Recipe("An env file or a secret for all jobs", "sh"),
              0755);
  home_.Write("app.env", "# A comment.\nGREETING='hello there'\n");
  home_.Write("secret", "pa$s word\n");
  WriteScript("show", "echo \"$FOSTER_JOB: $GREETING, $DB_PASSWORD\"");
  home_.Write("app.conf",
              "[Job a]\nType=oneshot\nExecStart=./show\n"
              "[Main]\nExecStart=./show\n");
  EXPECT_EQ(Complete("env DB_PASSWORD_FILE=secret ./start").out(),
            "a: hello there, pa$s word\nmain: hello there, pa$s word\n");
  EXPECT_EQ(Complete("env DB_PASSWORD_FILE=missing ./start", 1).out(), "");
}

TEST_F(Recipes, WorkerComesBackAndDrainsAtTheSameTimeAsTheServer) {
  SKIP_UNLESS(HasProgram("celery"), "celery is not installed");
  UseConfig("A worker beside a web server");
  for (const std::string file : {"app.py", "tasks.py"})
    home_.Write(file, SlurpSource("tests/programs/apps/" + file));
  const auto exists = [this](const char* name) {
    return [this, name] { return std::filesystem::exists(home_ / name); };
  };
  Sandbox& foster = Launch("foster --events fd:3 --config app.conf");
  foster.set_patience(3 * kPatience);  // celery starts twice.
  foster.AwaitEvent("ready", "queue");
  Complete("celery --app tasks call tasks.recycle");
  EXPECT_EQ(foster.AwaitEvent("end", "worker")["code"], 0);

  Complete("celery --app tasks call tasks.work");
  ASSERT_TRUE(foster.Await(exists("task-started")));
  Sandbox& client =
      Launch("curl -sf --noproxy * --unix-socket http.sock localhost/work");
  ASSERT_TRUE(foster.Await(exists("started")));
  foster.Signal(SIGTERM);
  ASSERT_TRUE(foster.AwaitErr("Handling signal: term"));
  ASSERT_TRUE(foster.Await(
      [&] { return CountOf(foster.err(), "Warm shutdown") == 2; }));
  home_.Write("release", "");

  EXPECT_EQ(client.Wait(), 0);
  EXPECT_EQ(client.out(), "finished");
  EXPECT_EQ(foster.Wait(), 0);
  EXPECT_TRUE(exists("task-finished")());
  EXPECT_EQ(foster.Events("end").back()["job"], "queue");
}

TEST_F(Recipes, TaskThatCronIsRunningGetsToFinish) {
  SKIP_UNLESS(HasProgram("cron"), "cron is not installed");
  UseConfig("cron");
  WriteScript("task", "cd " + home_.path() + R"(
      : >started
      until test -e release; do sleep 0.05; done
      sleep 1
      : >finished)");
  home_.Write("crontab", "@reboot root " + home_ / "task\n");
  // This cron sees none of the host's tasks.
  WriteScript("start", R"(set -e
      for dir in /run /etc/cron.d /var/spool/cron; do mount -t tmpfs none $dir; done
      mount --bind crontab /etc/crontab
      exec foster --config app.conf -- sleep 600)");
  Sandbox& foster = Launch("./start");
  ASSERT_TRUE(
      foster.Await([&] { return std::filesystem::exists(home_ / "started"); }));
  const size_t crons = foster.Named("cron").size();
  foster.Signal(SIGTERM);
  ASSERT_TRUE(
      foster.Await([&] { return foster.Named("cron").size() < crons; }));
  home_.Write("release", "");
  EXPECT_EQ(foster.Wait(), 143);
  EXPECT_TRUE(std::filesystem::exists(home_ / "finished"));
}

TEST_F(Recipes, CommandHasADisplayAndGivesTheExitCode) {
  SKIP_UNLESS(HasProgram("Xvfb") && HasProgram("xdpyinfo"),
              "Xvfb or xdpyinfo is not installed");
  UseConfig("In place of xvfb-run");
  EXPECT_THAT(
      Complete("foster --config app.conf -- sh -c 'xdpyinfo && exit 4'", 4)
          .out(),
      HasSubstr("name of display:    :99"));
}

TEST_F(Recipes, PytestHasAServerForEachTestAndLeavesNoneEvenIfKilled) {
  SKIP_UNLESS(HasProgram("pytest"), "pytest is not installed");
  options_.mode = Mode::kSubreaper;  // So that leftovers can be seen.
  home_.Write("conftest.py", SlurpSource("docs/examples/harness/conftest.py"));
  home_.Write("test_it.py", R"py(import subprocess, time, pytest
@pytest.mark.parametrize("run", [1, 2])
def test_fresh(redis, run):
    assert subprocess.check_output(["redis-cli", "-s", redis, "incr", "n"]) == b"1\n"
def test_hangs(redis):
    print("hanging", flush=True)
    time.sleep(600)
)py");
  Sandbox& passing = Complete("pytest --basetemp tmp -k fresh");
  EXPECT_THAT(passing.out(), HasSubstr("2 passed"));
  EXPECT_THAT(passing.Processes(), IsEmpty());

  Sandbox& killed = Launch("pytest --basetemp tmp -s -k hangs");
  ASSERT_TRUE(killed.AwaitOut("hanging"));
  EXPECT_THAT(killed.Named("redis-server"), SizeIs(1));
  killed.Signal(SIGKILL);
  EXPECT_TRUE(killed.Await([&] { return killed.Processes().empty(); }));
}

}  // namespace
}  // namespace foster
