// musl's malloc maps memory for each size of block that it meets, which makes
// the start of a command measurably slower. So the release takes small blocks
// from one static area while it lasts, and malloc serves the rest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>

namespace foster {

// It starts as all zeros, so a static one needs no constructor and touches few
// pages. It is for one thread.
class SmallHeap {
 public:
  static constexpr size_t kAreaBytes = 32 << 10;
  static constexpr size_t kLargestBlock = 8192;

  // Returns null for a block that it has no room for, or does not serve.
  void* Take(size_t bytes) {
    if (bytes == 0 || bytes > kLargestBlock) return nullptr;
    const size_t units = (bytes + kUnit - 1) / kUnit;
    size_t place = first_free_[units];
    if (place != 0) {
      const Header& header = HeaderOf(place, State::kFree);
      if (header.units != units) abort();
      first_free_[units] = header.next_free;
    } else {
      if (used_ + 1 + units > kAreaUnits) return nullptr;
      place = used_ + 1;
      used_ = place + units;
    }
    area_[place - 1] = {.state = State::kTaken,
                        .units = static_cast<uint16_t>(units)};
    return &area_[place];
  }

  bool Holds(const void* block) const { return OffsetOf(block) < kAreaBytes; }

  // Like malloc, it aborts at a double free or a header that was overwritten.
  void GiveBack(void* block) {
    if (OffsetOf(block) % kUnit != 0) abort();
    const size_t place = OffsetOf(block) / kUnit;
    Header& header = HeaderOf(place, State::kTaken);
    header.state = State::kFree;
    header.next_free = first_free_[header.units];
    first_free_[header.units] = place;
  }

 private:
  // Text and small numbers are unlikely to look like either value.
  enum class State : uint32_t { kTaken = 0xa110c8ed, kFree = 0xf4eeb10c };

  // A block is one unit for this header, and then `units` more for its owner.
  // Its place is the index of the first of those, which is never 0.
  struct alignas(std::max_align_t) Header {
    State state;
    uint16_t units;
    uint16_t next_free;
  };

  static constexpr size_t kUnit = sizeof(Header);
  static constexpr size_t kAreaUnits = kAreaBytes / kUnit;
  static constexpr size_t kMostUnits = kLargestBlock / kUnit;

  size_t OffsetOf(const void* block) const {
    return reinterpret_cast<uintptr_t>(block) -
           reinterpret_cast<uintptr_t>(area_);
  }

  Header& HeaderOf(size_t place, State expected) {
    if (place == 0 || place >= used_) abort();
    Header& header = area_[place - 1];
    if (header.state != expected || header.units > kMostUnits) abort();
    return header;
  }

  size_t used_ = 0;
  uint16_t first_free_[kMostUnits + 1] = {};  // A list for each size.
  Header area_[kAreaUnits] = {};
};

}  // namespace foster
