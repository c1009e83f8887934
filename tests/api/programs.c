/* Programs, kernels and launches. */
#include "check.h"

TEST(arguments_are_checked) {
    cl_kernel kernel =
        new_kernel("kernel void k(global int *out, local int *scratch, float3 v) {}", "");
    cl_float4 vector = {{0}};
    size_t one = 1;
    EQUAL(clSetKernelArg(kernel, 3, 4, &vector), CL_INVALID_ARG_INDEX);
    EQUAL(clSetKernelArg(kernel, 2, 12, &vector), CL_INVALID_ARG_SIZE);
    EQUAL(clSetKernelArg(kernel, 2, 16, NULL), CL_INVALID_ARG_VALUE);
    EQUAL(clSetKernelArg(kernel, 1, 16, &vector), CL_INVALID_ARG_VALUE);
    EQUAL(clSetKernelArg(kernel, 0, 2, NULL), CL_INVALID_ARG_SIZE);
    EQUAL(clSetKernelArg(kernel, 0, sizeof queue, &queue), CL_INVALID_MEM_OBJECT);
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), NULL));
    OK(clSetKernelArg(kernel, 2, 16, &vector));
    EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, ALONE), CL_INVALID_KERNEL_ARGS);
    OK(clSetKernelArg(kernel, 1, 0, NULL));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, ALONE));
    OK(clSetKernelArg(kernel, 1, -1, NULL));
    EQUAL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, ALONE), CL_OUT_OF_RESOURCES);
    OK(clSetKernelArg(kernel, 1, 64, NULL));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, ALONE));
    OK(clFinish(queue));
}

