#include "check.h"

cl_device_id devices[8];
cl_uint device_count;
cl_context context;
cl_command_queue queue;
_Thread_local cl_int code;

static struct {
    const char *name;
    void (*body)(void);
} tests[128];
static int test_count;

void add_test(const char *name, void (*body)(void)) {
    tests[test_count].name = name;
    tests[test_count++].body = body;
}

void check_equal(long long actual, long long expected, const char *text, int line) {
    if (actual == expected) return;
    fprintf(stderr, "line %d: %s is %lld, not %lld\n", line, text, actual, expected);
    _exit(1);
}

void *check_made(void *object, const char *text, int line) {
    check_equal(code, CL_SUCCESS, text, line);
    check_equal(object != NULL, 1, text, line);
    return object;
}

cl_command_queue new_queue(cl_device_id device, cl_command_queue_properties properties) {
    return MADE(clCreateCommandQueue(context, device, properties, &code));
}

cl_mem new_buffer(size_t ints, int value) {
    int *contents = malloc(ints * sizeof(int));
    for (size_t i = 0; i < ints; i++) contents[i] = value;
    cl_mem buffer =
        MADE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, ints * sizeof(int), contents, &code));
    free(contents);
    return buffer;
}

cl_program new_program(const char *source) {
    return MADE(clCreateProgramWithSource(context, 1, &source, NULL, &code));
}

cl_kernel new_kernel(const char *source, const char *options) {
    cl_program program = new_program(source);
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    cl_kernel kernel = MADE(clCreateKernel(program, "k", &code));
    OK(clReleaseProgram(program));
    return kernel;
}

cl_kernel new_adder(void) {
    return new_kernel(
        "kernel void k(global int *data, int amount) { data[get_global_id(0)] += amount; }", "");
}

cl_int add(cl_command_queue on, cl_kernel adder, cl_mem buffer, int amount, size_t items,
           cl_uint wait_count, const cl_event *waits, cl_event *event) {
    OK(clSetKernelArg(adder, 0, sizeof buffer, &buffer));
    OK(clSetKernelArg(adder, 1, sizeof amount, &amount));
    return clEnqueueNDRangeKernel(on, adder, 1, NULL, &items, NULL, wait_count, waits, event);
}

int read_int(cl_command_queue on, cl_mem buffer, size_t index) {
    int value;
    OK(clEnqueueReadBuffer(on, buffer, CL_TRUE, index * sizeof value, sizeof value, &value, ALONE));
    return value;
}

int result_of(cl_program program) {
    cl_kernel kernel = MADE(clCreateKernel(program, "k", &code));
    cl_mem result = new_buffer(1, 0);
    OK(clSetKernelArg(kernel, 0, sizeof result, &result));
    OK(clEnqueueTask(queue, kernel, ALONE));
    OK(clReleaseKernel(kernel));
    int value = read_int(queue, result, 0);
    OK(clReleaseMemObject(result));
    return value;
}

cl_int status_of(cl_event event) {
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

void await_count(atomic_int *counter, int value) {
    while (atomic_load(counter) != value) usleep(200);
}

/* With no argument, lists the tests. */
int main(int argc, char **argv) {
    for (int i = 0; i < test_count; i++) {
        if (argc == 1) puts(tests[i].name);
        if (argc == 1 || strcmp(argv[1], tests[i].name) != 0) continue;
        cl_platform_id platform;
        OK(clGetPlatformIDs(1, &platform, NULL));
        OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 8, devices, &device_count));
        context = MADE(clCreateContext(NULL, device_count, devices, NULL, NULL, &code));
        queue = new_queue(devices[0], 0);
        tests[i].body();
        return 0;
    }
    return argc != 1;
}
