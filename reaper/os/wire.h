// Messages as bytes. Both ends are the same binary, so plain data crosses as it
// is. Pure.
#pragma once

#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"

namespace foster {

// Moves `size` bytes between `data` and the message, in the one direction or
// the other.
using CopyBytes = absl::FunctionRef<void(char* data, size_t size)>;

template <typename Variant, size_t... kType>
void SetAlternative(Variant& value, size_t type,
                    std::index_sequence<kType...> /*all*/) {
  ((type == kType ? void(value.template emplace<kType>()) : void()), ...);
}

// A value is plain data, a string, a struct that lists such Fields(), a vector
// of those, or a variant of them, whose type goes first. No string or vector
// gets longer than `longest`.
template <typename Value>
void CopyValue(Value& value, CopyBytes copy, size_t longest) {
  if constexpr (std::is_trivially_copyable_v<Value>) {
    copy(reinterpret_cast<char*>(&value), sizeof value);
  } else if constexpr (requires { value.resize(0); }) {
    size_t size = value.size();
    CopyValue(size, copy, longest);
    value.resize(std::min(size, longest));
    if constexpr (std::is_same_v<Value, std::string>) {
      copy(value.data(), value.size());
    } else {
      for (auto& one : value) CopyValue(one, copy, longest);
    }
  } else if constexpr (requires { value.index(); }) {
    size_t type = value.index();
    CopyValue(type, copy, longest);
    if (type != value.index())
      SetAlternative(value, type,
                     std::make_index_sequence<std::variant_size_v<Value>>());
    std::visit([&](auto& one) { CopyValue(one, copy, longest); }, value);
  } else {
    std::apply([&](auto&... field) { (CopyValue(field, copy, longest), ...); },
               value.Fields());
  }
}

template <typename Value>
std::string Pack(Value value) {
  std::string bytes;
  CopyValue(
      value, [&](char* data, size_t size) { bytes.append(data, size); },
      SIZE_MAX);
  return bytes;
}

template <typename Value>
Value Unpack(absl::string_view bytes) {
  Value value{};
  const auto take = [&](char* data, size_t size) {
    bytes.remove_prefix(bytes.copy(data, size));
  };
  CopyValue(value, take, bytes.size());
  return value;
}

}  // namespace foster
