/* Buffers and the commands on them. Work goes to the last device, and is checked from the first. */
#include "check.h"

static cl_command_queue last_queue(void) { return new_queue(devices[device_count - 1], 0); }

static cl_mem part_of(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size) {
    cl_buffer_region region = {origin, size};
    return clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
}

TEST(buffer_creation_is_checked) {
    int host[4];
    REFUSED(clCreateBuffer(context, 0, 0, NULL, &code), CL_INVALID_BUFFER_SIZE);
    REFUSED(clCreateBuffer(context, 0, -1, NULL, &code), CL_INVALID_BUFFER_SIZE);
    REFUSED(clCreateBuffer(context, 0, 4, host, &code), CL_INVALID_HOST_PTR);
    REFUSED(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, NULL, &code), CL_INVALID_HOST_PTR);
    REFUSED(clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL, &code),
            CL_INVALID_VALUE);
    REFUSED(clCreateBuffer((cl_context)queue, 0, 4, NULL, &code), CL_INVALID_CONTEXT);

    cl_mem parent = MADE(clCreateBuffer(context, CL_MEM_READ_ONLY, 1024, NULL, &code));
    REFUSED(part_of(parent, CL_MEM_READ_WRITE, 0, 4), CL_INVALID_VALUE);
    REFUSED(part_of(parent, 0, 4, 4), CL_MISALIGNED_SUB_BUFFER_OFFSET);
    REFUSED(part_of(parent, 0, 128, -1), CL_INVALID_VALUE);
    REFUSED(part_of(MADE(part_of(parent, 0, 128, 256)), 0, 0, 4), CL_INVALID_MEM_OBJECT);
}

TEST(transfers_are_checked) {
    int host[64];
    cl_mem buffer = new_buffer(64, 0);
    cl_mem hidden = MADE(clCreateBuffer(context, CL_MEM_HOST_NO_ACCESS, 4, NULL, &code));
    cl_mem upper = MADE(part_of(buffer, 0, 128, 128));
    EQUAL(clEnqueueReadBuffer(queue, buffer, 1, 4, 256, host, ALONE), CL_INVALID_VALUE);
    EQUAL(clEnqueueReadBuffer(queue, buffer, 1, -1, 2, host, ALONE), CL_INVALID_VALUE);
    EQUAL(clEnqueueReadBuffer(queue, hidden, 1, 0, 4, host, ALONE), CL_INVALID_OPERATION);
    EQUAL(clEnqueueWriteBuffer(queue, buffer, 1, 0, 4, NULL, ALONE), CL_INVALID_VALUE);
    EQUAL(clEnqueueWriteBuffer(queue, buffer, 1, 0, 4, host, 1, NULL, NULL),
          CL_INVALID_EVENT_WAIT_LIST);
    EQUAL(clEnqueueCopyBuffer(queue, buffer, upper, 100, 0, 29, ALONE), CL_MEM_COPY_OVERLAP);
    OK(clEnqueueCopyBuffer(queue, buffer, upper, 100, 0, 28, ALONE));
    EQUAL(clEnqueueFillBuffer(queue, buffer, host, 3, 0, 3, ALONE), CL_INVALID_VALUE);
    EQUAL(clEnqueueFillBuffer(queue, buffer, host, 8, 4, 8, ALONE), CL_INVALID_VALUE);
    EQUAL(clEnqueueUnmapMemObject(queue, buffer, host, ALONE), CL_INVALID_VALUE);

    size_t origin[3] = {0, 0, -1}, zero[3] = {0}, region[3] = {4, 2, 2};
    EQUAL(clEnqueueReadBufferRect(queue, buffer, 1, origin, zero, region, 0, 0, 0, 0, host, ALONE),
          CL_INVALID_VALUE);
}

