use super::*;
use crate::clock::Clock;
use crate::error::{Error, Result};

const CLEAN: &str = "smoker,cough,région\nyes,1,Nord\nno,0,Côte\nno,1,None\nyes,1,Côte\nno,0,Nord\n";

fn read_with(bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Reading> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read(file.path(), options, &Clock::start(None))
}

fn contents(bytes: impl AsRef<[u8]>) -> Vec<(String, Vec<Code>)> {
    let table = read_with(bytes, &ReadOptions::default()).unwrap().table;
    table.vars().map(|var| (table.name(var).into(), table.codes(var).into())).collect()
}

fn refusal(text: &str) -> String {
    match read_with(text, &ReadOptions::default()) {
        Err(Error::Input(message)) => message,
        _ => panic!("{text:?} was not refused"),
    }
}

fn with_column(name: &str, cell: impl Fn(usize) -> String) -> String {
    (0..40).fold(format!("a,b,{name}\n"), |text, row| format!("{text}{},{},{}\n", row % 2, row % 3, cell(row)))
}

#[test]
fn reads_a_clean_table() {
    let expected = [("smoker", [1, 0, 0, 1, 0]), ("cough", [1, 0, 1, 1, 0]), ("région", [2, 0, 1, 0, 2])];
    assert_eq!(contents(CLEAN), expected.map(|(name, codes)| (name.to_string(), codes.to_vec())));
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = encoding_rs::WINDOWS_1252.encode(CLEAN).0.into_owned();
    let texts = [
        CLEAN.replace(',', ";").replace(";1;", ";1,0;"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n\n,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replacen("yes,1", "YES,1.0", 1),
        CLEAN.replace("no", "\"no\""),
        CLEAN.replacen("Côte", "Co\u{302}te.", 1),
        format!("\u{feff}{CLEAN}"),
        format!("Survey of 2026\n\n{CLEAN}"),
        format!("Survey of 2026,,\n{CLEAN}"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, windows]) {
        assert_eq!(contents(&bytes), contents(CLEAN), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn genotypes_keep_their_case() {
    assert_eq!(contents("g,h\nAA,x\nAa,y\naa,x\n")[0].1, [0, 1, 2]);
}

#[test]
fn faults_are_named_with_their_place() {
    for (text, expected) in [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\nx,y\nx\ny,x\n", "line 3: the row has 1 cells, but the header has 2"),
        ("a,b\nx,y\ny,x\nx,y,z\n", "line 4: the row has 3 cells"),
        ("a,b,a\nx,y,z\n", "columns 1 and 3 are both named \"a\""),
        ("x,u\ny,v\nx,v\ny,u\n", "is also a value"),
        ("a\nx\ny\n", "a network needs two"),
        ("a,b\nx,y\ny,NA\nx,x\n", "\"NA\" on line 3 of column \"b\""),
        ("PK\u{3}\u{4}\0\0", "binary"),
        (&with_column("c", |row| format!("{row}.5")), "holds measurements"),
        (
            &with_column("c", |row| if row == 0 { "kg".into() } else { (row % 4).to_string() }),
            "line 2, column \"c\": \"kg\"",
        ),
        (
            &with_column("c", |row| if row == 7 { "ten".into() } else { (row % 15).to_string() }),
            "line 9, column \"c\": \"ten\"",
        ),
    ] {
        assert!(refusal(text).contains(expected), "{}", refusal(text));
    }
}

#[test]
fn identifiers_constants_and_twins_are_left_out_and_named() {
    let third = |text: String, options: &ReadOptions| read_with(text, options).unwrap().columns.remove(2);
    let default = &ReadOptions::default();
    assert_eq!(third(with_column("c", |row| (row + 1).to_string()), default).reason, Some("an identifier"));
    assert_eq!(
        third(with_column("c", |row| format!("case {row}")), default).reason,
        Some("an identifier or free text")
    );
    assert_eq!(third(with_column("c", |_| "same".into()), default).reason, Some("constant"));
    let twin = || with_column("c", |row| ["z", "x", "y"][row % 3].into());
    assert_eq!(third(twin(), default).twin_of.as_deref(), Some("b"));
    assert_eq!(third(twin(), &ReadOptions { keep_duplicates: true, ..default.clone() }).kind, Kind::Categorical);
    let declared = ReadOptions { categorical: vec!["a,c".into()], ..default.clone() };
    assert_eq!(third(with_column("c", |row| (row % 20).to_string()), &declared).levels, 20);
}

#[test]
fn gaps_become_a_level_or_drop_their_rows_as_asked() {
    let text = "a,b\nx,u\ny,NA\nz,?\ny,v\nx,v\n";
    let levels = |options: ReadOptions| {
        let table = read_with(text, &options).unwrap().table;
        (table.rows(), table.levels(0), table.levels(1))
    };
    assert_eq!(levels(ReadOptions { missing: Some(Missing::Level), ..Default::default() }), (5, 3, 3));
    assert_eq!(levels(ReadOptions { missing: Some(Missing::Drop), ..Default::default() }), (3, 2, 2));
    assert_eq!(levels(ReadOptions { gaps: Some(Vec::new()), ..Default::default() }), (5, 3, 4));
}
