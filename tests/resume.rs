//! Checkpoints: a run that is stopped in any way carries on to the same bytes.

mod common;
use common::*;
use rand::RngExt;
use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

fn spawn(folder: &Path, words: &str) -> Child {
    program().current_dir(folder).args(words.split(' ')).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// Returns once the run has begun.
#[cfg(unix)]
fn start_endless(folder: &Path, out: &str) -> Child {
    let mut child = spawn(folder, &format!("run asia.csv --out {out} --precision 0.000001 --threads 1"));
    while !folder.join(out).join("checkpoint.bin").exists() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    child
}

#[test]
fn a_run_killed_at_random_moments_ends_with_the_same_files() {
    let (folder, command) = (tables(), "run alarm.csv --seed 3 --iterations 1500");
    let start = Instant::now();
    printed(folder.path(), &format!("{command} --out whole --threads 1"));
    let (whole, mut rng) = (start.elapsed(), stream(1, 0));
    for _ in 0..4 {
        let mut child = spawn(folder.path(), &format!("{command} --out parts --resume --threads 1"));
        std::thread::sleep(whole.mul_f64(rng.random_range(0.0..0.7)));
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    let backend = backends("the SIGKILL test").pop().unwrap();
    printed(folder.path(), &format!("{command} --out parts --resume --threads 2 --backend {backend}"));
    assert_same_files(folder.path(), "whole", "parts");
}

#[cfg(unix)]
#[test]
fn ctrl_c_and_sigterm_save_the_very_sweep_that_was_reached() {
    let folder = tables();
    for signal in ["INT", "TERM"] {
        let mut child = start_endless(folder.path(), signal);
        std::thread::sleep(Duration::from_millis(500));
        assert!(Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().code(), Some(3));
        let summary: serde_json::Value =
            serde_json::from_slice(&fs::read(folder.path().join(signal).join("summary.json")).unwrap()).unwrap();
        let sweeps = summary["diagnostics"]["sweeps"].as_u64().unwrap();
        assert_refused(
            folder.path(),
            &format!("run asia.csv --out {signal} --resume --iterations 2"),
            &format!("made {sweeps} "),
        );
    }
}

#[test]
fn every_sampler_carries_on_from_any_sweep() {
    let folder = tables();
    for (index, (command, scale)) in [
        ("run asia.csv", 1),
        ("run gaps.csv", 1),
        ("run reals.csv", 1),
        ("run asia.csv --sampler hsmhs", 50),
        ("run asia.csv --sampler order-mcmc", 50),
        ("classify gaps.csv --class dysp", 4),
        ("select reals.csv --response d", 1),
        ("select reals.csv --response d --sampler birth-death", 4),
        ("select reals.csv --response d --sampler ssvs", 8),
    ]
    .into_iter()
    .enumerate()
    {
        printed(folder.path(), &format!("{command} --seed 1 --iterations {} --out whole{index}", 300 * scale));
        printed(folder.path(), &format!("{command} --seed 1 --iterations {} --out parts{index}", 5 * scale));
        for sweeps in [16, 47, 131, 300] {
            printed(folder.path(), &format!("{command} --iterations {} --out parts{index} --resume", sweeps * scale));
        }
        assert_same_files(folder.path(), &format!("whole{index}"), &format!("parts{index}"));
    }
}

#[test]
fn a_finished_or_timed_out_run_tightens_to_one_that_asked_for_more_at_once() {
    let folder = tables();
    printed(folder.path(), "run alarm.csv --seed 1 --precision 0.008 --out whole");
    printed(folder.path(), "run alarm.csv --seed 1");
    assert_eq!(
        call(folder.path(), "run alarm.csv --resume --precision 0.00001 --time-limit 0.1").status.code(),
        Some(3)
    );
    printed(folder.path(), "run alarm.csv --resume --precision 0.008");
    assert_same_files(folder.path(), "whole", "alarm-1");
}

#[test]
fn other_data_other_settings_and_damage_are_refused_and_leave_what_was_there() {
    let folder = tables();
    let (path, checkpoint) = (folder.path(), folder.path().join("out/checkpoint.bin"));
    let asia = fs::read_to_string(path.join("asia.csv")).unwrap();
    fs::write(path.join("edited.csv"), asia.replacen("no", "yes", 1)).unwrap();
    fs::write(path.join("one.csv"), "from,to,prior\nsmoke,lung,required\n").unwrap();
    fs::write(path.join("two.csv"), "from,to,prior\nsmoke,lung,0.9\n").unwrap();
    printed(path, "run asia.csv --seed 1 --out out --knowledge one.csv");
    let before = data_files(&path.join("out"));
    for (flags, expected) in [
        ("edited.csv --knowledge one.csv", "fingerprint of the table"),
        ("asia.csv --knowledge two.csv", "fingerprint of --knowledge"),
        ("asia.csv", "--knowledge was given"),
        ("asia.csv --knowledge one.csv --ess 2", "--ess was 1.0 and is now 2.0"),
        ("asia.csv --knowledge one.csv --seed 2", "--seed was 1"),
        ("asia.csv --knowledge one.csv --sampler mhs", "--sampler was"),
        ("asia.csv --knowledge one.csv --ignore xray", "number of columns"),
        ("asia.csv --knowledge one.csv --iterations 2", "already made"),
    ] {
        assert_refused(path, &format!("run {flags} --out out --resume"), expected);
        assert!(data_files(&path.join("out")) == before);
    }
    let (whole, mut rng) = (&before["checkpoint.bin"], stream(1, 0));
    for round in 0..20 {
        let (mut damaged, place) = (whole.clone(), rng.random_range(if round < 8 { 0..40 } else { 0..whole.len() }));
        if round % 2 == 0 {
            damaged.truncate(place)
        } else {
            damaged[place] ^= 1 << rng.random_range(1..8)
        }
        fs::write(&checkpoint, &damaged).unwrap();
        assert_refused(path, "run asia.csv --knowledge one.csv --out out --resume", "damaged");
        assert!(
            fs::read(&checkpoint).unwrap() == damaged
                && fs::read(path.join("out/edges.csv")).unwrap() == before["edges.csv"]
        );
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_gives_a_clear_error_and_leaves_what_was_there() {
    let folder = tables();
    printed(folder.path(), "run alarm.csv --seed 1 --out out");
    let before = data_files(&folder.path().join("out"));
    // A limit on the size of files fails a write midway, as a full disk does.
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 40; exec \"$0\" run alarm.csv --out out --resume --precision 0.015"]);
    let output = limited.arg(program().get_program()).current_dir(folder.path()).output().unwrap();
    assert!(output.status.code() == Some(1) && text(&output.stderr).contains("Make room"), "{output:?}");
    assert!(data_files(&folder.path().join("out")) == before);
}

#[cfg(unix)]
#[test]
fn a_folder_takes_one_run_at_a_time() {
    let folder = tables();
    let mut first = start_endless(folder.path(), "out");
    let second = call(folder.path(), "run asia.csv --out out --resume");
    first.kill().and_then(|()| first.wait()).unwrap();
    assert!(text(&second.stderr).contains("another run is writing"));
}
