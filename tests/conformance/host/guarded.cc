#include "tests/conformance/host/guarded.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <utility>

#include "tests/conformance/isolation.h"

namespace tenon::conform {

// [a page][padding][data][padding][a page]. It is never unmapped, so no address is used twice.
struct Guarded::Region {
  char* start;
  char* data;
  char* data_end;
  char* end;
  const char* loan_end;
  bool is_revoked;
  char name[64];
};

namespace {

constexpr size_t kPage = 4096;
constexpr size_t kMaxRegions = size_t{1} << 22;
constexpr char kCanary = 0x5A;

std::atomic<size_t> region_count = 0;

char* Map(size_t size) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  Expect(memory != MAP_FAILED, "the plugin asks for ", size, " bytes, which the host cannot map");
  return static_cast<char*>(memory);
}

// Not on the heap, which is watched for leaks and which a signal handler cannot trust.
Guarded::Region* Regions() {
  static auto* const kRegions =
      reinterpret_cast<Guarded::Region*>(Map(kMaxRegions * sizeof(Guarded::Region)));
  return kRegions;
}

}  // namespace

Guarded::Guarded(const Rules& rules, size_t size, size_t alignment, std::string_view name,
                 const char* loan_end)
    : rules_(rules) {
  const size_t index = region_count++;
  Expect(index < kMaxRegions && size < SIZE_MAX / 2, "the plugin asks for too much memory");
  const size_t padded = (size + alignment - 1) / alignment * alignment;
  const size_t length = (padded + kPage - 1) / kPage * kPage + 2 * kPage;
  char* const start = Map(length);
  char* const data = start + length - kPage - padded;
  region_ = new (Regions() + index) Region{start, data, data + size, start + length, loan_end};
  name.copy(region_->name, sizeof(region_->name) - 1);
  if (!rules.bounds) return;
  std::fill(start + kPage, data, kCanary);
  std::fill(data + size, data + padded, kCanary);
  mprotect(start, kPage, PROT_NONE);
  mprotect(data + padded, kPage, PROT_NONE);
}

Guarded::Guarded(const Rules& rules, std::string_view bytes, size_t alignment,
                 std::string_view name, const char* loan_end)
    : Guarded(rules, bytes.size(), alignment, name, loan_end) {
  bytes.copy(data(), bytes.size());
  MakeReadOnly();
}

Guarded::~Guarded() {
  Region& region = *region_;
  if (rules_.bounds) {
    const auto is_canary = [](char byte) { return byte == kCanary; };
    Expect(std::all_of(region.start + kPage, region.data, is_canary),
           "the plugin wrote before the start of ", region.name);
    Expect(std::all_of(region.data_end, region.end - kPage, is_canary),
           "the plugin wrote past the end of ", region.name);
  }
  region.is_revoked = rules_.lifetimes;
  const int access = rules_.lifetimes ? PROT_NONE : PROT_READ | PROT_WRITE;
  mprotect(region.start, region.end - region.start, access);
  if (rules_.lifetimes) madvise(region.start, region.end - region.start, MADV_DONTNEED);
}

char* Guarded::data() const { return region_->data; }
std::string_view Guarded::view() const { return {region_->data, region_->data_end}; }

void Guarded::MakeReadOnly() {
  if (rules_.read_only)
    mprotect(region_->start + kPage, region_->end - region_->start - 2 * kPage, PROT_READ);
}

void ConcludeIfGuarded(const void* address) {
  for (size_t i = 0; i < std::min(region_count.load(), kMaxRegions); ++i) {
    const Guarded::Region& region = Regions()[i];
    if (address < region.start || address >= region.end) continue;
    const char* deed = region.is_revoked            ? "used"
                       : address < region.data      ? "reached before the start of"
                       : address >= region.data_end ? "reached past the end of"
                                                    : "wrote to";
    char text[256];
    std::snprintf(text, sizeof(text), "the plugin %s %s%s%s", deed, region.name,
                  region.is_revoked ? " after " : "", region.is_revoked ? region.loan_end : "");
    Conclude(Status::kFailed, text);
  }
}

char* Arena::Allocate(size_t size) {
  size = (size + 7) / 8 * 8;
  if (blocks_.empty() || used_ + size > blocks_.back().view().size()) {
    blocks_.emplace_back(rules_, std::max(size, kPage), 8, name_, loan_end_);
    used_ = 0;
  }
  return blocks_.back().data() + std::exchange(used_, used_ + size);
}

}  // namespace tenon::conform
