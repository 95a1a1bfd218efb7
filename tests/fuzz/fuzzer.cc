// libFuzzer's entry point. $FUZZ_TARGET picks the parser.
#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const absl::string_view chosen =
      absl::NullSafeStringView(getenv("FUZZ_TARGET"));
  for (const foster::FuzzTarget& target : foster::FuzzTargets()) {
    if (target.name != chosen) continue;
    target.run({reinterpret_cast<const char*>(data), size});
    return 0;
  }
  abort();
}
