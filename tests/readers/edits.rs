//! Random damage of the kinds that get past a reader's first checks.

use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use rmpv::Value;

const WORDS: &str = "( ) { } ; , | \" * - /* // \n \r \t \0 é 0 1 0.5 -1 1e999 NaN 4294967296 99999999999999999999 table default \
    variable probability property required forbidden addtemporal forbiddengroup requiredirect 1* 2-";
/// The checkpoint's name and version, which its hash follows.
const HEAD: usize = "hsmhs-gpu checkpoint\n".len() + 4;

/// Drops, repeats, swaps and replaces words and lines.
pub fn of_text(text: &str, rng: &mut impl Rng) -> String {
    let (by_line, words) = (rng.random_ratio(1, 4), WORDS.split(' ').collect::<Vec<_>>());
    let mut parts: Vec<&str> =
        text.split_inclusive(|letter: char| letter == '\n' || !(by_line || letter.is_alphanumeric())).collect();
    for _ in 0..rng.random_range(1..4) {
        let [a, b] = [(); 2].map(|()| rng.random_range(0..parts.len()));
        match rng.random_range(0..5) {
            0 => parts[a] = "",
            1 => parts.insert(a, parts[b]),
            2 => parts.swap(a, b),
            3 => parts[a] = parts[b],
            _ => parts.insert(a, words.choose(rng).unwrap()),
        }
    }
    parts.concat()
}

/// By a random way down, so that long lists do not get all the damage.
fn edit(value: &mut Value, rng: &mut impl Rng) {
    match value {
        Value::Array(items) if !items.is_empty() => {
            let [a, b] = [(); 2].map(|()| rng.random_range(0..items.len()));
            match rng.random_range(0..60) {
                0 => items.clear(),
                1 => drop(items.remove(a)),
                2 => items.insert(a, items[b].clone()),
                3 => items[a] = items[b].clone(),
                4 => items.swap(a, b),
                5 => *value = Value::Nil,
                _ => edit(&mut items[a], rng),
            }
        }
        Value::Map(pairs) if !pairs.is_empty() => {
            let place = rng.random_range(0..pairs.len());
            let (key, item) = &mut pairs[place];
            edit(if rng.random() { key } else { item }, rng);
        }
        Value::Array(items) => items.push(rng.random_range(0..8).into()),
        Value::Boolean(flag) => *flag = !*flag,
        Value::Integer(number) => {
            let near = number.as_i64().unwrap_or(0).wrapping_add(rng.random_range(-2..3));
            let far = (1u64 << rng.random_range(0..64)) - rng.random_range(0..2);
            *value = [near.into(), far.into(), rng.random_range(0..9).into(), Value::from(i64::MIN)]
                .choose(rng)
                .unwrap()
                .clone();
        }
        Value::F32(_) | Value::F64(_) => {
            let scaled = value.as_f64().unwrap() * 10f64.powi(rng.random_range(-30..30));
            *value = (*[0.0, -1.0, 1.0, 5e-324, 1e300, f64::INFINITY, f64::NAN, scaled, scaled, -scaled]
                .choose(rng)
                .unwrap())
            .into();
        }
        Value::String(_) => *value = (*["order", "refill", "walk", "block", ""].choose(rng).unwrap()).into(),
        _ => *value = rng.random_range(0..100).into(),
    }
}

/// Gives a checkpoint another state, and the hash that goes with it.
pub fn with_state(checkpoint: &[u8], change: impl FnOnce(&mut Value)) -> Vec<u8> {
    let decode = |mut bytes: &[u8]| rmpv::decode::read_value(&mut bytes).unwrap();
    let encode = |value: &Value| {
        let mut bytes = Vec::new();
        rmpv::encode::write_value(&mut bytes, value).map(|()| bytes).unwrap()
    };
    let body = decode(&checkpoint[HEAD + 8..]);
    let mut state = decode(body[2].as_slice().unwrap());
    change(&mut state);
    let body = encode(&Value::Array(vec![body[0].clone(), body[1].clone(), encode(&state).into()]));
    [&checkpoint[..HEAD], &xxhash_rust::xxh3::xxh3_64(&body).to_le_bytes(), &body].concat()
}

pub fn of_checkpoint(checkpoint: &[u8], rng: &mut impl Rng) -> Vec<u8> {
    with_state(checkpoint, |state| (0..rng.random_range(1..4)).for_each(|_| edit(state, rng)))
}
