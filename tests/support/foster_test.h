// The fixture of the end-to-end tests.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <list>

#include "tests/support/control_client.h"
#include "tests/support/sandbox.h"

namespace foster {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

// A script for `victim` that needs 0.3 s to clean up after TERM, and one that
// ignores TERM.
inline const std::string kSlow =
    "victim count TERM say up await sleep 300 report slow";
inline const std::string kDeaf = "victim name deaf ignore TERM say up pause";

// How late a deadline may be kept. A loaded machine meets this.
inline constexpr absl::Duration kLateness = absl::Seconds(1);

absl::Time TimeOf(const Json::Value& event);

// A command for a foster that may not signal `job`: it is an ordinary user's,
// and the job becomes another through a set-user-id program, as under sudo.
std::string WithJobOutOfReach(const TempDirectory& home,
                              const std::string& flags, const std::string& job);

// Command lines are split as a shell would, and have no variables.
class FosterTest : public testing::Test {
 protected:
  void SetUp() override;

  // Runs `foster --events fd:3 ARGUMENTS`.
  Sandbox& Start(const std::string& arguments);
  // The same, serving the FIFO `ctl`. Returns once its jobs are ready.
  Sandbox& Serve(const std::string& arguments = "--pause");
  // Makes `foster`, which serves `ctl`, the one that Ask talks to.
  void Adopt(Sandbox& foster);
  // The same, without waiting for its jobs.
  void TalkTo(Sandbox& foster) { server_ = &foster; }
  // Runs any command in a new sandbox.
  Sandbox& Launch(const std::string& command);
  // The same, and expects it to exit with `code`.
  Sandbox& Complete(const std::string& command, int code = 0);

  // A request to the foster of Serve.
  Json::Value Ask(const std::string& request);
  // The same, and expects it to be accepted.
  Json::Value Do(const std::string& request);
  std::string Refusal(const std::string& request);
  Words ListedJobs();
  std::string control() const { return home_ / "ctl"; }

  // The names of the `step` events so far.
  static Words StepsTaken(Sandbox& foster);
  static void ExpectEachStartHasOneEnd(Sandbox& foster);
  // Stops it, and expects `code` and no process left.
  static void ExpectCleanStop(Sandbox& foster, int code);

  // Expects KILL `timeout` after the stop signal, by foster's own event times.
  static void ExpectKillAfter(Sandbox& foster, absl::Duration timeout);

  TempDirectory home_;
  JailOptions options_;

 private:
  std::list<Sandbox> sandboxes_;
  Sandbox* server_ = nullptr;
};

// Runs each test as PID 1 and as a subreaper.
class BothModes : public FosterTest, public testing::WithParamInterface<Mode> {
 protected:
  BothModes() { options_.mode = GetParam(); }
};

void PrintTo(Mode mode, std::ostream* out);

struct Way {
  Mode mode;
  bool with_keeper;
};

void PrintTo(Way way, std::ostream* out);

// Runs each test in both modes, each in foster's own process and with a keeper.
class EveryWay : public FosterTest, public testing::WithParamInterface<Way> {
 protected:
  EveryWay() {
    options_.mode = GetParam().mode;
    if (GetParam().with_keeper) options_.environment = {"FOSTER_CONTROL=ctl"};
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type's name.
#define IN_BOTH_MODES(Suite)                                               \
  using Suite = BothModes;                                                 \
  INSTANTIATE_TEST_SUITE_P(, Suite,                                        \
                           testing::Values(Mode::kPid1, Mode::kSubreaper), \
                           testing::PrintToStringParamName())
#define IN_EVERY_WAY(Suite)                                            \
  using Suite = EveryWay;                                              \
  INSTANTIATE_TEST_SUITE_P(                                            \
      , Suite,                                                         \
      testing::Values(Way{Mode::kPid1, false}, Way{Mode::kPid1, true}, \
                      Way{Mode::kSubreaper, false},                    \
                      Way{Mode::kSubreaper, true}),                    \
      testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace foster