TEST(argument_info_takes_its_option) {
    const char *source = "kernel void k(global const uint *restrict first) {}";
    cl_kernel plain = new_kernel(source, ""), told = new_kernel(source, "-cl-kernel-arg-info");
    char text[16];
    cl_kernel_arg_type_qualifier qualifiers;
    EQUAL(clGetKernelArgInfo(plain, 0, CL_KERNEL_ARG_NAME, sizeof text, text, NULL),
          CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    OK(clGetKernelArgInfo(told, 0, CL_KERNEL_ARG_NAME, sizeof text, text, NULL));
    EQUAL(strcmp(text, "first"), 0);
    OK(clGetKernelArgInfo(told, 0, CL_KERNEL_ARG_TYPE_NAME, sizeof text, text, NULL));
    EQUAL(strcmp(text, "uint*"), 0);
    OK(clGetKernelArgInfo(told, 0, CL_KERNEL_ARG_TYPE_QUALIFIER, 8, &qualifiers, NULL));
    EQUAL(qualifiers, CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
}

TEST(doubles_round_in_every_direction_that_is_reported) {
    cl_device_fp_config config, directed = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
    OK(clGetDeviceInfo(devices[0], CL_DEVICE_DOUBLE_FP_CONFIG, sizeof config, &config, NULL));
    EQUAL(config & directed, directed);
    cl_program program = new_program("kernel void k(global int *n) {"
                                     "    long odd = (1L << 53) + 1 + *n;"
                                     "    *n = convert_double_rtp(odd) - convert_double_rtz(odd);"
                                     "}");
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    EQUAL(result_of(program), 2);
}

TEST(headers_are_found_in_relative_folders) {
    TRUE(system("mkdir -p 'my/own headers' && echo '#define N 5' >'my/own headers/n.h'") == 0);
    cl_program program = new_program("#include \"n.h\"\nkernel void k(global int *n) { *n = N; }");
    OK(clBuildProgram(program, 0, NULL, "-I . -I \"my/own headers\"", NULL, NULL));
    EQUAL(result_of(program), 5);
}

TEST(a_kernel_calls_a_kernel) {
    cl_program program = new_program(
        "typedef struct { int step; float4 unused; } S;"
        "kernel void inner(global int *n, local int *l, S s) {"
        "    *l = s.step++; barrier(CLK_LOCAL_MEM_FENCE); *n += *l; }"
        "kernel void k(global int *n) { local int l; S s = {3}; inner(n, &l, s); inner(n, &l, s); }");
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    EQUAL(result_of(program), 6);
    cl_uint kernels;
    OK(clCreateKernelsInProgram(program, 0, NULL, &kernels));
    EQUAL(kernels, 2);
}

/* Each string may come from a file of its own. */
TEST(sources_are_taken_as_editors_save_them) {
    const char *strings[] = {"\xef\xbb\xbf#define N \\\r\n 4 // caf\xe9\r\n",
                             "\xef\xbb\xbf#define M 2\r\nkernel void k(global int *n) { *n = N * M; }"};
    size_t lengths[] = {strlen(strings[0]) + 1, 0};
    cl_program program = MADE(clCreateProgramWithSource(context, 2, strings, lengths, &code));
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    EQUAL(result_of(program), 8);
}

static cl_int launch(cl_kernel kernel, size_t offset, size_t global, size_t local) {
    return clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &local, ALONE);
}

TEST(ranges_are_checked) {
    const char *source = "kernel void k(global int *n) { n[get_global_id(0)] = get_local_size(0); }";
    cl_kernel uniform = new_kernel(source, ""), ragged = new_kernel(source, "-cl-std=CL3.0");
    cl_kernel fixed = new_kernel("__attribute__((reqd_work_group_size(4, 1, 1))) kernel void k(global "
                                 "int *n) { *n = get_local_size(0); }",
                                 "");
    cl_mem sizes = new_buffer(16, 0);
    OK(clSetKernelArg(uniform, 0, sizeof sizes, &sizes));
    OK(clSetKernelArg(ragged, 0, sizeof sizes, &sizes));
    OK(clSetKernelArg(fixed, 0, sizeof sizes, &sizes));
    EQUAL(launch(uniform, 0, 10, 4), CL_INVALID_WORK_GROUP_SIZE);
    EQUAL(launch(uniform, 0, 10, 0), CL_INVALID_WORK_GROUP_SIZE);
    EQUAL(launch(uniform, -1, 10, 2), CL_INVALID_GLOBAL_OFFSET);
    EQUAL(launch(fixed, 0, 8, 2), CL_INVALID_WORK_GROUP_SIZE);
    OK(launch(uniform, 0, 0, 4));
    EQUAL(read_int(queue, sizes, 0), 0);
    OK(launch(ragged, 0, 11, 8));
    TRUE(read_int(queue, sizes, 7) == 8 && read_int(queue, sizes, 10) == 3);
    size_t items = 64;
    OK(clEnqueueNDRangeKernel(queue, fixed, 1, NULL, &items, NULL, ALONE));
    EQUAL(read_int(queue, sizes, 0), 4);
}

static int log_has(cl_program program, const char *text) {
    char log[4096];
    OK(clGetProgramBuildInfo(program, devices[0], CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    return strstr(log, text) != NULL;
}

TEST(a_program_is_rebuilt_only_without_kernels) {
    cl_program program = new_program("kernel void k(global int *n) { *n = VALUE; }");
    REFUSED(clCreateKernel(program, "k", &code), CL_INVALID_PROGRAM_EXECUTABLE);
    EQUAL(clBuildProgram(program, 0, NULL, "-frobnicate", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
    TRUE(log_has(program, "-frobnicate"));
    EQUAL(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    TRUE(log_has(program, "VALUE"));
    OK(clBuildProgram(program, 0, NULL, "-DVALUE=1", NULL, NULL));
    EQUAL(result_of(program), 1);
    REFUSED(clCreateKernel(program, "other", &code), CL_INVALID_KERNEL_NAME);

    cl_kernel kernel = MADE(clCreateKernel(program, "k", &code));
    EQUAL(clBuildProgram(program, 0, NULL, "-DVALUE=2", NULL, NULL), CL_INVALID_OPERATION);
    OK(clReleaseKernel(kernel));
    OK(clBuildProgram(program, 0, NULL, "-DVALUE=2", NULL, NULL));
    EQUAL(result_of(program), 2);
}

static cl_program through_binaries(cl_program program) {
    size_t sizes[8];
    unsigned char *binaries[8];
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL));
    for (cl_uint i = 0; i < device_count; i++) binaries[i] = malloc(sizes[i]);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL));
    const unsigned char **given = (const unsigned char **)binaries;

    cl_int statuses[8];
    binaries[0][sizes[0] / 2] ^= 1;
    REFUSED(clCreateProgramWithBinary(context, device_count, devices, sizes, given, statuses, &code),
            CL_INVALID_BINARY);
    EQUAL(statuses[0], CL_INVALID_BINARY);
    binaries[0][sizes[0] / 2] ^= 1;
    return MADE(clCreateProgramWithBinary(context, device_count, devices, sizes, given, 0, &code));
}

TEST(objects_link_through_libraries_and_binaries) {
    const char *name = "sub/six.h";
    cl_program header = new_program("#define SIX 6\nint seven(void);");
    cl_program parts[] = {
        new_program("#include \"sub/six.h\"\nkernel void k(global int *n) { *n = SIX * seven(); }"),
        new_program("int seven(void) { return 7; }")};
    REFUSED(clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, &code), CL_INVALID_OPERATION);
    for (int i = 0; i < 2; i++)
        OK(clCompileProgram(parts[i], 0, NULL, "", 1, &header, &name, NULL, NULL));

    cl_program failed = clLinkProgram(context, 0, NULL, "", 1, parts, NULL, NULL, &code);
    EQUAL(code, CL_LINK_PROGRAM_FAILURE);
    TRUE(log_has(failed, "seven"));

    cl_program library =
        MADE(clLinkProgram(context, 0, NULL, "-create-library", 1, &parts[1], NULL, NULL, &code));
    parts[1] = through_binaries(library);
    cl_program linked = MADE(clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, &code));
    EQUAL(result_of(linked), 42);
    cl_program loaded = through_binaries(linked);
    OK(clBuildProgram(loaded, 0, NULL, NULL, NULL, NULL));
    EQUAL(result_of(loaded), 42);
}
