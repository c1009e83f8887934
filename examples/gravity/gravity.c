// gravity BINARY: runs a program binary of gravity.cl on every device of the first platform, and
// checks the results against the same sums in double precision.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { BODIES = 500, GROUP = 64, GROUPS = (BODIES + GROUP - 1) / GROUP, MAX_DEVICES = 16 };

static const cl_float SOFTENING = 0.01f;
static const double TOLERANCE = 1e-5;

typedef struct {
    cl_float mass;
    cl_float4 position;
} Body;

static Body bodies[BODIES];
static double right_field[BODIES][4], right_energies[GROUPS];

static void check(cl_int status, const char *call) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with %d; CROSSCL_LOG=1 says why\n", call, status);
        exit(1);
    }
}

#define CALL(function, ...) check(function(__VA_ARGS__), #function)

static void make_bodies(void) {
    for (int i = 0; i < BODIES; i++) {
        bodies[i].mass = (0.5 + drand48()) / BODIES;
        for (int axis = 0; axis < 3; axis++) bodies[i].position.s[axis] = 2 * drand48() - 1;
    }
}

static void compute_reference(void) {
    for (int i = 0; i < BODIES; i++) {
        const cl_float *here = bodies[i].position.s;
        double *field = right_field[i];
        for (int j = 0; j < BODIES; j++) {
            double gap[3], square = SOFTENING;
            for (int axis = 0; axis < 3; axis++) {
                gap[axis] = (double)bodies[j].position.s[axis] - here[axis];
                square += gap[axis] * gap[axis];
            }
            for (int axis = 0; axis < 3; axis++) field[axis] += bodies[j].mass * gap[axis] / pow(square, 1.5);
            field[3] -= bodies[j].mass / sqrt(square);
        }
        double spread = 1 + pow(here[0], 2) + pow(here[1], 2) + pow(here[2], 2);
        for (int axis = 0; axis < 3; axis++) field[axis] -= here[axis] / spread;
        field[3] += log(spread) / 2;
        right_energies[i / GROUP] += bodies[i].mass * field[3];
    }
}

// The largest error, relative to the largest right value.
static double error_of(const float *got, const double *right, int count) {
    double error = 0, largest = 0;
    for (int i = 0; i < count; i++) {
        error = isnan(got[i]) ? INFINITY : fmax(error, fabs(got[i] - right[i]));
        largest = fmax(largest, fabs(right[i]));
    }
    return error / largest;
}

static cl_mem make_buffer(cl_context context, size_t size, void *contents) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, contents, &status);
    check(status, "clCreateBuffer");
    return buffer;
}

static bool run_on(cl_device_id device, const unsigned char *binary, size_t length) {
    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "clCreateCommandQueueWithProperties");
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &length, &binary, NULL, &status);
    check(status, "clCreateProgramWithBinary");
    CALL(clBuildProgram, program, 1, &device, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "gravity", &status);
    check(status, "clCreateKernel");

    float field[BODIES][4] = {0}, energies[GROUPS] = {0};
    cl_mem buffers[] = {
        make_buffer(context, sizeof bodies, bodies),
        make_buffer(context, sizeof field, field),
        make_buffer(context, sizeof energies, energies),
    };
    const cl_uint count = BODIES;
    CALL(clSetKernelArg, kernel, 0, sizeof(cl_mem), &buffers[0]);
    CALL(clSetKernelArg, kernel, 1, sizeof count, &count);
    CALL(clSetKernelArg, kernel, 2, sizeof SOFTENING, &SOFTENING);
    CALL(clSetKernelArg, kernel, 3, sizeof(cl_mem), &buffers[1]);
    CALL(clSetKernelArg, kernel, 4, sizeof(cl_mem), &buffers[2]);
    CALL(clSetKernelArg, kernel, 5, GROUP * sizeof(Body), NULL);
    CALL(clSetKernelArg, kernel, 6, GROUP * sizeof(cl_float), NULL);
    const size_t global = GROUPS * GROUP, local = GROUP;
    CALL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);
    CALL(clEnqueueReadBuffer, queue, buffers[1], CL_TRUE, 0, sizeof field, field, 0, NULL, NULL);
    CALL(clEnqueueReadBuffer, queue, buffers[2], CL_TRUE, 0, sizeof energies, energies, 0, NULL, NULL);

    for (int i = 0; i < 3; i++) CALL(clReleaseMemObject, buffers[i]);
    CALL(clReleaseKernel, kernel);
    CALL(clReleaseProgram, program);
    CALL(clReleaseCommandQueue, queue);
    CALL(clReleaseContext, context);

    char name[256];
    cl_uint bits;
    CALL(clGetDeviceInfo, device, CL_DEVICE_NAME, sizeof name, name, NULL);
    CALL(clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS, sizeof bits, &bits, NULL);
    const double error = fmax(error_of((float *)field, (double *)right_field, 4 * BODIES),
                              error_of(energies, right_energies, GROUPS));
    const bool right = error <= TOLERANCE;
    printf("%s, %u-bit: largest error %.1e, %s\n", name, bits, error, right ? "right" : "WRONG");
    return right;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: gravity BINARY\n", stderr);
        return 2;
    }
    FILE *file = fopen(argv[1], "rb");
    struct stat facts;
    if (!file || fstat(fileno(file), &facts) != 0) {
        perror(argv[1]);
        return 1;
    }
    unsigned char *binary = malloc(facts.st_size);
    const size_t length = fread(binary, 1, facts.st_size, file);
    fclose(file);

    make_bodies();
    compute_reference();

    cl_platform_id platform;
    cl_device_id devices[MAX_DEVICES];
    cl_uint count;
    CALL(clGetPlatformIDs, 1, &platform, NULL);
    CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, devices, &count);
    bool right = true;
    for (cl_uint i = 0; i < count && i < MAX_DEVICES; i++) right &= run_on(devices[i], binary, length);
    free(binary);
    return !right;
}
