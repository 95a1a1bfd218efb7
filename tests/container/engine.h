// The fixture of tests that need Docker Engine or a kubelet. The engine runs in
// namespaces and cgroups of its own, which go with the test.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tests/container/isolation.h"
#include "tests/support/foster_test.h"

namespace foster {

class EngineTest : public FosterTest {
 protected:
  // Runs start_NAME.sh. It skips the test where the host cannot.
  void StartEngine(const std::string& name, const Words& needed_programs);
  void TearDown() override;

  // Runs a bash script in the test's home, with the engine's clients at hand.
  ShellResult Try(const std::string& script);
  // The same, and expects it to succeed. Returns its output.
  std::string Must(const std::string& script);

  // An engine announces few of its states, so these ask again and again.
  bool Poll(const std::function<bool()>& holds);
  bool PollUntilSuccess(const std::string& script);

  // A loaded host takes many seconds to start a container.
  static constexpr absl::Duration kEnginePatience = absl::Seconds(90);

 private:
  std::optional<Isolation> engine_;
  Fd host_network_;
};

}  // namespace foster
