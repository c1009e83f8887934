/* What only the host's CPU can do, and how the runtime behaves inside an application's process. */
#include "check.h"
#include <signal.h>
#include <sys/wait.h>

TEST(a_long_launch_does_not_block_the_caller) {
    // The kernel cannot end until this thread has got past the enqueue.
    static volatile int flag;
    cl_kernel kernel = new_kernel("kernel void k(volatile global int *f) { while (!*f) {} }", "");
    cl_mem shared = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, (void *)&flag, &code));
    cl_event running;
    OK(clSetKernelArg(kernel, 0, sizeof shared, &shared));
    OK(clEnqueueTask(queue, kernel, 0, NULL, &running));
    while (status_of(running) != CL_RUNNING) usleep(200);
    flag = 1;
    OK(clFinish(queue));
}

/* C's allocators align less than wide vectors ask for, and programs lend that memory all the same. */
TEST(lent_memory_needs_no_more_than_its_elements_alignment) {
    enum { COUNT = 1 << 16 };
    static _Alignas(128) float memory[COUNT + 1];
    cl_mem lent = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4 * COUNT, memory + 1, &code));
    const char *source = "kernel void k(global T *d) { d[get_global_id(0)] += 1; }";
    struct {
        const char *options;
        size_t items;
    } builds[] = {{"-DT=float", COUNT},
                  {"-DT=float4", COUNT / 4},
                  {"-DT=float16", COUNT / 16},
                  {"-DT=float16 -cl-opt-disable", COUNT / 16}};
    for (int i = 0; i < 4; i++) {
        cl_kernel kernel = new_kernel(source, builds[i].options);
        OK(clSetKernelArg(kernel, 0, sizeof lent, &lent));
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &builds[i].items, NULL, ALONE));
        OK(clFinish(queue));
        TRUE(memory[0] == 0 && memory[1] == i + 1 && memory[COUNT] == i + 1);
    }
}

struct native_arguments {
    int amount;
    void *data;
};

static void add_natively(void *block) {
    struct native_arguments *arguments = block;
    *(int *)arguments->data += arguments->amount;
}

TEST(a_native_kernel_gets_addresses_for_buffers) {
    cl_mem buffer = new_buffer(1, 40);
    struct native_arguments arguments = {2, buffer};
    const void *place = &arguments.data;
    OK(clEnqueueNativeKernel(queue, add_natively, &arguments, sizeof arguments, 1, &buffer, &place,
                             ALONE));
    arguments.amount = 0;
    EQUAL(read_int(queue, buffer, 0), 42);
}

TEST(sub_devices_share_out_the_compute_units) {
    cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 3, 0, 0};
    cl_device_id parent;
    cl_uint units;
    OK(clCreateSubDevices(devices[0], counts, 2, devices + 1, NULL));
    OK(clGetDeviceInfo(devices[2], CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    OK(clGetDeviceInfo(devices[2], CL_DEVICE_PARENT_DEVICE, sizeof parent, &parent, NULL));
    TRUE(units == 3 && parent == devices[0]);
    EQUAL(clCreateSubDevices(devices[2], counts, 0, NULL, &units), CL_INVALID_DEVICE_PARTITION_COUNT);
    REFUSED(clCreateCommandQueue(context, devices[2], 0, &code), CL_INVALID_DEVICE);

    context = MADE(clCreateContext(NULL, 2, devices + 1, NULL, NULL, &code));
    OK(clReleaseDevice(devices[2]));
    cl_command_queue part = new_queue(devices[2], 0);
    cl_mem buffer = new_buffer(1 << 16, 1);
    OK(add(part, new_adder(), buffer, 2, 1 << 16, ALONE));
    EQUAL(read_int(part, buffer, 65535), 3);
}

TEST(a_part_is_smaller_than_the_whole) {
    cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 4, 0};
    cl_uint count;
    EQUAL(clCreateSubDevices(devices[0], equally, 0, NULL, &count), CL_DEVICE_PARTITION_FAILED);
    equally[1] = 5;
    EQUAL(clCreateSubDevices(devices[0], equally, 0, NULL, &count),
          CL_INVALID_DEVICE_PARTITION_COUNT);
    equally[1] = 3;
    OK(clCreateSubDevices(devices[0], equally, 0, NULL, &count));
    EQUAL(count, 1);
}

TEST(a_sub_device_uses_the_nearest_build) {
    // The whole, a half of it, and a half of that.
    cl_device_id halves[2];
    for (int i = 0; i < 2; i++) {
        cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 2 - i, 0};
        OK(clCreateSubDevices(devices[i], equally, 2, halves, NULL));
        devices[i + 1] = halves[1];
    }
    context = MADE(clCreateContext(NULL, 3, devices, NULL, NULL, &code));
    cl_program program = new_program("kernel void k(global int *n) { *n = VALUE; }");
    struct {
        int device;
        const char *options;
        int results[3];
    } builds[] = {{0, "-DVALUE=1", {1, 1, 1}},
                  {0, "-DVALUE=2", {2, 2, 2}},
                  {1, "-DVALUE=3", {2, 3, 3}},
                  {0, "-DVALUE=4", {4, 3, 3}}};
    for (int i = 0; i < 4; i++) {
        OK(clBuildProgram(program, 1, &devices[builds[i].device], builds[i].options, NULL, NULL));
        for (int device = 0; device < 3; device++) {
            queue = new_queue(devices[device], 0);
            EQUAL(result_of(program), builds[i].results[device]);
        }
    }
}

TEST(a_forked_child_gets_errors_and_the_parent_goes_on) {
    cl_kernel adder = new_adder();
    cl_mem buffer = new_buffer(1 << 20, 0);
    for (int round = 0; round < 20; round++) {
        OK(add(queue, adder, buffer, 1, 1 << 20, ALONE));
        pid_t child = fork();
        if (child == 0) {
            EQUAL(clFinish(queue), CL_OUT_OF_RESOURCES);
            REFUSED(clCreateContext(NULL, 1, devices, NULL, NULL, &code), CL_OUT_OF_RESOURCES);
            exit(0);
        }
        int status;
        EQUAL(wait(&status), child);
        EQUAL(status, 0);
    }
    EQUAL(read_int(queue, buffer, 99), 20);
}

TEST(no_signal_handler_is_installed) {
    cl_mem buffer = new_buffer(1 << 20, 1);
    OK(add(queue, new_adder(), buffer, 2, 1 << 20, ALONE));
    EQUAL(read_int(queue, buffer, 12345), 3);
    for (int number = 1; number < SIGSYS; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        TRUE(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
    }
}

TEST(exit_with_work_pending) {
    cl_kernel adder = new_adder();
    cl_mem buffer = new_buffer(1 << 18, 0);
    for (int i = 0; i < 200; i++) OK(add(queue, adder, buffer, 1, 1 << 18, ALONE));
    OK(clFlush(queue));
    usleep(getpid() % 8 * 200);
}
