/* Eight threads make random calls on shared queues. Each checks the sum that its own commands leave
 * in its own buffer. CROSSCL_TEST_SECONDS keeps them at it for longer than one round. */
#include "check.h"
#include <malloc.h>
#include <pthread.h>
#include <time.h>

enum { THREADS = 8, QUEUES = 4, STEPS = 1500, ITEMS = 1 << 14 };

static cl_command_queue queues[QUEUES];
static cl_kernel shared_adder;
static atomic_int outstanding_callbacks;

static void count_event(cl_event event, cl_int status, void *unused) {
    (void)event, (void)unused;
    TRUE(status >= 0);
    atomic_fetch_sub(&outstanding_callbacks, 1);
}

static void count_buffer(cl_mem buffer, void *unused) {
    (void)buffer, (void)unused;
    atomic_fetch_sub(&outstanding_callbacks, 1);
}

static void count_context(cl_context gone, void *unused) {
    (void)gone;
    count_buffer(NULL, unused);
}

static void open_gate(cl_event event, cl_int status, void *gate) {
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clReleaseEvent(gate));
    count_event(event, status, NULL);
}

/* A thread's commands form one chain, whichever queues they go to. */
struct chain {
    unsigned seed;
    cl_kernel adder;
    cl_mem buffer;
    cl_event last;
    int sum;
};

/* Enqueues one command after the chain's last, and returns its event. */
static cl_event extend(struct chain *chain, cl_command_queue on) {
    cl_event next, *last = &chain->last;
    int value;
    switch (rand_r(&chain->seed) % 8) {
    case 0: {
        cl_mem copy = MADE(clCreateBuffer(context, 0, ITEMS * 4, NULL, &code));
        atomic_fetch_add(&outstanding_callbacks, 1);
        OK(clSetMemObjectDestructorCallback(copy, count_buffer, NULL));
        OK(clEnqueueCopyBuffer(on, chain->buffer, copy, 0, 0, ITEMS * 4, 1, last, &next));
        OK(clReleaseMemObject(chain->buffer));
        chain->buffer = copy;
        return next;
    }
    case 1:
        OK(clEnqueueReadBuffer(on, chain->buffer, 1, 0, 4, &value, 1, last, &next));
        EQUAL(value, chain->sum);
        return next;
    case 2: {
        int *mapped =
            MADE(clEnqueueMapBuffer(on, chain->buffer, 1, CL_MAP_WRITE, 0, 4, 1, last, NULL, &code));
        EQUAL((*mapped)++, chain->sum++);
        OK(clEnqueueUnmapMemObject(on, chain->buffer, mapped, 0, NULL, &next));
        return next;
    }
    case 3: {
        cl_event gate = MADE(clCreateUserEvent(context, &code));
        OK(clEnqueueBarrierWithWaitList(on, 1, &gate, &next));
        atomic_fetch_add(&outstanding_callbacks, 1);
        OK(clSetEventCallback(*last, CL_COMPLETE, open_gate, gate));
        return next;
    }
    default:
        value = rand_r(&chain->seed) % 100;
        OK(add(on, chain->adder, chain->buffer, value, value < 10 ? ITEMS : 4, 1, last, &next));
        chain->sum += value;
        return next;
    }
}

static void *work(void *seed) {
    struct chain chain = {.seed = (size_t)seed, .buffer = new_buffer(ITEMS, 0)};
    chain.adder = MADE(clCloneKernel(shared_adder, &code));
    OK(clEnqueueMarker(queues[0], &chain.last));
    for (int step = 0; step < STEPS; step++) {
        int choice = rand_r(&chain.seed) % 64;
        cl_command_queue on = queues[rand_r(&chain.seed) % QUEUES];
        if (choice == 0) on = new_queue(devices[step % device_count], step % 4);
        cl_event next = extend(&chain, on);
        OK(clReleaseEvent(chain.last));
        chain.last = next;
        if (choice == 0) OK(clReleaseCommandQueue(on));
        if (choice == 1) OK(clFinish(on));
        if (choice == 2) OK(clWaitForEvents(1, &next));
        if (choice == 3) OK(clFlush(on));
        if (choice == 4) OK(clEnqueueBarrier(on));
        if (choice > 56) {
            atomic_fetch_add(&outstanding_callbacks, 1);
            OK(clSetEventCallback(next, choice % 3, count_event, NULL));
        }
    }
    OK(clWaitForEvents(1, &chain.last));
    EQUAL(read_int(queues[0], chain.buffer, 0), chain.sum);
    OK(clReleaseEvent(chain.last));
    OK(clReleaseKernel(chain.adder));
    OK(clReleaseMemObject(chain.buffer));
    return NULL;
}

static void run_round(size_t round) {
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        OK(pthread_create(&threads[i], NULL, work, (void *)(round * THREADS + i)));
    for (int i = 0; i < THREADS; i++) OK(pthread_join(threads[i], NULL));
    for (int i = 0; i < QUEUES; i++) OK(clFinish(queues[i]));
    await_count(&outstanding_callbacks, 0);
}

TEST(eight_threads_make_random_calls) {
    const char *seconds = getenv("CROSSCL_TEST_SECONDS");
    time_t end = time(NULL) + (seconds ? atoi(seconds) : 0);
    shared_adder = new_adder();
    size_t before = mallinfo2().uordblks;
    // Each combination of the out-of-order and profiling bits.
    for (int i = 0; i < QUEUES; i++) queues[i] = new_queue(devices[i % device_count], i);

    run_round(0);
    size_t settled = mallinfo2().uordblks, round = 1;
    do {
        run_round(round++);
        // The context keeps up to 64 released buffers, and a queue the room of its longest backlog.
        TRUE(mallinfo2().uordblks < before + (8 << 20));
    } while (time(NULL) < end);

    size_t last = mallinfo2().uordblks;
    atomic_fetch_add(&outstanding_callbacks, 1);
    OK(clSetContextDestructorCallback(context, count_context, NULL));
    for (int i = 0; i < QUEUES; i++) OK(clReleaseCommandQueue(queues[i]));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseKernel(shared_adder));
    OK(clReleaseContext(context));
    await_count(&outstanding_callbacks, 0);
    size_t after = mallinfo2().uordblks;
    printf("%zu commands; heap bytes: %zu before, %zu after one round, %zu after the last, %zu "
           "without the context\n",
           round * THREADS * STEPS, before, settled, last, after);
    // Each thread that is left has a cache of freed blocks, which count as used.
    TRUE(after < before + (256 << 10));
}
