// Minima, maxima and the specification's common functions.

// These leave NaN undefined, which makes them one instruction.
BUILTIN real min(real x, real y) {
    return y < x ? y : x;
}

BUILTIN real max(real x, real y) {
    return x < y ? y : x;
}

BUILTIN real fmin(real x, real y) {
#ifdef CROSSCL_ARCH_ARM
    return isnan(x) ? y : min(x, y);
#else
    return __builtin_elementwise_minnum(x, y);
#endif
}

BUILTIN real fmax(real x, real y) {
#ifdef CROSSCL_ARCH_ARM
    return isnan(x) ? y : max(x, y);
#else
    return __builtin_elementwise_maxnum(x, y);
#endif
}

BUILTIN real minmag(real x, real y) {
    real otherwise = magnitude(y) < magnitude(x) ? y : fmin(x, y);
    return magnitude(x) < magnitude(y) ? x : otherwise;
}

BUILTIN real maxmag(real x, real y) {
    real otherwise = magnitude(y) > magnitude(x) ? y : fmax(x, y);
    return magnitude(x) > magnitude(y) ? x : otherwise;
}

BUILTIN real fdim(real x, real y) {
    return x <= y ? 0 : x - y;
}

BUILTIN real clamp(real x, real low, real high) {
    return fmin(fmax(x, low), high);
}

BUILTIN real degrees(real radians) {
    return radians * DEGREES_PER_RADIAN;
}

BUILTIN real radians(real degrees) {
    return degrees * RADIANS_PER_DEGREE;
}

BUILTIN real mix(real x, real y, real share) {
    return mul_add(y - x, share, x);
}

BUILTIN real step(real edge, real x) {
    return x < edge ? 0 : R(1.0);
}

BUILTIN real smoothstep(real start, real end, real x) {
    real t = clamp((x - start) / (end - start), R(0.0), R(1.0));
    return t * t * mul_add(-2, t, 3);
}

BUILTIN real sign(real x) {
    real unit = x == 0 ? x : with_sign_of(1, x);
    return isnan(x) ? 0 : unit;
}
