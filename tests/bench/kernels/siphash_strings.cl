// SipHash-2-4 of each string in a column of offsets and bytes.
typedef struct {
	ulong v0, v1, v2, v3;
} sip_state;

static void sip_rounds(sip_state *s, int count)
{
	while (count--) {
		s->v0 += s->v1;
		s->v2 += s->v3;
		s->v1 = rotate(s->v1, 13UL) ^ s->v0;
		s->v3 = rotate(s->v3, 16UL) ^ s->v2;
		s->v0 = rotate(s->v0, 32UL) + s->v3;
		s->v2 += s->v1;
		s->v1 = rotate(s->v1, 17UL) ^ s->v2;
		s->v3 = rotate(s->v3, 21UL) ^ s->v0;
		s->v2 = rotate(s->v2, 32UL);
	}
}

static void sip_absorb(sip_state *s, ulong word)
{
	s->v3 ^= word;
	sip_rounds(s, 2);
	s->v0 ^= word;
}

__kernel void siphash_strings(__global const uchar *text, __global const uint *offsets,
			      __global ulong *hashes, ulong k0, ulong k1)
{
	size_t gid = get_global_id(0);
	__global const uchar *p = text + offsets[gid];
	uint len = offsets[gid + 1] - offsets[gid];
	uint left, i;
	sip_state s = { k0 ^ 0x736f6d6570736575UL, k1 ^ 0x646f72616e646f6dUL,
			k0 ^ 0x6c7967656e657261UL, k1 ^ 0x7465646279746573UL };
	ulong last = (ulong)len << 56;

	for (left = len; left >= 8; left -= 8, p += 8)
		sip_absorb(&s, as_ulong(vload8(0, p)));
	for (i = 0; i < left; i++)
		last |= (ulong)p[i] << (8 * i);
	sip_absorb(&s, last);

	s.v2 ^= 0xff;
	sip_rounds(&s, 4);
	hashes[gid] = s.v0 ^ s.v1 ^ s.v2 ^ s.v3;
}
