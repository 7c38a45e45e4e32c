// MSL's keywords and scalar types.
//
// The check build (METALSIM_CHECK) keeps address spaces, so that clang refuses to mix them. The run build erases
// them, because AddressSanitizer skips every pointer that has one.
#pragma once

#ifndef __METAL_VERSION__
#define __METAL_VERSION__ 310
#endif

// Macros rather than aliases, so that neither can name a variable.
#define half _Float16
#define bfloat __bf16

// Address space 0 would be a space of its own, apart from that of plain variables.
#define thread

#ifdef METALSIM_CHECK
#define kernel __attribute__((annotate("kernel")))
#define device __attribute__((address_space(1)))
#define constant const __attribute__((address_space(2)))
#define threadgroup __attribute__((address_space(3)))
#define METALSIM_FOR_SHARED_SPACES(DEFINE) DEFINE(device) DEFINE(threadgroup)
#else
#define kernel
#define device
#define constant const
#define threadgroup
#define METALSIM_FOR_SHARED_SPACES(DEFINE) DEFINE(device)
#endif

using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned int;
using ulong = unsigned long;

using int8_t = signed char;
using int16_t = short;
using int32_t = int;
using int64_t = long;
using uint8_t = uchar;
using uint16_t = ushort;
using uint32_t = uint;
using uint64_t = ulong;
using size_t = ulong;
using ptrdiff_t = long;

namespace metal {
using ::uchar;
using ::uint;
using ::ulong;
using ::ushort;
}  // namespace metal
