// Messages as bytes. Both ends are the same binary, so plain data crosses as it
// is. Pure.
#pragma once

#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include "absl/strings/string_view.h"

namespace foster {

// A value is plain data, a string, a struct that lists such Fields(), a vector
// of those, or a variant of them, whose type goes first.
template <typename Value>
void PutValue(Value& value, std::string& bytes) {
  if constexpr (std::is_trivially_copyable_v<Value>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    const size_t size = value.size();
    PutValue(size, bytes);
    bytes += value;
  } else if constexpr (requires { value.resize(0); }) {
    const size_t size = value.size();
    PutValue(size, bytes);
    for (auto& one : value) PutValue(one, bytes);
  } else if constexpr (requires { value.index(); }) {
    bytes += static_cast<char>(value.index());
    std::visit([&bytes](auto& one) { PutValue(one, bytes); }, value);
  } else {
    std::apply([&](auto&... field) { (PutValue(field, bytes), ...); },
               value.Fields());
  }
}

template <typename Value>
void TakeValue(Value& value, absl::string_view& bytes);

template <typename Variant, size_t... kType>
void TakeAlternative(Variant& value, size_t type, absl::string_view& bytes,
                     std::index_sequence<kType...> /*all*/) {
  ((type == kType ? TakeValue(value.template emplace<kType>(), bytes) : void()),
   ...);
}

template <typename Value>
void TakeValue(Value& value, absl::string_view& bytes) {
  if constexpr (std::is_trivially_copyable_v<Value>) {
    bytes.remove_prefix(
        bytes.copy(reinterpret_cast<char*>(&value), sizeof value));
  } else if constexpr (std::is_same_v<Value, std::string>) {
    size_t size = 0;
    TakeValue(size, bytes);
    value = std::string(bytes.substr(0, size));
    bytes.remove_prefix(value.size());
  } else if constexpr (requires { value.resize(0); }) {
    size_t size = 0;
    TakeValue(size, bytes);
    value.resize(std::min(size, bytes.size()));
    for (auto& one : value) TakeValue(one, bytes);
  } else if constexpr (requires { value.index(); }) {
    unsigned char type = 0;
    TakeValue(type, bytes);
    TakeAlternative(value, type, bytes,
                    std::make_index_sequence<std::variant_size_v<Value>>());
  } else {
    std::apply([&](auto&... field) { (TakeValue(field, bytes), ...); },
               value.Fields());
  }
}

template <typename Value>
std::string Pack(Value value) {
  std::string bytes;
  PutValue(value, bytes);
  return bytes;
}

template <typename Value>
Value Unpack(absl::string_view bytes) {
  Value value{};
  TakeValue(value, bytes);
  return value;
}

}  // namespace foster
