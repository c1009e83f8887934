kernel void sha1(global uint *out) {
    uint w[16] = {get_global_id(0), 0x80000000u};
    w[15] = 32;
    uint a = 0x67452301, b = 0xEFCDAB89, c = 0x98BADCFE, d = 0x10325476, e = 0xC3D2E1F0;
    for (int t = 0; t < 80; t++) {
        if (t >= 16) w[t & 15] = rotate(w[(t - 3) & 15] ^ w[(t - 8) & 15] ^ w[(t - 14) & 15] ^ w[t & 15], 1u);
        uint f = t < 20 ? bitselect(d, c, b) + 0x5A827999
               : t < 40 ? (b ^ c ^ d) + 0x6ED9EBA1
               : t < 60 ? ((b & c) | (d & (b | c))) + 0x8F1BBCDC : (b ^ c ^ d) + 0xCA62C1D6;
        uint next = rotate(a, 5u) + f + e + w[t & 15];
        e = d; d = c; c = rotate(b, 30u); b = a; a = next;
    }
    out[get_global_id(0)] = a + 0x67452301;
}
