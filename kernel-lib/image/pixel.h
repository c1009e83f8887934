// How pixels lie in memory, and what their bits mean.
//
// A format is the same for all work-items, so a branch on it stays a branch in vectorised code, and
// in a variant it is a constant. General code holds a copy of all this for each access, so it works
// with shifts and masks that are derived from the format, rather than with a case for each format.

#pragma once

#include "access.h"

#define ORDER(name) (1u << (CLK_##name - CLK_R))
#define TYPE(name) (1u << (CLK_##name - CLK_SNORM_INT8))

#define ALPHA_FIRST (ORDER(ARGB) | ORDER(ABGR))
#define FOUR_CHANNELS (ORDER(RGBA) | ORDER(BGRA) | ALPHA_FIRST)
// Once alpha is last.
#define BLUE_FIRST (ORDER(BGRA) | ORDER(ARGB))
#define GREY (ORDER(INTENSITY) | ORDER(LUMINANCE))

#define SIGNED_NORMAL (TYPE(SNORM_INT8) | TYPE(SNORM_INT16))
#define NORMAL (SIGNED_NORMAL | TYPE(UNORM_INT8) | TYPE(UNORM_INT16))
#define SIGNED_NARROW (SIGNED_NORMAL | TYPE(SIGNED_INT8) | TYPE(SIGNED_INT16))
#define ONE_BYTE (TYPE(SNORM_INT8) | TYPE(UNORM_INT8) | TYPE(SIGNED_INT8) | TYPE(UNSIGNED_INT8))
#define FOUR_BYTES (TYPE(SIGNED_INT32) | TYPE(UNSIGNED_INT32) | TYPE(FLOAT))

// On a CPU the pixels may be in the application's own memory, which is aligned for one channel only.
#ifdef CROSSCL_ARCH_NVPTX64
typedef uint2 two_words;
typedef uint4 four_words;
#else
typedef uint2 __attribute__((aligned(4))) two_words;
typedef uint4 __attribute__((aligned(4))) four_words;
#endif

HELPER bool has_order(picture image, uint orders) {
    return (1u << (image.order - CLK_R) & orders) != 0;
}

HELPER bool has_type(picture image, uint types) {
    return (1u << (image.data_type - CLK_SNORM_INT8) & types) != 0;
}

HELPER uint channel_bits(picture image) {
    return has_type(image, ONE_BYTE) ? 8 : has_type(image, FOUR_BYTES) ? 32 : 16;
}

HELPER uint channel_mask(picture image) {
    return UINT_MAX >> (32 - channel_bits(image));
}

// The top bit of a signed channel that is narrower than an int, or else 0.
HELPER uint sign_bit(picture image) {
    return has_type(image, SIGNED_NARROW) ? 1u << (channel_bits(image) - 1) : 0;
}

// The greatest value of an integer channel, which stands for 1.0 in a normalised one.
HELPER uint greatest(picture image) {
    return channel_mask(image) ^ sign_bit(image);
}

HELPER uint pixel_bytes(picture image) {
    uint channels = has_order(image, FOUR_CHANNELS) ? 4 : image.order == CLK_RG ? 2 : 1;
    return channels * channel_bits(image) / 8;
}

HELPER global uchar *slice_start(picture image, int z) {
    return image.pixels + (size_t)z * image.slice_pitch * pixel_bytes(image);
}

// The words of a pixel inside the image, filled up with zeros.
HELPER uint4 load_pixel(picture image, int3 at) {
    global uchar *slice = slice_start(image, at.z);
    int index = at.y * image.row_pitch + at.x;
    uint bytes = pixel_bytes(image);
    if (bytes > 4) {
        return bytes == 16 ? ((global four_words *)slice)[index]
                           : (uint4)(((global two_words *)slice)[index], 0, 0);
    }
    uint word = bytes == 4   ? ((global uint *)slice)[index]
                : bytes == 2 ? ((global ushort *)slice)[index]
                             : slice[index];
    return (uint4)(word, 0, 0, 0);
}

HELPER void store_pixel(picture image, int3 at, uint4 words) {
    global uchar *slice = slice_start(image, at.z);
    int index = at.y * image.row_pitch + at.x;
    uint bytes = pixel_bytes(image);
    if (bytes == 4) {
        ((global uint *)slice)[index] = words.x;
    } else if (bytes == 16) {
        ((global four_words *)slice)[index] = words;
    } else if (bytes == 8) {
        ((global two_words *)slice)[index] = words.xy;
    } else if (bytes == 2) {
        ((global ushort *)slice)[index] = words.x;
    } else {
        slice[index] = words.x;
    }
}

