// Lets a test run what the manual shows, and not a copy of it.
#pragma once

#include <string>

namespace foster {

// The first code block in `language` that follows `heading` on a page such as
// "docs/recipes.md". Fails the test if there is none.
std::string CodeBlock(const std::string& page, const std::string& heading,
                      const std::string& language);

// Fails the test if `text` has no `from`, which means that it has changed.
std::string Replaced(const std::string& text, const std::string& from,
                     const std::string& to);

}  // namespace foster
