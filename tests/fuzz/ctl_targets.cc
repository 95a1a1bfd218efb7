// The arguments of `foster ctl`.
#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"
#include "init/control/client/request_words.h"
#include "tests/fuzz/targets.h"

namespace foster {
namespace {

// The input is a line for each argument. No word is lost or made up, the verb
// and all from `--` on stay in place, and a second pass finds nothing.
void FuzzOwnOptions(absl::string_view input) {
  const Words given = absl::StrSplit(std::string(input), '\n');
  Words request = given;
  Words own = TakeOwnOptions(request);
  Require(request[0] == given[0]);
  Require(std::equal(
      std::find(given.begin() + 1, given.end(), "--"), given.end(),
      std::find(request.begin() + 1, request.end(), "--"), request.end()));
  Require(TakeOwnOptions(request).empty());
  own.insert(own.end(), request.begin(), request.end());
  Require(absl::c_is_permutation(own, given));
}

// Filling in keeps the verb and the command, and leaves nothing to fill in.
void FuzzClientValues(absl::string_view input) {
  const Environment environment = {"A=--env", "B="};
  const Words given = absl::StrSplit(std::string(input), '\n');
  Words request = given;
  FillInVariables(request, environment);
  Require(request[0] == given[0]);
  Require(request.back() == given.back() || request.back() == "--");
  const Words filled = request;
  Require(FillInVariables(request, environment).empty() && request == filled);
}

const AddFuzzTargets kCtlTargets = {{"ctl-options", FuzzOwnOptions},
                                    {"ctl-values", FuzzClientValues}};

}  // namespace
}  // namespace foster
