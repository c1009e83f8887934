// An ordinary OpenCL application, which knows nothing of crosscl. It builds blend.cl, runs it and
// checks every result.
//
//     application source FILE OPTIONS    clBuildProgram
//     application link FILE OPTIONS      clCompileProgram, then clLinkProgram
//     application binary FILE            clCreateProgramWithBinary

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef OWN_LOADER
#include "loader.h"
#endif

enum { COUNT = 256, GROUP = 16, DIVISOR = 7, BIAS = 3 };

static cl_device_id device;
static cl_context context;
static cl_int status;

static void check(cl_int code, const char *step)
{
    if (code != CL_SUCCESS) {
        printf("%s failed: %d\n", step, code);
        exit(1);
    }
}

static void check_build(cl_int code, cl_program program)
{
    static char log[1 << 14];
    if (code != CL_SUCCESS && program) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        printf("log: %s\n", log);
    }
    check(code, "building");
}

static void open_device(void)
{
    cl_platform_id platform;
    char name[256], profile[64];
    cl_bool has_compiler;
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL), "finding a device");
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    clGetDeviceInfo(device, CL_DEVICE_PROFILE, sizeof profile, profile, NULL);
    clGetDeviceInfo(device, CL_DEVICE_COMPILER_AVAILABLE, sizeof has_compiler, &has_compiler, NULL);
    printf("%s, %s, %s\n", name, profile, has_compiler ? "with a compiler" : "without a compiler");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "making a context");
}

static cl_program build(const char *how, const char *path, const char *options)
{
    static char text[1 << 20];
    FILE *file = fopen(path, "rb");
    check(file ? CL_SUCCESS : -1, "opening the file");
    size_t size = fread(text, 1, sizeof text, file);
    const char *start = text;

    cl_program program = strcmp(how, "binary") == 0
        ? clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char **)&start, NULL, &status)
        : clCreateProgramWithSource(context, 1, &start, &size, &status);
    check(status, "making the program");
    if (strcmp(how, "link") != 0) {
        check_build(clBuildProgram(program, 1, &device, options, NULL, NULL), program);
        return program;
    }
    check_build(clCompileProgram(program, 1, &device, options, 0, NULL, NULL, NULL, NULL), program);
    cl_program linked = clLinkProgram(context, 1, &device, "", 1, &program, NULL, NULL, &status);
    check_build(status, linked);
    return linked;
}

static void set_buffer(cl_kernel kernel, cl_uint index, cl_mem *buffer, size_t size, void *data)
{
    *buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, data, &status);
    check(status, "making a buffer");
    check(clSetKernelArg(kernel, index, sizeof *buffer, buffer), "setting a buffer");
}

int main(int argc, char **argv)
{
    check(argc >= 3 ? CL_SUCCESS : -1, "reading the arguments");
    open_device();
    cl_kernel kernel = clCreateKernel(build(argv[1], argv[2], argv[3]), "blend", &status);
    check(status, "making the kernel");

    cl_half samples[COUNT];
    cl_int counts[COUNT], divisor = DIVISOR;
    cl_float out[COUNT] = {0};
    for (int i = 0; i < COUNT; i++) {
        samples[i] = 0x3c00 + 3 * i; // 1 + 3i / 1024
        counts[i] = 14 * i - 901;
    }
    cl_mem buffers[3];
    set_buffer(kernel, 0, &buffers[0], sizeof samples, samples);
    set_buffer(kernel, 1, &buffers[1], sizeof counts, counts);
    set_buffer(kernel, 2, &buffers[2], sizeof out, out);
    check(clSetKernelArg(kernel, 3, sizeof divisor, &divisor), "setting the divisor");

    size_t global = COUNT, local = GROUP;
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "making a queue");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), "launching");
    check(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof out, out, 0, NULL, NULL), "reading");

    for (int i = 0; i < COUNT; i++) {
        // Every step is exact in single precision.
        int from = i ^ (GROUP - 1);
        double expected = (1 + 3 * from / 1024.0) * 2.5 + counts[from] / DIVISOR + 1000 / counts[from] + BIAS;
        if (out[i] != expected) {
            printf("item %d is %f, not %f\n", i, out[i], expected);
            return 1;
        }
    }
    puts("all results are right");
    return 0;
}
