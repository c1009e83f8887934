// The three functions behind every read and write of an image.
//
// The compiler inlines them last, when it has replaced images by their descriptors and samplers by
// their bits. So it copies only the parts that a constant sampler, or a variant's format, leaves.

#pragma once

#include "builtin.h"

#define IMAGE_ACCESS __attribute__((noinline))

// Sizes and pitches count pixels. The layers of an array are its slices, and unused sizes are 1.
typedef struct {
    global uchar *pixels;
    int width, height, depth, row_pitch;
    uint slice_pitch, order, data_type;
} picture;

// A picture as parameters, which unlike members of a struct can be seen to be constant.
#define PICTURE_PARAMETERS                                                   \
    global uchar *pixels, int width, int height, int depth, int row_pitch,   \
        uint slice_pitch, uint order, uint data_type
#define PICTURE {pixels, width, height, depth, row_pitch, slice_pitch, order, data_type}

// What the bits of a colour are.
typedef enum { FLOATS, SIGNED_INTEGERS, UNSIGNED_INTEGERS } colour_kind;

IMAGE_ACCESS uint4 __image_fetch(PICTURE_PARAMETERS, colour_kind kind, uint sampler, int x, int y,
                                 int z);

// If there are fewer than three dimensions, z is a layer.
IMAGE_ACCESS uint4 __image_sample(PICTURE_PARAMETERS, colour_kind kind, uint sampler, float x,
                                  float y, float z, int dimensions);

IMAGE_ACCESS void __image_write(PICTURE_PARAMETERS, colour_kind kind, int x, int y, int z,
                                uint4 colour);
