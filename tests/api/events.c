/* The order of commands, and what events say about it. */
#include "check.h"

static cl_event new_gate(void) { return MADE(clCreateUserEvent(context, &code)); }

TEST(a_gated_command_holds_back_an_in_order_queue) {
    cl_kernel adder = new_adder();
    cl_mem buffer = new_buffer(1, 0);
    cl_event gate = new_gate(), later;
    OK(add(queue, adder, buffer, 1, 1, 1, &gate, NULL));
    OK(add(queue, adder, buffer, 10, 1, 0, NULL, &later));
    OK(clFlush(queue));
    EQUAL(read_int(new_queue(devices[0], 0), buffer, 0), 0);
    TRUE(status_of(later) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EQUAL(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    // Polling alone must get there, and each launch has its own arguments.
    while (status_of(later) != CL_COMPLETE) usleep(200);
    EQUAL(read_int(queue, buffer, 0), 11);
}

TEST(an_out_of_order_queue_runs_what_is_ready) {
    cl_command_queue loose = new_queue(devices[0], CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_kernel adder = new_adder();
    cl_mem buffer = new_buffer(1, 0);
    cl_event gate = new_gate(), ready, marker, behind;
    OK(add(loose, adder, buffer, 1, 1, 1, &gate, NULL));
    OK(clEnqueueMarker(loose, &marker));
    OK(add(loose, adder, buffer, 10, 1, 0, NULL, &ready));
    OK(clEnqueueBarrier(loose));
    OK(add(loose, adder, buffer, 100, 1, 0, NULL, &behind));
    OK(clWaitForEvents(1, &ready));
    EQUAL(read_int(queue, buffer, 0), 10);
    TRUE(status_of(marker) > CL_RUNNING && status_of(behind) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(loose));
    TRUE(status_of(marker) == CL_COMPLETE && status_of(behind) == CL_COMPLETE);
    EQUAL(read_int(queue, buffer, 0), 111);
}

TEST(a_failed_event_calls_off_a_long_chain) {
    cl_command_queue queues[] = {queue,
                                 new_queue(devices[0], CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
    cl_kernel adder = new_adder();
    cl_mem buffer = new_buffer(1, 0);
    for (int i = 0; i < 2; i++) {
        cl_event gate = new_gate(), last = gate, next;
        for (int link = 0; link < 20000; link++, last = next) {
            OK(add(queues[i], adder, buffer, 1, 1, 1, &last, &next));
            if (last != gate) OK(clReleaseEvent(last));
        }
        OK(clSetUserEventStatus(gate, -99));
        EQUAL(clWaitForEvents(1, &last), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        EQUAL(status_of(gate), -99);
        int value;
        EQUAL(clEnqueueReadBuffer(queues[i], buffer, 1, 0, 4, &value, 1, &last, NULL),
              CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        EQUAL(read_int(queues[i], buffer, 0), 0);
    }
}

TEST(a_queue_keeps_its_properties) {
    for (cl_bool enable = CL_FALSE; enable <= CL_TRUE; enable++)
        EQUAL(clSetCommandQueueProperty(queue, CL_QUEUE_PROFILING_ENABLE, enable, NULL),
              CL_INVALID_OPERATION);
}

static atomic_int calls;

static void expect_in_order(cl_event event, cl_int status, void *unused) {
    (void)unused;
    TRUE(status_of(event) <= status);
    // Even a blocking call in a callback, which the specification leaves undefined, must not hang.
    OK(clFinish(queue));
    EQUAL(status, CL_SUBMITTED - atomic_fetch_add(&calls, 1));
}

TEST(callbacks_come_in_order_without_a_flush) {
    cl_event gate = new_gate(), marker;
    OK(clEnqueueMarkerWithWaitList(queue, 1, &gate, &marker));
    for (cl_int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
        OK(clSetEventCallback(marker, status, expect_in_order, NULL));
    OK(clReleaseEvent(marker));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    await_count(&calls, 3);
}

static void release_event(cl_event event, cl_int status, void *unused) {
    (void)status, (void)unused;
    OK(clReleaseEvent(event));
    atomic_fetch_add(&calls, 1);
}

TEST(a_callback_may_release_its_event) {
    cl_mem buffer = new_buffer(1 << 18, 0);
    for (int i = 0; i < 200; i++) {
        cl_event filled;
        OK(clEnqueueFillBuffer(queue, buffer, &i, 4, 0, 4 << i % 19, 0, NULL, &filled));
        OK(clSetEventCallback(filled, CL_COMPLETE, release_event, NULL));
    }
    await_count(&calls, 200);
}

TEST(profiling_times_are_in_order) {
    cl_command_queue timed = new_queue(devices[0], CL_QUEUE_PROFILING_ENABLE);
    cl_kernel adder = new_adder();
    cl_mem buffer = new_buffer(1 << 16, 0);
    cl_event events[2], untimed;
    cl_ulong before, times[2][5];
    OK(clGetHostTimer(devices[0], &before));
    for (int i = 0; i < 2; i++) OK(add(timed, adder, buffer, 1, 1 << 16, 0, NULL, &events[i]));
    OK(clFinish(timed));
    for (int i = 0; i < 2; i++) {
        for (int step = 0; step < 5; step++) {
            cl_profiling_info name = CL_PROFILING_COMMAND_QUEUED + step;
            OK(clGetEventProfilingInfo(events[i], name, sizeof before, &times[i][step], NULL));
            TRUE(times[i][step] >= (step ? times[i][step - 1] : before));
        }
        TRUE(times[i][3] > times[i][2]);
    }
    TRUE(times[1][2] >= times[0][3]);
    OK(clEnqueueMarker(queue, &untimed));
    OK(clFinish(queue));
    EQUAL(clGetEventProfilingInfo(untimed, CL_PROFILING_COMMAND_END, 8, &before, NULL),
          CL_PROFILING_INFO_NOT_AVAILABLE);
}

TEST(commands_outlive_their_queue_and_context) {
    cl_mem buffer = new_buffer(1, 42);
    cl_event gate = new_gate(), done;
    int value = 0;
    OK(clEnqueueReadBuffer(queue, buffer, 0, 0, 4, &value, 1, &gate, &done));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    EQUAL(clReleaseContext(context), CL_INVALID_CONTEXT);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &done));
    EQUAL(value, 42);
}
