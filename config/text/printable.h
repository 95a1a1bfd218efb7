// Shows bytes from outside (process names, requests, files) as harmless text.
#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace foster {

// The length of the well-formed UTF-8 character that starts `text`, or 0.
size_t Utf8Length(absl::string_view text);

bool IsUtf8(absl::string_view text);

// `text` with control, invisible and ill-formed characters as C escapes.
std::string Printable(absl::string_view text);

// Printable, in quotes, and cut short if it would swamp a message.
std::string Quoted(absl::string_view text);

}  // namespace foster
