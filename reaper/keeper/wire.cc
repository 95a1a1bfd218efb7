#include "reaper/keeper/wire.h"

#include <utility>

namespace foster {
namespace {

template <size_t... kIndex>
Report TakeReport(size_t index, absl::string_view bytes,
                  std::index_sequence<kIndex...> /*all*/) {
  Report report;
  ((index == kIndex ? TakeValue(report.emplace<kIndex>(), bytes) : void()),
   ...);
  return report;
}

}  // namespace

std::string Encode(Report report) {
  std::string bytes(1, static_cast<char>(report.index()));
  std::visit([&bytes](auto& one) { PutValue(one, bytes); }, report);
  return bytes;
}

Report DecodeReport(absl::string_view bytes) {
  return TakeReport(bytes[0], bytes.substr(1),
                    std::make_index_sequence<std::variant_size_v<Report>>());
}

}  // namespace foster
