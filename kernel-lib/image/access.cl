// Addressing and filtering.
//
// No access ever leaves the image, even where OpenCL leaves the result undefined, since programs that
// were written for GPUs count on that: a read takes the nearest pixel, and a write is dropped.

#include "pixel.h"

#define ADDRESSING_BITS 0xe

HELPER bool addresses(uint sampler, uint mode) {
    return (sampler & ADDRESSING_BITS) == mode;
}

HELPER bool is_inside(picture image, int3 at) {
    return ((uint)at.x < (uint)image.width) & ((uint)at.y < (uint)image.height) &
           ((uint)at.z < (uint)image.depth);
}

// The channels at any position.
HELPER uint4 fetch(picture image, uint sampler, int3 at) {
    int3 last = (int3)(image.width, image.height, image.depth) - 1;
    uint4 words = load_pixel(image, min(max(at, 0), last));
    bool is_border = addresses(sampler, CLK_ADDRESS_CLAMP) & !is_inside(image, at);
    return unpack(image, is_border ? (uint4)0 : words);
}

HELPER uint4 fetch_colour(picture image, colour_kind kind, uint sampler, int3 at) {
    uint4 channels = fetch(image, sampler, at);
    return kind == FLOATS ? to_float_colour(image, to_unscaled(image, channels))
                          : to_colour(image, channels, 1);
}

IMAGE_ACCESS uint4 __image_fetch(PICTURE_PARAMETERS, colour_kind kind, uint sampler, int x, int y,
                                 int z) {
    return fetch_colour((picture)PICTURE, kind, sampler, (int3)(x, y, z));
}

// A place along one axis: a pixel, and how much of the next one a linear filter takes.
typedef struct {
    int pixel;
    float fraction;
} place;

// A whole number as an int, if it lies between the limits. NaN gives the lower one.
HELPER int limited(float whole, float low, float high) {
    float raised = whole > low ? whole : low;
    return raised < high ? raised : high;
}

HELPER place locate(float coordinate, int size, uint sampler, bool is_linear) {
    if (addresses(sampler, CLK_ADDRESS_REPEAT)) {
        coordinate -= floor(coordinate);
    } else if (addresses(sampler, CLK_ADDRESS_MIRRORED_REPEAT)) {
        coordinate = fabs(coordinate - 2 * rint(0.5f * coordinate));
    }
    if (sampler & CLK_NORMALIZED_COORDS_TRUE) {
        coordinate *= size;
    }
    if (is_linear) {
        coordinate -= 0.5f;
    }
    float whole = floor(coordinate);
    // Beyond these limits, both a pixel and the next one are outside.
    return (place){limited(whole, -2, size), coordinate - whole};
}

HELPER int wrap(int pixel, int size, uint sampler) {
    int wrapped = pixel < 0 ? pixel + size : pixel >= size ? pixel - size : pixel;
    return addresses(sampler, CLK_ADDRESS_REPEAT) ? wrapped : pixel;
}

HELPER int3 wrap(picture image, uint sampler, int x, int y, int z, int dimensions) {
    return (int3)(wrap(x, image.width, sampler), dimensions > 1 ? wrap(y, image.height, sampler) : y,
                  dimensions > 2 ? wrap(z, image.depth, sampler) : z);
}

HELPER float weight(place along, int step) {
    return step ? along.fraction : 1 - along.fraction;
}

IMAGE_ACCESS uint4 __image_sample(PICTURE_PARAMETERS, colour_kind kind, uint sampler, float x,
                                  float y, float z, int dimensions) {
    picture image = PICTURE;
    bool is_linear = (kind == FLOATS) & ((sampler & CLK_FILTER_LINEAR) != 0);
    place column = locate(x, width, sampler, is_linear);
    place row = dimensions > 1 ? locate(y, height, sampler, is_linear) : (place){0, 0};
    place slice = dimensions > 2 ? locate(z, depth, sampler, is_linear)
                                 : (place){limited(rint(z), 0, depth - 1), 0};
    if (!is_linear) {
        int3 at = wrap(image, sampler, column.pixel, row.pixel, slice.pixel, dimensions);
        return fetch_colour(image, kind, sampler, at);
    }
    // The optimiser unrolls this loop where the format is known.
    float4 sum = -0.0f;
    for (int corner = 0; corner < 1 << dimensions; corner++) {
        int right = corner & 1;
        int down = dimensions > 1 ? corner >> 1 & 1 : 0;
        int back = dimensions > 2 ? corner >> 2 : 0;
        int3 at = wrap(image, sampler, column.pixel + right, row.pixel + down, slice.pixel + back,
                       dimensions);
        float share = weight(column, right) * weight(row, down) * weight(slice, back);
        sum = mad((float4)share, to_unscaled(image, fetch(image, sampler, at)), sum);
    }
    return to_float_colour(image, sum);
}

IMAGE_ACCESS void __image_write(PICTURE_PARAMETERS, colour_kind kind, int x, int y, int z,
                                uint4 colour) {
    picture image = PICTURE;
    uint4 values = from_colour(image, colour);
    uint4 channels = kind == FLOATS            ? from_floats(image, as_float4(values))
                     : kind == SIGNED_INTEGERS ? from_signed(image, as_int4(values))
                                               : from_unsigned(image, values);
    uint4 words = pack(image, channels);
    if (is_inside(image, (int3)(x, y, z))) {
        store_pixel(image, (int3)(x, y, z), words);
    }
}
