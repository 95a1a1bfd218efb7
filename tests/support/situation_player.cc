// Plays a situation as a container runtime and a client would.
#include <sched.h>

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "config/text/status.h"
#include "config/values/signals.h"
#include "tests/support/sandbox.h"
#include "tests/support/situations.h"

namespace foster {
namespace {

// How long the work goes on after the signal. It is longer than foster's
// default linger, so that a server behind a wrapper is still at it.
constexpr absl::Duration kRestOfWork = absl::Seconds(1);
// `docker stop` kills the container after this long.
constexpr absl::Duration kGracePeriod = absl::Seconds(10);

class SituationPlayer {
 public:
  explicit SituationPlayer(const Situation& situation)
      : situation_(situation), server_(situation.server) {
    options_.private_network = true;
    // A PostgreSQL that is killed would leave its shared memory on the host.
    options_.before_exec = [] { unshare(CLONE_NEWIPC); };
    options_.environment = {"STOPSIGNAL=" + server_.stop_signal,
                            "HOME=" + home_.path()};
  }

  absl::Status Play(const Contender& init) {
    RETURN_IF_ERROR(Boot(init));
    Sandbox client(Script(server_.work), options_, home_);
    if (!AwaitFile("started")) return Mishap("the work never began");
    if (situation_.sequel == Sequel::kReloads)
      Succeeds("sed -i s/first-edition/second-edition/ *.conf app.py");

    container_->Signal(ParseSignal(situation_.signal).value());
    container_->set_patience(kRestOfWork);
    container_->Wait();
    home_.Write("release", "");

    container_->set_patience(kGracePeriod - kRestOfWork);
    const absl::Status sequel = CheckSequel();
    if (!sequel.ok()) container_.reset();
    return client.Wait() == 0 ? sequel : absl::DataLossError("work lost");
  }

 private:
  static Words Script(const std::string& text) { return {"sh", "-c", text}; }

  bool Succeeds(const std::string& script) {
    return Sandbox(Script(script), options_, home_).Wait() == 0;
  }

  bool AwaitFile(const std::string& name) {
    return container_->Await(
        [&] { return std::filesystem::exists(home_ / name); });
  }

  // Tries `script` until it succeeds, for as long as the container runs.
  bool AwaitSuccess(const std::string& script) {
    std::filesystem::remove(home_ / "succeeded");
    const Sandbox prober(
        Script(absl::StrCat("until ", script,
                            "; do sleep 0.1; done 2>&-; : >succeeded")),
        options_, home_);
    return AwaitFile("succeeded");
  }

  absl::Status Mishap(const std::string& what) const {
    return absl::InternalError(
        absl::StrCat(what, ":\n", container_->out(), container_->err()));
  }

  absl::Status Boot(const Contender& init) {
    // Some of the servers run as another user.
    if (!Succeeds("cp " SOURCE_DIRECTORY "/tests/programs/apps/* . && "
                  "chmod a+r *.* && chmod 1777 . && " +
                  server_.prepare)) {
      return absl::InternalError("could not prepare: " + server_.prepare);
    }
    container_.emplace(
        Script(absl::StrCat("exec ", init.command, " ", server_.start)),
        options_, home_);
    return AwaitSuccess(server_.ask) ? absl::OkStatus()
                                     : Mishap("the server never answered");
  }

  absl::Status CheckSequel() {
    switch (situation_.sequel) {
      case Sequel::kEnds:
        return CheckEnd();
      case Sequel::kReloads:
        return CheckServes("second-edition");
      case Sequel::kGoesOn:
        return CheckServes("first-edition");
    }
    abort();
  }

  absl::Status CheckEnd() {
    if (container_->Wait() < 0) return absl::DataLossError("hangs");
    return Succeeds(server_.saved) ? absl::OkStatus()
                                   : absl::DataLossError("unclean end");
  }

  absl::Status CheckServes(const std::string& edition) {
    return AwaitSuccess(absl::StrCat(server_.ask, " | grep ", edition))
               ? absl::OkStatus()
               : absl::DataLossError("stops serving");
  }

  const Situation& situation_;
  const Server& server_;
  TempDirectory home_;
  JailOptions options_;
  std::optional<Sandbox> container_;
};

}  // namespace

absl::Status PlaySituation(const Situation& situation, const Contender& init) {
  for (int i = 0; i < situation.tries; ++i)
    RETURN_IF_ERROR(SituationPlayer(situation).Play(init));
  return absl::OkStatus();
}

}  // namespace foster
