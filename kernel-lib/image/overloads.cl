// The image builtins for each type, access qualifier and kind of colour.

#include "access.h"

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif

// The compiler replaces a call of one of these by an argument of the kernel, or by a constant.

PRIMITIVE uint __crosscl_sampler_bits(sampler_t sampler);

#define PART(name, access, type) __crosscl_image_##name##_##access##_##type
#define DECLARE_FIELD(name, access, type) PRIMITIVE uint PART(name, access, type)(access type image);

#define DECLARE_PARTS(access, type, ...)                                    \
    PRIMITIVE global uchar *PART(pixels, access, type)(access type image);  \
    DECLARE_FIELD(width, access, type)                                      \
    DECLARE_FIELD(height, access, type)                                     \
    DECLARE_FIELD(depth, access, type)                                      \
    DECLARE_FIELD(row_pitch, access, type)                                  \
    DECLARE_FIELD(slice_pitch, access, type)                                \
    DECLARE_FIELD(order, access, type)                                      \
    DECLARE_FIELD(data_type, access, type)

// A shape has its dimensions, whether it has layers, and the width and members of its coordinates.
#define LINE 1, 0, , at, 0, 0
#define LINE_ARRAY 1, 1, 2, at.x, 0, at.y
#define PLANE 2, 0, 2, at.x, at.y, 0
#define PLANE_ARRAY 2, 1, 4, at.x, at.y, at.z
#define VOLUME 3, 0, 4, at.x, at.y, at.z

#define DEPTH_OF(access, type, dimensions, is_array) \
    (dimensions > 2 || is_array ? (int)PART(depth, access, type)(image) : 1)

#define PICTURE_OF(access, type, dimensions, is_array)                                    \
    PART(pixels, access, type)(image), PART(width, access, type)(image),                  \
        dimensions > 1 ? PART(height, access, type)(image) : 1,                           \
        DEPTH_OF(access, type, dimensions, is_array), PART(row_pitch, access, type)(image), \
        PART(slice_pitch, access, type)(image), PART(order, access, type)(image),         \
        PART(data_type, access, type)(image)

// Between the bits that the access functions take and the colours that programs see.

#define DEFINE_COLOUR(colour, decoded, encoded) \
    HELPER colour to_##colour(uint4 bits) {     \
        return decoded;                         \
    }                                           \
    HELPER uint4 bits_of(colour value) {        \
        return encoded;                         \
    }

DEFINE_COLOUR(float4, as_float4(bits), as_uint4(value))
DEFINE_COLOUR(int4, as_int4(bits), as_uint4(value))
DEFINE_COLOUR(uint4, bits, value)
DEFINE_COLOUR(float, as_float(bits.x), (uint4)as_uint(value))

#ifdef cl_khr_fp16
DEFINE_COLOUR(half4, convert_half4(as_float4(bits)), as_uint4(convert_float4(value)))
#define HALF_COLOUR(each, ...) each(h, half4, FLOATS, __VA_ARGS__)
#else
#define HALF_COLOUR(each, ...)
#endif

#define EACH_COLOUR(each, ...)                       \
    each(f, float4, FLOATS, __VA_ARGS__)             \
    each(i, int4, SIGNED_INTEGERS, __VA_ARGS__)      \
    each(ui, uint4, UNSIGNED_INTEGERS, __VA_ARGS__)  \
    HALF_COLOUR(each, __VA_ARGS__)

#define DEPTH_COLOUR(each, ...) each(f, float, FLOATS, __VA_ARGS__)

#define DEFINE_READ(suffix, colour, kind, access, type, dimensions, is_array, width, x, y, z)    \
    BUILTIN colour read_image##suffix(access type image, int##width at) {                        \
        return to_##colour(__image_fetch(PICTURE_OF(access, type, dimensions, is_array), kind,   \
                                         CLK_ADDRESS_NONE, x, y, z));                            \
    }

