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

// `docker stop` kills the container after this long.
constexpr absl::Duration kGracePeriod = absl::Seconds(10);
// A newer Go builds its library the first time.
constexpr absl::Duration kLongestBuild = absl::Minutes(3);
constexpr char kWithDockersCapabilities[] =
    "setpriv --bounding-set -all,+chown,+dac_override,+fowner,+fsetid,+kill,"
    "+setgid,+setuid,+setpcap,+net_bind_service,+net_raw,+sys_chroot,+mknod,"
    "+audit_write,+setfcap ";

class SituationPlayer {
 public:
  explicit SituationPlayer(const Situation& situation)
      : situation_(situation), server_(situation.server) {
    options_.private_network = true;
    // A PostgreSQL that is killed would leave its shared memory on the host.
    options_.before_exec = [] { unshare(CLONE_NEWIPC); };
    options_.environment = {
        "HOME=" + home_.path(),
        absl::StrCat("GOCACHE=", BUILD_DIRECTORY, "/go-cache"), "GOPROXY=off",
        "npm_config_offline=true", "npm_config_update_notifier=false"};
    options_.needs_pidfds = true;
  }

  absl::Status Play(const std::string& init) {
    RETURN_IF_ERROR(Boot(init));
    Sandbox client(Script(server_.work), options_, home_);
    if (!AwaitFile("started")) return Mishap("the work never began");
    if (situation_.sequel == Sequel::kReloads)
      Succeeds("sed -i s/first-edition/second-edition/ *.conf app.py");

    if (situation_.signal == kCtrlC) {
      container_->Type("\x03");
    } else {
      container_->Signal(ParseSignal(situation_.signal).value());
    }
    container_->set_patience(situation_.rest_of_work);
    container_->Wait();
    home_.Write("release", "");

    container_->set_patience(kGracePeriod - situation_.rest_of_work);
    const absl::Status sequel = CheckSequel();
    if (!sequel.ok()) container_.reset();
    return client.Wait() == 0 ? sequel : absl::DataLossError("work lost");
  }

 private:
  static Words Script(const std::string& text) { return {"sh", "-c", text}; }

  bool Succeeds(const std::string& script) {
    Sandbox run(Script(script), options_, home_);
    run.set_patience(kLongestBuild);
    return run.Wait() == 0;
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

  absl::Status Boot(const std::string& init) {
    // Some of the servers run as another user.
    if (!Succeeds("cp " SOURCE_DIRECTORY "/tests/programs/apps/* . && "
                  "chmod a+r *.* && chmod 1777 . && " +
                  server_.prepare)) {
      return absl::InternalError("could not prepare: " + server_.prepare);
    }
    for (const auto& [name, text] : situation_.files)
      home_.Write(name, text + "\n", 0755);
    JailOptions options = options_;
    options.terminal = situation_.signal == kCtrlC;
    // sudo and Apache write to /run.
    container_.emplace(Script(absl::StrCat("mount -t tmpfs none /run && exec ",
                                           kWithDockersCapabilities, init, " ",
                                           server_.start)),
                       options, home_);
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
    if (AwaitSuccess(absl::StrCat(server_.noted, " && (", server_.ask,
                                  ") | grep ", edition))) {
      return absl::OkStatus();
    }
    if (!container_->HasEnded()) return absl::DataLossError("no reload");
    return situation_.may_end ? CheckEnd()
                              : absl::DataLossError("stops serving");
  }

  const Situation& situation_;
  const Server& server_;
  TempDirectory home_;
  JailOptions options_;
  std::optional<Sandbox> container_;
};

}  // namespace

absl::Status PlaySituation(const Situation& situation,
                           const std::string& init) {
  for (int i = 0; i < situation.tries; ++i)
    RETURN_IF_ERROR(SituationPlayer(situation).Play(init));
  return absl::OkStatus();
}

}  // namespace foster
