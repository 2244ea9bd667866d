// Compiles the CUDA branch of the kernel source as plain C++. Every load and store here is checked by runtime/grid.cc,
// so nothing here may touch other memory, and nothing runs outside a launch but find_entry.
#include "entries.h"

#include <cmath>
#include <cstring>

#include "../runtime/grid.h"

using std::exp, std::fabs, std::fma, std::log, std::sqrt, std::tanh;

struct Index {
    unsigned x;
};

#define blockIdx (Index{standin::block_index()})
#define threadIdx (Index{standin::thread_index()})
#define __syncthreads standin::barrier
#define __global__
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(threads)
#define __shared__ STANDIN_SHARED
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __float_as_uint(x) __builtin_bit_cast(unsigned, x)
#define __uint_as_float(x) __builtin_bit_cast(float, x)
#define __double2hiint(x) int(__builtin_bit_cast(unsigned long long, x) >> 32)

#include "kernels.h"

namespace {

template <typename T, typename Params>
struct Arguments {
    T* buffers[standin::kernel_buffers - 1];
    u32* status;
    Params params;
};

template <auto kernel, typename T, typename Params>
void run_thread(const void* packed) {
    const auto& [buffers, status, params] = *static_cast<const Arguments<T, Params>*>(packed);
    kernel(buffers[0], buffers[1], buffers[2], buffers[3], buffers[4], buffers[5], buffers[6], status, params);
}

}  // namespace

__attribute__((no_sanitize("thread"))) standin::Entry standin::find_entry(const char* wanted) {
#undef ENTRY
#define ENTRY(name, T, body, Params, elements) \
    if (std::strcmp(wanted, #name) == 0) return {run_thread<name, T, Params>, sizeof(Params)};
    ALL_ENTRIES
    return {};
}
