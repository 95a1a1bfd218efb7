// The table of docs/programs.md. An argument picks the situations whose title
// holds it.
#include <iostream>
#include <map>

#include "absl/strings/match.h"
#include "tests/support/jail.h"
#include "tests/support/situations.h"

namespace foster {
namespace {

void PrintHeading() {
  std::cout << "| Situation |";
  for (const Contender& init : Contenders())
    std::cout << " " << init.title << " |";
  std::cout << "\n|---|";
  for (size_t i = 0; i < Contenders().size(); ++i) std::cout << "---|";
  std::cout << "\n";
}

absl::Status PrintTable(const std::string& filter) {
  std::map<std::string, int> right;
  int rows = 0;
  PrintHeading();
  for (const Situation& situation : Situations()) {
    if (!absl::StrContains(situation.title, filter)) continue;
    ++rows;
    std::cout << "| " << situation.title << " |";
    for (const Contender& init : Contenders()) {
      absl::Status result = PlaySituation(situation, init);
      if (!result.ok() && !absl::IsDataLoss(result)) return result;
      right[init.title] += result.ok() ? 1 : 0;
      std::cout << " " << (result.ok() ? "ok" : result.message()) << " |";
    }
    std::cout << std::endl;
  }
  std::cout << "| **Right, of " << rows << "** |";
  for (const Contender& init : Contenders())
    std::cout << " **" << right[init.title] << "** |";
  std::cout << "\n";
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
  const absl::Status status = foster::PrintTable(argc > 1 ? argv[1] : "");
  if (!status.ok()) std::cerr << "\n" << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
