use crosscl_tests::Argument;

use super::{LANGUAGE, everywhere};
use crate::faults::{apply, groups};

const SOURCE: &str = r#"
int space(int *p) {
    return (to_global(p) != NULL) + 2 * (to_local(p) != NULL) + 4 * (to_private(p) != NULL)
        + 8 * (get_fence(p) == CLK_LOCAL_MEM_FENCE);
}

kernel void known(global int *out, local int *given) {
    int own = 0, *none = NULL;
    local int *no_local = NULL;
    out[get_global_id(0)] = space(out) + 100 * space(given) + 10000 * space(&own)
        + 1000000 * (space(none) + (none != no_local));
}

// Each work-item takes another space, through a table that stays in memory.
kernel void chosen(global int *out, local int *given) {
    local int declared[32];
    size_t id = get_global_id(0), place = get_local_id(0);
    int own[3] = {0, 0, 0}, choice = out[id];
    int *table[4] = {out + id, given + place, declared + place, own + place % 3};
    int *p = table[choice];
    *p = id;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    int seen = choice == 0 ? out[id] : choice == 1 ? given[place]
        : choice == 2 ? declared[place] : own[place % 3];
    out[id] = 100 * seen + space(p);
}

typedef struct { float *next; float *end; } cursor;
typedef struct { float parts[4]; } block;
void copy(block *to, const block *from) { *to = *from; }
float sum(cursor *at) {
    float total = 0;
    while (at->next != at->end) total += *at->next++;
    return total;
}

kernel void helpers(global float *data) {
    float *own = data + 4 * get_global_id(0), whole;
    block kept;
    copy(&kept, (block *)own);
    cursor at = {kept.parts, kept.parts + 4};
    float part = fract(sum(&at), &whole);
    vstore4((float4)(whole, part, vload2(1, own)), 0, own);
}
"#;

#[test]
fn pointers_know_their_spaces() {
    everywhere(|device| {
        let program = device.build(SOURCE, LANGUAGE);
        let (range, local) = (groups(3, 32), [Argument::Local(32 * 4)]);
        let known = apply(device, (&program, "known"), &range, &[0; 96], &local);
        assert_eq!(known, [41_001; 96]);

        let choices: Vec<i32> = (0..96).map(|id| id * 7 / 3 % 4).collect();
        let answers = (0..).zip(&choices);
        let answers = answers.map(|(id, &choice)| 100 * id + [1, 10, 10, 4][choice as usize]);
        let chosen = apply(device, (&program, "chosen"), &range, &choices, &local);
        assert_eq!(chosen, answers.collect::<Vec<i32>>());

        let data: Vec<f32> = (0..4 * 96).map(|index| index as f32 / 16.0).collect();
        let results = apply(device, (&program, "helpers"), &range, &data, &[]);
        for (result, own) in results.chunks(4).zip(data.chunks(4)) {
            let total: f32 = own.iter().sum();
            assert_eq!(result, [total.floor(), total.fract(), own[2], own[3]]);
        }
    });
}
