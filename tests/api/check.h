/* The harness of the tests that call OpenCL from C. Each runs in a process of its own. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Every device, a context of them all, and an in-order queue on the first. */
extern cl_device_id devices[8];
extern cl_uint device_count;
extern cl_context context;
extern cl_command_queue queue;

/* Where calls that return an object put their error code. */
extern _Thread_local cl_int code;

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void) { add_test(#name, name); }      \
    static void name(void)

#define EQUAL(actual, expected) check_equal((long long)(actual), expected, #actual, __LINE__)
#define TRUE(condition) EQUAL(!!(condition), 1)
#define OK(call) EQUAL(call, CL_SUCCESS)

/* For calls that take `&code`. */
#define MADE(call) check_made(call, #call, __LINE__)
#define REFUSED(call, expected) (EQUAL(call, 0), check_equal(code, expected, #call, __LINE__))

/* The end of an enqueue that has no wait list and wants no event. */
#define ALONE 0, NULL, NULL

void add_test(const char *name, void (*body)(void));
void check_equal(long long actual, long long expected, const char *text, int line);
void *check_made(void *object, const char *text, int line);

cl_command_queue new_queue(cl_device_id device, cl_command_queue_properties properties);
cl_mem new_buffer(size_t ints, int value);
cl_program new_program(const char *source);

/* The kernel `k` of a program that is built for all devices. */
cl_kernel new_kernel(const char *source, const char *options);

/* `k(global int *data, int amount)`, which adds the amount to one element per work-item. */
cl_kernel new_adder(void);
cl_int add(cl_command_queue on, cl_kernel adder, cl_mem buffer, int amount, size_t items,
           cl_uint wait_count, const cl_event *waits, cl_event *event);

int read_int(cl_command_queue on, cl_mem buffer, size_t index);
cl_int status_of(cl_event event);

/* What one work-item of `k(global int *n)` leaves in an int that starts as 0. */
int result_of(cl_program program);

/* Waits for another thread to bring a counter to a value. */
void await_count(atomic_int *counter, int value);
