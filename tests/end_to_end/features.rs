//! The table in `docs/features.md`, against what the devices report.

use std::collections::BTreeSet;
use std::fs;

use crosscl_tests::opencl3::command_queue::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
use crosscl_tests::opencl3::device::*;
use crosscl_tests::{Device, Setup, has_gpu, has_program, has_runtime, product};

/// The extensions, the features of OpenCL C, and the queries and flags that the table names.
fn reported(Device { device, .. }: &Device) -> BTreeSet<String> {
    macro_rules! flag {
        ($bits:expr, $bit:ident) => {
            (stringify!($bit), $bits & $bit != 0)
        };
    }
    let svm = device.svm_mem_capability();
    let others = [
        flag!(svm, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER),
        flag!(svm, CL_DEVICE_SVM_FINE_GRAIN_BUFFER),
        flag!(svm, CL_DEVICE_SVM_FINE_GRAIN_SYSTEM),
        flag!(svm, CL_DEVICE_SVM_ATOMICS),
        flag!(
            device.execution_capabilities().unwrap(),
            CL_EXEC_NATIVE_KERNEL
        ),
        flag!(
            device.queue_on_host_properties().unwrap(),
            CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
        ),
        flag!(device.single_fp_config().unwrap(), CL_FP_DENORM),
        (
            "CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT",
            device.non_uniform_work_group_support().unwrap(),
        ),
        (
            "CL_DEVICE_PARTITION_MAX_SUB_DEVICES",
            device.partition_max_sub_devices().unwrap() > 0,
        ),
    ];
    let others = others.into_iter().filter(|it| it.1).map(|it| it.0.into());
    let features = device.opencl_c_features().unwrap().into_iter();
    let features = features.map(|it| String::from_utf8_lossy(&it.name).replace('\0', ""));
    let extensions = device.extensions().unwrap();
    let extensions = extensions.split_whitespace().map(String::from);
    extensions.chain(features).chain(others).collect()
}

/// The names in the rows that say "yes" in a column.
fn documented(column: &str) -> BTreeSet<String> {
    let page = fs::read_to_string(product::repository().join("docs/features.md")).unwrap();
    let lines = page
        .lines()
        .skip_while(|line| !line.starts_with("| Feature "));
    let mut rows = (lines.take_while(|line| line.starts_with('|')))
        .map(|line| line.split('|').map(str::trim).collect::<Vec<_>>());
    let position = rows.next().unwrap().iter().position(|&it| it == column);
    let position = position.expect("the table has the column");
    let is_present = |row: &Vec<&str>| match row[position] {
        "yes" => true,
        "no" => false,
        other => panic!("`{other}` is neither yes nor no"),
    };
    let names = rows.skip(1).filter(is_present).map(|row| row[2]);
    let names = names.flat_map(|names| names.split(", "));
    names.map(|name| name.trim_matches('`').into()).collect()
}

#[track_caller]
fn check(column: &str, device: &str) {
    let setup = Setup::new().devices(device);
    let reported = setup.call(&(), |()| reported(&Device::first())).result;
    let documented = documented(column);
    let [missing, false_claims] = [(&reported, &documented), (&documented, &reported)]
        .map(|(names, others)| Vec::from_iter(names.difference(others)));
    assert!(
        missing.is_empty() && false_claims.is_empty(),
        "for {device}, the table lacks {missing:?} and wrongly has {false_claims:?}"
    );
}

#[test]
fn the_table_is_true_of_the_host() {
    check("Host CPU", "cpu:threads=2");
}

#[test]
fn the_table_is_true_of_boards() {
    if has_program("qemu-arm-static") && has_runtime("cortex-a9") {
        check("Remote Cortex-A9", "emulated:cortex-a9");
    }
    if has_program("qemu-aarch64-static") && has_runtime("aarch64") {
        check("Remote AArch64", "emulated:aarch64");
    }
}

#[test]
fn the_table_is_true_of_a_gpu() {
    if has_gpu() {
        check("NVIDIA GPU", "cuda");
    }
}
