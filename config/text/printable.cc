#include "config/text/printable.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace foster {
namespace {

// C1 controls, the no-break space, and the marks that hide or reorder text.
// The joiners are not among them: emoji and some scripts need those.
bool IsInvisible(absl::string_view character) {
  const auto within = [character](absl::string_view low,
                                  absl::string_view high) {
    return character >= low && character <= high;
  };
  return within("\xc2\x80", "\xc2\xa0") || character == "\xe2\x80\x8b" ||
         within("\xe2\x80\x8e", "\xe2\x80\x8f") ||
         within("\xe2\x80\xa8", "\xe2\x80\xae") ||
         within("\xe2\x81\xa0", "\xe2\x81\xa9") || character == "\xef\xbb\xbf";
}

void AppendEscaped(absl::string_view bytes, std::string& out) {
  for (const unsigned char byte : bytes) {
    if (byte == '\n') {
      out += "\\n";
    } else if (byte == '\r') {
      out += "\\r";
    } else if (byte == '\t') {
      out += "\\t";
    } else {
      absl::StrAppend(&out, "\\x", absl::Hex(byte, absl::kZeroPad2));
    }
  }
}

}  // namespace

size_t Utf8Length(absl::string_view text) {
  if (text.empty()) return 0;
  const unsigned char lead = text[0];
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (text.size() < length) return 0;
  // The second byte's range rules out overlong forms and surrogates.
  unsigned char low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  unsigned char high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  for (const unsigned char byte : text.substr(1, length - 1)) {
    if (byte < low || byte > high) return 0;
    low = 0x80;
    high = 0xbf;
  }
  return length;
}

bool IsUtf8(absl::string_view text) {
  while (const size_t length = Utf8Length(text)) text.remove_prefix(length);
  return text.empty();
}

std::string Printable(absl::string_view text) {
  std::string out;
  while (!text.empty()) {
    const size_t length = Utf8Length(text);
    const absl::string_view character =
        text.substr(0, std::max<size_t>(length, 1));
    const unsigned char lead = character[0];
    if (length == 0 || lead < ' ' || lead == 0x7f || IsInvisible(character)) {
      AppendEscaped(character, out);
    } else {
      absl::StrAppend(&out, character);
    }
    text.remove_prefix(character.size());
  }
  return out;
}

std::string Quoted(absl::string_view text) {
  constexpr size_t kLongest = 200;
  return absl::StrCat("'", Printable(text.substr(0, kLongest)),
                      text.size() > kLongest ? "...'" : "'");
}

}  // namespace foster
