// The figures of docs/programs.md. An argument picks the situations whose title
// holds it.
#include <iostream>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "tests/support/jail.h"
#include "tests/support/situations.h"

namespace foster {
namespace {

constexpr const char* kInits[] = {"tini", "dumb-init", "foster"};

absl::Status PrintTable(const std::vector<Situation>& situations,
                        const std::string& filter) {
  std::map<std::string, int> right;
  int rows = 0;
  std::cout << "| Situation | " << absl::StrJoin(kInits, " | ")
            << " |\n|---|---|---|---|\n";
  for (const Situation& situation : situations) {
    if (!absl::StrContains(situation.title, filter)) continue;
    ++rows;
    std::cout << "| " << situation.title << " |";
    for (const std::string init : kInits) {
      absl::Status result = PlaySituation(situation, init + " --");
      if (!result.ok() && !absl::IsDataLoss(result)) return result;
      right[init] += result.ok() ? 1 : 0;
      std::cout << " " << (result.ok() ? "ok" : result.message()) << " |";
    }
    std::cout << std::endl;
  }
  std::cout << "| **Right, of " << rows << "** |";
  for (const char* init : kInits) std::cout << " **" << right[init] << "** |";
  std::cout << "\n\n";
  return absl::OkStatus();
}

}  // namespace
}  // namespace foster

int main(int argc, char** argv) {
  if (!foster::IsRoot()) {
    std::cerr << "The benchmark needs root\n";
    return 2;
  }
  if (const std::string missing = foster::MissingProgram(); !missing.empty()) {
    std::cerr << missing << " is not installed\n";
    return 2;
  }
  const std::string filter = argc > 1 ? argv[1] : "";
  absl::Status status = foster::PrintTable(foster::Situations(), filter);
  if (status.ok()) status = foster::PrintTable(foster::Entrypoints(), filter);
  if (!status.ok()) std::cerr << "\n" << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
