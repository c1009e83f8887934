// The coefficients are a variable of the program.
global float coefficients[8] = {1, -2, 3, -4, 5, -6, 7, -8};

kernel void variable_polynomial(global const float *x, global float *y) {
    size_t i = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < 8; k++) sum = sum * x[i] + coefficients[k];
    y[i] = sum;
}
