#include "reaper/keeper/wire.h"

#include <type_traits>
#include <utility>

namespace foster {
namespace {

template <typename Value>
void Put(Value& value, std::string& bytes) {
  if constexpr (std::is_trivially_copyable_v<Value>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    const size_t size = value.size();
    Put(size, bytes);
    bytes += value;
  } else {
    std::apply([&](auto&... field) { (Put(field, bytes), ...); },
               value.Fields());
  }
}

template <typename Value>
void Take(Value& value, absl::string_view& bytes) {
  if constexpr (std::is_trivially_copyable_v<Value>) {
    bytes.remove_prefix(
        bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
  } else if constexpr (std::is_same_v<Value, std::string>) {
    size_t size = 0;
    Take(size, bytes);
    value = std::string(bytes.substr(0, size));
    bytes.remove_prefix(value.size());
  } else {
    std::apply([&](auto&... field) { (Take(field, bytes), ...); },
               value.Fields());
  }
}

template <size_t... kIndex>
Report TakeReport(size_t index, absl::string_view bytes,
                  std::index_sequence<kIndex...> /*all*/) {
  Report report;
  ((index == kIndex ? Take(report.emplace<kIndex>(), bytes) : void()), ...);
  return report;
}

}  // namespace

std::string Encode(const Command& command) {
  std::string bytes;
  Put(command, bytes);
  return bytes;
}

std::string Encode(Report report) {
  std::string bytes(1, static_cast<char>(report.index()));
  std::visit([&bytes](auto& one) { Put(one, bytes); }, report);
  return bytes;
}

Command DecodeCommand(absl::string_view bytes) {
  Command command;
  Take(command, bytes);
  return command;
}

Report DecodeReport(absl::string_view bytes) {
  return TakeReport(bytes[0], bytes.substr(1),
                    std::make_index_sequence<std::variant_size_v<Report>>());
}

}  // namespace foster
