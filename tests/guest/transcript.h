// What boot.sh wrote down in a guest, and the fixture of the tests that read
// it.
#pragma once

#include <gmock/gmock.h>

#include <string>
#include <tuple>
#include <vector>

#include "tests/support/host.h"
#include "tests/support/json.h"

namespace foster {

// The machine, who runs in the container (see inside/container.sh), and the
// hang, if the test is of one.
using GuestCase = std::tuple<std::string, std::string, std::string>;

class GuestTest : public testing::TestWithParam<GuestCase> {
 public:
  static auto InEachGuest(const std::vector<std::string>& hangs = {""}) {
    return testing::Combine(
        testing::Values<std::string>("x86_64", "aarch64"),
        testing::Values<std::string>("root", "dropped", "user"),
        testing::ValuesIn(hangs));
  }
  static std::string Name(const testing::TestParamInfo<GuestCase>& info);

 protected:
  void SetUp() override;
  // Prints the scene's files if the test has failed.
  void TearDown() override;

  const std::string& who() const { return std::get<1>(GetParam()); }

  // Chooses the scene or hang that the following functions read.
  void Recall(const std::string& scene);
  // What it left in NAME.out.
  std::string File(const std::string& name) const;
  int Number(const std::string& name) const;
  std::vector<Json::Value> Events(const std::string& kind) const;

 private:
  std::string transcript_;
  std::string prefix_;
};

// Each "PROCESS:CAUSE" of an explanation.
std::vector<std::string> FindingsIn(const Json::Value& explanation);

}  // namespace foster
