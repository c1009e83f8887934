// Square and cube roots.

BUILTIN real sqrt(real x) {
    return __builtin_elementwise_sqrt(x);
}

// How far an estimate of 1 / sqrt(x) falls short: the exact value is estimate / sqrt(1 - result).
HELPER real rsqrt_shortfall(real x, real estimate) {
    real shortfall = mul_add(-x * estimate, estimate, 1);
    // Zero and infinity give NaN here, but their estimates are right, and survive any positive value.
    return shortfall < 1 ? shortfall : 1;
}

#if REAL_BITS == 64 && defined(CROSSCL_ARCH_NVPTX64)
// Despite its name, this is good to one unit in the last place.
PRIMITIVE double gpu_rsqrt(double x) __asm__("llvm.nvvm.rsqrt.approx.d");
#endif

BUILTIN real rsqrt(real x) {
#if defined(HAS_GPU_APPROXIMATIONS)
    return APPROXIMATE("rsqrt.approx", x);
#elif defined(HAS_AVX512)
    real estimate = PRIMITIVE_FOR_REAL(rsqrt_estimate)(x);
    real shortfall = rsqrt_shortfall(x, estimate);
#if REAL_BITS == 32
    return mul_add(estimate * 0.5f, shortfall, estimate);
#else
    real series = mul_add(mul_add(0.3125, shortfall, 0.375), shortfall, 0.5);
    return mul_add(estimate * shortfall, series, estimate);
#endif
#elif REAL_BITS == 32 && (defined(CROSSCL_ARCH_X86_64) || defined(CROSSCL_FEATURE_neon))
    real estimate = __crosscl_rsqrt_estimate_f32(x);
    real shortfall = rsqrt_shortfall(x, estimate);
#ifdef CROSSCL_ARCH_X86_64
    real result = mul_add(estimate * shortfall, mul_add(0.375f, shortfall, 0.5f), estimate);
    // This estimate takes denormals for zero.
    if (RARELY(magnitude(x) < SMALLEST_NORMAL)) {
        result = 1 / sqrt(x);
    }
    return result;
#else
    estimate = mul_add(estimate * 0.5f, shortfall, estimate);
    return mul_add(estimate * 0.5f, rsqrt_shortfall(x, estimate), estimate);
#endif
#elif defined(CROSSCL_ARCH_NVPTX64)
    return gpu_rsqrt(x);
#else
    return 1 / sqrt(x);
#endif
}

BUILTIN real cbrt(real x) {
    // |x| = reduced * 8^third, where reduced is the mantissa, halved, doubled or as it is.
    decomposed parts = decompose(magnitude(x));
    real third = nearest_to_product(parts.exponent, R(1.0) / 3);
    real left_over = mul_add(third, -3, parts.exponent);
    real reduced = parts.mantissa * power_of_two(left_over);
    real adjustment = left_over > 0 ? INVERSE_CBRT_2 : left_over < 0 ? CBRT_2 : 1;
    real inverse = inverse_cbrt_polynomial(parts.mantissa) * adjustment;

    // The exact root is root * (1 - shortfall)^(-2/3).
    real root = reduced * inverse * inverse;
    real shortfall = mul_add(-root, inverse, 1);
    real series = BY_PRECISION(R(5.0) / 9, mul_add(R(40.0) / 81, shortfall, R(5.0) / 9));
    series = mul_add(series, shortfall, R(2.0) / 3);
    root = mul_add(root * shortfall, series, root);
    return isfinite(parts.exponent) ? with_sign_of(root * power_of_two(third), x) : x;
}