TEST(boxes_leave_their_surroundings_alone) {
    cl_command_queue other = last_queue();
    cl_mem buffer = new_buffer(4 * 4 * 4, 7);
    int box[8] = {0, 1, 2, 3, 4, 5, 6, 8}, all[4][4][4];
    size_t zero[3] = {0}, left[3] = {0, 1, 1}, right[3] = {8, 2, 2}, region[3] = {8, 2, 2};
    OK(clEnqueueWriteBufferRect(other, buffer, 0, left, zero, region, 16, 64, 0, 0, box, ALONE));
    OK(clEnqueueCopyBufferRect(other, buffer, buffer, left, right, region, 16, 64, 16, 64, ALONE));
    OK(clFinish(other));
    OK(clEnqueueReadBuffer(queue, buffer, 1, 0, sizeof all, all, ALONE));
    for (int i = 0; i < 8; i++) {
        int *written = &all[1 + i / 4][1 + i / 2 % 2][i % 2];
        int *copied = &all[2 + i / 4][2 + i / 2 % 2][2 + i % 2];
        TRUE(*written == box[i] && *copied == box[i]);
        *written = *copied = 7;
    }
    for (int i = 0; i < 64; i++) EQUAL(all[i / 16][i / 4 % 4][i % 4], 7);
}

TEST(maps_show_and_change_the_contents) {
    cl_command_queue other = last_queue();
    cl_kernel adder = new_adder();
    static int lent[65];
    cl_mem_flags placements[] = {CL_MEM_USE_HOST_PTR, CL_MEM_COPY_HOST_PTR,
                                 CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR};
    for (int i = 0; i < 3; i++) {
        memset(lent, 0, sizeof lent);
        cl_mem buffer = MADE(clCreateBuffer(context, placements[i], 256, lent + 1, &code));
        OK(add(other, adder, buffer, 5, 64, ALONE));
        int *mapped = MADE(clEnqueueMapBuffer(other, buffer, 1, CL_MAP_WRITE, 8, 8, ALONE, &code));
        EQUAL(mapped == lent + 3, i == 0);
        EQUAL(mapped[1], 5);
        mapped[0] = 10;
        OK(clEnqueueUnmapMemObject(other, buffer, mapped, ALONE));
        mapped = MADE(clEnqueueMapBuffer(other, buffer, 1, CL_MAP_WRITE_INVALIDATE_REGION, 16, 4,
                                         ALONE, &code));
        mapped[0] = 20;
        OK(clEnqueueUnmapMemObject(other, buffer, mapped, ALONE));
        OK(add(other, adder, buffer, 1, 64, ALONE));
        OK(clFinish(other));
        int expected[] = {6, 6, 11, 6, 21, 6};
        for (int at = 0; at < 6; at++) EQUAL(read_int(queue, buffer, at), expected[at]);
        OK(clReleaseMemObject(buffer));
    }
}

TEST(devices_work_on_parts_of_one_buffer) {
    cl_kernel adder = new_adder();
    cl_mem whole = new_buffer(32 * 8, 100);
    cl_event done[8];
    for (cl_uint i = 0; i < device_count; i++) {
        cl_mem part = MADE(part_of(whole, 0, 128 * i, 128));
        OK(add(new_queue(devices[i], 0), adder, part, i + 1, 32, 0, NULL, &done[i]));
        OK(clReleaseMemObject(part));
    }
    cl_event doubled;
    OK(add(last_queue(), adder, whole, 1000, 32 * 8, device_count, done, &doubled));
    OK(clEnqueueBarrierWithWaitList(queue, 1, &doubled, NULL));
    for (cl_uint i = 0; i < 8; i++)
        EQUAL(read_int(queue, whole, 32 * i + 31), 1100 + (i < device_count ? i + 1 : 0));
}

static void count_destruction(cl_mem buffer, void *counter) {
    (void)buffer;
    atomic_fetch_add((atomic_int *)counter, 1);
}

TEST(a_command_keeps_its_buffer_but_a_kernel_does_not) {
    static atomic_int destroyed;
    cl_kernel adder = new_adder();
    cl_mem buffer = new_buffer(4, 0);
    cl_event gate = MADE(clCreateUserEvent(context, &code));
    OK(clSetMemObjectDestructorCallback(buffer, count_destruction, &destroyed));
    OK(add(queue, adder, buffer, 1, 4, 1, &gate, NULL));
    OK(clReleaseMemObject(buffer));
    EQUAL(destroyed, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    EQUAL(destroyed, 1);
    EQUAL(clEnqueueTask(queue, adder, ALONE), CL_INVALID_KERNEL_ARGS);
}
