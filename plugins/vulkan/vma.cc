// The memory allocator's own code.

#define VMA_IMPLEMENTATION
#include <vma/vk_mem_alloc.h>