#define DEFINE_SAMPLED_READS(suffix, colour, kind, type, dimensions, is_array, width, x, y, z)    \
    BUILTIN colour read_image##suffix(read_only type image, sampler_t sampler, int##width at) {   \
        int last = DEPTH_OF(read_only, type, dimensions, is_array) - 1;                           \
        return to_##colour(__image_fetch(PICTURE_OF(read_only, type, dimensions, is_array), kind, \
                                         __crosscl_sampler_bits(sampler), x, y,                   \
                                         is_array ? clamp(z, 0, last) : z));                      \
    }                                                                                             \
    BUILTIN colour read_image##suffix(read_only type image, sampler_t sampler, float##width at) { \
        return to_##colour(__image_sample(PICTURE_OF(read_only, type, dimensions, is_array),      \
                                          kind, __crosscl_sampler_bits(sampler), x, y, z,         \
                                          dimensions));                                           \
    }

#define DEFINE_WRITE(suffix, colour, kind, access, type, dimensions, is_array, width, x, y, z) \
    BUILTIN void write_image##suffix(access type image, int##width at, colour value) {         \
        int last = DEPTH_OF(access, type, dimensions, is_array) - 1;                           \
        __image_write(PICTURE_OF(access, type, dimensions, is_array), kind, x, y,              \
                      is_array ? clamp(z, 0, last) : z, bits_of(value));                       \
    }

#define DEFINE_QUERY(result, name, field, access, type)   \
    BUILTIN result get_image_##name(access type image) {  \
        return PART(field, access, type)(image);          \
    }

#define DEFINE_QUERIES_1(access, type) DEFINE_QUERY(int, width, width, access, type)

#define DEFINE_SIDE_QUERIES(access, type) \
    DEFINE_QUERIES_1(access, type) DEFINE_QUERY(int, height, height, access, type)

#define DEFINE_QUERIES_2(access, type)                                  \
    DEFINE_SIDE_QUERIES(access, type)                                   \
    BUILTIN int2 get_image_dim(access type image) {                     \
        return (int2)(get_image_width(image), get_image_height(image)); \
    }

#define DEFINE_QUERIES_3(access, type)                                                             \
    DEFINE_SIDE_QUERIES(access, type)                                                              \
    DEFINE_QUERY(int, depth, depth, access, type)                                                  \
    BUILTIN int4 get_image_dim(access type image) {                                                \
        return (int4)(get_image_width(image), get_image_height(image), get_image_depth(image), 0); \
    }

#define DEFINE_LAYER_QUERY_0(access, type)
#define DEFINE_LAYER_QUERY_1(access, type) DEFINE_QUERY(size_t, array_size, depth, access, type)

#define DEFINE_QUERIES(access, type, dimensions, is_array, ...)   \
    DECLARE_PARTS(access, type)                                   \
    DEFINE_QUERY(int, channel_order, order, access, type)         \
    DEFINE_QUERY(int, channel_data_type, data_type, access, type) \
    DEFINE_QUERIES_##dimensions(access, type)                     \
    DEFINE_LAYER_QUERY_##is_array(access, type)

#define DEFINE_UNSAMPLED(each_colour, ...)            \
    DEFINE_QUERIES(read_only, __VA_ARGS__)            \
    DEFINE_QUERIES(write_only, __VA_ARGS__)           \
    DEFINE_QUERIES(read_write, __VA_ARGS__)           \
    each_colour(DEFINE_READ, read_only, __VA_ARGS__)  \
    each_colour(DEFINE_READ, read_write, __VA_ARGS__) \
    each_colour(DEFINE_WRITE, write_only, __VA_ARGS__) \
    each_colour(DEFINE_WRITE, read_write, __VA_ARGS__)

#define DEFINE_IMAGE(each_colour, ...) \
    DEFINE_UNSAMPLED(each_colour, __VA_ARGS__) each_colour(DEFINE_SAMPLED_READS, __VA_ARGS__)

DEFINE_IMAGE(EACH_COLOUR, image1d_t, LINE)
DEFINE_IMAGE(EACH_COLOUR, image1d_array_t, LINE_ARRAY)
DEFINE_UNSAMPLED(EACH_COLOUR, image1d_buffer_t, LINE)
DEFINE_IMAGE(EACH_COLOUR, image2d_t, PLANE)
DEFINE_IMAGE(EACH_COLOUR, image2d_array_t, PLANE_ARRAY)
DEFINE_IMAGE(DEPTH_COLOUR, image2d_depth_t, PLANE)
DEFINE_IMAGE(DEPTH_COLOUR, image2d_array_depth_t, PLANE_ARRAY)
DEFINE_IMAGE(EACH_COLOUR, image3d_t, VOLUME)
