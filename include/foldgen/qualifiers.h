/* What host and device code both need, spelled for each compiler. */
#ifndef FOLDGEN_QUALIFIERS_H
#define FOLDGEN_QUALIFIERS_H

/* Put FG_FUNCTION before a helper in your own header so that snippets can call it on any system. */
#if defined(__HIP__)
#define FG_FUNCTION static inline __attribute__((host, device))
#elif defined(__CUDACC__)
#define FG_FUNCTION static inline __host__ __device__
#else
#define FG_FUNCTION static inline
#endif

#if defined(__CUDA_ARCH__)
#define fg_population __popcll
#define fg_leading_zeros(word) __clzll((long long)(word))
#else
#define fg_population __builtin_popcountll
#define fg_leading_zeros __builtin_clzll
#endif

#if defined(__GNUC__)
#define FG_PUBLIC __attribute__((visibility("default")))
#define FG_PRIVATE __attribute__((visibility("hidden")))
#define FG_MAYBE_UNUSED __attribute__((unused))
#define FG_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define FG_PUBLIC
#define FG_PRIVATE
#define FG_MAYBE_UNUSED
#define FG_PRINTF(text, first)
#endif

#endif