// Reverses the channels of the orders that have alpha first, which all have channels of one byte.
HELPER uint move_alpha(picture image, uint word) {
    return has_order(image, ALPHA_FIRST) ? __builtin_bswap32(word) : word;
}

// The channels of a pixel, with alpha last, each extended to 32 bits.
HELPER uint4 unpack(picture image, uint4 words) {
    uint bits = channel_bits(image);
    if (bits == 32) {
        return words;
    }
    uint low = move_alpha(image, words.x);
    uint high = bits == 16 ? words.y : low >> 16;
    uint4 channels = (uint4)(low, low >> bits, high, high >> bits) & channel_mask(image);
    return (channels ^ sign_bit(image)) - sign_bit(image);
}

HELPER uint4 pack(picture image, uint4 channels) {
    uint bits = channel_bits(image);
    if (bits == 32) {
        return channels;
    }
    channels &= channel_mask(image);
    uint low = channels.x | channels.y << bits, high = channels.z | channels.w << bits;
    return (uint4)(bits == 16 ? low : move_alpha(image, low | high << 16), high, 0, 0);
}

// Red, green, blue and alpha from a pixel's channels. Channels that are all 0 give the border colour.
HELPER uint4 to_colour(picture image, uint4 channels, uint opaque) {
    uint first = channels.x;
    uint red = has_order(image, BLUE_FIRST) ? channels.z : image.order == CLK_A ? 0 : first;
    uint green = has_order(image, GREY) ? first : channels.y;
    uint blue = has_order(image, GREY | BLUE_FIRST) ? first : channels.z;
    uint alpha = has_order(image, ORDER(A) | ORDER(INTENSITY)) ? first : opaque;
    return (uint4)(red, green, blue, has_order(image, FOUR_CHANNELS) ? channels.w : alpha);
}

HELPER uint4 from_colour(picture image, uint4 colour) {
    bool is_blue_first = has_order(image, BLUE_FIRST);
    uint first = is_blue_first ? colour.z : image.order == CLK_A ? colour.w : colour.x;
    return (uint4)(first, colour.y, is_blue_first ? colour.x : colour.z, colour.w);
}

// Channels as floats. Normalised ones are yet to be scaled, which a filter then does only once.
HELPER float4 to_unscaled(picture image, uint4 channels) {
    if (has_type(image, NORMAL)) {
        int4 values = as_int4(channels);
        // The least value of a signed channel means -1.0, like the one above it.
        return convert_float4(sign_bit(image) ? max(values, -(int)greatest(image)) : values);
    }
    if (image.data_type == CLK_HALF_FLOAT) {
        ushort4 halves = convert_ushort4(channels);
        return vload_half4(0, (private half *)&halves);
    }
    return as_float4(channels);
}

HELPER uint4 to_float_colour(picture image, float4 unscaled) {
    // For each type, the greatest value times the rounded reciprocal is exactly 1.
    float4 values = has_type(image, NORMAL) ? unscaled * (1.0f / (int)greatest(image)) : unscaled;
    return to_colour(image, as_uint4(values), as_uint(1.0f));
}

HELPER int to_normal(picture image, float value) {
    float least = sign_bit(image) ? -1.0f : 0.0f;
    float number = sign_bit(image) && value != value ? 0.0f : value;
    float raised = number > least ? number : least;
    float scaled = (raised < 1.0f ? raised : 1.0f) * (int)greatest(image);
    // Floats near this one are 1 apart, so the addition rounds.
    const float rounder = 0x1.8p23f;
    return as_int(scaled + rounder) - as_int(rounder);
}

#define NORMAL_ELEMENT(index, image, values) to_normal(image, values[index])

HELPER uint4 from_floats(picture image, float4 values) {
    if (has_type(image, NORMAL)) {
        return as_uint4((int4)(ELEMENTS(4, NORMAL_ELEMENT, image, values)));
    }
    if (image.data_type == CLK_HALF_FLOAT) {
        ushort4 halves;
        vstore_half4_rte(values, 0, (private half *)&halves);
        return convert_uint4(halves);
    }
    return as_uint4(values);
}

HELPER uint4 from_signed(picture image, int4 values) {
    int limit = channel_mask(image) >> 1;
    return as_uint4(clamp(values, ~limit, limit));
}

HELPER uint4 from_unsigned(picture image, uint4 values) {
    return min(values, channel_mask(image));
}
