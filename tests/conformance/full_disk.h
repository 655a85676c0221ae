#ifndef TENON_TESTS_CONFORMANCE_FULL_DISK_H_
#define TENON_TESTS_CONFORMANCE_FULL_DISK_H_

namespace tenon::conform {

// From now on, no file that this process writes grows past a kilobyte, unless it is only memory.
void FillDisk();

}  // namespace tenon::conform

#endif  // TENON_TESTS_CONFORMANCE_FULL_DISK_H_
