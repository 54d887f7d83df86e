//! Whatever a BIF file, a knowledge file or a checkpoint holds, it is used or refused: no panic, and no hang.
//!
//! HSMHS_FUZZ_ROUNDS multiplies the number of cases.

#[path = "../common/mod.rs"]
mod common;
mod edits;

use common::*;
use hsmhs_gpu::{Error, Options, Result, Results};
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

/// Each case takes milliseconds.
const PATIENCE: Duration = Duration::from_secs(60);

/// `case` gets a seed and an empty folder. Some must be used and some refused, or the damage tests nothing.
fn assert_used_or_refused(name: &str, cases: u64, case: impl Fn(u64, &Path) -> Result<()> + Send + Clone + 'static) {
    let rounds: u64 = std::env::var("HSMHS_FUZZ_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let (mut outcomes, mut failures) = (BTreeSet::new(), Vec::new());
    for seed in 0..cases * rounds {
        let ((sender, receiver), case) = (mpsc::channel(), case.clone());
        std::thread::spawn(move || sender.send(case(seed, folder_with(&[]).path())));
        match receiver.recv_timeout(PATIENCE) {
            Ok(outcome @ (Ok(()) | Err(Error::Input(_)))) => _ = outcomes.insert(outcome.is_ok()),
            other => failures.push((seed, other)),
        }
    }
    assert!(failures.is_empty() && outcomes.len() == 2, "{name}: {failures:?}");
}

#[test]
fn damaged_bif_files() {
    let whole = fs::read_to_string(data("asia.bif")).unwrap().replacen("(no) 0.01, 0.99", "default 0.01, 0.99", 1);
    assert_used_or_refused("BIF", 2000, move |seed, folder| {
        fs::write(folder.join("a.bif"), edits::of_text(&whole, &mut stream(seed, 0))).unwrap();
        hsmhs_gpu::simulate(folder.join("a.bif"), 20, Options::new()).map(drop)
    });
}

#[test]
fn damaged_knowledge_files() {
    let table = hsmhs_gpu::simulate(data("asia.bif"), 200, Options::new().set("seed", 1)).unwrap();
    for whole in [
        "from,to,prior\n*,smoke,forbidden\nsmoke,lung,required\nlung,either,required\nbronc,d*,0.9\n*,xray,0.2\n",
        "/knowledge\naddtemporal\n1* smoke\n2- lung bronc\n3 either\n4 xray\nrequiredirect\nsmoke lung\nforbiddengroup\ndysp xray\nlung\n",
    ] {
        let table = table.clone();
        assert_used_or_refused(whole, 200, move |seed, folder| {
            fs::write(folder.join("k"), edits::of_text(whole, &mut stream(seed, 0))).unwrap();
            let options = Options::new().set("knowledge", folder.join("k").display()).flag("keep-duplicates");
            hsmhs_gpu::run(table.clone(), options.set("iterations", 3).set("seed", 1).set("threads", 1)).map(drop)
        });
    }
}

/// `command` is a line of `commands.txt`, without the folder's name.
fn resume(command: &str, checkpoint: &[u8], folder: &Path) -> Result<Results> {
    fs::write(folder.join("checkpoint.bin"), checkpoint).unwrap();
    let mut parts = command.split(" --");
    let job = parts.next().unwrap();
    let flags: Vec<_> = parts.map(|flag| flag.split_once(' ').unwrap()).collect();
    let others = flags.iter().filter(|(name, _)| !["response", "class"].contains(name));
    let options = others.fold(Options::new(), |options, (name, value)| options.set(name, value));
    let iterations = if command.contains("hsmhs") || command.contains("order") { 600 } else { 150 };
    let options = options.set("out", folder.display()).flag("resume").set("iterations", iterations).set("threads", 1);
    let table = fixture("v1/table.csv");
    match job.split(' ').next().unwrap() {
        "run" => hsmhs_gpu::run(table, options),
        "select" => hsmhs_gpu::select(table, flags[0].1, options),
        _ => hsmhs_gpu::classify(table, flags[0].1, options),
    }
}

#[test]
fn forged_checkpoints() {
    for line in include_str!("../fixtures/v1/commands.txt").lines() {
        let (name, command) = line.split_once(' ').unwrap();
        let whole = fs::read(fixture("v1").join(name).join("checkpoint.bin")).unwrap();
        resume(command, &edits::with_state(&whole, |_| {}), folder_with(&[]).path()).map(drop).unwrap();
        assert_used_or_refused(name, 100, move |seed, folder| {
            resume(command, &edits::of_checkpoint(&whole, &mut stream(seed, 0)), folder).map(drop)
        });
    }
}

#[test]
fn a_checkpoint_with_gaps_resumes_from_just_before_burn_in_adapts() {
    fn items(value: &mut rmpv::Value) -> &mut Vec<rmpv::Value> {
        let rmpv::Value::Array(items) = value else { panic!("{value} is no list") };
        items
    }
    let folder = tables();
    printed(folder.path(), "run gaps.csv --iterations 15 --out out");
    // Only the clock saves a run there, so the epoch's last batch is forged as a copy of its first.
    let path = folder.path().join("out/checkpoint.bin");
    let forged = edits::with_state(&fs::read(&path).unwrap(), |state| {
        let [history, _, _, _, is_unjudged, ..] = &mut items(&mut items(state)[0])[..] else { panic!("no course") };
        items(&mut items(history)[0]).iter_mut().map(items).for_each(|batches| batches.push(batches[0].clone()));
        *is_unjudged = true.into();
    });
    fs::write(path, forged).unwrap();
    assert!(printed(folder.path(), "run gaps.csv --out out --resume").starts_with("Converged"));
}

#[test]
fn repetition_costs_no_more_than_its_length() {
    let tiers = (0..100_000).map(|tier| format!("{tier}\n")).collect::<String>() + "0 " + &"* ".repeat(100_000);
    let variables =
        (0..20).map(|var| format!("variable v{var} {{ type discrete [2] {{a, b}}; }}\n")).collect::<String>();
    let family = (0..20).map(|var| format!("v{var} ")).collect::<String>();
    let folder = folder_with(&[
        ("tiers.txt", &format!("addtemporal\n{tiers}")),
        ("defaults.bif", &format!("{variables} probability ({family}) {{ {} }}", "default 0.5 0.5;".repeat(200_000))),
        ("comments.bif", &format!("probability ({})", "/* ".repeat(2_000_000))),
    ]);
    let path = folder.path().to_owned();
    assert_used_or_refused("repetition", 3, move |case, _| match case % 3 {
        0 => hsmhs_gpu::run(data("alarm.csv"), Options::new().set("knowledge", path.join("tiers.txt").display()))
            .map(drop),
        case => hsmhs_gpu::simulate(path.join(["defaults.bif", "comments.bif"][case as usize - 1]), 1, Options::new())
            .map(drop),
    });
}
