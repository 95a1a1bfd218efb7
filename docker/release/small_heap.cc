// musl's malloc maps memory for each size of block that it meets, which costs a
// tenth of the time to run a command. So small blocks come from one static area
// while it lasts, and malloc serves the rest.
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace {

// A block is one unit for this header, and then `units` more for its owner.
struct alignas(std::max_align_t) Header {
  size_t units;
  size_t next_free;
};

constexpr size_t kUnit = sizeof(Header);
constexpr size_t kAreaUnits = (32 << 10) / kUnit;
constexpr size_t kMostUnits = 4096 / kUnit;

// One object, so that a short run touches few pages. A block is known by the
// place of its first byte in the area, which is never 0.
struct {
  size_t used;
  uint16_t first_free[kMostUnits + 1];  // A list for each size.
  Header area[kAreaUnits];
} heap;

void* TakeFromArea(size_t bytes) {
  if (bytes == 0 || bytes > kMostUnits * kUnit) return nullptr;
  const size_t units = (bytes + kUnit - 1) / kUnit;
  size_t place = heap.first_free[units];
  if (place != 0) {
    heap.first_free[units] = heap.area[place - 1].next_free;
  } else {
    if (heap.used + 1 + units > kAreaUnits) return nullptr;
    place = heap.used + 1;
    heap.area[place - 1].units = units;
    heap.used = place + units;
  }
  return &heap.area[place];
}

}  // namespace

void* operator new(size_t bytes) {
  void* block = TakeFromArea(bytes);
  if (block == nullptr) block = malloc(bytes);
  if (block == nullptr) abort();
  return block;
}

void operator delete(void* block) noexcept {
  const size_t place = (reinterpret_cast<uintptr_t>(block) -
                        reinterpret_cast<uintptr_t>(heap.area)) /
                       kUnit;
  if (place >= kAreaUnits) return free(block);
  Header& header = heap.area[place - 1];
  header.next_free = heap.first_free[header.units];
  heap.first_free[header.units] = place;
}
